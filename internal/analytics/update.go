package analytics

// Bringing the daily counts up to date with the ledger.

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"counterfoil/internal/ledger"
	"counterfoil/internal/postgres"
	"counterfoil/queries"
)

const (
	// Period is the time between two runs of the job.
	Period = 10 * time.Second
	// batchSize bounds the advisory locks of a transaction, which share PostgreSQL's lock table.
	batchSize = 400
	// maxChangesPerUser bounds a batch's work for one user, whose buttons a stranger can press any number of times.
	maxChangesPerUser = 1000
	// catchUpTimeout is how long a reader waits for the newest changes to be counted.
	catchUpTimeout = 2 * time.Second

	// MaxTags is how many tags an app's counts take in a calendar month. Without a limit, an app that put ids into its tags
	// would grow the counts without end.
	MaxTags = 50
	// OtherTags is the label of the tags beyond that limit.
	OtherTags = "(other tags)"
)

// Job updates the counts.
type Job struct{}

// Kind returns the name under which River, the job queue, stores this type of job.
func (Job) Kind() string { return "update_counts" }

// Worker returns the River worker that runs Update for each Job.
func Worker(db *postgres.DB) river.Worker[Job] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[Job]) error { return Update(ctx, db) })
}

// Update applies the logged changes to the daily counts, in batches that each commit separately. It starts no batch after
// Period has passed, so a large backlog, as after an outage, is left to later runs.
func Update(ctx context.Context, db *postgres.DB) error {
	for deadline := time.Now().Add(Period); time.Now().Before(deadline); {
		if more, err := updateBatch(ctx, db); err != nil || !more {
			return err
		}
	}
	return nil
}

// CatchUp updates the daily counts just before they are read. It applies one batch of logged changes, which is all of them
// unless the installation is busy. A failure is only logged, and the counts stay as the background job left them.
func CatchUp(ctx context.Context, db *postgres.DB) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	if _, err := updateBatch(ctx, db); err != nil {
		slog.WarnContext(ctx, "the newest changes are not counted yet", "error", err)
	}
}

// BeforeDeleting must be called once by a transaction that has locked these users and will delete some of their records.
// It applies their logged changes to the daily counts while the records are still there.
//
// An unverified person whose link still works is counted as erased, because no records may be left to count them from
// later. If the person's records do remain, the next update corrects the count.
func BeforeDeleting(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	b, err := recountPeople(ctx, tx, users, math.MaxInt32)
	if err != nil {
		return err
	}
	for _, p := range b.people {
		if p.after != nil && p.after.RecountAt != nil && p.after.DropOff == "" {
			erased := *p.after
			erased.DropOff, erased.RecountAt = string(DropOffErased), &b.now
			p.after = &erased
		}
	}
	return b.write(ctx, tx)
}

func updateBatch(ctx context.Context, db *postgres.DB) (more bool, err error) {
	// A batch that hangs gives up before the next job starts, so that the jobs do not pile up.
	ctx, cancel := context.WithTimeout(ctx, Period)
	defer cancel()
	users, err := db.UsersToCount(ctx, batchSize)
	if err != nil {
		return false, fmt.Errorf("find the changes to count: %w", err)
	}
	if len(users) == 0 {
		return false, nil
	}
	return len(users) >= batchSize, db.Transact(ctx, func(tx *postgres.Tx) error {
		b, err := recountPeople(ctx, tx, users, maxChangesPerUser)
		if err != nil {
			return err
		}
		return b.write(ctx, tx)
	})
}

// batch is what one transaction counts.
type batch struct {
	now    time.Time
	people []*person
	deltas deltas
}

// person has what the counts hold for someone before the transaction, and what they should hold after it.
// after is the same pointer as before unless the person was counted again. Nil means that they count for nothing.
type person struct {
	ledger.Person
	before, after *queries.CountedPerson
}

// recountPeople removes these users' changes from the change log, and works out their effect on the daily counts. It counts a person again
// only if they have a change with the purpose verify, or their link has expired. Anyone else stays as counted, since their old records
// may be gone.
func recountPeople(ctx context.Context, tx *postgres.Tx, users []uuid.UUID, maxChangesEach int) (*batch, error) {
	if err := tx.LockCountsOfPeople(ctx, users); err != nil {
		return nil, fmt.Errorf("lock the counts of the people to count: %w", err)
	}
	// Take the changes from the log before reading the people's records. A change that those reads miss then stays in the
	// log for next time.
	changes, err := tx.ChangesTake(ctx, users, maxChangesEach)
	if err != nil {
		return nil, fmt.Errorf("take the changes to count: %w", err)
	}
	b := &batch{deltas: deltas{}}
	personOf, err := b.readPeople(ctx, tx, users)
	if err != nil {
		return nil, err
	}

	hasChanged := map[*person]bool{}
	for _, change := range changes {
		b.deltas.addEvent(change)
		if !ledger.Purpose(change.Purpose).IsSingleUse() {
			hasChanged[personOf[change.UserID]] = true
		}
	}
	var due []*person
	var dueUsers []uuid.UUID
	for _, p := range b.people {
		if hasChanged[p] || p.before != nil && p.before.RecountAt != nil && !p.before.RecountAt.After(b.now) {
			due = append(due, p)
			dueUsers = append(dueUsers, p.UserIDs()...)
		}
	}
	if len(due) == 0 {
		return b, nil
	}

	verifications, err := tx.VerificationsToCountRead(ctx, dueUsers)
	if err != nil {
		return nil, fmt.Errorf("read the verifications to count: %w", err)
	}
	histories := map[*person]history{}
	for _, v := range verifications {
		histories[personOf[v.UserID]] = append(histories[personOf[v.UserID]], v)
	}
	for _, p := range due {
		user, _ := p.Merged()
		p.after = recount(p.before, user, histories[p], b.now)
	}
	return b, nil
}

// readPeople sets b.people and b.now, and returns each person under the ids of their users.
func (b *batch) readPeople(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) (map[uuid.UUID]*person, error) {
	rows, err := tx.UsersOfPeople(ctx, users)
	if err != nil {
		return nil, fmt.Errorf("read the users to count: %w", err)
	}
	personOf := map[uuid.UUID]*person{}
	for i, row := range rows {
		// A person may have two user rows, one from the hosted signup form and one from the API. The query returns them next to each other.
		if i == 0 || row.User.ExternalID != rows[i-1].User.ExternalID || row.User.AppID != rows[i-1].User.AppID {
			b.people = append(b.people, &person{})
		}
		p := b.people[len(b.people)-1]
		p.Add(ledger.User(row.User))
		personOf[row.User.ID] = p
		b.now = row.Now
	}

	counted, err := tx.CountedPeopleRead(ctx, slices.Collect(maps.Keys(personOf)))
	if err != nil {
		return nil, fmt.Errorf("read what people count for: %w", err)
	}
	for _, row := range counted {
		p := personOf[row.UserID]
		p.before, p.after = &row, &row
	}
	return personOf, nil
}

// write stores the facts under which each person is now counted, and adds the differences to the daily counts.
func (b *batch) write(ctx context.Context, tx *postgres.Tx) error {
	if err := b.limitTags(ctx, tx); err != nil {
		return err
	}
	var counted queries.CountedPeopleWriteParams
	var uncounted []uuid.UUID
	for _, p := range b.people {
		if p.after == p.before {
			continue
		}
		user, _ := p.Merged()
		b.deltas.addPerson(user, p.before, -1)
		b.deltas.addPerson(user, p.after, +1)
		// Either of a person's two user rows may later be deleted as too old, so the same facts are stored for both.
		for _, id := range p.UserIDs() {
			if p.after == nil {
				uncounted = append(uncounted, id)
			} else {
				counted.Add(id, *p.after)
			}
		}
	}
	if len(counted.UserIds) > 0 {
		if err := tx.CountedPeopleWrite(ctx, counted); err != nil {
			return fmt.Errorf("store what people count for: %w", err)
		}
	}
	if len(uncounted) > 0 {
		if err := tx.CountedPeopleDelete(ctx, uncounted); err != nil {
			return fmt.Errorf("forget the people who count under another address: %w", err)
		}
	}

	var rows queries.CountsAddParams
	for key, amount := range b.deltas {
		if amount != 0 {
			rows.Add(key.app, key.purpose, key.day, string(key.metric), key.label, amount)
		}
	}
	if len(rows.Totals) == 0 {
		return nil
	}
	if err := tx.CountsAdd(ctx, rows); err != nil {
		return fmt.Errorf("add to the daily counts: %w", err)
	}
	return nil
}

// limitTags limits each app to MaxTags different tags a month. A newly counted person whose tag would exceed the limit for
// the month in which they started is counted under OtherTags instead.
func (b *batch) limitTags(ctx context.Context, tx *postgres.Tx) error {
	var tagged []*person
	var apps []int
	var months []time.Time
	for _, p := range b.people {
		if p.before == nil && p.after != nil && p.after.Tag != "" {
			key := p.startMonth()
			tagged, apps, months = append(tagged, p), append(apps, int(key.app)), append(months, key.month)
		}
	}
	if len(tagged) == 0 {
		return nil
	}

	if err := tx.LockNamed(ctx, "tags"); err != nil {
		return fmt.Errorf("lock the tags: %w", err)
	}
	rows, err := tx.TagsOfMonths(ctx, apps, months)
	if err != nil {
		return fmt.Errorf("read the months' tags: %w", err)
	}
	tagsOf := map[monthOfApp][]string{}
	for _, row := range rows {
		key := monthOfApp{app: row.AppID, month: firstOfMonth(row.Month)}
		tagsOf[key] = append(tagsOf[key], row.Label)
	}

	for _, p := range tagged {
		switch key := p.startMonth(); {
		case slices.Contains(tagsOf[key], p.after.Tag):
		case len(tagsOf[key]) < MaxTags:
			tagsOf[key] = append(tagsOf[key], p.after.Tag)
		default:
			p.after.Tag = OtherTags
		}
	}
	return nil
}

type monthOfApp struct {
	app   ledger.AppID
	month time.Time
}

// startMonth returns the person's app, and the month in which they started.
func (p *person) startMonth() monthOfApp {
	user, _ := p.Merged()
	return monthOfApp{app: user.AppID, month: firstOfMonth(p.after.StartedAt)}
}

func firstOfMonth(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)
}
