package api

import (
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

func TestFetchingALinkChangesNoToken(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().SignUp(ana)
	mail := s.Relay.Await(ana, 1)
	s.Visitor().Do("HEAD", mail.Link, nil).Want(200)
	for range 3 {
		Lacks(t, s.Visitor().Open(mail.Link).Says(200, "Counterfoil", ana).Body, "data-press")
	}
	s.Visitor().Open("/decline/" + mail.Token()).Says(200)
	s.DB.Expect("1 open", Tokens)
	s.DB.Expect("pending -", Statuses)

	s.Visitor().Follow(mail).Says(200, "Your address is verified")
	s.DB.Expect(strings.Repeat("visit live, ", 5)+"link confirmed", Uses)
	s.DB.Expect("verified link", Statuses)
}

func TestFirstMailWorksAfterAResendAndAUsedLinkStaysCalm(t *testing.T) {
	s := ParallelSite(t)
	s.Command("webhooks", "add", NewReceiver(t).URL)
	page := s.Visitor().SignUp(ana)
	first := s.Relay.Await(ana, 1)
	s.DB.Advance(time.Minute)
	page.Submit(ResendPath).Says(200, "We sent you a new mail")
	second := s.Relay.Await(ana, 2)

	s.Visitor().Follow(first).Says(200, "verified")
	for range 2 {
		Lacks(t, s.Visitor().Open(second.Link).Says(410, "already used", "nothing more to do").WithoutSwitch(), ana, "<form")
		s.DB.Advance(48 * time.Hour)
	}
	s.DB.Expect("1 consumed", Tokens)
	s.DB.Expect("verification.verified", "SELECT type FROM webhook_messages")
}

func TestExpiredLinkOffersANewMailInOnePress(t *testing.T) {
	s := ParallelSite(t)
	_, prompt := s.Begin("1", "prompt@example.com")
	receipt, late := s.Begin("2", ana)
	s.DB.Advance(15 * time.Minute)
	s.Visitor().Follow(prompt).Says(200, "verified")

	s.DB.Advance(25 * time.Hour)
	s.Confirm(late.Token()).Want(410, "code=token_expired")
	s.Read(receipt.Path()).Want(200, "status=expired")
	s.DB.Expect("1 consumed, 1 open", Tokens)
	dead := s.Visitor().Open(late.Link).Says(410, "expired")
	Lacks(t, dead.Body+dead.Submit("/resend").Says(200, "We sent you a new mail").Body, ana)

	s.DB.Expect("sent - 1 issued, sent - 1 issued, sent - 2 rotated", Receipts)
	s.DB.Await("accepted -, accepted -, accepted -", Outbox)
	s.Read(receipt.Path()).Want(200, "status=pending")
	s.Visitor().Open(late.Link).Says(410, "replaced").Submit("/resend").Says(200, "No new mail was sent")
	s.Confirm(s.Relay.Await(ana, 2).Link).Want(200, "status=verified", "method=link", "user_id=2", "email="+ana)
}

func TestDoubleClickOnConfirmSucceedsTwiceButNotFromHistory(t *testing.T) {
	s := ParallelSite(t)
	s.Visitor().SignUp(ana)
	mail := s.Relay.Await(ana, 1)
	page, other := s.Visitor().Open(mail.Link), s.Visitor().Open(mail.Link)
	for range 2 {
		Equal(t, "the page", page.Submit(mail.Token()).URL.Path, "/account")
	}
	other.Submit(mail.Token()).Says(410, "already used")
	s.DB.Advance(61 * time.Second)
	page.Submit(mail.Token()).Says(410, "already used")
	s.DB.Expect("visit live, visit live, link confirmed, link replayed, link token_used, link token_used", Uses)
}

func TestConfirmWithAKeyIsReplayed(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	for range 3 {
		s.Post(CreatePath+"/confirm", "guess", Fields{"verification_id": receipt.Get("verification_id"), "code": OtherThan(mail.Code)}).Want(400, "code=wrong_code")
	}
	s.DB.Expect("1", "SELECT wrong_guesses FROM email_verification_tokens")
	first := s.Post(CreatePath+"/confirm", "k", Fields{"token": mail.Token()}).Want(200)
	again := s.Post(CreatePath+"/confirm", "k", Fields{"token": mail.Token()}).Want(200)
	Equal(t, "the replay", again.Body+again.Header.Get("Idempotent-Replayed"), first.Body+"true")
}

func TestGuessesAreCountedAcrossResendsAndTheLinkOutlivesThem(t *testing.T) {
	s := ParallelSite(t)
	receipt, mail := s.Begin("1", ana)
	for range 4 {
		s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400, "code=wrong_code")
	}
	s.DB.Advance(time.Minute)
	s.Resend(receipt).Want(202, "token_action=reused")
	Equal(t, "statuses", Tally(AtOnce(20, func(int) Response { return s.ConfirmCode(receipt, OtherThan(mail.Code)) })), "map[400:1 410:19]")
	s.DB.Expect("5", "SELECT wrong_guesses FROM email_verification_tokens")
	s.ConfirmCode(receipt, mail.Code).Want(410, "code=code_locked")
	s.Confirm(mail.Token()).Want(200)
}

func TestADaysWrongCodesTurnAMailboxsCodesOff(t *testing.T) {
	s := ParallelSite(t)
	s.Set("code_guesses=1")
	for _, tag := range []string{"a", "b", "c"} {
		receipt, mail := s.Begin(tag, "ana+"+tag+"@example.com")
		s.ConfirmCode(receipt, OtherThan(mail.Code)).Want(400)
	}
	receipt, mail := s.Begin("d", ana)
	Equal(t, "the mail's code", mail.Code, "")
	keys := Must(secret.ParseServerKeys(s.SecretKey))(t)
	token := s.DB.Rows("SELECT id FROM email_verification_tokens WHERE verification_id = $1", receipt.Get("verification_id"))
	withheld, _ := keys.Derive(keys.CurrentID(), uuid.MustParse(token), 6)
	s.ConfirmCode(receipt, withheld.Code).Want(410, "code=code_locked")
	s.Confirm(mail.Token()).Want(200)
	s.DB.Advance(24 * time.Hour)
	receipt, mail = s.Begin("e", ana)
	s.ConfirmCode(receipt, mail.Code).Want(200, "method=code")
}

func TestCodeIsTakenAsTypedAndExpiresBeforeTheLink(t *testing.T) {
	s := ParallelSite(t)
	page := s.Visitor().SignUp(ana)
	mail := s.Relay.Await(ana, 1)
	Contains(t, page.Submit("/code", "code", "12345").Says(400, "six digits").Body, `value="12345"`)
	page.Submit("/code", "code", OtherThan(mail.Code)).Says(400, "code is wrong")
	Equal(t, "the page", page.Submit("/code", "code", " "+mail.Code[:3]+" "+mail.Code[3:]).URL.Path, "/account")
	s.DB.Expect("code wrong_code, code confirmed", Uses)
	s.Confirm(mail.Token()).Want(410, "code=token_used")

	receipt, mail := s.Begin("1", "bo@example.com")
	s.DB.Advance(31 * time.Minute)
	s.ConfirmCode(receipt, mail.Code).Want(410, "code=token_expired")
	s.Confirm(mail.Token()).Want(200)
}

func TestLinkSurvivesWhatMailProgramsDoToIt(t *testing.T) {
	const origin = "https://email-verification-service.eu-central.a-rather-long-name.example"
	s := ParallelSite(t, "COUNTERFOIL_PUBLIC_URL="+origin)
	_, mail := s.Begin("1", ana)
	link := origin + "/verify/" + mail.Token()
	Contains(t, mail.Text, "\n"+link+"\n")
	Contains(t, mail.HTML, `href="`+link+`"`)

	path := "/verify/" + mail.Token()
	for _, spelling := range []string{path + ".", path + ")", path + "%3E", path + "/", path + "%20", path + "?utm_source=x", strings.ToUpper(path)} {
		s.Visitor().Open(spelling).Says(200, "Confirm your address")
	}
	s.Set("support_address=help@example.com")
	for _, cut := range []string{path[:30], "/verify/"} {
		s.Visitor().Open(cut).Says(400, "cut short", "help@example.com")
	}
	s.Visitor().Open("/verify/"+strings.Repeat("a", 32)).Says(400, "no request for it", "help@example.com")
	Contains(t, s.Visitor().Do("POST", path, nil).Header.Get("Content-Type"), "text/html")
	s.DB.Expect("verified link", Statuses)
}

func TestThisWasNotMeCancelsByPostOnly(t *testing.T) {
	s := ParallelSite(t)
	waiting := s.Visitor().SignUp(ana)
	mail := s.Relay.Await(ana, 1)
	Contains(t, mail.Text, s.URL+"/decline/"+mail.Token())
	page := s.Visitor().Open("/decline/" + mail.Token())
	s.DB.Expect("pending -", Statuses)
	page.Submit(mail.Token()).Says(200, "cancelled")
	s.DB.Expect("cancelled -", Statuses)
	s.DB.Expect("1 revoked", Tokens)
	Lacks(t, s.Visitor().Open(mail.Link).Says(410, "cancelled").WithoutSwitch(), "<form")
	waiting.Submit(ResendPath).Says(410, "cancelled")
}
