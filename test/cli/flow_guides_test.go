package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

var javaScriptBlock = regexp.MustCompile("(?s)```js\n(.*?)```")

// Each guide's code runs after the shared code and a stand-in for the app. The script of the guide's name then plays the people.
func TestFlowGuidesRunAsWritten(t *testing.T) {
	t.Parallel()
	dir := Folder(t)
	d := startDev(t, dir, FreeAddress(t))
	read := func(path string) string { return string(Must(os.ReadFile(path))(t)) }
	codeOf := func(guide string) (code string) {
		for _, block := range javaScriptBlock.FindAllStringSubmatch(read(guide), -1) {
			code += block[1]
		}
		return code
	}

	guides := Root() + "/docs/guides/"
	scripts := map[string]string{}
	var returnURLs []string
	// The embedded form's guide needs a browser, so test/browser runs it.
	for _, name := range []string{"address-change", "approval", "double-opt-in", "invitation", "password-reset", "sign-in"} {
		guide := guides + name + ".md"
		scripts[name] = codeOf(guides+"flows.md") + read("testdata/guides/app.js") + codeOf(guide) + read("testdata/guides/"+name+".js")
		returnURLs = append(returnURLs, regexp.MustCompile(`https://app\.example\.com/[\w-]+`).FindAllString(codeOf(guide), -1)...)
	}
	set := Run(t, "sh", nil, "", "-euc", `. "$0/env"; "$1" settings set "$2"`, dir, Binary(t), "return_urls="+strings.Join(returnURLs, ","))
	Equal(t, "the status of settings set: "+set.Stderr, set.Status, 0)

	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			variables := []string{"COUNTERFOIL_PUBLIC_URL=" + d.URL, "COUNTERFOIL_API_KEY=" + d.Key}
			Equal(t, "the guide", Run(t, "node", variables, script, "--input-type=module"), Ran{})
		})
	}
}
