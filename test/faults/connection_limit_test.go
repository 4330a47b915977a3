package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"counterfoil/internal/postgres"
	. "counterfoil/test/bed"
)

// limitedURL returns a URL of the database for the role "node", to which connection limits apply since it is no superuser.
func limitedURL(db *Database) string {
	db.Exec(`CREATE ROLE node LOGIN;
		GRANT ALL ON ALL TABLES IN SCHEMA public TO node;
		GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO node;
		GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO node`)
	return db.URL + "&user=node"
}

func TestThreeNodesThatShare25ConnectionsAnswerABurst(t *testing.T) {
	t.Parallel()
	const people = 150
	db := OwnServer(t, "fsync=off", "max_connections=28", "superuser_reserved_connections=3").Migrated(t)
	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL="+limitedURL(db))
	s.Start()
	nodes := []*Node{s.Node, s.Another(), s.Another()}

	// Each person's three requests use the pools for requests, polls and reports.
	answers := AtOnce(people, func(i int) []Response {
		node := nodes[i%len(nodes)]
		receipt := node.Create(fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i))
		if receipt.Status != 201 {
			return []Response{receipt}
		}
		poll := node.Read("/verifications/" + receipt.Get("verification_id") + "/status")
		return []Response{receipt, poll, node.Read("/v1/email-verifications?limit=1")}
	})

	Equal(t, "answers", Tally(slices.Concat(answers...)), fmt.Sprintf("map[200:%d 201:%d]", 2*people, people))
	db.Await(fmt.Sprint(people), "SELECT count(*) FROM outbox_events WHERE state = 'accepted'")
	Equal(t, "mails", len(s.Relay.Mails("")), people)
	// An idle node keeps five connections, and its polls for jobs may overlap and hold two more.
	db.Await("t", "SELECT count(*) <= 21 FROM pg_stat_activity WHERE usename = 'node'")
}

func TestStatementsShareTheConnectionsThatALimitAllows(t *testing.T) {
	t.Parallel()
	for _, limited := range []string{"ROLE node", "DATABASE test_1"} {
		t.Run(strings.Fields(limited)[0], func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			own := OwnServer(t, "fsync=off").Migrated(t)
			db := Must(postgres.Open(ctx, postgres.Config{URL: limitedURL(own)}))(t)
			defer db.Close()
			Must(db.Now(ctx))(t)
			own.Exec("ALTER " + limited + " CONNECTION LIMIT 1")
			readTime := func(tx *postgres.Tx) error { _, err := tx.Now(ctx); return err }
			calls := []func() error{
				func() error { _, err := db.Now(ctx); return err },
				func() error { _, err := db.OutboxSuperseders(ctx, nil); return err },
				func() error { return db.RelayFaultDelete(ctx, "none") },
				func() error { return db.Transact(ctx, readTime) },
				func() error { return db.InPipeline(ctx, readTime) },
			}

			Check(t, errors.Join(AtOnce(100, func(i int) error { return calls[i%len(calls)]() })...))
		})
	}
}

func TestANodeWaitsToStartUntilAConnectionIsFree(t *testing.T) {
	t.Parallel()
	db := OwnServer(t, "fsync=off").Migrated(t)
	url := limitedURL(db)
	db.Exec("ALTER ROLE node CONNECTION LIMIT 0")
	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL="+url, "COUNTERFOIL_LISTEN="+FreeAddress(t))

	node := Spawn(t, Binary(t), s.Variables, "serve")
	node.AwaitOutput("the database allows no more connections")
	db.Exec("ALTER ROLE node CONNECTION LIMIT -1")
	node.AwaitOutput(`"msg":"started"`)
}

// A running node reads the schema's version in this way every second.
func TestReadingTheSchemasVersionOpensNoConnection(t *testing.T) {
	t.Parallel()
	db := NewDatabase(t)
	Check(t, db.CheckSchema(t.Context()))
	opened := db.JobPool().Stat().NewConnsCount()

	for range 20 {
		Check(t, db.CheckSchema(t.Context()))
	}

	Equal(t, "connections opened", db.JobPool().Stat().NewConnsCount(), opened)
	Equal(t, "connections in use", db.JobPool().Stat().AcquiredConns(), 0)
}

func TestACommandThatGetsNoSecondConnectionNamesTheLimit(t *testing.T) {
	t.Parallel()
	db := OwnServer(t, "fsync=off").Migrated(t)
	url := limitedURL(db)
	db.Exec("ALTER ROLE node CONNECTION LIMIT 1")
	s := Plan(t, db, "COUNTERFOIL_DATABASE_URL="+url)

	_, failure, _ := strings.Cut(s.Try("", "apps", "list").Stderr, "counterfoil: error:")
	Contains(t, failure, "too many connections for role")
}
