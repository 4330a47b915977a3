package analytics

// Bringing the daily counts up to date with the ledger.

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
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
	// maxChangesPerUser bounds a transaction's work for one user, whose buttons a stranger can press any number of times.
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

// Kind names the job to River.
func (Job) Kind() string { return "update_counts" }

// Worker works Job.
func Worker(db *postgres.DB) river.Worker[Job] {
	return river.WorkFunc(func(ctx context.Context, _ *river.Job[Job]) error { return Update(ctx, db) })
}

// Update counts the changes that are waiting. Each batch commits by itself. After an outage, it leaves the rest to the next run.
func Update(ctx context.Context, db *postgres.DB) error {
	for deadline := time.Now().Add(Period); time.Now().Before(deadline); {
		if more, err := updateBatch(ctx, db); err != nil || !more {
			return err
		}
	}
	return nil
}

// CatchUp is for a reader of the counts. It counts one batch of changes, which is all of them unless the installation
// is busy. If that fails, the reader shows the counts as the job has left them.
func CatchUp(ctx context.Context, db *postgres.DB) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	if _, err := updateBatch(ctx, db); err != nil {
		slog.WarnContext(ctx, "the newest changes are not counted yet", "error", err)
	}
}

// BeforeDeleting must be called once by a transaction that has locked these users and will delete some of their records.
// It counts their waiting changes while the records are still there.
//
// A person whose link still works is counted as erased, because nothing may be left to count them by. If the person
// does remain, the next update counts them properly again.
func BeforeDeleting(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) error {
	b, err := recountPeople(ctx, tx, users)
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
	users, err := db.UsersToCount(ctx, batchSize)
	if err != nil {
		return false, fmt.Errorf("find the changes to count: %w", err)
	}
	if len(users) == 0 {
		return false, nil
	}
	return len(users) >= batchSize, db.Transact(ctx, func(tx *postgres.Tx) error {
		b, err := recountPeople(ctx, tx, users)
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

// recountPeople takes the changes of the people that these users belong to. It counts a person again only if they have
// changed or their link has expired. Anyone else may have lost records to retention, and must keep what they count for.
func recountPeople(ctx context.Context, tx *postgres.Tx, users []uuid.UUID) (*batch, error) {
	if err := tx.LockCountsOfPeople(ctx, users); err != nil {
		return nil, fmt.Errorf("lock the counts of the people to count: %w", err)
	}
	// The changes are taken before the ledger is read. So a change that the reads miss is still in the log.
	changes, err := tx.ChangesTake(ctx, users, maxChangesPerUser)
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
		hasChanged[personOf[change.UserID]] = true
	}
	var due []*person
	var dueUsers []uuid.UUID
	for _, p := range b.people {
		if hasChanged[p] || p.before != nil && p.before.RecountAt != nil && !p.before.RecountAt.After(b.now) {
			due = append(due, p)
			dueUsers = append(dueUsers, p.UserIDs()...)
		}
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
		// The two users of one person are next to each other.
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

// write stores what each person now counts for, and adds the differences to the daily counts.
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
		// Retention may delete either of a person's users, so both get the same row.
		for _, id := range p.UserIDs() {
			if p.after == nil {
				uncounted = append(uncounted, id)
			} else {
				counted.Add(id, *p.after)
			}
		}
	}
	if err := tx.CountedPeopleWrite(ctx, counted); err != nil {
		return fmt.Errorf("store what people count for: %w", err)
	}
	if err := tx.CountedPeopleDelete(ctx, uncounted); err != nil {
		return fmt.Errorf("forget the people who count under another address: %w", err)
	}

	var rows queries.CountsAddParams
	for key, amount := range b.deltas {
		if amount != 0 {
			rows.Add(key.app, key.day, string(key.metric), key.label, amount)
		}
	}
	if err := tx.CountsAdd(ctx, rows); err != nil {
		return fmt.Errorf("add to the daily counts: %w", err)
	}
	return nil
}

// limitTags gives OtherTags to the new people whose tags no longer fit into the month in which they started.
func (b *batch) limitTags(ctx context.Context, tx *postgres.Tx) error {
	type monthOfApp struct {
		app   ledger.AppID
		month time.Time
	}
	tagsOf := map[monthOfApp][]string{}
	for _, p := range b.people {
		if p.before != nil || p.after == nil || p.after.Tag == "" {
			continue
		}
		user, _ := p.Merged()
		started := p.after.StartedAt
		key := monthOfApp{app: user.AppID, month: time.Date(started.Year(), started.Month(), 1, 0, 0, 0, 0, time.UTC)}
		tags, wasRead := tagsOf[key]
		if !wasRead {
			err := tx.LockNamed(ctx, "tags")
			if err != nil {
				return fmt.Errorf("lock the tags: %w", err)
			}
			if tags, err = tx.TagsOfMonth(ctx, key.app, key.month); err != nil {
				return fmt.Errorf("read the month's tags: %w", err)
			}
		}
		switch {
		case slices.Contains(tags, p.after.Tag):
		case len(tags) < MaxTags:
			tags = append(tags, p.after.Tag)
		default:
			p.after.Tag = OtherTags
		}
		tagsOf[key] = tags
	}
	return nil
}
