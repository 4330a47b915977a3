package layout

import (
	"strings"
	"testing"
)

func TestEncodedPlaceholderIsStoredAsAPlainOne(t *testing.T) {
	for _, encoded := range []string{
		"%7Blink%7D", "%7blink%7d", "%257Blink%257D", "{link%7D", "&#123;link&#125;", "&#x7B;link&#x7d;",
		"&lbrace;link&rbrace;", "&lcub;link&rcub;", "&amp;#123;link&amp;#125;", "｛link｝",
	} {
		got, err := Clean(decline + `{code}<a href="` + encoded + `">{button}</a>`)
		if want := decline + "{code}" + button; got != want || err != nil {
			t.Errorf("%s gave %s, %v", encoded, got, err)
		}
	}
	for _, encoded := range []string{"%7Bdecline%5Flink%7D", "{decline&#95;link}", "%7B%64ecline_link%7D"} {
		if got, err := Clean(strings.ReplaceAll(Starter, "{decline_link}", encoded)); got != Starter || err != nil {
			t.Errorf("%s was not decoded: %v", encoded, err)
		}
	}
	encodedStarter := strings.NewReplacer("{if_", "&#123;if_", "link}", "link%7D").Replace(Starter)
	if got, err := Clean(encodedStarter); got != Starter || err != nil {
		t.Errorf("the starter layout gave %s, %v", got, err)
	}
}

func TestAnotherToolsTagIsRefusedByLine(t *testing.T) {
	for _, tag := range []string{
		"*|UNSUB|*", "*|IF:MC_PREVIEW_TEXT|*", "*%7CUNSUB%7C*", "%recipient.name%", "%25recipient.name%25", "%FIRSTNAME%", "%DATE%",
		"%%unsub_center_url%%", "%%=v(@name)=%%", "<%asm_group_unsubscribe_url%>", "&lt;%= name %&gt;", "<?php echo $name ?>",
		"[[UNSUB_LINK_EN]]", "%5B%5Bdata:name%5D%5D", "[unsubscribe]", "[firstname,fallback=you]", "<unsubscribe>", "{$name}",
		"{!Contact.Name}", "${product}", "#{product}", "%{product}", "{####}", "~Contact.FirstName~", "$UNSUB$", "@@name@@",
		"%7B%7Blink%7D%7D", "%7B%7B%20url%20%7D%7D", "%7Bname%7D", "&#123;Link&#125;", "%7B%25%20if%20x%20%25%7D",
		"[% unsub %]", "{unsubscribe:url}", "%7Bunsubscribe:url%7D", "https://x.example/?e=*%7CEMAIL%7C*",
	} {
		for _, place := range []string{"<p>" + tag + "</p>", `<a href="` + tag + `">x</a>`} {
			if _, err := Clean(decline + button + "\n" + place); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
				t.Errorf("%s gave %v", place, err)
			}
		}
	}
	if _, err := Clean(decline + button + `<a href="https://x.example/?to=&#123;link&#125;">x</a>`); err == nil {
		t.Error("an encoded placeholder put the link into another site's URL")
	}
}

func TestRefusalQuotesATagAsTheFileHasIt(t *testing.T) {
	for _, tag := range []string{"*%7CUNSUB%7C*", "%7Bname%7D", "&lt;%= name %&gt;"} {
		if _, err := Clean(decline + button + "<p>&nbsp;" + tag + "</p>"); err == nil || !strings.Contains(err.Error(), ": "+tag+" is ") {
			t.Errorf("%s gave %v", tag, err)
		}
	}
}

func TestOrdinaryHTMLIsNotTakenForATag(t *testing.T) {
	for _, ordinary := range []string{
		`<a href="https://x.example/%C3%A9t%C3%A9%20%E2%80%A6%25?q=%7B%22a%22%3A%7B%22b%22%3A1%7D%7D&u=a%252Fb%252F">x</a>`,
		`<a href="https://x.example/~ana/caf%c3%a9s%2C?a%5B%5D=1&f=Roboto%7COpen+Sans">x</a>`,
		`<a href="mailto:a@b.test?subject=%3Cunsubscribe%3E">x</a><a href="https://x.example/?f=%5B%5B1,2%5D%5D">x</a>`,
		`<a href="https://x.example/?a=50%25off%25">x</a><style>a{color:red}</style><!--[if mso]><style>a{color:red}</style><![endif]-->`,
		`<td width="100%" style="width:100%;height:50%;color:hsl(0,0%,50%)">20% off, or 30%! $5 or US$6, %50</td>`,
		`<style>/*|----|*/ [owa] a[href^="tel"],*[class*=x]{color:{accent}!important} a~b~c{top:0} @keyframes k{0%{top:0}}</style>`,
		`<?xml version="1.0"?><!--[if mso]><![endif]--><![CDATA[x]]><p>[Beta] Order #{code}</p>`,
	} {
		layout := decline + button + ordinary
		if got, err := Clean(layout); got != layout || err != nil {
			t.Errorf("%s gave %s, %v", ordinary, got, err)
		}
	}
}

func TestLayoutThatGmailWouldClipIsWarnedOf(t *testing.T) {
	for filler, isClipped := range map[string]bool{
		strings.Repeat("<p>Hello</p>\n", 5000): false,
		strings.Repeat("<p>Hello</p>\n", 8000): true,
		// This is only 50 kB, but each byte outside ASCII takes three in the mail.
		strings.Repeat("<p>नमस्ते</p>\n", 2000): true,
	} {
		if got := Warning(Starter + filler); strings.Contains(got, "Gmail") != isClipped {
			t.Errorf("%d bytes gave %q", len(filler), got)
		}
	}
}
