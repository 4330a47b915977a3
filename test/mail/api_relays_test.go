package mail

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

// forEachProvider runs a test with each provider's stand-in, on a site whose node has not been started.
func forEachProvider(t *testing.T, test func(t *testing.T, provider string, s *Site, api *ProviderAPI)) {
	t.Parallel()
	for _, provider := range Providers {
		t.Run(provider, func(t *testing.T) {
			s, api := ParallelPlan(t), NewProviderAPI(t, provider)
			s.Relay = api.Relay
			s.Variables = append(s.Variables, api.Variables(ProviderKey)...)
			test(t, provider, s, api)
		})
	}
}

const attemptTroubles = "SELECT coalesce(trouble::text, 'accepted') FROM delivery_attempts ORDER BY created_at"

func TestMailLeavesThroughEachProvidersAPI(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string, s *Site, api *ProviderAPI) {
		s.Set("product_name=Café, Inc.", "support_address=help@example.com")
		s.Start("COUNTERFOIL_SES_CONFIGURATION_SET=verification")
		_, mail := s.Begin("u1", ana)

		sent := api.Submissions()[0]
		s.DB.Expect("accepted "+sent.OurID, "SELECT state, message_id FROM outbox_events")
		s.DB.Expect(api.Address+" "+sent.ProviderID, "SELECT relay, provider_message_id FROM delivery_attempts")
		Equal(t, "clicks are tracked", sent.TracksClicks, false)
		Equal(t, "it names the configuration set", sent.ConfigurationSet == "verification", provider == "ses")
		Contains(t, mail.From, "Café", "verify@example.com")
		Contains(t, mail.Raw, "Reply-To: <help@example.com>", "Auto-Submitted: auto-generated", "X-Entity-Ref-ID: "+sent.OurID, "Content-Language: en")
		Lacks(t, mail.Raw, "X-PM-", "X-SMTPAPI", "Resend-Idempotency-Key")
		Contains(t, mail.HTML, mail.Link)
		s.Confirm(mail.Token()).Want(200)

		const branding = SettingsPath + "/branding"
		s.Operator("product").Open(branding).Submit(branding, "do", "test").Says(200, "took a test mail")
		Contains(t, api.Await("product@example.com", 1).Subject, "[Test]")
	})
}

func TestRefusedKeyKeepsTheMailAndIsNeverShown(t *testing.T) {
	forEachProvider(t, func(t *testing.T, _ string, s *Site, api *ProviderAPI) {
		s.Start(api.Variables("hunter2")...)
		s.Create("u1", ana)
		s.DB.Await("queued relay_refused", Outbox)
		Eventually(t, "a probe", func() bool { return api.Requests() > 1 })
		s.DB.Await("auth", "SELECT stage FROM relay_faults")
		s.DB.Expect("relay_refused", attemptTroubles)
		Lacks(t, s.Output()+s.DB.Rows("SELECT a::text FROM delivery_attempts a")+s.DB.Rows("SELECT f::text FROM relay_faults f"), "hunter2")

		s.Stop(syscall.SIGTERM)
		s.Start()
		s.DB.Await("accepted", "SELECT state FROM outbox_events")
	})
}

func TestSecondRelayTakesOverFromAnAPIAndHandsBack(t *testing.T) {
	forEachProvider(t, func(t *testing.T, _ string, s *Site, api *ProviderAPI) {
		second := NewRelay(t)
		api.Behave(away(new(atomic.Int32)))
		s.Start("COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address)
		s.Create("u1", ana)
		s.DB.Await("relay_unreachable, accepted", attemptTroubles)
		second.Await(ana, 1)

		api.Behave(Behaviour{})
		Eventually(t, "a probe", func() bool { return api.Requests() > 0 })
		s.DB.Await("0", "SELECT count(*) FROM relay_faults")
		round := "p"
		Eventually(t, "a mail through the API", func() bool {
			round += "p"
			createMany(s, round, 1)
			s.Settle()
			return len(api.Mails("")) > 0
		})
	})
}

func TestLostAnswerOfAnAPIIsAnUnconfirmedAttempt(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string, s *Site, api *ProviderAPI) {
		s.Start()
		s.Begin("earlier", "earlier@example.com") // net/http repeats a request only on a connection that it has used before
		var cut atomic.Bool
		api.Behave(Behaviour{Data: func(Mail, net.Conn) error {
			if cut.CompareAndSwap(false, true) {
				return errors.New("hang up")
			}
			return nil
		}})
		s.Create("u1", ana)
		s.DB.Await("accepted, uncertain, accepted", attemptTroubles)
		Equal(t, "requests", api.Requests(), 3)
		copies := 2
		if provider == "resend" {
			copies = 1 // it knows the idempotency key
		}
		Equal(t, "copies", len(api.Mails(ana)), copies)
	})
}

func TestThrottledAPIGetsNoMailUntilItsPauseIsOver(t *testing.T) {
	s, api := ParallelPlan(t), NewProviderAPI(t, "resend")
	api.AnswerAll(api.Throttle(4 * time.Second))
	s.Start(api.Variables(ProviderKey)...)
	s.Create("u1", ana)
	s.DB.Await("queued relay_refused", Outbox)
	api.Answer(nil)
	s.Create("u2", "bo@example.com")
	s.DB.Await("relay_refused, accepted, accepted", attemptTroubles)
	s.DB.Expect("t", `SELECT min(created_at) FILTER (WHERE trouble IS NULL) - min(created_at) > '3.5 s' FROM delivery_attempts`)
}

func TestOnlyAnAPIsAnswerAboutTheRecipientEndsAMail(t *testing.T) {
	s, api := ParallelPlan(t), NewProviderAPI(t, "postmark")
	answers := map[string]http.HandlerFunc{
		"inactive@example.com":  JSON(422, `{"ErrorCode":406,"Message":"You tried to send to a recipient that has been marked as inactive."}`),
		"malformed@example.com": api.InvalidRecipient(),
		"kept@example.com":      api.InvalidReplyTo(),
	}
	api.Answer(func(to string) http.HandlerFunc { return answers[to] })
	s.Start(api.Variables(ProviderKey)...)
	s.Create("u1", "inactive@example.com")
	s.DB.Await("failed suppressed_by_provider", "SELECT state, cause FROM outbox_events")
	s.DB.Expect("0", "SELECT count(*) FROM blocks")

	s.Create("between", ana) // an accepted mail shows that the provider does not refuse everyone
	s.DB.Await("1", "SELECT count(*) FROM outbox_events WHERE state = 'accepted'")
	s.Create("u2", "malformed@example.com")
	s.DB.Await("1", "SELECT count(*) FROM blocks")
	s.Create("u3", "kept@example.com")
	s.DB.Await("t", "SELECT count(*) > 0 FROM delivery_attempts WHERE reply LIKE '%ReplyTo%'")
	api.Answer(nil)
	api.Await("kept@example.com", 1)
}

func TestThrottledAPIIsNotProbedDuringItsPause(t *testing.T) {
	s, api := ParallelPlan(t), NewProviderAPI(t, "resend")
	const mails = 3 // enough faults to open the breaker
	var arrived sync.WaitGroup
	arrived.Add(mails)
	api.AnswerAll(func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		api.Throttle(5*time.Second)(w, r)
	})
	s.Start(api.Variables(ProviderKey)...)
	createMany(s, "p", mails)
	s.DB.Await("3", "SELECT count(*) FROM delivery_attempts")
	api.Answer(nil)
	Eventually(t, "a probe", func() bool { return api.Requests() > mails })
	s.DB.Expect("t", "SELECT now() - min(created_at) > '4.5 s' FROM delivery_attempts")
	s.Settle()
	Equal(t, "mails", len(api.Mails("")), mails)
}

func TestAPIGetsNoMoreConnectionsOrMailsASecondThanItsURLAllows(t *testing.T) {
	s, api := ParallelPlan(t), NewProviderAPI(t, "sendgrid")
	s.Start("--role=web")
	createMany(s, "p", 11)
	s.Another(append(api.Variables(ProviderKey, "connections=1", "rate=5"), "--role=worker")...)
	s.Settle()
	Equal(t, "connections", api.Drop(), 1)
	s.DB.Expect("11 t", "SELECT count(*), max(created_at) - min(created_at) > '1 s' FROM delivery_attempts")
}

func TestEventWithOnlyTheProvidersIDFindsAMailThatItsAPITook(t *testing.T) {
	s, api := ParallelPlan(t), NewProviderAPI(t, "postmark")
	s.Relay = api.Relay
	s.Start(append(api.Variables(ProviderKey), "COUNTERFOIL_POSTMARK_WEBHOOK_AUTH=user:password")...)
	s.Begin("u1", ana)
	event := Fields{"RecordType": "Delivery", "MessageID": api.Submissions()[0].ProviderID}
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte("user:password"))
	Must(s.Attempt("POST", "/v1/bounces/postmark", event.String(), "Authorization", login))(t).Want(200)
	s.DB.Await("delivered", "SELECT state FROM outbox_events")
}

func TestNewMailTakesTheFallbackWhileAnAPIHasAskedForAPause(t *testing.T) {
	s, api, second := ParallelPlan(t), NewProviderAPI(t, "resend"), NewRelay(t)
	api.AnswerAll(api.Throttle(time.Hour))
	s.Start(append(api.Variables(ProviderKey), "COUNTERFOIL_SMTP_FALLBACK_URL=smtp://"+second.Address)...)
	s.Create("1", ana).Want(201)
	second.Await(ana, 1)

	s.Create("2", "bo@example.com").Want(201)

	s.Settle()
	s.DB.Expect("accepted -, accepted -", Outbox)
	s.DB.Expect("1", "SELECT count(*) FROM delivery_attempts WHERE trouble IS NOT NULL")
	second.Await("bo@example.com", 1)
}

// withDroppedAnswer starts a node whose first relay is an API that takes the first mail and then drops the connection.
// It returns the second relay.
func withDroppedAnswer(t *testing.T, s *Site, api *ProviderAPI, variables ...string) *Relay {
	var hasDropped atomic.Bool
	api.Behave(Behaviour{Data: func(Mail, net.Conn) error {
		if hasDropped.Swap(true) {
			return nil
		}
		return errors.New("drop the connection")
	}})
	second := NewRelay(t)
	s.Start(slices.Concat(api.Variables(ProviderKey), variables, []string{"COUNTERFOIL_SMTP_FALLBACK_URL=smtp://" + second.Address})...)
	return second
}

func TestAnUnconfirmedMailIsRepeatedWhereAnIdempotencyKeyPreventsACopy(t *testing.T) {
	s, api := ParallelPlan(t), NewProviderAPI(t, "resend")
	second := withDroppedAnswer(t, s, api)

	s.Create("1", ana).Want(201)

	s.Settle()
	s.DB.Expect("accepted -", Outbox)
	Equal(t, "the copies", len(api.Mails(ana))+len(second.Mails(ana)), 1)
}

func TestAProvidersFailureDoesNotUndoWhatTheOtherRelayAccepted(t *testing.T) {
	p, s, api := sendgrid(t), ParallelPlan(t), NewProviderAPI(t, "sendgrid")
	second := withDroppedAnswer(t, s, api, p.variable)
	s.Create("1", ana).Want(201)
	s.Settle()

	p.post(s, p.sign(fmt.Sprintf(dropped, api.Submissions()[0].OurID))).Want(202)

	s.DB.Expect("accepted -", Outbox)
	s.DB.Expect("", "SELECT relay FROM relay_faults")
	Equal(t, "the copies through the second relay", len(second.Mails(ana)), 1)
}
