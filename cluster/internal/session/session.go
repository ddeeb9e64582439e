// Package session runs one client's statements, and keeps its settings and transaction state.
package session

import (
	"context"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/command"
	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// Client is whoever sends a session its statements.
type Client interface {
	command.Client
	// Waited returns how long the session has waited so far for the client to send or to read.
	Waited() time.Duration
	// Terminate ends the connection. Any goroutine may call it.
	Terminate(cause error)
}

// Status is a session's transaction state, as the protocol spells it.
type Status byte

// The transaction states.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E'
)

// Session belongs to one goroutine, which must Close it.
//
// Statements run in a transaction: an explicit one, or else one that ends at the next call of Sync.
type Session struct {
	engine *Engine
	client Client
	store  *storage.Transaction
	status Status
	began  time.Time // zero between transactions
	// userID is the ID of the role that logged in.
	userID     string
	searchPath searchPath
	// statements counts those of the transaction. runAgain is set while its only one is a write that can be repeated.
	statements int
	runAgain   func(context.Context) error

	// Settings as RESET restores them, as a rollback does, as a commit leaves them, and as they are.
	defaults, before, lasting, current Settings

	// counts holds what its sequences have last given it.
	counts pgcatalog.Counts

	savepoints []savepoint
	prepared   map[string]*Prepared
	portals    map[string]*Portal
	// record is the latest statement's. uncommitted holds the writes whose outcome waits for the next Sync.
	record      *driver.Record
	uncommitted []*recording
	// roleIDs has the id that each role had when SET ROLE named it.
	roleIDs map[string]string
	// scope is the latest statement's, once it has needed one.
	scope *scope

	mu       sync.Mutex
	activity pgcatalog.Backend
	cancel   context.CancelCauseFunc
}

// Close rolls back, and drops the temporary tables.
func (s *Session) Close(ctx context.Context) {
	s.closePortals(context.Canceled, func(*Portal) bool { return true })
	s.endUncommitted(errRolledBack)
	s.forgetAll()
	s.store.Close(ctx)
	s.engine.forget(s)
}

// Role returns the one whose privileges count.
func (s *Session) Role() string { return s.current.role() }

// Notice passes on something that is no error.
func (s *Session) Notice(e *sqlerr.Error) { s.client.Notice(e) }

// Locale returns how the session reads and writes values.
func (s *Session) Locale() types.Locale {
	return types.LocaleOf(func(name string) string { return s.current[name] })
}

func (s *Session) isReadOnly() bool { return s.current["transaction_read_only"] == "on" }

// Status returns the transaction state.
func (s *Session) Status() Status { return s.status }

// HasChanges reports whether the transaction has written anything.
func (s *Session) HasChanges() bool { return s.store.HasChanges() }

// Settings returns the present values.
func (s *Session) Settings() Settings { return s.current }

// Dialect returns the grammar that the session reads.
func (s *Session) Dialect() parser.Dialect { return parser.Dialect(s.current["sql_dialect"]) }
