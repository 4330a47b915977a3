package settings

import (
	"testing"
	"time"

	. "counterfoil/test/bed"
)

const (
	versions = "SELECT version, author, content->>'cooldown', content->>'mails_per_day' FROM settings_versions WHERE version > 1 ORDER BY 1"
)

func TestSettingsHoldForTheNextRequestOnEveryNode(t *testing.T) {
	s := ParallelSite(t)
	other := s.Another()
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(5 * time.Second)
	other.Resend(receipt).Want(202, "reason=cooldown", "settings_version=1")
	s.Command("settings", "set", "cooldown=2 Seconds, 1m", "link_lifetime=2d")
	other.Resend(receipt).Want(202, "decision=sent", "settings_version=2")
	Contains(t, s.Command("settings", "show"), "\ncooldown=2s,1m\n", "\nretention=90d\n")
	Contains(t, s.Relay.Await(ana, 2).Text, "2 days")

	for pair, cause := range map[string]string{
		"cooldown=60":  "its unit",
		"cooldown=0s":  "not between 1s",
		"retention=6d": "7d",
		"colour=red":   "no such setting",
		"cooldown":     "NAME=VALUE",
	} {
		ran := s.Try("", "settings", "set", "mails_per_day=3", pair)
		Contains(t, ran.Stderr, cause)
		Equal(t, "the status", ran.Status, 1)
	}
	s.DB.Expect("2 command line 2s,1m 10", versions)
}

func TestSettingsFormKeepsWhatWasTypedAndTwoEditorsLoseNothing(t *testing.T) {
	s := ParallelSite(t)
	mine, theirs := s.Operator("product").Open(SettingsPath), s.Operator("owner").Open(SettingsPath)
	refused := mine.Submit(SettingsPath, "cooldown", "soon", "mails_per_day", "7", "note", "mine").Says(422, `"soon" is not a duration`)
	Contains(t, refused.Body, `value="soon"`, `value="7"`, `value="mine"`)
	mine.Submit(SettingsPath, "cooldown", "30s").Says(422, "say why")

	theirs.Submit(SettingsPath, "mails_per_day", "20", "note", "theirs").Says(200, "Saved")
	conflict := mine.Submit(SettingsPath, "cooldown", "30s", "note", "mine").Says(409, "Someone saved version 2", "mails_per_day: 10 → 20")
	s.DB.Expect("2 owner@example.com 60s 20", versions)
	conflict.Submit(SettingsPath).Says(200, "Saved")
	s.DB.Expect("2 owner@example.com 60s 20, 3 product@example.com 30s 20", versions)
}

func TestOnlyAnOwnerChangesOwnersSettingsByRollbackToo(t *testing.T) {
	s := ParallelSite(t)
	product := s.Operator("product")
	for name, value := range map[string]string{
		"return_urls":   DoneURL,
		"link_url":      DoneURL + "/{token}",
		"retention":     "7d",
		"code_guesses":  "50",
		"public_signup": "false",
	} {
		product.Open(SettingsPath).Submit(SettingsPath, name, value, "note", "n").Says(403, "Only an owner may change "+name)
	}
	s.Set("retention=30d")
	s.Set("cooldown=5m")
	history := product.Open(SettingsPath+"/history").Says(200, "cooldown: 60s → 5m", "command line")
	history.Submit("/rollback", "version", "1", "reason", "r").Says(403)
	history.Submit("/rollback", "version", "2", "reason", "too long").Says(200, "Version 4", "Back to version 2: too long")
	s.Operator("owner").Open(SettingsPath+"/history").Submit("/rollback", "version", "1", "reason", "r").Says(200, "retention: 30d → 90d")
}

func TestBrandingIsPreviewedTestedAndThenUsed(t *testing.T) {
	s := ParallelSite(t)
	const path = SettingsPath + "/branding"
	form := s.Operator("product").Open(path).Submit(path, "do", "preview", "language", "de", "product_name", "Bäckerei", "accent_color", "FC0",
		"logo_url", "https://cdn.example/logo.png", "support_address", "Help <help@shop.example>", "mail_subject_de", "Grüß Gott")
	form.Says(200, "Grüß Gott", "Adresse bestätigen")
	form.Submit(path, "do", "test").Says(200, "took a test mail")
	Equal(t, "the test", s.Relay.Await("product@example.com", 1).Subject, "[Test] Grüß Gott")
	s.DB.Expect("", versions)

	form.Submit(path, "note", "new look").Says(200, "Saved")
	page := s.Visitor("Accept-Language", "de").SignUp(ana).Says(200, "Bäckerei", "help@shop.example")
	Contains(t, page.Header.Get("Content-Security-Policy"), "img-src 'self' https://cdn.example")
	Contains(t, page.Body, "/brand.css?accent=ffcc00")
	Contains(t, s.Visitor().Open("/brand.css?accent=ffcc00").Body, "--accent:#ffcc00;--on-accent:#000000")
	mail := s.Relay.Await(ana, 1)
	Equal(t, "subject and sender", mail.Subject+" "+mail.From, "Grüß Gott Bäckerei <verify@example.com>")
	Contains(t, mail.HTML, "#ffcc00", "https://cdn.example/logo.png")
	Contains(t, mail.Raw, "Reply-To: <help@shop.example>")
}

func TestWaitsWithNoCommasBetweenThemAreRefused(t *testing.T) {
	s := ParallelSite(t)
	form := s.Operator("product").Open(SettingsPath)
	form.Submit(SettingsPath, "cooldown", "30s 2m 5m", "note", "n").Says(422, "commas", "30s,2m,5m")
	s.DB.Expect("", versions)
	form.Submit(SettingsPath, "cooldown", "1h 30m", "note", "n").Says(200, "Saved")
	s.DB.Expect("2 product@example.com 1h30m 10", versions)
}

func TestPreviewComparesWithTheCurrentSettings(t *testing.T) {
	s := ParallelSite(t)
	receipt, _ := s.Begin("1", ana)
	s.DB.Advance(15 * time.Second)
	s.Resend(receipt).Want(202, "reason=cooldown")
	s.DB.Advance(20 * time.Second)
	s.Resend(receipt).Want(202, "reason=cooldown")
	s.Set("cooldown=10s")
	product := s.Operator("product")

	product.Open(SettingsPath).Submit(SettingsPath, "do", "preview", "cooldown", "30s", "link_lifetime", "1h").
		Says(200, "1 fewer mail", "Mails 3 2", "can't show the effect of Link lifetime")
	overview := product.Open("/admin").Says(200, "cooldown now 10s", "it was also 60s")
	Lacks(t, overview.Text(), "got no mail")
}

func TestRollbackShowsItsChangesAndOneChangeCanBeUndone(t *testing.T) {
	s := ParallelSite(t)
	s.Set("cooldown=5m", "mails_per_day=20")
	s.Set("logo_url=https://cdn.example/logo.png", "return_urls="+DoneURL)
	s.Operator("owner").Open(SettingsPath+"/history").Says(200, "logo_url: https://cdn.example/logo.png → empty", "return_urls: "+DoneURL+" → empty")

	history := s.Operator("product").Open(SettingsPath+"/history").Says(200, "Only an owner can roll back")
	undo := func(version, name string) Page {
		return history.Submit("/undo", "version", version, "name", name, "reason", "too slow")
	}
	undo("3", "return_urls").Says(403, "Only an owner")
	undo("2", "cooldown").Says(200, "Undo cooldown of version 2: too slow")
	s.DB.Expect("60s 20 "+DoneURL, "SELECT content->>'cooldown', content->>'mails_per_day', content->>'return_urls' FROM settings_versions WHERE version = 4")

	s.Set("mails_per_day=30")
	undo("2", "mails_per_day").Says(409, "changed again")
	undo("2", "colour").Says(404)
}
