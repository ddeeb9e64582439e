// Package transaction gives a session a snapshot of the warehouse, keeps what it reads and writes, and commits that
// in one step, or finds the conflict that forbids it.
package transaction

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// The folders within a warehouse that hold tables.
const (
	TablesFolder    = "tables"
	TemporaryFolder = "temporary"
)

// Config describes a warehouse.
type Config struct {
	Folder string
	Files  *scan.Files
	Guard  object.Guard
	// Format is that of the warehouse's tables.
	Format tableformat.Format
	// Now dates commits and garbage. No answer depends on it.
	Now func() time.Time
}

// Manager is what all of a coordinator's transactions share. It is safe for concurrent use.
type Manager struct {
	Config
	store object.Store
	log   *catalog.Log

	mu     sync.Mutex
	tables map[string]*table // by folder
	// background counts the checkpoints and compactions that are running.
	background sync.WaitGroup
}

// table is what a manager keeps of one.
type table struct {
	tableformat.Log
	// published is the position of the last write that is known to have been in the table's log.
	published atomic.Int64
	// These are the last versions that were checkpointed, and looked at for small files.
	checkpointed, inspected atomic.Int64
	compacting              atomic.Bool
}

// NewManager checks that the warehouse, if it exists, can be read.
func NewManager(ctx context.Context, config Config) (*Manager, error) {
	log, err := catalog.Open(ctx, config.Files.Store, config.Folder)
	if err != nil {
		return nil, err
	}
	return &Manager{Config: config, store: config.Files.Store, log: log, tables: map[string]*table{}}, nil
}

// Close waits for the work that commits have started.
func (m *Manager) Close() { m.background.Wait() }

// Access returns the newest roles and privileges.
func (m *Manager) Access(ctx context.Context) (authz.Access, error) {
	state, err := m.log.Latest(ctx)
	return authz.In(state), err
}

// Location returns the folder of one of the warehouse's tables.
func (m *Manager) Location(e *catalog.Entry) string {
	return object.Join(m.Folder, path.Clean("/" + e.Folder)[1:])
}

func (m *Manager) table(format tableformat.Format, folder string) *table {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables[folder] == nil {
		m.tables[folder] = &table{Log: format.Open(m.store, folder, m.Guard)}
	}
	return m.tables[folder]
}

func (m *Manager) tableOf(e *catalog.Entry) *table { return m.table(m.Format, m.Location(e)) }

func (m *Manager) forget(e *catalog.Entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tables, m.Location(e))
}

// scan returns a table of some files, as a query reads it.
func (m *Manager) scan(
	ctx context.Context, format tableformat.Format, sink tabular.Sink, files []*tableformat.File,
) (*tabular.Table, error) {
	table := &tabular.Table{Schema: sink.Schema, Name: sink.Name, Fields: sink.Fields}
	return tableformat.Scan(ctx, scan.FileSet{Table: table, Files: m.Files, Guard: m.Guard}, format, sink.Folder, files)
}

// sink describes a table to those who write files for it.
func (m *Manager) sink(e *catalog.Entry, fields []tabular.Field) tabular.Sink {
	return tabular.Sink{
		Schema: e.Schema, Name: e.Name, Format: m.Format.Name(), Folder: m.Location(e), Fields: fields,
		Batch: fmt.Sprintf("%016x", rand.Uint64()),
	}
}

// each runs work on several items at once, since a store answers many requests as quickly as one.
func each[T any](items []T, work func(T) error) error {
	const concurrency = 16
	if len(items) == 1 {
		return work(items[0])
	}
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, item := range items {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			return work(item)
		})
	}
	return group.Wait()
}
