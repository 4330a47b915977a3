package postgres_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"counterfoil/internal/postgres"
	. "counterfoil/test/bed"
)

type sampleJob struct {
	Text string `json:"text"`
}

func (sampleJob) Kind() string { return "sample" }

func (sampleJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: "samples", MaxAttempts: 7}
}

// listenForJobs returns a function that waits for the next announcement of new jobs.
func listenForJobs(t *testing.T, db *Database) (announced func() string) {
	listener := Must(pgx.Connect(t.Context(), db.URL))(t)
	t.Cleanup(func() { _ = listener.Close(context.WithoutCancel(t.Context())) })
	Must(listener.Exec(t.Context(), `LISTEN "public.river_insert"`))(t)
	return func() string {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		return strings.ReplaceAll(Must(listener.WaitForNotification(ctx))(t).Payload, " ", "")
	}
}

func enqueueSample(t *testing.T, db *postgres.DB) {
	Check(t, db.InPipeline(t.Context(), func(tx *postgres.Tx) error { return tx.Enqueue(t.Context(), postgres.Job{Args: sampleJob{}}) }))
}

// If this fails after River is upgraded, bring queries/jobs.sql in line with it.
func TestJobInABatchIsStoredAndAnnouncedAsRiverWould(t *testing.T) {
	db := NewDatabase(t)
	announced := listenForJobs(t, db)
	job := sampleJob{Text: "one"}
	const stored = "SELECT to_jsonb(j) - '{id,created_at,scheduled_at}'::text[] FROM river_job j ORDER BY id DESC LIMIT 1"

	client := Must(river.NewClient(riverpgxv5.New(db.Pool), &river.Config{}))(t)
	Must(client.Insert(t.Context(), job, nil))(t)
	riversRow, riversAnnouncement := db.Rows(stored), announced()

	tx := begin(t, db)
	defer tx.Close(t.Context())
	Check(t, tx.Enqueue(t.Context(), postgres.Job{Args: job}))
	Check(t, tx.Commit(t.Context()))

	db.Expect("2", "SELECT count(*) FROM river_job")
	db.Expect(riversRow, stored)
	Equal(t, "the announcement", announced(), riversAnnouncement)
}

func TestJobThatCloselyFollowsAnotherIsAnnouncedToo(t *testing.T) {
	db := NewDatabase(t)
	announced := listenForJobs(t, db)
	for range 10 {
		enqueueSample(t, db.DB)
		Equal(t, "the announcement", announced(), `{"queue":"samples"}`)
	}
}

func TestJobOfACommandThatEndsAtOnceIsAnnounced(t *testing.T) {
	db := NewDatabase(t)
	announced := listenForJobs(t, db)
	commands := Must(postgres.Open(t.Context(), postgres.Config{URL: db.URL}))(t)
	enqueueSample(t, commands)
	commands.Close()
	Equal(t, "the announcement", announced(), `{"queue":"samples"}`)
}
