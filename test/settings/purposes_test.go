package settings

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/mail/layout"
	"counterfoil/internal/webhook"
	. "counterfoil/test/bed"
	"counterfoil/views/pages"
)

// create makes a request of any purpose for a user of its own, with the fields that the purpose needs.
func create(s *Site, email string, purpose ledger.Purpose, more ...string) {
	more = append(more, "purpose", string(purpose), "return_url", DoneURL)
	if purpose.Rules().NeedsContext {
		more = append(more, "context", "delete-project:17")
	}
	s.Create(email, email, more...).Want(201)
}

// mailOf makes a request for a new address, and returns its mail.
func mailOf(s *Site, purpose ledger.Purpose, more ...string) Mail {
	email := fmt.Sprintf("person%d@example.com", s.MailCount())
	create(s, email, purpose, more...)
	return s.Relay.Await(email, 1)
}

// english returns one of a purpose's messages, such as its "subject".
func english(purpose ledger.Purpose, part string) string {
	id := "mail_" + part
	if purpose.IsSingleUse() {
		id = "mail_" + string(purpose) + "_" + part
	}
	return strings.ReplaceAll(locale.English(id), "{product}", "Counterfoil")
}

func TestMailHasItsPurposesWordsAndOnlyTheMethodsAskedFor(t *testing.T) {
	for name, ownLayout := range map[string]string{"our layout": "", "the starter layout": layout.Starter} {
		t.Run(name, func(t *testing.T) {
			s := ParallelSite(t)
			s.Set("return_urls="+DoneURL, "privacy_url=https://shop.example/privacy", "mail_layout="+ownLayout)
			for _, purpose := range ledger.Purposes {
				for names, methods := range map[string]ledger.MethodSet{"link,code": ledger.LinkAndCode, "link": ledger.LinkOnly, "code": ledger.CodeOnly} {
					mail := mailOf(s, purpose, "methods", names)
					Equal(t, "whether the layout is ours", strings.Contains(mail.HTML, "mail-card"), ownLayout == "")
					checkMail(t, s, mail, purpose, methods)
				}
			}
		})
	}
}

func checkMail(t *testing.T, s *Site, mail Mail, purpose ledger.Purpose, methods ledger.MethodSet) {
	t.Helper()
	what := fmt.Sprintf("in a %s mail by %s, ", purpose, methods)
	Equal(t, what+"the subject", mail.Subject, english(purpose, "subject"))
	Equal(t, what+"whether there is a link", mail.Link != "", methods.HasLink())
	Equal(t, what+"whether the code is whole", len(mail.Code) == purpose.Rules().CodeDigits, methods.HasCode())
	for _, body := range []string{mail.Text, html.UnescapeString(mail.HTML)} {
		Contains(t, body, english(purpose, "opening"), mail.Link, mail.Code, "Counterfoil")
		Lacks(t, body, `href=""`, "{if_", "{end_", "delete-project", "<blockquote")
		if purpose.IsSingleUse() {
			Contains(t, body, english(purpose, "not_you"))
		}
		Equal(t, what+"whether it leads to our pages", strings.Contains(body, s.URL), methods.HasLink())
		Equal(t, what+"whether it can be declined", strings.Contains(body, "/decline/"), methods.HasLink() && !purpose.IsSingleUse())
		Equal(t, what+"whether a code has a lifetime", strings.Contains(body, "The code works"), methods.HasCode())
		Equal(t, what+"whether the code is the second choice", strings.Contains(body, "Or enter"), methods == ledger.LinkAndCode)
	}
}

func TestDescriptionIsQuotedAndStaysText(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL)
	const description = `<b>Bo</b> & {link} {if_code}`
	for _, ownLayout := range []string{"", layout.Starter} {
		s.Set("mail_layout=" + ownLayout)
		mail := mailOf(s, ledger.PurposeInvite, "description", description)
		Contains(t, mail.Text, "\n\n> "+description+"\n\n")
		Contains(t, mail.HTML, "<blockquote", `dir="auto"`, html.EscapeString(description))
		Lacks(t, mail.Subject, "Bo")
	}
	Equal(t, "the code of an invitation that quotes digits", mailOf(s, ledger.PurposeInvite, "description", "12345678").Code, "")
	Contains(t, mailOf(s, ledger.PurposeInvite, "description", "שלום!").Text, "> \u2068שלום!\u2069\n")
	Contains(t, mailOf(s, ledger.PurposeVerify, "description", "Hello!", "locale", "ar").Text, "> \u2068Hello!\u2069\n")
}

func TestEachPurposeIsRewordedOnItsOwn(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls="+DoneURL, "mail_subject_en=Welcome", "mail_opening_en=Glad to have you")
	importWording(t, s, "en", `mail_sign_in_subject = "{code} signs you in"`)

	signIn := mailOf(s, ledger.PurposeSignIn)
	Equal(t, "the subject", signIn.Subject, signIn.Code+" signs you in")
	linkOnly := mailOf(s, ledger.PurposeSignIn, "methods", "link")
	Equal(t, "the subject of a mail with no code", linkOnly.Subject, "Sign in to Counterfoil")
	reset := mailOf(s, ledger.PurposeReset)
	Lacks(t, reset.Subject+reset.Text, "Welcome", "Glad")
	Equal(t, "the subject of a verification", mailOf(s, ledger.PurposeVerify).Subject, "Welcome")
}

func TestLinkURLServesOtherPurposesOnlyIfItNamesThem(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls="+DoneURL, "link_url=https://app.example/confirm/{token}")
	Contains(t, mailOf(s, ledger.PurposeReset).Link, s.URL+"/verify/")
	s.Set("link_url=https://app.example/confirm?for={purpose}#{token}")
	Contains(t, mailOf(s, ledger.PurposeReset).Link, "https://app.example/confirm?for=reset#")
	s.Set("link_url=https://app.example/{purpose}/{token}")
	Contains(t, mailOf(s, ledger.PurposeVerify).Link, "https://app.example/verify/")

	s.Operator("product").Open(brandingPath).Submit(brandingPath, "do", "test", "sample_purpose", "reset").Says(200, "took a test mail")
	s.Visitor().Open(s.Relay.Await("product@example.com", 1).Link).Says(200, "This was a test mail")
}

func TestLayoutWithoutMarkersGivesWayAndTheConsoleSaysSo(t *testing.T) {
	s := ParallelSite(t)
	s.Set("return_urls=" + DoneURL)
	saved := s.Try("", "theme", "import", WriteFile(t, "layout.html", codeOnlyLayout+`<a href="{link}">{button}</a>`))
	Contains(t, saved.Stderr, "Our layout is used in place of yours", "mails with only a code", "password reset", "mails with a description")

	Contains(t, mailOf(s, ledger.PurposeVerify).HTML, "Own ")
	Contains(t, mailOf(s, ledger.PurposeVerify, "methods", "link").HTML, "Own ")
	Lacks(t, mailOf(s, ledger.PurposeVerify, "methods", "code").HTML, "Own ")
	Lacks(t, mailOf(s, ledger.PurposeVerify, "description", "The newsletter").HTML, "Own ")
	Lacks(t, mailOf(s, ledger.PurposeSignIn).HTML, "Own ")

	owner := s.Operator("owner")
	owner.Open(brandingPath).Says(200, "fit every mail", "{if_decline}", "show {description}")
	owner.Open(brandingPath+"?sample_purpose=sign_in").Says(200, "fit this mail", "Sign in to Counterfoil")
	Lacks(t, s.Try("", "theme", "import", WriteFile(t, "layout.html", layout.Starter)).Stderr, "Our layout")
	Lacks(t, owner.Open(brandingPath+"?sample_purpose=sign_in").Body, "fit every mail", "fit this mail")
}

func TestConsolePreviewsAndTestsEveryPurpose(t *testing.T) {
	s := ParallelSite(t)
	manager := s.Operator("product")
	for i, purpose := range ledger.Purposes {
		page := manager.Open(brandingPath).Submit(brandingPath, "do", "test", "sample_purpose", string(purpose))
		page.Says(200, "took a test mail", english(purpose, "opening"))
		mail := s.Relay.Await("product@example.com", i+1)
		Equal(t, "the subject", mail.Subject, "[Test] "+english(purpose, "subject"))
		Equal(t, "whether there is a link", mail.Link != "", purpose.Rules().DefaultMethods.HasLink())
	}
	page := manager.Open(brandingPath).Submit(brandingPath, "do", "preview", "sample_purpose", "invite", "sample_methods", "only a code", "sample_description", "with one")
	page.Says(200, "Enter this code", "••••••••", "the description from your app")
	manager.Open(brandingPath+"?sample_purpose=none&sample_methods=none").Says(200, english(ledger.PurposeVerify, "opening"))
}

func TestConsolePreviewsEveryPurposesPages(t *testing.T) {
	manager := ParallelSite(t).Operator("product")
	for _, purpose := range ledger.Purposes {
		sample := SettingsPath + "/sample-page?sample_description=with+one&sample_purpose=" + string(purpose) + "&sample_page="
		for _, kind := range pages.SampleKinds {
			manager.Open(sample + kind).Says(200)
		}
		confirm := manager.Open(sample+"confirm").Says(200, "the description from your app")
		Equal(t, "whether the page confirms an address", strings.Contains(confirm.Body, locale.English("confirm_title")), !purpose.IsSingleUse())
	}
}

func TestMailEventNamesItsPurpose(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	s.Set("return_urls=" + DoneURL)
	s.Command("webhooks", "add", app.URL)
	s.Relay.Behave(Behaviour{Rcpt: func(string) error { return Reply(550, smtp.EnhancedCode{5, 1, 1}, "No such user") }})
	for i, purpose := range ledger.Purposes {
		create(s, string(purpose)+"@example.com", purpose)
		event := app.Await(i + 1).Event
		Equal(t, "the event", event.Type, webhook.MailFailed)
		Equal(t, "the purpose", event.Data.Purpose, purpose)
	}
}
