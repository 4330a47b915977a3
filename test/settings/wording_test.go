package settings

import (
	"net"
	netmail "net/mail"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/locale"
	. "counterfoil/test/bed"
)

const (
	wordingPath  = SettingsPath + "/wording"
	brandingPath = SettingsPath + "/branding"
	versionCount = "SELECT count(*) FROM settings_versions"
)

func importWording(t *testing.T, s *Site, language string, lines ...string) {
	t.Helper()
	s.Command("wording", "import", language, writeFile(t, strings.Join(lines, "\n")))
}

func TestWordingImportTakesAFileHoweverItWasSaved(t *testing.T) {
	s := ParallelPlan(t)
	for name, content := range waysToSave(t, "mail_button = \"Los geht’s\"\ndays.one = 'ein Tag'\n") {
		Contains(t, s.Command("wording", "import", "DE", writeFile(t, content)), "version 2.")
		Equal(t, name, strings.Count(s.Command("wording", "export", "de"), "Los geht’s"), 1)
	}
	Contains(t, s.Command("wording", "list"), "de\tGerman\t2\n")
	Contains(t, s.Try(s.Command("wording", "export", "de"), "wording", "import", "de", "-").Stdout, "version")
	Contains(t, s.Command("wording", "export", "de"), `days.one = "ein Tag"`)
	Contains(t, s.Command("wording", "remove", "de"), `mail_button (de): from "Los geht’s"`)
	Lacks(t, s.Command("wording", "export", "de"), "Los geht’s")
}

func TestBadWordingSavesNothing(t *testing.T) {
	s := ParallelPlan(t)
	for content, want := range map[string][]string{
		"help = \"Hilfe\"\nmail_buton = \"Los\"\n\nnot_me = \"{name}\"": {"line 2: mail_buton", "line 4: not_me: {name}"},
		"help = \"Hilfe\"\nmail_button = \"Best\xe4tigen\"":             {"line 2: this is not UTF-8"},
		"# nothing\n":                      {"no message in it"},
		strings.Repeat("# long\n", 50_000): {"larger than 256 KiB"},
	} {
		ran := s.Try("", "wording", "import", "de", writeFile(t, content))
		Equal(t, "the status", ran.Status, 1)
		Contains(t, ran.Stderr, append(want, "nothing was saved")...)
	}
	Contains(t, s.Try(`help = "Aiuto"`, "wording", "import", "Italian", "-").Stderr, "not a language's code")
	Contains(t, s.Try("", "settings", "set", "mail_subject_it=Ciao").Stderr, "wording import")
	s.DB.Expect("1", versionCount)
}

func TestOwnWordsAreTextAndStayInTheirApp(t *testing.T) {
	s := ParallelSite(t)
	const markup = `<b onclick='x'>&amp; 5%s %v $1`
	s.AddApp("other")
	importWording(t, s, "sw", `mail_subject = "Thibitisha {product}"`, `mail_button = "`+markup+`"`, `pending_title = "`+markup+`"`)
	page := s.Visitor("Accept-Language", "sw-KE").SignUp(ana).Says(200, markup, "Resend the mail", "Kiswahili")
	s.DB.Await("sw sw", "SELECT e.locale, p.language FROM outbox_events e, counted_people p")
	mail := s.Relay.Await(ana, 1)
	Equal(t, "the subject", mail.Subject, "Thibitisha Counterfoil")
	Contains(t, mail.Text, markup)
	Lacks(t, page.Body+mail.HTML, "<b onclick")
	Lacks(t, s.Visitor("Accept-Language", "sw").Open("/signup?app=other").Body, `"sw"`)

	s.Command("wording", "remove", "sw")
	page.Reload().Says(200, "Check your inbox")
}

func TestSubjectAndOpeningSettingsApplyUntilTheWordingHasItsOwn(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mail_subject_en=Hi {code} {product}", "mail_opening_en=Welcome.")
	importWording(t, s, "en", `mail_button = "Go"`)
	_, mail := s.Begin("1", ana)
	Equal(t, "the subject", mail.Subject, "Hi {code} {product}")
	Contains(t, s.Command("wording", "export", "en"), "# While mail_subject is ours, the setting mail_subject_en is sent in its place: Hi {code}")

	Contains(t, s.Try(`mail_subject = "For {product}"`, "wording", "import", "en", "-").Stderr, "in place of the setting mail_subject_en")
	_, mail = s.Begin("2", "bo@example.com")
	Equal(t, "the subject", mail.Subject, "For Counterfoil")
	Contains(t, mail.Text, "Welcome.")
}

func TestCodeInTheSubjectStaysOutOfTheConsoleTheLogsAndTheLedger(t *testing.T) {
	s := ParallelSite(t)
	importWording(t, s, "en", `mail_subject = "{code} is your code"`)
	s.Relay.Behave(Behaviour{Data: func(mail Mail, _ net.Conn) error {
		if mail.To == ana {
			return Reply(550, smtp.EnhancedCode{5, 7, 1}, "Spam: "+mail.Subject+" "+mail.Link)
		}
		return nil
	}})
	refused, first := s.Create("1", ana), s.Relay.Await(ana, 1)
	bounced, second := s.Create("2", "bo@example.com"), s.Relay.Await("bo@example.com", 1)
	s.DB.Await("queued relay_refused, accepted -", Outbox)
	s.Report(inbox.BounceReport(second.Message, "5.7.1", "Refused: "+second.Subject+" "+second.Link)).Want(202, "matched=1")
	Equal(t, "the subject", first.Subject, first.Code+" is your code")

	s.DB.Expect("1 1", `SELECT (SELECT count(DISTINCT reply) FROM delivery_attempts WHERE reply LIKE '%•••••• is your code%/verify/hidden'),
		(SELECT count(*) FROM delivery_reports WHERE detail LIKE '%•••••• is your code%/verify/hidden')`)
	agent := s.Operator("support")
	for _, receipt := range []Response{refused, bounced} {
		agent.Open("/admin/mails/"+receipt.Get("outbox_event_id")).Says(200, "•••••• is your code")
	}
	seen := s.Output() + Find(agent, "1").Body + Find(agent, "2").Body + agent.Open("/admin/mails").Body
	Lacks(t, seen, first.Subject, second.Subject, first.Token(), second.Token())
}

func TestCodeIsHiddenWhereAnEncodedSubjectSplitsIt(t *testing.T) {
	s := ParallelSite(t)
	importWording(t, s, "de", `mail_subject = "Ihr Bestätigungscode für Counterfoil lautet heute: {code}"`)
	s.Relay.Behave(Behaviour{Data: func(mail Mail, _ net.Conn) error {
		header := Must(netmail.ReadMessage(strings.NewReader(mail.Raw)))(t).Header
		return Reply(550, smtp.EnhancedCode{5, 7, 1}, "Spam: "+header.Get("Subject")+" is barred")
	}})
	s.Create("1", ana, "locale", "de")
	s.DB.Await("550 5.7.1 Spam: (the subject) is barred", "SELECT DISTINCT reply FROM delivery_attempts")
}

func TestTheOrderOfImportsMakesNoDifference(t *testing.T) {
	s := ParallelPlan(t)
	importWording(t, s, "en-GB", `mail_button = "Verify my address"`, `help = "Stuck?"`)
	importWording(t, s, "en", `mail_button = "Howdy"`)
	importWording(t, s, "en-US", `help = "Need a hand?"`)
	Contains(t, s.Command("wording", "export", "en-GB"), `mail_button = "Verify my address"`)
	Contains(t, s.Command("wording", "export", "en"), `mail_button = "Howdy"`, `help = "Need help?"`)
}

func TestARegionalMessageStaysWhenTheConsoleSavesAnother(t *testing.T) {
	s := ParallelSite(t)
	const sameAsOurs = `mail_button = "Verify my address"`
	importWording(t, s, "en-GB", sameAsOurs, `help = "Stuck?"`)
	manager := s.Operator("product")
	manager.Open(wordingPath+"?language=en-GB").Submit(wordingPath, "message.help", "In a pickle?", "note", "n").Says(200, "Saved")
	manager.Open(wordingPath+"?language=en-AU").Submit(wordingPath, "wording_file", sameAsOurs, "note", "n").Says(200, "Saved")

	importWording(t, s, "en", `mail_button = "Howdy"`)
	Contains(t, s.Command("wording", "export", "en-GB"), sameAsOurs, `help = "In a pickle?"`)
	Contains(t, s.Command("wording", "export", "en-AU"), sameAsOurs)

	manager.Open(wordingPath+"?language=en-GB").Submit(wordingPath, "message.mail_button", "", "note", "n").Says(200, "Saved")
	Contains(t, s.Command("wording", "export", "en-GB"), `mail_button = "Howdy"`)
}

func TestAFileThatIsPreviewedFirstIsSavedAsAnImportWouldBe(t *testing.T) {
	s := ParallelSite(t)
	manager := s.Operator("product")
	importWording(t, s, "en-CA", `help = "Need help?"`, `signup_title = "Old"`)
	importWording(t, s, "de", `help = "Hilfe?"`)
	for language, file := range map[string]string{
		"en-GB": "mail_button = \"Verify my address\"\nsignup_title = \"Hello\"",
		"en-ZA": s.Command("wording", "export", "en-ZA"),
		"en-CA": `signup_title = "New"`,
		"de":    `mail_button = "Adresse bestätigen"`,
	} {
		form := manager.Open(wordingPath + "?language=" + language)
		loaded := form.Submit(wordingPath, "do", "preview", "wording_file", file).Says(200, "Not saved yet")
		previewed := loaded.Submit(wordingPath, "do", "preview").Says(200, "Not saved yet")
		previewed.Submit(wordingPath, "note", "n").Says(200, "Saved")
		Equal(t, "the status of a check of "+language, s.Try(file, "wording", "import", language, "-", "--check").Status, 0)
	}
	manager.Open(wordingPath+"?language=en-GB").Says(200, "mail_button yours")
}

func TestRemovingALanguageInTheConsoleLeavesNoMessageOfIt(t *testing.T) {
	s := ParallelSite(t)
	importWording(t, s, "en-GB", `help = "Need help?"`, `signup_title = "Hello"`)
	form := s.Operator("product").Open(wordingPath + "?language=en-GB")
	form.Submit(wordingPath, "remove", "wording").Says(200, "Not saved yet").Submit(wordingPath, "note", "n").Says(200, "Saved")
	Lacks(t, s.Command("wording", "list"), "en-GB")
}

func TestCheckOfAFileSavesNothing(t *testing.T) {
	s := ParallelPlan(t)
	for _, command := range [][]string{
		{"wording", "import", "de", writeFile(t, `help = "Hilfe?"`)},
		{"theme", "import", WriteFile(t, "a.css", "a { color: red }")},
	} {
		before := s.DB.Rows(versionCount)
		Equal(t, "the status where it differs", s.Try("", append(command, "--check")...).Status, 1)
		s.DB.Expect(before, versionCount)
		s.Command(command...)
		s.Command(append(command, "--check")...)
	}
}

func TestAMailKeepsItsWordsAndLayoutWhateverIsSavedLater(t *testing.T) {
	s := ParallelSite(t)
	brand := func(name string) {
		importWording(t, s, "en", `mail_button = "`+name+` button"`)
		layout := `<h1>` + name + ` layout</h1><a href="{link}">{button}</a> <a href="{decline_link}">{decline}</a> {footer}`
		s.Set("mail_footer="+name+" footer", "mail_layout="+layout)
	}
	brand("Old")
	s.Relay.Behave(Behaviour{Data: func(Mail, net.Conn) error { return Reply(451, smtp.EnhancedCode{4, 7, 1}, "Later") }})
	receipt := s.Create("1", ana)
	first := s.Relay.Await(ana, 1)
	brand("New")
	tried := len(s.Relay.Mails(ana))
	s.DB.Advance(time.Minute)
	again := s.Relay.Await(ana, tried+1)
	Equal(t, "the duplicate", again.MessageID+again.Subject+again.Text+again.HTML, first.MessageID+first.Subject+first.Text+first.HTML)

	agent, path := s.Operator("support"), "/admin/mails/"+receipt.Get("outbox_event_id")
	Lacks(t, agent.Open(path).Says(200, "Old button", "Old footer").Body, "Old layout")
	framed := agent.Open(path+"/html").Says(200, "Old layout", "Old button", "Old footer")
	Contains(t, framed.Header.Get("Content-Security-Policy"), "sandbox;")
	Lacks(t, framed.Body, first.Token())
}

func TestConsoleEditsOneLanguageAndLosesNothingOfABadForm(t *testing.T) {
	s := ParallelSite(t)
	importWording(t, s, "it", `help = "Aiuto?"`)
	form := s.Operator("product").Open(wordingPath+"?language=de").Says(200, "Verify my address", "Adresse bestätigen", "Italian (it), changed")
	refused := form.Submit(wordingPath, "message.mail_button", "Los!", "message.not_me", "Nicht {ich}", "note", "n")
	refused.Says(422, "Nothing was saved", "{ich} is no placeholder", "Los!", "Nicht {ich}")
	s.DB.Expect("2", versionCount)

	saved := form.Submit(wordingPath, "message.mail_button", " Los,\r\nlos! ", "message.days.other", "{count} T.", "note", "n")
	saved.Says(200, "Saved", "Messages in German", "Los, los!")
	Contains(t, s.Command("wording", "list"), "de\tGerman\t3\n", "it\tItalian\t1\n")
	Contains(t, s.Command("wording", "export", "de"), `days.one = "{count} Tag"`)

	saved.Submit(wordingPath, "message.mail_button", "", "note", "n").Says(200, "Saved", "Adresse bestätigen")
	Contains(t, s.Command("wording", "list"), "de\tGerman\t2\n")
	s.Operator("product").Open(wordingPath+"?language=Klingon").Says(422, "not a language's code")
}

func TestAFileTooLargeToStoreIsNotLoaded(t *testing.T) {
	s := ParallelSite(t)
	var file strings.Builder
	for _, section := range locale.SectionsOf("ja") {
		for _, id := range section.IDs {
			file.WriteString(id + ` = "` + strings.Repeat("あ", 250) + strings.Join(locale.Placeholders(id), "") + "\"\n")
		}
	}
	form := s.Operator("product").Open(wordingPath + "?language=ja")
	refused := form.Submit(wordingPath, "do", "preview", "wording_file", file.String(), "message.mail_subject", "Typed")
	refused.Says(422, "larger than 128 KiB", "Not saved yet")
	refused.Submit(wordingPath, "message.mail_subject", "Typed", "note", "n").Says(200, "Saved")
	Contains(t, s.Command("wording", "list"), "ja\tJapanese\t1\n")
}

func TestABadFileAndABadValueAreRefusedTogether(t *testing.T) {
	s := ParallelSite(t)
	form := s.Operator("owner").Open(brandingPath)
	form.Submit(brandingPath, "privacy_url", "no URL", "mail_layout_file", "<p>hi</p>", "note", "n").Says(422, "privacy_url:", "mail_layout_file:")
	s.DB.Expect("1", versionCount)
}

func TestTwoEditorsOfOneLanguageKeepEachOthersMessages(t *testing.T) {
	s := ParallelSite(t)
	form := s.Operator("product").Open(wordingPath)
	importWording(t, s, "en", `help = "Stuck?"`)
	typed := []string{"message.help", "Need help?", "message.not_me", "Not me", "note", "n"}
	form.Submit(wordingPath, typed...).Says(409, "Stuck?", "Not me").Submit(wordingPath, "message.not_me", "Not me").Says(200, "Saved")
	Contains(t, s.Command("wording", "export", "en"), `help = "Stuck?"`, `not_me = "Not me"`)
}

func TestRollbackAndExperimentsKnowTheWording(t *testing.T) {
	s := ParallelSite(t)
	importWording(t, s, "sw", `help = "Msaada?"`)
	manager := s.Operator("product")
	history := manager.Open(SettingsPath+"/history").Says(200, "help (sw)", "Msaada?")
	history.Submit("/rollback", "version", "1", "reason", "r").Says(200, "Saved")
	Lacks(t, s.Command("wording", "list"), "Swahili")

	form := manager.Open(wordingPath)
	form.Submit(wordingPath, "do", "start", "message.pending_title", "Look!", "share", "99", "note", "n").Says(200, "was started", "Look!")
	for _, user := range []string{"a", "b", "c", "d"} {
		page := s.Visitor().Open(s.Create(user, user+"@example.com").Get("page_url"))
		isTreatment := s.DB.Rows("SELECT in_trial FROM users WHERE external_id = $1", user) == "t"
		Equal(t, "the proposed title is shown", strings.Contains(page.Text(), "Look!"), isTreatment)
	}
}
