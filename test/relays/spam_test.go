//go:build relays

package relays

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"counterfoil/internal/ledger"
	"counterfoil/internal/locale"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

const logoURL = "https://example.com/logo.png"

// pictureOnly is a mail that SpamAssassin must object to. It shows that the rules about images are on.
const pictureOnly = "To: <picture@example.com>\nContent-Type: text/html\n\n<img src=\"" + logoURL + "\">\n"

// SpamAssassin counts an image against any HTML part of up to 3,200 characters, so this tries our shortest mails.
func TestLogoCostsNoSpamPoints(t *testing.T) {
	site := NewSite(t, "COUNTERFOIL_MAIL_FROM=v@a.example")
	site.Set("product_name=X", "code_guesses=1", "mails_per_hour=100", "mails_per_day=100", "return_urls="+DoneURL)
	for _, language := range locale.Shipped {
		site.Set(settings.WordingName(language) + `=mail_opening = "Hi"`)
	}
	turnCodesOff(site, "link")

	plain := sendEveryKind(t, site, "plain")
	site.Set("logo_url=" + logoURL)
	withLogo := sendEveryKind(t, site, "logo")

	raws := []string{pictureOnly}
	for kind := range plain {
		Lacks(t, plain[kind].HTML, "<img")
		Contains(t, withLogo[kind].HTML, `<img src="`+logoURL)
		raws = append(raws, plain[kind].Raw, withLogo[kind].Raw)
	}
	verdicts := askSpamAssassin(t, raws)
	Contains(t, verdicts["picture@example.com"].rules, "HTML_IMAGE_ONLY")

	for kind := range plain {
		t.Run(kind, func(t *testing.T) {
			mail := withLogo[kind]
			t.Logf("%d characters of HTML: %+v", utf8.RuneCountInString(mail.HTML), verdicts[mail.To])
			Lacks(t, verdicts[mail.To].rules, "HTML_IMAGE_ONLY")
			Equal(t, "the score with a logo", verdicts[mail.To].score, verdicts[plain[kind].To].score)
		})
	}
}

// turnCodesOff gives the three wrong codes after which a mailbox's mails have only the link.
func turnCodesOff(site *Site, localPart string) {
	for i := range 3 {
		user := fmt.Sprint(localPart, "+guess", i)
		receipt, mail := site.Begin(user, user+"@example.com")
		wrong := "000000"
		if mail.Code == wrong {
			wrong = "111111"
		}
		site.ConfirmCode(receipt, wrong)
	}
	site.DB.Expect("code wrong_code, code wrong_code, code wrong_code", Uses)
}

// sendEveryKind returns a mail in each language, with the code and without, and each purpose's mail with each single method. The tag
// keeps its addresses new.
func sendEveryKind(t *testing.T, site *Site, tag string) map[string]Mail {
	t.Helper()
	mails := map[string]Mail{}
	for _, language := range locale.Shipped {
		for _, mailbox := range []string{"code", "link"} {
			email := fmt.Sprintf("%s+%s-%s@example.com", mailbox, tag, language)
			site.Create(email, email, "locale", language).Want(201)
			mail := site.Relay.Await(email, 1)
			Contains(t, mail.HTML, `lang="`+language+`"`)
			Equal(t, "the mail to "+email+" has a code", mail.Code != "", mailbox == "code")
			mails[locale.NameOf(language)+" "+mailbox] = mail
		}
	}
	for _, purpose := range ledger.Purposes {
		for _, method := range []string{"link", "code"} {
			email := fmt.Sprintf("%s-%s-%s@example.com", purpose, method, tag)
			fields := []string{"purpose", string(purpose), "methods", method, "return_url", DoneURL}
			if purpose.Rules().NeedsContext {
				fields = append(fields, "context", "c")
			}
			site.Create(email, email, fields...).Want(201)
			mails[string(purpose)+" by "+method] = site.Relay.Await(email, 1)
		}
	}
	return mails
}

// verdict is a mail's score, and the names of the rules that it set off.
type verdict struct{ score, rules string }

var verdictHeader = regexp.MustCompile(`X-Spam-Verdict: <(\S+)> +(\S+) (\S+)`)

// askSpamAssassin returns each mail's verdict by its recipient. All go in one run, since loading the rules is slow.
func askSpamAssassin(t *testing.T, raws []string) map[string]verdict {
	t.Helper()
	folder := t.TempDir()
	for i, raw := range raws {
		raw = strings.ReplaceAll(raw, "\r\n", "\n")
		Check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), []byte(raw), 0o600))
	}
	ran := Run(t, "spamassassin", []string{"HOME=" + t.TempDir()}, "",
		"-L", // local tests only: no DNS, and no blocklists
		"--nocreate-prefs",
		"--cf=use_bayes 0",
		"--cf=report_safe 0",
		"--cf=fold_headers 0",
		"--cf=add_header all Verdict _HEADER(To)_ _SCORE_ _TESTS_",
		folder)
	if ran.Status != 0 {
		t.Fatalf("run SpamAssassin: %s", ran.Stderr)
	}
	verdicts := map[string]verdict{}
	for _, match := range verdictHeader.FindAllStringSubmatch(ran.Stdout, -1) {
		verdicts[match[1]] = verdict{score: match[2], rules: match[3]}
	}
	Equal(t, "verdicts", len(verdicts), len(raws))
	return verdicts
}
