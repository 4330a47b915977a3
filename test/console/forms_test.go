package console

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

var (
	apiKeyPattern        = regexp.MustCompile(`cfk_\w{40}`)
	signingSecretPattern = regexp.MustCompile(`whsec_[\w+/=]+`)
)

// sendToBoth posts one form four times at once, half of them to another node.
func sendToBoth(s *Site, other *Node, from *Visitor, page Page, ending string, typed ...string) []Page {
	action, values := page.Form(ending)
	for i := 0; i < len(typed); i += 2 {
		values.Set(typed[i], typed[i+1])
	}
	return AtOnce(4, func(i int) Page { return from.Do(http.MethodPost, []string{s.URL, other.URL}[i%2]+action, values) })
}

func TestAFormSentToTwoNodesMakesOneSecretAndShowsItToEach(t *testing.T) {
	s := ParallelSite(t)
	other, owner := s.Another(), s.Operator("owner")
	for _, form := range []struct {
		path, field, value, rows string
		secret                   *regexp.Regexp
	}{
		{"/admin/api-keys", "name", "shop", "SELECT count(*) FROM api_keys WHERE name = 'shop'", apiKeyPattern},
		{"/admin/webhooks", "url", NewReceiver(t).URL, "SELECT count(*) FROM webhook_endpoints", signingSecretPattern},
	} {
		answers := sendToBoth(s, other, owner, owner.Open(form.path), form.path, form.field, form.value)

		s.DB.Expect("1", form.rows)
		secret := form.secret.FindString(answers[0].Text())
		Equal(t, "a secret is shown", secret != "", true)
		for _, answer := range answers {
			answer.Says(200, secret).Reload().Says(200, secret)
		}
		Lacks(t, owner.Open(form.path).Text()+s.DB.Dump(), secret)
		s.Command("operators", "role", "support@example.com", "owner")
		Lacks(t, s.Operator("support").Open(answers[0].URL.String()).Text(), secret)
		s.DB.Advance(11 * time.Minute)
		Lacks(t, answers[0].Reload().Text(), secret)
	}
}

func TestKeysOfOneNameCanBeToldApart(t *testing.T) {
	s := ParallelSite(t)
	first, second := s.Command("api-keys", "create", "shop"), s.Command("api-keys", "create", "shop")
	s.Operator("owner").Open("/admin/api-keys").Says(200, "…"+first[len(first)-4:], "…"+second[len(second)-4:])
}

func TestATestMailIsSentOnceForOneForm(t *testing.T) {
	s := ParallelSite(t)
	const path = SettingsPath + "/branding"
	product := s.Operator("product")
	for _, answer := range sendToBoth(s, s.Another(), product, product.Open(path), path, "do", "test") {
		answer.Says(200, "took a test mail")
	}
	Equal(t, "mails", s.MailCount(), 1)
}

func TestAFormOfAnEndedSessionIsKeptForItsOperatorAlone(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	form := owner.Open("/admin/operators")
	s.DB.Exec("UPDATE sessions SET expires_at = now()")

	login := form.Submit("/admin/operators", "email", "new@example.com", "role", "product", "password", "a secret password")
	login.Says(200, "Sign in", "was not done")
	s.DB.Expect("3", "SELECT count(*) FROM operators")
	Lacks(t, s.DB.Dump()+login.URL.String(), "new@example.com")

	s.Command("operators", "role", "support@example.com", "owner")
	colleague := s.Visitor().Open(login.URL.String()).Submit(LoginPath, "email", "support@example.com", "password", Password)
	Lacks(t, colleague.Body, "new@example.com")

	back := login.Submit(LoginPath, "email", "owner@example.com", "password", Password).Says(200, "was not done")
	Lacks(t, back.Body, "a secret password")
	back.Submit("/admin/operators", "password", Password).Says(200, "Added")
	s.DB.Expect("product", "SELECT role FROM operators WHERE email = 'new@example.com'")
}

func TestAFormThatWasDoneIsNotCalledUndoneAfterASignOut(t *testing.T) {
	s := ParallelSite(t)
	form := s.Operator("owner").Open("/admin/blocks")
	form.Submit("/admin/blocks", "email", ana, "reason", "r").Submit("/logout")

	again := form.Submit("/admin/blocks", "email", ana, "reason", "r").Says(200, "Sign in", "was already done")
	Lacks(t, again.Text(), "not done")
}

func TestNobodyFillsTheDatabaseWithForms(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().Do(http.MethodPost, "/admin/blocks?email=a@b.example&stamp=made-up&request_key=k", nil).Says(200, "was not done")
	s.DB.Expect("0", "SELECT count(*) FROM form_outcomes")

	agent := s.Operator("support")
	for range 110 {
		agent.Do(http.MethodPost, "/admin/blocks?email=nonsense", nil).Says(422)
	}
	s.DB.Expect("t", "SELECT count(*) <= 101 FROM form_outcomes")
	s.DB.Advance(13 * time.Hour)
	s.Command("prune")
	s.DB.Expect("0", "SELECT count(*) FROM form_outcomes")
}

func TestANewKeyIsShownThoughItsOutcomeCannotBeStored(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("ALTER TABLE form_outcomes ADD CHECK (NOT done)")
	page := s.Operator("owner").Open("/admin/api-keys").Submit("/admin/api-keys", "name", "shop").Says(200, "The key was created", "Don't reload")
	NewAPI(t, s.URL, apiKeyPattern.FindString(page.Text())).Create("1", ana).Want(201)
}

func TestAFormMakesNoSecondKeyOnceItsOutcomeIsLost(t *testing.T) {
	s := ParallelSite(t)
	form := s.Operator("owner").Open("/admin/api-keys")
	form.Submit("/admin/api-keys", "name", "shop")
	// As when a node dies before it has stored the outcome, or never hears that its commit worked.
	s.DB.Exec("DELETE FROM form_outcomes")

	form.Submit("/admin/api-keys", "name", "shop").Says(409, "already made a key", "revoke it")
	s.DB.Expect("1", "SELECT count(*) FROM api_keys WHERE name = 'shop'")
}

func TestRecoveryCodesAreShownThoughTheSessionCannotBeRenewed(t *testing.T) {
	s := ParallelSite(t)
	s.DB.Exec("UPDATE clock.shift SET by = date_trunc('minute', now()) - now()")
	form := s.Operator("owner").Open(secondFactorPath)
	app := s.DB.Authenticator(form.Link("otpauth://"))
	release := s.DB.Hold("LOCK sessions IN EXCLUSIVE MODE")

	login := form.Submit(secondFactorPath, "current", Password, "code", app.Code(0))
	s.DB.Expect("1", "SELECT count(*) FROM second_factors")
	login.Says(200, "Sign in", "was already done")
	release()

	back := login.Submit(LoginPath, "email", "owner@example.com", "password", Password).Submit("/code", "code", app.Code(1))
	Equal(t, "the recovery codes shown", len(recoveryCodePattern.FindAllString(back.Text(), -1)), 10)
}

func TestAConsoleWithoutItsDatabaseSaysWhatAPersonCanDo(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	form := owner.Open("/admin/api-keys")
	release := s.DB.Hold("LOCK api_keys")

	Lacks(t, form.Submit("/admin/api-keys", "name", "shop").Says(503, "may not have been done", "Reload").Text(), "same key")
	Lacks(t, owner.Open("/admin/api-keys").Says(503, "Reload").Text(), "same key", "been done")

	release()
	form.Submit("/admin/api-keys", "name", "shop").Says(200, "The key was created")
}

func TestBackDoesNotOfferAKeyThatWasRevoked(t *testing.T) {
	s := ParallelSite(t)
	made := s.Operator("owner").Open("/admin/api-keys").Submit("/admin/api-keys", "name", "shop")
	s.Command("api-keys", "revoke", "shop")

	Lacks(t, made.Reload().Says(200, "revoked since").Text(), "Store it now")
}
