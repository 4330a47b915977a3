// Package demo fills a database with two weeks of made-up traffic. It drives the real use cases
// under a moved clock, so every row is one that the product would have written. It sends no mail.
package demo

import (
	"context"
	"errors"
	"fmt"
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
	"counterfoil/internal/mail/delivery"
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
