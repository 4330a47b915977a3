package browser

import (
	"testing"

	. "counterfoil/test/bed"
)

// answerQuestions makes the page's confirm dialogs answer at once, and counts them in window.asked.
func (b tab) answerQuestions(answer string) {
	b.eval("window.asked = 0; window.confirm = () => { window.asked++; return " + answer + " }; ''")
}

func TestWordingCannotBeEditedWhileAnotherLanguageIsChosen(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTabWith(t, false)
	const notice = "You have chosen another language"
	takesAFile := func() string { return b.eval("String(document.querySelector('#wording_file').checkVisibility())") }
	b.signIn(s, "product")
	b.open(s.URL+"/admin/settings/wording", "Messages in English")
	Lacks(t, b.text(), notice)

	b.eval("document.querySelector('#edit-language').value = 'de'")
	Equal(t, "whether English takes a file while German is chosen", takesAFile(), "false")
	b.await(notice)
	b.picture("admin-wording-other-language")
	b.press("form:has(#edit-language) button", "Messages in German")
	Equal(t, "whether German takes a file", takesAFile(), "true")

	b.fill("#add-language", "sw")
	Equal(t, "whether German takes a file while another code is typed", takesAFile(), "false")
}

func TestLeavingUnsavedSettingsAsksFirst(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "owner")
	b.open(s.URL + "/admin/apps")
	b.fillIn("#add form", "name", "Shop", "slug", "shop")
	b.press("#add button", "was added")
	b.inspect("apps-added")

	b.open(s.URL + "/admin/settings/wording")
	b.answerQuestions("false")
	b.fill(buttonMessage, "By hand")
	for _, way := range []string{"#switch a[href$=shop]", "nav[aria-label=Settings] a", "nav[aria-label=Console] a", "form[action$=logout] button"} {
		b.click(way)
	}
	Equal(t, "the questions", b.eval("String(window.asked)"), "4")
	Equal(t, "what was typed", b.valueOf("#settings", "message.mail_button"), "By hand")

	b.press("#preview-button", "Not saved yet")
	b.answerQuestions("false")
	b.click("#switch a[href$=shop]")
	Equal(t, "the questions after a preview", b.eval("String(window.asked)"), "1")
	b.answerQuestions("true")
	b.press("#switch a[href$=shop]", "Messages in English")

	b.answerQuestions("false")
	b.press("nav[aria-label=Settings] a", "Cooldown")
}

func TestBackShowsNoRevokedKeyAndNoTypedPassword(t *testing.T) {
	t.Parallel()
	s, b := newSite(t), newTab(t)
	b.signIn(s, "owner")
	b.open(s.URL + "/admin/api-keys")
	b.fillIn("#add form", "name", "web")
	b.press("#add button", "was created")
	b.press("a.who", "Your password")
	b.fill("[name=current]", Password)
	b.choose("Overview")
	s.DB.Exec("UPDATE api_keys SET revoked_at = now() WHERE name = 'web'")

	b.back("Your password")
	Equal(t, "the password", b.eval("document.querySelector('[name=current]').value"), "")
	b.back("revoked since")
}
