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

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/queries"
)

const (
	// These sizes apply unless the URL has pool_max_conns. A request holds its connection for a whole round trip, so 150 hosted
	// journeys a second keep about 12 connections busy if the database is 5 ms away.
	defaultPoolSize = 8
	requestPoolSize = 24
	connectTimeout  = 3 * time.Second
	// maxIdleTime is how long a node keeps a connection that it does not use, since another node may need it.
	maxIdleTime = 10 * time.Second
	// jobsIdleTime is the same for the job pool, where no person waits while a new connection is opened.
	jobsIdleTime = 3 * time.Second
)

// Config says how to reach the database.
type Config struct {
	URL string
	// BehindPgBouncer declares that the connections go through a pooler. Open also tries to detect a pooler.
	BehindPgBouncer bool
	// IsNode is true for a process that serves. Open then refuses a read-only server, to which a command would fall back, and the
	// pools close their idle connections.
	IsNode bool

	// allowReadOnly is set by Open when it has found no writable server.
	allowReadOnly bool
}

// poolKind holds the options in which the pools differ.
type poolKind struct {
	// name is the pool's application_name in pg_stat_activity, unless the URL sets that parameter.
	name string
	// byKey makes the pool cache its plans, which suits look-ups by key. Other pools plan each statement anew.
	byKey bool
	// defaultConns is the pool's size unless the URL gives one. If it is 0, that size is defaultPoolSize.
	defaultConns int32
	// maxConns caps the pool's size, unless it is 0.
	maxConns int32
}

var (
	requestPool = poolKind{name: "requests", byKey: true, defaultConns: requestPoolSize}
	// Polls are answered in batches, so one connection serves thousands a second.
	pollPool = poolKind{name: "polls", byKey: true, maxConns: 1}
	// The job pool caches no plans, because a plan that was made while River's table was small would stall a long queue.
	jobPool = poolKind{name: "jobs"}
	// The report pool is small, because each slow report occupies one of the database's cores.
	reportPool = poolKind{name: "reports", maxConns: 4}
)

// pools creates a process's connection pools, and remembers them so that reconnect can reset them all.
type pools struct {
	config Config
	// pooled is true behind a pooler, where each transaction may get another server session, so session state cannot be used.
	pooled bool
	disk   diskWatch

	mu  sync.Mutex
	all []*pgxpool.Pool
}

// open returns a pool, without waiting for a connection.
func (p *pools) open(ctx context.Context, kind poolKind) (*sharedPool, error) {
	config, err := p.config.parse(kind)
	if err != nil {
		return nil, err
	}
	if p.config.IsNode {
		releaseIdleConnections(config, kind)
	}
	keepsPlans := kind.byKey && !p.pooled
	if !keepsPlans {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	dropUnusedCache(config.ConnConfig)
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
		// A large report may run out of room for its temporary files while the tables can still grow.
		if kind != reportPool {
			p.disk.observe(answer)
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
	return newSharedPool(pool), nil
}

// dropUnusedCache turns off the one of pgx's two caches that a connection's mode does not use, since pgx allocates both in full.
func dropUnusedCache(config *pgx.ConnConfig) {
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheDescribe {
		config.StatementCacheCapacity = 0
	} else {
		config.DescriptionCacheCapacity = 0
	}
}

// releaseIdleConnections makes a pool close the connections that it does not use. The pool keeps one, which its callers can wait
// for when other nodes have taken all the rest.
func releaseIdleConnections(config *pgxpool.Config, kind poolKind) {
	config.MinConns = max(config.MinConns, 1)
	idleTime, checkPeriod := maxIdleTime, time.Second
	if kind == jobPool {
		// Each check reverses the order in which pgxpool lends its connections. With several checks in one idle time, River's
		// constant polls would therefore keep twice as many connections in use as they need.
		idleTime, checkPeriod = jobsIdleTime, jobsIdleTime
	}
	config.HealthCheckPeriod = checkPeriod
	if !strings.Contains(config.ConnString(), "pool_max_conn_idle_time") {
		config.MaxConnIdleTime = idleTime
	}
}

// reconnect drops every connection. After a failover, the pools would otherwise stay connected to the old server for an hour.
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
		config.MaxConns = cmp.Or(kind.defaultConns, defaultPoolSize)
	}
	if kind.maxConns > 0 {
		config.MaxConns = min(config.MaxConns, kind.maxConns)
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "counterfoil "+kind.name)
	// Connect only to a writable server, as target_session_attrs=read-write does, unless the URL sets that parameter.
	if !c.allowReadOnly && conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, nil
}

func tuneSession(ctx context.Context, conn *pgx.Conn) error {
	// pgxpool sets no deadline for AfterConnect, so a server that never answers would occupy a slot in the pool forever.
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

// oldestVersion is PostgreSQL 13, the first with gen_random_uuid built in.
const oldestVersion = 130000

// connect opens a connection outside the pools. It uses no prepared statements, so it leaves none in a pooler's sessions.
func (c Config) connect(ctx context.Context) (*pgx.Conn, error) {
	config, err := c.parse(poolKind{name: "start"})
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	var conn *pgx.Conn
	err = RetryWhileFull(ctx, func() (err error) {
		conn, err = pgx.ConnectConfig(ctx, config.ConnConfig)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reach the database: %w", err)
	}
	return conn, nil
}

// inspectServer reports whether the connections go through a pooler such as PgBouncer. It fails if the server is too old.
func (c Config) inspectServer(ctx context.Context) (pooled bool, err error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	// A pooler may take a while to find a free session.
	ctx, cancel := context.WithTimeout(ctx, 5*connectTimeout)
	defer cancel()

	// The query runs in a transaction, so that a pooler in statement mode fails now, and not on the first request.
	var server queries.ServerIdentityRow
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) (err error) {
		server, err = queries.New(tx).ServerIdentity(ctx)
		return err
	})
	if err != nil {
		return false, fmt.Errorf("try a transaction (a pooler must be in transaction or session mode): %w", err)
	}
	if server.Version < oldestVersion {
		return false, fmt.Errorf("the database is PostgreSQL %d: upgrade it to %d or later", server.Version/10000, oldestVersion/10000)
	}
	// PostgreSQL sends the backend's process id when a client connects. A pooler sends a made-up id, so the two ids differ.
	return uint32(server.ProcessID) != conn.PgConn().PID(), nil
}

func registerTypes(types *pgtype.Map) {
	id := &pgtype.Type{Name: "uuid", OID: pgtype.UUIDOID, Codec: uuidCodec{}}
	types.RegisterType(id)
	types.RegisterType(&pgtype.Type{Name: "_uuid", OID: pgtype.UUIDArrayOID, Codec: &pgtype.ArrayCodec{ElementType: id}})
	// Times are read in UTC, so that an answer doesn't depend on the host's zone.
	types.RegisterType(&pgtype.Type{
		Name:  "timestamptz",
		OID:   pgtype.TimestamptzOID,
		Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
	})
}

// uuidCodec encodes and scans a uuid.UUID as its 16 bytes. By default pgx converts each id to text and back, which costs a
// twentieth of what a node spends on a request. The pgx-google-uuid module avoids only part of that cost: scanning an id and
// encoding a *uuid.UUID are as slow with that module as without it.
type uuidCodec struct{ pgtype.UUIDCodec }

func (c uuidCodec) PlanEncode(m *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	switch value.(type) {
	case uuid.UUID, *uuid.UUID:
		if format == pgtype.BinaryFormatCode {
			return uuidBytes{}
		}
	}
	return c.UUIDCodec.PlanEncode(m, oid, format, value)
}

func (c uuidCodec) PlanScan(m *pgtype.Map, oid uint32, format int16, target any) pgtype.ScanPlan {
	if _, isUUID := target.(*uuid.UUID); isUUID && format == pgtype.BinaryFormatCode {
		return uuidBytes{}
	}
	return c.UUIDCodec.PlanScan(m, oid, format, target)
}

type uuidBytes struct{}

func (uuidBytes) Encode(value any, buffer []byte) ([]byte, error) {
	if id, isPointer := value.(*uuid.UUID); isPointer {
		return append(buffer, id[:]...), nil
	}
	id := value.(uuid.UUID)
	return append(buffer, id[:]...), nil
}

func (uuidBytes) Scan(source []byte, target any) error {
	return target.(*uuid.UUID).UnmarshalBinary(source)
}
