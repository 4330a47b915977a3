package bed

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
)

// Visitor is a browser without script: it keeps cookies, sends forms, and follows redirects on the site.
type Visitor struct {
	// Headers go with every request, as pairs of name and value.
	Headers []string
	// Patience is how long a request may take.
	Patience time.Duration

	t      testing.TB
	origin string
	jar    http.CookieJar
	// stopsAtRedirects makes a redirect the answer to its request.
	stopsAtRedirects bool
}

// Visitor returns a new one, with no cookies.
func (a API) Visitor(headers ...string) *Visitor {
	return &Visitor{Headers: headers, Patience: patience, t: a.t, origin: a.URL, jar: Must(cookiejar.New(nil))(a.t)}
}

// WithoutCookies makes the visitor refuse every cookie.
func (v *Visitor) WithoutCookies() *Visitor {
	v.jar = nil
	return v
}

// WithoutRedirects makes the visitor follow no redirect.
func (v *Visitor) WithoutRedirects() *Visitor {
	v.stopsAtRedirects = true
	return v
}

// Operator returns a visitor who is signed in to the console with a role.
func (a API) Operator(role string) *Visitor {
	a.t.Helper()
	v := a.Visitor()
	page := v.SignIn(role+"@example.com", Password).Says(http.StatusOK)
	Equal(a.t, "the page after sign-in", page.URL.Path, "/admin")
	return v
}

// SignIn sends the console's sign-in form.
func (v *Visitor) SignIn(email, password string) Page {
	v.t.Helper()
	return v.Open("/admin/login").Submit("/admin/login", "email", email, "password", password)
}

// SignUp sends the signup form.
func (v *Visitor) SignUp(email string) Page {
	v.t.Helper()
	return v.Open("/signup").Submit("/signup", "email", email)
}

// SignUpFrom sends the signup form that an app linked to, with this query.
func (v *Visitor) SignUpFrom(query, email string) Page {
	v.t.Helper()
	return v.Open("/signup?"+query).Submit("/signup", "email", email)
}

// Follow opens a mail's link, and presses Confirm.
func (v *Visitor) Follow(mail Mail) Page {
	v.t.Helper()
	return v.Open(mail.Link).Submit(mail.Token())
}

// Page is where a request ended.
type Page struct {
	Response
	URL *url.URL
	// Method is that of the last request. A browser can't reload or go Back to the answer to a POST.
	Method string

	visitor *Visitor
}

// Open gets a path or a URL.
func (v *Visitor) Open(target string) Page {
	v.t.Helper()
	return v.Do(http.MethodGet, target, nil)
}

// Do makes any request. A redirect to another host is not followed.
func (v *Visitor) Do(method, target string, form url.Values, headers ...string) Page {
	v.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = v.origin + target
	}
	request := newRequest(v.t, method, target, form.Encode(), slices.Concat([]string{"Content-Type", "application/x-www-form-urlencoded"}, v.Headers, headers))
	page := Page{URL: request.URL, Method: method, visitor: v}
	page.Response = Must(send(v.t, &http.Client{Jar: v.jar, Timeout: v.Patience, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		page.URL, page.Method = next.URL, next.Method
		next.Close = true
		if v.stopsAtRedirects || next.URL.Host != request.URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}}, request))(v.t)
	return page
}

// Cookie returns a cookie's value, or "".
func (v *Visitor) Cookie(name string) string {
	for _, cookie := range v.jar.Cookies(Must(url.Parse(v.origin + "/admin"))(v.t)) {
		if cookie.Name == name {
			return cookie.Value
		}
	}
	return ""
}

// Elements returns the page's elements with a tag.
func (p Page) Elements(tag string) []*html.Node {
	return elements(Must(html.Parse(strings.NewReader(p.Body)))(p.t), tag)
}

func elements(root *html.Node, tags ...string) (found []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && slices.Contains(tags, node.Data) {
			found = append(found, node)
		}
	}
	return found
}

// Attribute returns an element's attribute, and whether it has it.
func Attribute(node *html.Node, name string) (string, bool) {
	for _, attribute := range node.Attr {
		if attribute.Key == name {
			return attribute.Val, true
		}
	}
	return "", false
}

var languageSwitch = regexp.MustCompile(`<details id="language">.*?</details>`)

// WithoutSwitch is the page's HTML without the language switch, which is a form on every public page.
func (p Page) WithoutSwitch() string { return languageSwitch.ReplaceAllString(p.Body, "") }

// Text is the words of the page's body.
func (p Page) Text() string { return textOf(p.Elements("body")[0]) }

func textOf(root *html.Node) string {
	var text strings.Builder
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		} else if !slices.Contains([]string{"strong", "code", "bdi"}, node.Data) {
			text.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// Says ends the test unless the page has this status and these words.
func (p Page) Says(status int, parts ...string) Page {
	p.t.Helper()
	Equal(p.t, "the status of "+p.URL.Path+": "+p.Text(), p.Status, status)
	Contains(p.t, p.Text(), parts...)
	return p
}

// Form returns the action and the values of the first form that posts to an action with this ending.
func (p Page) Form(ending string) (string, url.Values) {
	p.t.Helper()
	for _, form := range p.Elements("form") {
		action, _ := Attribute(form, "action")
		method, _ := Attribute(form, "method")
		if method != "post" || !strings.HasSuffix(action, ending) {
			continue
		}
		values := url.Values{}
		for _, field := range elements(form, "input", "option") {
			owner := field
			if _, selected := Attribute(field, "selected"); selected {
				owner = field.Parent
			}
			name, named := Attribute(owner, "name")
			_, disabled := Attribute(owner, "disabled")
			_, ticked := Attribute(field, "checked")
			if kind, _ := Attribute(field, "type"); named && !disabled && (kind != "checkbox" || ticked) {
				value, _ := Attribute(field, "value")
				values.Set(name, value)
			}
		}
		return action, values
	}
	p.t.Fatalf("no form posts to …%s in %d %s", ending, p.Status, p.Text())
	return "", nil
}

// Submit sends a form, with these pairs of name and value typed in.
func (p Page) Submit(ending string, typed ...string) Page {
	p.t.Helper()
	action, values := p.Form(ending)
	for i := 0; i < len(typed); i += 2 {
		values.Set(typed[i], typed[i+1])
	}
	return p.visitor.Do(http.MethodPost, action, values)
}

// Reload gets the page again.
func (p Page) Reload() Page {
	p.t.Helper()
	return p.visitor.Open(p.URL.String())
}

// Link returns the target of the first link that has this in it, or "".
func (p Page) Link(part string) string {
	for _, link := range p.Elements("a") {
		if href, _ := Attribute(link, "href"); strings.Contains(href, part) {
			return href
		}
	}
	return ""
}

// LinkNamed returns the target of the link with these words, or "".
func (p Page) LinkNamed(words string) string {
	for _, link := range p.Elements("a") {
		if textOf(link) == words {
			href, _ := Attribute(link, "href")
			return href
		}
	}
	return ""
}
