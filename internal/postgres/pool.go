// Package postgres connects to the database, migrates it, and runs transactions.
//
// A node has four pools, so that one kind of work can't take another's connections: DB serves requests
// and workers, DB.OnPolls serves waiting pages, DB.JobPool serves River, and Reports serves the console's reading.
package postgres

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/queries"
)

const (
	// defaultPoolSize applies unless the URL has pool_max_conns. On two cores, fewer leave the CPU
	// idle during commits, and more add nothing.
	defaultPoolSize = 8
	connectTimeout  = 3 * time.Second
)

// Config says how to reach the database.
type Config struct {
	URL string
	// BehindPgBouncer is the operator's word that there is a pooler. Open also finds one by itself.
	BehindPgBouncer bool
	// NeedsWrites refuses a read-only server, as a node must. Without it, such a server is the second choice.
	NeedsWrites bool

	// takesReadOnly is set by Open once it has found no other.
	takesReadOnly bool
}

// poolKind is what tells the pools apart.
type poolKind struct {
	// name shows in pg_stat_activity, unless the URL gives another.
	name string
	// byKey is for look-ups by key, where one plan fits all values. Other pools plan each statement anew.
	byKey bool
	// most is 0 for a pool of the size that the URL gives.
	most int32
}

var (
	requestPool = poolKind{name: "requests", byKey: true}
	// Polls share their statements, so one connection answers thousands a second.
	pollPool = poolKind{name: "polls", byKey: true, most: 1}
	// A plan from when River's table was small would stall a long queue.
	jobPool = poolKind{name: "jobs"}
	// Each slow report also takes a core from the database.
	reportPool = poolKind{name: "reports", most: 4}
)

// pools makes a process's pools, and knows them all.
type pools struct {
	config Config
	// pooled says that each transaction may get another server session, so nothing can be kept in one.
	pooled bool

	mu  sync.Mutex
	all []*pgxpool.Pool
}

// open returns a pool that connects on first use.
func (p *pools) open(ctx context.Context, kind poolKind) (*pgxpool.Pool, error) {
	config, err := p.config.parse(kind)
	if err != nil {
		return nil, err
	}
	keepsPlans := kind.byKey && !p.pooled
	if !keepsPlans {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		registerTypes(conn.TypeMap())
		if keepsPlans {
			return tuneSession(ctx, conn)
		}
		return nil
	}
	staysOpen := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, answer *pgconn.PgError) bool {
		if answer.Code == readOnlyServer {
			p.reconnect()
		}
		return staysOpen(conn, answer)
	}

	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("prepare the pool for %s: %w", kind.name, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all = append(p.all, pool)
	return pool, nil
}

// reconnect drops every connection. After a failover, a pool would keep those to the old server for an hour.
func (p *pools) reconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pool := range p.all {
		pool.Reset()
	}
}

func (c Config) parse(kind poolKind) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(c.URL)
	if err != nil {
		return nil, fmt.Errorf("read the database's URL: %w", err)
	}
	if !strings.Contains(c.URL, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	if kind.most > 0 {
		config.MaxConns = min(config.MaxConns, kind.most)
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "counterfoil "+kind.name)
	// The same as target_session_attrs=read-write, unless the URL has its own.
	if !c.takesReadOnly && conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, nil
}

func tuneSession(ctx context.Context, conn *pgx.Conn) error {
	// pgxpool gives this step no deadline, and a silent server would hold the pool's place for good.
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session := queries.New(conn)
	if err := session.SessionTune(ctx); err != nil {
		return fmt.Errorf("set the planner's switches: %w", err)
	}
	if err := session.LimitIdleTime(ctx, false); err != nil {
		return fmt.Errorf("limit idle transactions: %w", err)
	}
	return nil
}
