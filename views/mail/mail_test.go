package mail

import (
	"os"
	"testing"
)

var verification = Content{
	Language: "en", Direction: "ltr", Product: "Shop & Co", LogoURL: "https://shop.example/logo.png", Accent: "#0b6b57", OnAccent: "#fff",
	Subject: "Verify", Opening: "Is it <you>?", Button: "Go", Link: "https://a.example/verify/t?a&b", LinkNote: "For a day.",
	CodeLead: "Or:", Code: "123456", CodeNote: "For a while.", NotYou: "Not you?", Decline: "No", DeclineLink: "https://a.example/decline/t",
	Help: "Write to us", Footer: "1 Main St", Privacy: "Privacy", PrivacyURL: "https://shop.example/privacy",
}

// Version 0.2.0 wrote the .golden files from these layouts and this content. Never write them again.
func TestLayoutSavedBeforeThereWereMarkersGivesTheSameMail(t *testing.T) {
	withoutCode := verification
	withoutCode.CodeLead, withoutCode.Code, withoutCode.CodeNote = "", "", ""
	for _, c := range []struct {
		layout, golden string
		content        Content
	}{
		{"0.2.0-starter.html", "0.2.0-starter.golden", verification},
		{"0.2.0-starter.html", "0.2.0-starter-without-code.golden", withoutCode},
		{"0.2.0-code-only.html", "0.2.0-code-only.golden", verification},
	} {
		c.content.Layout = read(t, c.layout)
		html, err := c.content.HTML()
		if err != nil {
			t.Fatal(err)
		}
		if got, want := html+c.content.Text(), read(t, c.golden); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.golden, got, want)
		}
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
