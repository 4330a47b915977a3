package demo

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/verification"
)

// domains repeats each as often as it is common among twenty people.
var domains = slices.Concat(
	slices.Repeat([]string{"gmail.com"}, 8),
	slices.Repeat([]string{"outlook.com"}, 3),
	slices.Repeat([]string{"yahoo.com"}, 2),
	slices.Repeat([]string{"icloud.com"}, 2),
	[]string{"web.de", "example.com", "example.org", "example.net", "gmil.example"},
)

var (
	languages = []string{"en", "en", "en", "en", "en", "de", "de", "es", "fr", "ja"}
	tags      = []string{"", "newsletter", "newsletter", "spring-sale", "referral"}
)

// person is one made-up visitor.
type person struct {
	*world
	name, domain string
	hosted       bool
	id           uuid.UUID
	done         bool
}

func newPerson(w *world, n int) *person {
	return &person{world: w, name: fmt.Sprintf("sample-%d", n+1), domain: domains[w.dice.IntN(len(domains))], hosted: n%3 == 0}
}

func (p *person) chance(share float64) bool { return p.dice.Float64() < share }

// around is a wait with the long tail that people's waits have.
func (p *person) around(typical time.Duration) time.Duration {
	return time.Duration(float64(typical) * math.Exp(p.dice.NormFloat64()))
}

func caller() verification.Caller {
	return verification.Caller{Key: "sample-" + uuid.NewString()[:8], RequestID: uuid.New()}
}

func (p *person) start(ctx context.Context) error {
	form := verification.Form{Email: p.name + "@" + p.domain, Locale: languages[p.dice.IntN(len(languages))]}
	if !p.hosted {
		form.Tag = tags[p.dice.IntN(len(tags))]
	}
	by := caller()
	ask := func() (verification.Answer, error) {
		by.RequestID = uuid.New()
		if p.hosted {
			return p.service.Signup(ctx, by, nil, form)
		}
		return p.service.Create(ctx, by, p.name, form)
	}
	if p.chance(0.01) {
		// Somebody who had asked for no more mail.
		act := auditlog.Act{Actor: sampleActor, Reason: "Sample: asked us to stop", Key: by.Key}
		if err := p.services.Block(ctx, form.Email, act); err != nil {
			return err
		}
	}
	answer, err := ask()
	if err == nil && p.chance(0.1) {
		_, err = ask() // a double click
	}
	p.id = answer.Receipt.VerificationID
	p.byVerification[p.id] = p
	if p.chance(0.4) {
		p.after(p.around(40*time.Second), p.resend)
	}
	p.follow(answer)
	return err
}

func (p *person) resend(ctx context.Context) error {
	if p.done {
		return nil
	}
	answer, err := p.service.Resend(ctx, caller(), p.id, ledger.EntryPointPage)
	if p.chance(0.45) {
		p.after(p.around(50*time.Second), p.resend)
	}
	p.follow(answer)
	return err
}

// follow lets a relay answer the receipt's mail, if it has one. One provider greylists.
func (p *person) follow(answer verification.Answer) {
	event := answer.Receipt.OutboxEventID
	if event == nil {
		return
	}
	wait := 400 * time.Millisecond
	if p.domain == "yahoo.com" && p.chance(0.6) {
		greylisted := mailer.Result{Stage: mailer.Recipient, FailureReason: ledger.FailureDeferred, Reply: "451 4.7.1 Try again later (sample)"}
		p.after(wait, p.attempt(*event, greylisted))
		wait = 3 * time.Minute
	}
	p.after(wait, p.attempt(*event, mailer.Result{Stage: mailer.EndOfData, Reply: "250 2.0.0 Queued (sample)"}))
}

func (p *person) attempt(event uuid.UUID, result mailer.Result) func(context.Context) error {
	return func(ctx context.Context) error {
		mail, err := p.recorder.Read(ctx, event)
		if err != nil {
			return err
		}
		switch {
		case !result.OK():
		case p.domain == "gmil.example":
			p.after(5*time.Second, func(ctx context.Context) error {
				_, err := p.recorder.RecordReport(ctx, "report", bounce.Event{
					Kind: ledger.ReportKindHardBounce, IDs: []uuid.UUID{mail.MessageID}, Detail: "5.1.2 No such domain (sample)",
				})
				return err
			})
		case p.chance(0.68):
			p.after(p.around(70*time.Second), func(ctx context.Context) error { return p.read(ctx, mail) })
		}
		return p.recorder.RecordAttempt(ctx, mail, mail.Now, result)
	}
}

func (p *person) read(ctx context.Context, mail *delivery.Outgoing) (err error) {
	credential, _ := p.keyring.Derive(mail.Token.KeyID, mail.Token.ID)
	by := verification.Presenter{Caller: caller(), Browser: true}
	var use verification.Use
	switch {
	case p.chance(0.02):
		err = p.service.Decline(ctx, caller(), credential.Link)
		p.done = true
	case p.chance(0.05):
		use, err = p.service.ConfirmCode(ctx, by, p.id, "000000")
	case p.chance(0.3):
		use, err = p.service.ConfirmCode(ctx, by, p.id, credential.Code)
	default:
		if _, err = p.service.Visit(ctx, caller(), credential.Link); err == nil && p.chance(0.95) {
			use, err = p.service.ConfirmLink(ctx, by, credential.Link)
		}
	}
	p.done = p.done || use.Outcome == ledger.OutcomeConfirmed
	return err
}
