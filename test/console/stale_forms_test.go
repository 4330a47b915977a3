package console

// In these tests something changes between showing a page and posting its form, or going back to it.

import (
	"strings"
	"testing"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

func TestAnUnblockFormLiftsOnlyTheBlockThatItsPageShowed(t *testing.T) {
	s := ParallelSite(t)
	_, mail := s.Begin("1", ana)
	s.Report(inbox.BounceReport(mail.Message, "5.1.1", "User unknown"))
	agent := s.Operator("support")
	list, person := agent.Open("/admin/blocks"), Find(agent, ana)
	s.Operator("owner").Open("/admin/blocks").Submit("/admin/blocks", "email", ana, "reason", "abuse").Says(200, "is blocked")

	var refused Page
	for _, stale := range []Page{list, person} {
		refused = stale.Submit("/lift", "reason", "it exists now")
		s.DB.Expect("1 0", "SELECT (SELECT count(*) FROM blocks WHERE by_operator), (SELECT count(*) FROM audit_log WHERE action = 'unblock')")
		refused.Says(409, "blocked again", "block by an operator")
	}

	refused.Submit("/lift").Says(200, "no longer blocked")
	s.DB.Expect("0", "SELECT count(*) FROM blocks")
}

func TestAWebhooksPageShowsOnlyACurrentSecretAndUndoesNoChoiceOfEvents(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	added := owner.Open("/admin/webhooks").Submit("/admin/webhooks", "url", s.URL+"/nowhere").Says(200, "whsec_")
	rotated := added.Submit("/rotate", "reason", "leaked").Says(200, "whsec_")
	Lacks(t, added.Reload().Says(200, "replaced or removed since").Body, "whsec_")
	rotated.Reload().Says(200, "whsec_")

	s.DB.Exec("UPDATE webhook_endpoints SET events = '{mail.bounced}'")
	refused := rotated.Submit("/events")
	s.DB.Expect("mail.bounced", "SELECT array_to_string(events, ',') FROM webhook_endpoints")
	refused.Says(409, "Someone changed").Submit("/events").Says(200, "from now on")

	rotated.Submit("/remove", "reason", "unused").Says(200, "Removed")
	Lacks(t, rotated.Reload().Says(200, "replaced or removed since").Body, "whsec_", "has a new secret")
}

func TestBackShowsOnlyRecoveryCodesThatStillWork(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	_, first := enrol(t, s, owner)
	renewed := owner.Open(secondFactorPath).Submit("/recovery-codes", "current", Password, "code", first[0])
	second := recoveryCodePattern.FindAllString(renewed.Text(), -1)

	signInWithCode(s.Node, second[0]).Says(200, "Overview")
	Lacks(t, renewed.Reload().Says(200, second[1:]...).Text(), second[0])

	renewed.Submit("/recovery-codes", "current", Password, "code", second[1]).Says(200, "Your recovery codes")
	Lacks(t, renewed.Reload().Says(200, "no longer work").Text(), second...)
}

func TestAddingAnAppSwitchesToItAndShowsItsSignupLink(t *testing.T) {
	s := ParallelSite(t)
	added := s.Operator("owner").Open("/admin/apps").Submit("/admin/apps", "slug", "shop", "name", "Shop")
	Equal(t, "the menu's link to the keys", added.LinkNamed("API keys"), "/admin/api-keys?app=shop")
	Equal(t, "the signup link", added.Link("/signup"), s.URL+"/signup?app=shop")
	added.Says(200, "The form is closed")

	s.SetIn("shop", "public_signup=true", "public_url=https://shop.example.com/verify")
	opened := added.Reload()
	Equal(t, "the signup link under the app's own URL", opened.Link("/signup"), "https://shop.example.com/verify/signup")
	Lacks(t, opened.Text(), "The form is closed")
}

func TestAColleaguesSaveIsReportedWhateverElseBecomesOfTheForm(t *testing.T) {
	s := ParallelSite(t)
	stale := s.Operator("product").Open("/admin/settings")
	s.Set("cooldown=2m")
	const clash, both = "while you were editing", "You both changed cooldown"

	stale.Submit("/settings", "cooldown", "5m", "mails_per_day", "many", "note", "n", "do", "save").Says(422, "Nothing was saved", clash, both)
	stale.Submit("/settings", "cooldown", "5m", "do", "preview").Says(200, clash, both)
	refused := stale.Submit("/settings", "mails_per_day", "12", "note", "n", "do", "save").Says(409)
	Equal(t, "mentions of the clash", strings.Count(refused.Text(), clash), 1)
	Lacks(t, refused.Text(), both)
	s.DB.Expect("2", "SELECT count(*) FROM settings_versions")
}

func TestAWordingFileThatNamesAnotherLanguageIsRefused(t *testing.T) {
	s := ParallelSite(t)
	product := s.Operator("product")
	upload := func(from, to string) Page {
		file := product.Open("/admin/settings/export?language="+from).Body + "\n"
		return product.Open("/admin/settings/wording?language="+to).Submit("/wording", "wording_file", file, "note", "n", "do", "save")
	}

	refused := upload("de", "en")
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions")
	refused.Says(422, "is in German")
	upload("de", "de-AT").Says(200)
	upload("en", "de").Says(200)
}

func TestOfTwoSimultaneousChoicesOfEventsOneIsRefused(t *testing.T) {
	s := ParallelSite(t)
	page := s.Operator("owner").Open("/admin/webhooks").Submit("/admin/webhooks", "url", s.URL+"/nowhere")
	release := s.DB.Hold("SELECT FROM webhook_endpoints FOR UPDATE")
	statuses := make(chan int, 2)
	for _, event := range []string{"verification.declined", "verification.expired"} {
		go func() { statuses <- page.Submit("/events", event, "on").Status }()
	}
	s.DB.Await("2", WaitingForLocks)
	release()

	first, second := <-statuses, <-statuses
	Equal(t, "the statuses", [2]int{min(first, second), max(first, second)}, [2]int{200, 409})
}

func TestAFormIsRefusedIfAColleagueHasActedOnItsVerification(t *testing.T) {
	for _, c := range []struct{ theirs, mine, happened, done string }{
		{"/revoke", "/resend", "revoked this person's links and codes", "on its way"},
		{"/revoke", "/verify", "revoked this person's links and codes", "Verified by hand"},
		{"/resend", "/resend", "asked for a resend", "on its way"},
		{"/resend", "/revoke", "asked for a resend", "Revoked"},
	} {
		t.Run(c.theirs+" then "+c.mine, func(t *testing.T) {
			s := ParallelSite(t)
			s.Begin("1", ana)
			stale := Find(s.Operator("owner"), ana)
			colleague := Find(s.Operator("support"), ana)
			colleague.Submit(c.theirs, "reason", "theirs", "override", "on").Says(200)

			refused := stale.Submit(c.mine, "reason", "my own reason", "override", "on")
			s.DB.Expect("0", "SELECT count(*) FROM audit_log WHERE reason = 'my own reason'")
			refused.Says(409, "After you opened the page", c.happened, "nothing was done")

			refused.Submit(c.mine).Says(200, c.done)
			refused.Submit(c.mine).Says(200, c.done)
			colleague.Submit(c.theirs, "reason", "theirs", "override", "on").Says(200)
			s.DB.Expect("theirs, my own reason", "SELECT reason FROM audit_log WHERE subject LIKE 'verification %' ORDER BY created_at")
		})
	}
}

func TestTwoAgentsWhoResendAtOnceSendOneMail(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	pages := []Page{Find(s.Operator("owner"), ana), Find(s.Operator("support"), ana)}
	AtOnce(2, func(i int) Page { return pages[i].Submit("/resend", "reason", "r", "override", "on") })
	s.DB.Expect("2", "SELECT count(*) FROM outbox_events")
}

func TestOnlyARevokeOutdatesTheFormsOfAnotherVerification(t *testing.T) {
	s := purposesSite(t)
	s.Begin("1", ana)
	owner, agent := s.Operator("owner"), s.Operator("support")
	page := Find(owner, ana)
	request(s, "sign_in")

	Find(agent, ana).Submit("/resend", "reason", "r", "override", "on").Says(200, "on its way")
	page.Submit("/resend", "reason", "r", "override", "on").Says(200, "on its way")
	Find(agent, ana).Submit("/revoke", "reason", "r").Says(200, "Revoked")
	page.Submit("/verify", "reason", "r").Says(409, "revoked this person's links and codes")
}
