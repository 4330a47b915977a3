package postgres_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"counterfoil/internal/postgres"
	"counterfoil/queries"
	. "counterfoil/test/bed"
)

// A send relies on this, to read its facts only after it has taken its locks.
func TestStatementsTogetherRunInTheOrderGiven(t *testing.T) {
	conn := Must(pgx.Connect(t.Context(), NewDatabase(t).URL))(t)
	defer conn.Close(t.Context())
	Must(conn.Exec(t.Context(), "CREATE TEMPORARY SEQUENCE turns"))(t)
	var turns [3]int
	takeTurn := func(i int) func(queries.DBTX) error {
		return func(conn queries.DBTX) error {
			return conn.QueryRow(t.Context(), "SELECT nextval('turns')").Scan(&turns[i])
		}
	}
	Check(t, postgres.Together(t.Context(), conn, takeTurn(0), takeTurn(1), takeTurn(2)))
	Equal(t, "the turns", turns, [3]int{1, 2, 3})
}

func TestReadsTogetherShareRoundTripsAndKeepTheirOwnResults(t *testing.T) {
	database := NewDatabase(t).Distant(t, 0)
	conn := Must(pgx.Connect(t.Context(), database.URL))(t)
	defer conn.Close(t.Context())

	// doubling returns a read that doubles a number several times, with one statement each.
	doubling := func(number *int, times int) func(queries.DBTX) error {
		return func(conn queries.DBTX) error {
			for range times {
				if err := conn.QueryRow(t.Context(), "SELECT 2 * $1::integer", *number).Scan(number); err != nil {
					return err
				}
			}
			return nil
		}
	}
	findsNothing := func(conn queries.DBTX) error {
		if err := conn.QueryRow(t.Context(), "SELECT 1 WHERE false").Scan(new(int)); !postgres.NoRows(err) {
			return errors.Join(errors.New("want no rows"), err)
		}
		return nil
	}
	var a, b, c int
	run := func() {
		a, b, c = 1, 3, 5
		Check(t, postgres.Together(t.Context(), conn, doubling(&a, 3), findsNothing, doubling(&b, 1), doubling(&c, 0)))
	}
	run() // prepares the statements
	Equal(t, "round trips", database.RoundTrips(run), 3)
	Equal(t, "the results", fmt.Sprint(a, b, c), "8 6 5")

	fails := func(conn queries.DBTX) error {
		_, err := conn.Exec(t.Context(), "SELECT 1 / $1::integer", 0)
		return err
	}
	Contains(t, fmt.Sprint(postgres.Together(t.Context(), conn, doubling(&a, 2), fails, doubling(&b, 2))), "division by zero")
	run() // the connection is usable again
}
