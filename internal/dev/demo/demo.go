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
	"strings"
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
	// upkeepEvery is how often, in simulated time, the sample runs a worker's periodic jobs, such as reminders.
	upkeepEvery = 30 * time.Minute
)

// simulation runs scheduled steps in time order, and moves the database's clock to the time of each step.
type simulation struct {
	db *postgres.DB
	// clockPool runs the statements that move the database's clock.
	clockPool *pgxpool.Pool
	keyring   *secret.Keyring
	settings  *settings.Store
	services  *verification.AllApps
	service   *verification.Service
	// byVerification maps a verification's id to its person, so that the person can react to a reminder.
	byVerification map[uuid.UUID]*person
	recorder       *delivery.Recorder
	random         *rand.Rand
	now            time.Time
	steps          []step
}

type step struct {
	at time.Time
	do func(context.Context) error
}

// Fill writes sample traffic, moving the database's clock to simulate the passing of time. It opens its own connections, so that no other
// connection sees the moved clock.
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
	sim := &simulation{
		db:             db,
		clockPool:      db.JobPool(),
		keyring:        keyring,
		settings:       store,
		services:       services,
		service:        services.For(ledger.DefaultApp),
		byVerification: map[uuid.UUID]*person{},
		recorder:       delivery.NewUnbatchedRecorder(db, store),
		random:         rand.New(rand.NewPCG(1, 2)),
		now:            time.Now().Add(-period),
	}

	// Remove any clock that a killed run left behind.
	if err := clock.Remove(ctx, sim.clockPool); err != nil {
		return err
	}
	if err := clock.Install(ctx, sim.clockPool); err != nil {
		return err
	}
	fillErr := sim.fill(ctx)
	removeErr := clock.Remove(context.WithoutCancel(ctx), sim.clockPool)
	return errors.Join(fillErr, removeErr)
}

func (sim *simulation) fill(ctx context.Context) error {
	end := sim.now.Add(period)
	if err := sim.db.ExpiriesRewind(ctx, sim.now, ledger.DefaultApp); err != nil {
		return fmt.Errorf("take the sweep back to the sample's start: %w", err)
	}
	before, err := sim.settings.Current(ctx, ledger.DefaultApp)
	if err != nil {
		return err
	}
	// A single-use link needs a return URL. The made-up one is taken away at the end, so that no real page leads to it.
	restoreReturnURLs := sim.save(settings.Values{"return_urls": before.Values["return_urls"]}, "Sample: the made-up app has gone")
	sim.after(0, sim.save(settings.Values{"cooldown": "2m", "return_urls": sampleReturnURL}, "Sample: a cautious start"))
	sim.after(period*2/14, sim.save(settings.Values{"cooldown": "60s"}, "Sample: many pressed resend too early"))
	sim.after(period*3/14, sim.startExperiment)
	sim.after(period*13/14, sim.keepExperiment)
	sim.after(0, sim.upkeep)
	for n := range people {
		sim.after(time.Duration(sim.random.Int64N(int64(period-10*time.Minute))), newPerson(sim, n).start)
	}
	if err := sim.play(ctx, end); err != nil {
		return err
	}
	if err := restoreReturnURLs(ctx); err != nil {
		return err
	}
	return analytics.Update(ctx, sim.db)
}

func (sim *simulation) after(wait time.Duration, do func(context.Context) error) {
	at := sim.now.Add(wait)
	place, _ := slices.BinarySearchFunc(sim.steps, at, func(s step, at time.Time) int { return s.at.Compare(at) })
	sim.steps = slices.Insert(sim.steps, place, step{at, do})
}

func (sim *simulation) play(ctx context.Context, end time.Time) error {
	for len(sim.steps) > 0 && sim.steps[0].at.Before(end) {
		next := sim.steps[0]
		sim.steps = sim.steps[1:]
		sim.now = next.at
		seen, err := sim.db.Now(ctx)
		if err != nil {
			return fmt.Errorf("read the ledger's time: %w", err)
		}
		if err := clock.Advance(ctx, sim.clockPool, next.at.Sub(seen)); err != nil {
			return err
		}
		if err := next.do(ctx); err != nil {
			return fmt.Errorf("play the sample traffic: %w", err)
		}
	}
	return nil
}

// save returns a step that saves these settings.
func (sim *simulation) save(values settings.Values, note string) func(context.Context) error {
	return func(ctx context.Context) error {
		act := auditlog.Act{Actor: sampleActor, Reason: note}
		_, err := sim.settings.Save(ctx, ledger.DefaultApp, settings.Edit{Values: values, Act: act, Owner: true})
		return err
	}
}

func (sim *simulation) upkeep(ctx context.Context) error {
	sim.after(upkeepEvery, sim.upkeep)
	follow := func(answer verification.Answer) { sim.byVerification[answer.Receipt.VerificationID].follow(answer) }
	if err := sim.services.Remind(ctx, follow); err != nil {
		return err
	}
	if err := verification.AnnounceExpiries(ctx, sim.db); err != nil {
		return err
	}
	if err := analytics.Update(ctx, sim.db); err != nil {
		return err
	}
	return experiment.Count(ctx, sim.db)
}

func (sim *simulation) startExperiment(ctx context.Context) error {
	proposal := experiment.Proposal{Values: settings.Values{"remind_after": "2h"}, Difference: "15"}
	act := auditlog.Act{Actor: sampleActor, Reason: "Sample: many open nothing, so remind them"}
	_, _, err := experiment.NewStore(sim.db, sim.settings).Start(ctx, ledger.DefaultApp, proposal, act)
	return err
}

func (sim *simulation) keepExperiment(ctx context.Context) error {
	treatment, err := sim.settings.Treatment(ctx, ledger.DefaultApp)
	if err != nil {
		return err
	}
	return experiment.NewStore(sim.db, sim.settings).Stop(ctx, ledger.DefaultApp, treatment.Experiment, true, auditlog.Act{Actor: sampleActor})
}

// domains lists the mail domains of twenty typical people, so that a random pick favours the common domains.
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

// person is one made-up visitor, with one verification. A visitor who comes back for another purpose is a new person with the same name.
type person struct {
	*simulation
	name, domain string
	locale       string
	purpose      ledger.Purpose
	hosted       bool
	id           uuid.UUID
	done         bool
}

func newPerson(sim *simulation, n int) *person {
	return &person{
		simulation: sim,
		name:       fmt.Sprintf("sample-%d", n+1),
		domain:     domains[sim.random.IntN(len(domains))],
		locale:     languages[sim.random.IntN(len(languages))],
		purpose:    ledger.PurposeVerify,
		hosted:     n%3 == 0,
	}
}

func (p *person) chance(share float64) bool { return p.random.Float64() < share }

// around returns a random wait whose median is typical. The distribution is log-normal, with the long tail of real waits.
func (p *person) around(typical time.Duration) time.Duration {
	return time.Duration(float64(typical) * math.Exp(p.random.NormFloat64()))
}

func caller() verification.Caller {
	return verification.Caller{Key: "sample-" + uuid.NewString()[:8], RequestID: uuid.New()}
}

func (p *person) start(ctx context.Context) error {
	form := verification.Form{Email: p.name + "@" + p.domain, Locale: p.locale}
	if !p.hosted {
		form.Tag = tags[p.random.IntN(len(tags))]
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
		// Simulate a person who had earlier asked to get no more mail.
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

// follow schedules the simulated delivery of the mail that a request queued, if any. Mail to yahoo.com is often greylisted first.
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
				_, err := p.recorder.RecordReports(ctx, "report", bounce.Event{
					Kind: ledger.ReportKindHardBounce, IDs: []uuid.UUID{mail.MessageID}, Detail: "5.1.2 No such domain (sample)",
				})
				return err
			})
		// A person who asked to sign in is more likely to read the mail than a person who has just signed up.
		case p.chance(0.68) || p.purpose.Rules().IsAwaited && p.chance(0.8):
			p.after(p.around(70*time.Second), func(ctx context.Context) error { return p.read(ctx, mail) })
		}
		return p.recorder.RecordAttempt(ctx, mail, mail.Now, result)
	}
}

func (p *person) read(ctx context.Context, mail *delivery.Outgoing) (err error) {
	rules := p.purpose.Rules()
	credential, _ := p.keyring.Derive(mail.Token.KeyID, mail.Token.ID, rules.CodeDigits)
	by := verification.Presenter{Caller: caller(), Browser: true, Purpose: p.purpose}
	var use verification.Use
	switch {
	case !p.purpose.IsSingleUse() && p.chance(0.02):
		err = p.service.Decline(ctx, caller(), credential.Link)
		p.done = true
	case rules.DefaultMethods.HasCode() && p.chance(0.05):
		use, err = p.service.ConfirmCode(ctx, by, p.id, strings.Repeat("0", rules.CodeDigits))
	case rules.DefaultMethods.HasCode() && (!rules.DefaultMethods.HasLink() || p.chance(0.3)):
		use, err = p.service.ConfirmCode(ctx, by, p.id, credential.Code)
	default:
		visit := verification.PageRequest{Caller: caller(), LinkHash: secret.Digest(credential.Link), IsVisit: true}
		if _, err = p.services.OpenPage(ctx, visit); err == nil && p.chance(0.95) {
			use, err = p.service.ConfirmLink(ctx, by, credential.Link)
		}
	}
	if use.Outcome == ledger.OutcomeConfirmed {
		p.done = true
		p.comeBackLater()
	}
	return err
}
