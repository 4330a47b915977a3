package layout

import (
	"strings"
	"testing"
)

const (
	decline = `<a href="{decline_link}">{decline}</a>`
	button  = `<a href="{link}">{button}</a>`
)

func TestLayoutNeedsAWayToVerifyAndAWayToDecline(t *testing.T) {
	for layout, want := range map[string]string{
		Starter:            "",
		decline + button:   "",
		decline + "{code}": "",
		decline + "{link}<style>a{color:{accent}} b{}</style>": "",

		button + "{code} {decline}":                                                        "This wasn’t me",
		button + "<!-- " + decline + " -->":                                                "This wasn’t me",
		button + `<a href="{decline_link}"> </a>`:                                          "This wasn’t me",
		decline + button + "{user.name}":                                                   "{user.name} is no placeholder",
		decline + button + "{{ name | escape }}":                                           "is no placeholder",
		decline + button + "{% if name %}":                                                 "is no placeholder",
		decline + button + `<!--[if mso]><img src="https://x.example/{link}"><![endif]-->`: "{link} can't stand here",
		decline + button + `<!--[if mso]><v:rect href="{link}">{button}<![endif]-->`:       "",
		decline + "{button}":                                                               "neither the link nor the code",
		decline + "<!-- " + button + " -->":                                                "neither the link nor the code",

		decline + button + "\n\n{name}":                               "line 3: {name} is no placeholder",
		decline + button + "<p>\n{{ .Link }}</p>":                     "line 2: {{ .Link }} is no placeholder",
		decline + button + "\n<img src=\"https://x.example/{code}\">": "line 2: {code} can't stand here",
		decline + button + `<img src="{link}">`:                       "{link} can't stand here",
		decline + button + `<a href="https://x.example/?{link}">`:     "{link} can't stand here",
		decline + button + `<a href="{footer}">`:                      "{footer} can't stand here",
		decline + button + `<p style="{product}">`:                    "{product} can't stand here",
		decline + button + `<p {accent}>`:                             "{accent} can't stand here",
		decline + button + `<style>{footer}</style>`:                  "{footer} can't stand here",
		decline + button + `<SCRIPT>go()</SCRIPT>`:                    "can't have a script",
	} {
		got := ""
		if err := Check(layout); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%.200s gave %q; want %q", layout, got, want)
		}
	}
}

func TestPartsStayText(t *testing.T) {
	parts := Parts{"product": `a onload=x "><b>{link}`, "link": "https://a.example/?b&c", "logo": "<img>"}
	const layout = `<P CLASS=x>{logo}{product}<img alt={product}><a href='{link}'><!--[if mso]><v:rect href="{link}"><![endif]-->`
	const product = `a onload=x &#34;&gt;&lt;b&gt;{link}`
	const want = `<P CLASS=x><img>` + product + `<img alt="` + product + `"><a href="https://a.example/?b&amp;c" ses:no-track="">` +
		`<!--[if mso]><v:rect href="https://a.example/?b&amp;c"><![endif]-->`
	if got := Fill(layout, parts); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryLinkIsKeptFromClickTracking(t *testing.T) {
	const layout = `<A HREF={link}>a</A><a href="https://b.example">b</a><a SES:no-track href="{link}">c</a><a name=top>`
	const want = `<a href="L" ses:no-track="">a</A><a href="https://b.example" ses:no-track="">b</a><a ses:no-track="" href="L">c</a><a name=top>`
	if got := Fill(layout, Parts{"link": "L"}); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
