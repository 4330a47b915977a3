package web

import (
	"cmp"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"counterfoil/internal/text"
)

// Field is a form's value, or the text of its file, else the query's value.
func Field(c *fiber.Ctx, name string) string {
	if posted := c.Request().PostArgs(); posted.Has(name) {
		return Storable(string(posted.Peek(name)))
	}
	if form, err := c.MultipartForm(); err == nil && len(form.Value[name]) > 0 {
		return Storable(form.Value[name][0])
	} else if err == nil && len(form.File[name]) > 0 {
		return Storable(textOf(form.File[name][0]))
	}
	return Query(c, name)
}

// textOf can't fail: the file is in memory, and no encoding takes more than three bytes for one.
func textOf(upload *multipart.FileHeader) string {
	file, err := upload.Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := text.Read(file, 3*maxUpload)
	// A form with no file chosen has an empty value, which an empty file must differ from.
	return cmp.Or(content, "\n")
}

// Fields has the Field of every name that the request has.
func Fields(c *fiber.Ctx) url.Values {
	var names []string
	for _, args := range []*fasthttp.Args{c.Request().PostArgs(), c.Request().URI().QueryArgs()} {
		for name := range args.All() {
			names = append(names, string(name))
		}
	}
	if form, err := c.MultipartForm(); err == nil {
		names = slices.AppendSeq(names, maps.Keys(form.Value))
		names = slices.AppendSeq(names, maps.Keys(form.File))
	}
	fields := url.Values{}
	for _, name := range names {
		fields.Set(name, Field(c, name))
	}
	return fields
}

// Query is a value of the query.
func Query(c *fiber.Ctx, name string) string { return Storable(c.Query(name)) }

// Storable turns what PostgreSQL can't store into U+FFFD, which every parser refuses by name.
func Storable(value string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\x00", "\uFFFD")
}
