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

func TestBadMarkerIsRefusedByLine(t *testing.T) {
	for rest, want := range map[string]string{
		"{if_link}{if_code}{end_code}{end_link}{if_link}{end_link}": "",
		"<style>a{color:red} #end{}</style>":                        "",

		"\n{if_link}\n":                              "line 2: {if_link} has no {end_link}",
		"\n\n{end_code}":                             "line 3: {end_code} has no {if_code}",
		"{if_code}\n{if_code}{end_code}":             "line 2: {if_code} comes before the {if_code} of line 1 has its {end_code}",
		"{if_link}{if_code}\n{end_link}\n{end_code}": "line 2: {end_link} comes before the {if_code} of line 1 has its {end_code}",
		"\n{if_logo}":                                "line 2: {if_logo} is no marker",
		"\n{if link}":                                "line 2: {if link} is no marker",
		"\n{IF_LINK}":                                "line 2: {IF_LINK} is no marker",
		"\n{endif}":                                  "line 2: {endif} is no marker",
		"\n{/link}":                                  "line 2: {/link} is no marker",
		"\n{{if_link}}{{end_link}}":                  "line 2: {{end_link}} is no placeholder",
		"<p\n{if_link}hidden{end_link}>":             "line 2: {end_link} can't stand here",
		"<!-- {if_link} --><!-- {end_link} -->":      "can't stand here",
		"<title>{if_code}{end_code}</title>":         "can't stand here",
		"<title>{description}</title>":               "{description} can't stand here",
		`<img alt="{description}">`:                  "{description} can't stand here",
	} {
		got := ""
		if err := Check(decline + button + rest); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q gave %q; want %q", rest, got, want)
		}
	}
	if Check("{if_description}"+decline+"{end_description}"+button) == nil {
		t.Error("a layout passed whose ordinary mail has no way to decline")
	}
}

func TestSectionIsLeftOutOfAMailThatLacksItsPart(t *testing.T) {
	const layout = "a{if_link}L{if_code}+{end_code}l{end_link}b{if_code}C{end_code}{if_description}{description}{end_description}{if_decline}N{end_decline}"
	for want, parts := range map[string]Parts{
		"aL+lbCN":            {"link": "x", "code": "1", "decline_link": "y"},
		"aLlb":               {"link": "x"},
		"abC{if_link}{code}": {"code": "1", "description": "{if_link}{code}"},
	} {
		if got := Fill(layout, parts); got != want {
			t.Errorf("%v gave %q; want %q", parts, got, want)
		}
	}
}

func TestLayoutFitsOnlyAMailThatItShowsWholeAndWithNoDeadLink(t *testing.T) {
	const words, marked = "{opening}{not_you}", "{if_decline}" + decline + "{end_decline}"
	const outlookButton = `<!--[if mso]><v:rect href="{link}"><![endif]-->`
	for _, c := range []struct {
		layout string
		shape  Shape
		want   string
	}{
		{decline + button, ordinary, ""},
		{decline + "{code}", ordinary, ""},
		{decline + "{code}", Shape{Link: true, Decline: true}, "show {link}"},
		{decline + button, Shape{Link: true, Code: true, Decline: true, Description: true}, "show {description}"},
		{words + decline + button, Shape{Link: true}, "{if_decline}"},
		{words + marked + button, Shape{Link: true}, ""},
		{words + marked + button, Shape{Link: true, Code: true}, "show {code}"},
		{marked + button, Shape{Link: true}, "show {opening}; show {not_you}"},
		{words + marked + button + "{code}", Shape{Code: true}, "{if_link}"},
		{words + marked + outlookButton + "{code}", Shape{Code: true}, "{if_link}"},
		{words + marked + "{if_link}" + button + "{code}{end_link}", Shape{Code: true}, "show {code}"},
	} {
		if got := strings.Join(Misfits(c.layout, c.shape), "; "); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s with %+v gave %q; want %q", c.layout, c.shape, got, c.want)
		}
	}
	if gaps := Gaps(Starter); len(gaps) > 0 {
		t.Errorf("the starter layout does not fit %v", gaps)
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
