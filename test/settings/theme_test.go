package settings

import (
	"regexp"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const codeOnlyLayout = `<p>Own {code}</p><a href="{decline_link}">{decline}</a>`

func TestFooterAndPrivacyLinkAreInBothPartsAndOnThePages(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mail_footer=Shop <b> & Co, 1 Main St", "privacy_url=https://shop.example/privacy")
	Equal(t, "the page's link", s.Visitor("Accept-Language", "de").SignUp(ana).LinkNamed("Datenschutz"), "https://shop.example/privacy")
	mail := s.Relay.Await(ana, 1)
	Contains(t, mail.Text, "Datenschutz:\nhttps://shop.example/privacy", "\nShop <b> & Co, 1 Main St\n")
	Contains(t, mail.HTML, `href="https://shop.example/privacy"`, "Shop &lt;b&gt; &amp; Co")
}

func TestStylesheetIsServedUnderTheSameContentPolicy(t *testing.T) {
	s := ParallelSite(t)
	s.AddApp("other")
	policy := s.Visitor().Open("/signup").Header.Get("Content-Security-Policy")
	const css = ".card { border-radius: 0 }\n.brand::after { content: \"é\" }\n"
	for _, way := range []string{"plain", "Notepad", "PowerShell", "old Mac"} {
		Contains(t, s.Command("theme", "import", WriteFile(t, "Shop.CSS", waysToSave(t, css)[way])), "version 4.")
	}
	page := s.Visitor().Open("/signup")
	Equal(t, "the policy", page.Header.Get("Content-Security-Policy"), policy)
	sheet := s.Visitor().Open(regexp.MustCompile(`/theme.css[^"]*`).FindString(page.Body))
	Equal(t, "the style sheet", sheet.Body, css)
	Contains(t, sheet.Header.Get("Cache-Control"), "immutable")
	Lacks(t, s.Visitor().Open("/theme.css?v=older").Header.Get("Cache-Control"), "immutable")
	Lacks(t, s.Visitor().Open("/signup?app=other").Body, "theme.css")

	Contains(t, s.Try("", "theme", "import", WriteFile(t, "a.css", "@import url(https://fonts.example/a.css); a {}")).Stderr, "is blocked")
	s.Command("theme", "remove", "css")
	Lacks(t, s.Visitor().Open("/signup").Body, "theme.css")
}

func TestBadThemeSavesNothing(t *testing.T) {
	s := ParallelSite(t)
	for _, file := range []struct{ name, content, says string }{
		{"a.html", `<a href="{link}">Go</a>`, "This wasn’t me"},
		{"a.html", `<a href="{decline_link}">No</a>`, "neither the link nor the code"},
		{"a.html", codeOnlyLayout + "\r\n{email}", "line 2: {email} is no placeholder"},
		{"a.html", "", "empty"},
		{"a.css", "<style>a { color: red }</style>", "not CSS"},
		{"a.css.txt", "a { color: red }", "must end in .css or .html"},
	} {
		Contains(t, s.Try("", "theme", "import", WriteFile(t, file.name, file.content)).Stderr, "nothing was saved", file.says)
	}
	manager := s.Operator("product")
	manager.Open(brandingPath).Submit(brandingPath, "mail_layout", codeOnlyLayout, "note", "n").Says(403, "Only an owner")
	manager.Open(SettingsPath + "/export?name=mail_layout").Says(403)
	s.DB.Expect("1", versionCount)
}

func TestLayoutHasEveryPartAndThePlainTextStays(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mail_footer=The footer", "privacy_url=https://shop.example/privacy", "logo_url=https://shop.example/logo.png")
	_, before := s.Begin("1", "bo@example.com")
	s.Command("theme", "import", WriteFile(t, "layout.html", s.Command("theme", "export", "html")))
	_, mail := s.Begin("2", ana)
	Contains(t, mail.HTML, `href="`+mail.Link+`"`, "/decline/"+mail.Token(), mail.Code, "The footer", `href="https://shop.example/privacy"`, "logo.png")
	Lacks(t, mail.HTML, "{", "mail-card")
	Equal(t, "the length of the plain text", len(mail.Text), len(before.Text))
}

func TestMailWithNoCodeIsNotLeftWithALayoutThatHasNoLink(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mail_layout="+codeOnlyLayout, "code_guesses=1")
	importWording(t, s, "en", `mail_subject = "{code} is your code"`)
	receipt, mail := s.Begin("1", ana)
	Contains(t, mail.HTML, "Own "+mail.Code)
	for n := 2; n <= 4; n++ {
		s.ConfirmCode(receipt, OtherThan(mail.Code))
		s.DB.Advance(time.Minute)
		s.Resend(receipt)
		mail = s.Relay.Await(ana, n)
	}
	s.DB.Expect("1", "SELECT count(*) FROM outbox_events WHERE without_code")
	Equal(t, "the subject", mail.Subject, "Verify your email address for Counterfoil")
	Contains(t, mail.HTML, `href="`+mail.Link+`"`)
}

func TestSavingKeepsThePreviewsLanguage(t *testing.T) {
	s := ParallelSite(t)
	form := s.Operator("product").Open(brandingPath)
	form.Submit(brandingPath, "language", "de", "mail_subject_de", "Grüß Gott", "note", "n").Says(200, "Saved", "Grüß Gott", "Adresse bestätigen")
}

func TestATestMailsLinksSayThatItWasATest(t *testing.T) {
	s := ParallelSite(t)
	s.Command("apps", "add", "shop", "--name", "The Shop")
	s.Operator("product").Open(brandingPath+"?app=shop").Submit(brandingPath, "do", "test", "language", "de").Says(200, "took a test mail")
	links := regexp.MustCompile(`http\S+`).FindAllString(s.Relay.Await("product@example.com", 1).Text, -1)
	Equal(t, "the number of links", len(links), 2)
	for _, link := range links {
		s.Visitor().Open(link).Says(200, "Das war eine Test-E-Mail", "The Shop")
	}
}
