// Package demo fills a database with two weeks of made-up traffic. It drives the real use cases
// under a moved clock, so every row is one that the product would have written. It sends no mail.
package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"counterfoil/internal/audit"
	"counterfoil/internal/delivery"
	"counterfoil/internal/dev/clock"
	"counterfoil/internal/postgres"
	"counterfoil/internal/settings"
	"counterfoil/internal/verification"
)

const (
	period = 14 * 24 * time.Hour
	people = 500
)

// world plays steps in the order of their times.
type world struct {
	service verification.Service
	ledger  *delivery.Ledger
	dice    *rand.Rand
	now     time.Time
	steps   []step
}

type step struct {
	at time.Time
	do func(context.Context) error
}

// Fill writes the traffic through a connection of its own, with the keys and the URL of service.
func Fill(ctx context.Context, databaseURL string, service verification.Service) (err error) {
	db, err := postgres.Open(ctx, databaseURL+"&synchronous_commit=off&search_path="+clock.SearchPath, false)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := errors.Join(clock.Remove(ctx, db.Pool), clock.Install(ctx, db.Pool)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, clock.Remove(context.WithoutCancel(ctx), db.Pool)) }()

	service.DB, service.Settings = db, settings.NewStore(db)
	end := time.Now()
	ledger := &delivery.Ledger{DB: db, Settings: service.Settings, Alone: true}
	w := &world{service: service, ledger: ledger, dice: rand.New(rand.NewPCG(1, 2)), now: end.Add(-period)}
	w.after(0, w.setCooldown("2m", "Sample: a cautious start"))
	w.after(period*4/10, w.setCooldown("60s", "Sample: many pressed resend too early"))
	for n := range people {
		w.after(time.Duration(w.dice.Int64N(int64(period-10*time.Minute))), newPerson(w, n).start)
	}
	return errors.Join(w.play(ctx, end), db.TalliesFold(ctx))
}

func (w *world) after(wait time.Duration, do func(context.Context) error) {
	at := w.now.Add(wait)
	place, _ := slices.BinarySearchFunc(w.steps, at, func(s step, at time.Time) int { return s.at.Compare(at) })
	w.steps = slices.Insert(w.steps, place, step{at, do})
}

func (w *world) play(ctx context.Context, end time.Time) error {
	for len(w.steps) > 0 && w.steps[0].at.Before(end) {
		next := w.steps[0]
		w.steps, w.now = w.steps[1:], next.at
		seen, err := w.service.DB.Now(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(clock.Advance(ctx, w.service.DB.Pool, next.at.Sub(seen)), next.do(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) setCooldown(cooldown, note string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := w.service.Settings.Save(ctx, settings.Edit{Values: settings.Values{"cooldown": cooldown}, Act: audit.Act{Actor: "sample data", Reason: note}})
		return err
	}
}
