package browser

// A draft is what a settings form holds until it is saved. The page must show all of it, since Save stores all of it.

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	. "counterfoil/test/bed"
)

const buttonMessage = `[name="message.mail_button"]`

func (b tab) unsavedChanges() string {
	return b.eval("document.querySelector('#unsaved + ul').innerText")
}

func TestWhatIsTypedGoesOnTopOfAFile(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "product")
	const file = "not_me = \"From the file\"\nmail_button = \"Also from the file\""

	b.open(s.URL + "/admin/settings/wording?language=de-AT")
	b.chooseFile("wording", "de-AT.toml", file)
	b.fill(buttonMessage, "By hand")
	b.saveSettings()
	Contains(t, s.Command("wording", "export", "de-AT"), `not_me = "From the file"`, `mail_button = "By hand"`)

	b.open(s.URL + "/admin/settings/wording?language=it")
	b.fill(buttonMessage, "By hand")
	b.load("wording", "first.toml", `help = "From the first file"`, "Not saved yet")
	b.load("wording", "second.toml", file, "Not saved yet")
	b.saveSettings()
	saved := s.Command("wording", "export", "it")
	Contains(t, saved, `not_me = "From the file"`, `mail_button = "By hand"`)
	Lacks(t, saved, "From the first file")
}

func TestAFaultHidesNoneOfTheRestOfADraft(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "owner")

	b.open(s.URL + "/admin/settings/wording")
	b.load("wording", "good.toml", `pending_title = "Look there"`, "Not saved yet")
	b.load("wording", "bad.toml", `nope = "x"`, "line 1: nope")
	Contains(t, b.unsavedChanges(), "Look there")
	Contains(t, b.framed("sample-page"), "Look there")
	b.eval("document.querySelectorAll('details.messages').forEach(section => section.open = true)")
	b.fill(`[name="message.pending_title"]`, "{bad}")
	b.press("#preview-button", "{bad} is no placeholder")
	Contains(t, b.unsavedChanges(), "Look there")
	Lacks(t, b.unsavedChanges(), "{bad}")
	b.inspect("admin-wording-refused")

	b.open(s.URL + "/admin/settings/branding")
	b.fill("#product_name", "Duka")
	b.fill("#privacy_url", "no URL")
	b.load("stylesheet", "empty.css", "", "the file is empty")
	Contains(t, b.unsavedChanges(), "Duka")
	Lacks(t, b.unsavedChanges(), "no URL")
	Contains(t, b.framed("sample-page"), "Duka")
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions")
}

func TestAPhoneSaysAtTheTopThatADraftIsNotSaved(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	const notice = "Your changes are not saved yet."
	s.Command("wording", "import", "en", WriteFile(t, "en.toml", `help = "Stuck?"`))
	b.signIn(s, "product")
	b.do(chromedp.EmulateViewport(375, 667))
	inView := func(selector string) string {
		return b.eval("String(document.querySelector('" + selector + "').getBoundingClientRect().bottom < innerHeight)")
	}

	b.open(s.URL+"/admin/settings/wording", "Messages in English")
	Lacks(t, b.text(), notice)
	b.press("[name=remove]", notice)
	Equal(t, "the notice is in view", inView("#unsaved-notice"), "true")
	b.picture("admin-wording-unsaved")
	b.click("#unsaved-notice a")
	Eventually(t, "Save to come into view", func() bool { return inView("#save") == "true" })
	b.saveSettings()
	Lacks(t, b.text(), notice)
	Lacks(t, s.Command("wording", "export", "en"), "Stuck?")
}

func TestADraftListsEveryMessageThatAFileTakesAway(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "product")
	b.open(s.URL + "/admin/settings/wording")
	b.load("wording", "en.toml", "account_body = \"A\"\naccount_link = \"B\"\ncookies_title = \"C\"", "Not saved yet")
	s.Command("wording", "import", "en", WriteFile(t, "theirs.toml", `mail_button = "Their button"`))

	b.fill("#note", "Our own words")
	b.press("#save", "Nothing of yours was saved", "also takes the place of their messages", "and 1 more")
	b.click("#unsaved + ul summary")
	Contains(t, b.unsavedChanges(), "Their button → (ours)")
	b.inspect("admin-wording-conflict")
}

func TestAFileTooLargeToSendLosesNothingThatWasTyped(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "owner")
	b.open(s.URL + "/admin/settings/branding")
	b.fill("#product_name", "Duka")
	b.chooseFile("stylesheet", "huge.css", strings.Repeat("a { color: red }\n", 50_000))
	b.await("That file is too large")
	b.inspect("admin-branding-huge-file")
	b.saveSettings()
	Contains(t, s.Visitor().Open("/signup").Text(), "Duka")
}

func TestWithoutScriptTheServerRefusesAFileTooLargeToSend(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTabWith(t, false)
	b.signIn(s, "owner")
	b.open(s.URL + "/admin/settings/branding")
	b.load("stylesheet", "huge.css", strings.Repeat("a { color: red }\n", 100_000), "The file is too large")
}
