// Package demo fills a database with two weeks of made-up traffic. It drives the real use cases
// under a moved clock, so every row is one that the product would have written. It sends no mail.
package demo

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/internal/analytics"
	"counterfoil/internal/auditlog"
	"counterfoil/internal/dev/clock"
	"counterfoil/internal/experiment"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/bounce"
	"counterfoil/internal/mail/delivery"
	"counterfoil/internal/mail/mailer"
	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
)

const (
	period      = 14 * 24 * time.Hour
	people      = 700
	sampleActor = "sample data"
	// upkeepEvery is how often the sample does what a worker does all the time.
	upkeepEvery = 30 * time.Minute
)

// world plays steps in the order of their times.
type world struct {
	db *postgres.DB
	// clockPool is where the ledger's clock is moved.
	clockPool *pgxpool.Pool
	keyring   *secret.Keyring
	settings  *settings.Store
	services  *verification.AllApps
	service   *verification.Service
	// byVerification finds who gets a reminder.
	byVerification map[uuid.UUID]*person
	recorder       *delivery.Recorder
	dice           *rand.Rand
	now            time.Time
	steps          []step
}

type step struct {
	at time.Time
	do func(context.Context) error
}

// Fill writes the traffic through connections of its own, which alone see the moved clock.
func Fill(ctx context.Context, databaseURL string, keys secret.ServerKeys, publicURL string) error {
	db, err := postgres.Open(ctx, postgres.Config{URL: databaseURL + "&synchronous_commit=off&search_path=" + clock.SearchPath})
	if err != nil {
		return err
	}
	defer db.Close()
	keyring, err := secret.Load(ctx, db.Queries, keys)
	if err != nil {
		return err
	}
	store := settings.NewStore(db)
	services := verification.NewAllApps(db, keyring, store, publicURL)
	w := &world{
		db:             db,
		clockPool:      db.JobPool(),
		keyring:        keyring,
		settings:       store,
		services:       services,
		service:        services.For(ledger.DefaultApp),
		byVerification: map[uuid.UUID]*person{},
		recorder:       delivery.NewUnbatchedRecorder(db, store),
		dice:           rand.New(rand.NewPCG(1, 2)),
		now:            time.Now().Add(-period),
	}

	// A run that was killed has left its clock behind.
	if err := clock.Remove(ctx, w.clockPool); err != nil {
		return err
	}
	if err := clock.Install(ctx, w.clockPool); err != nil {
		return err
	}
	fillErr := w.fill(ctx)
	removeErr := clock.Remove(context.WithoutCancel(ctx), w.clockPool)
	return errors.Join(fillErr, removeErr)
}

func (w *world) fill(ctx context.Context) error {
	end := w.now.Add(period)
	if err := w.db.ExpiriesAdvance(ctx, w.now, ledger.DefaultApp); err != nil {
		return fmt.Errorf("take the sweep back to the sample's start: %w", err)
	}
	w.after(0, w.setCooldown("2m", "Sample: a cautious start"))
	w.after(period*2/14, w.setCooldown("60s", "Sample: many pressed resend too early"))
	w.after(period*3/14, w.startExperiment)
	w.after(period*13/14, w.keepExperiment)
	w.after(0, w.upkeep)
	for n := range people {
		w.after(time.Duration(w.dice.Int64N(int64(period-10*time.Minute))), newPerson(w, n).start)
	}
	if err := w.play(ctx, end); err != nil {
		return err
	}
	return analytics.Update(ctx, w.db)
}

func (w *world) after(wait time.Duration, do func(context.Context) error) {
	at := w.now.Add(wait)
	place, _ := slices.BinarySearchFunc(w.steps, at, func(s step, at time.Time) int { return s.at.Compare(at) })
	w.steps = slices.Insert(w.steps, place, step{at, do})
}

func (w *world) play(ctx context.Context, end time.Time) error {
	for len(w.steps) > 0 && w.steps[0].at.Before(end) {
		next := w.steps[0]
		w.steps = w.steps[1:]
		w.now = next.at
		seen, err := w.db.Now(ctx)
		if err != nil {
			return fmt.Errorf("read the ledger's time: %w", err)
		}
		if err := clock.Advance(ctx, w.clockPool, next.at.Sub(seen)); err != nil {
			return err
		}
		if err := next.do(ctx); err != nil {
			return fmt.Errorf("play the sample traffic: %w", err)
		}
	}
	return nil
}

func (w *world) setCooldown(cooldown, note string) func(context.Context) error {
	return func(ctx context.Context) error {
		act := auditlog.Act{Actor: sampleActor, Reason: note}
		_, err := w.settings.Save(ctx, ledger.DefaultApp, settings.Edit{Values: settings.Values{"cooldown": cooldown}, Act: act})
		return err
	}
}

func (w *world) upkeep(ctx context.Context) error {
	w.after(upkeepEvery, w.upkeep)
	reminders, err := w.services.Remind(ctx)
	if err != nil {
		return err
	}
	for _, answer := range reminders {
		w.byVerification[answer.Receipt.VerificationID].follow(answer)
	}
	if err := verification.AnnounceExpiries(ctx, w.db); err != nil {
		return err
	}
	if err := analytics.Update(ctx, w.db); err != nil {
		return err
	}
	return experiment.Count(ctx, w.db)
}

func (w *world) startExperiment(ctx context.Context) error {
	proposal := experiment.Proposal{Values: settings.Values{"remind_after": "2h"}, Difference: "13"}
	act := auditlog.Act{Actor: sampleActor, Reason: "Sample: many open nothing, so remind them"}
	_, _, err := experiment.NewStore(w.db, w.settings).Start(ctx, ledger.DefaultApp, proposal, act)
	return err
}

func (w *world) keepExperiment(ctx context.Context) error {
	treatment, err := w.settings.Treatment(ctx, ledger.DefaultApp)
	if err != nil {
		return err
	}
	return experiment.NewStore(w.db, w.settings).Stop(ctx, ledger.DefaultApp, treatment.Experiment, true, auditlog.Act{Actor: sampleActor})
}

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
