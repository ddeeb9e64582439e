// Package transaction gives a session a snapshot of the warehouse, keeps what it reads and writes, and commits that
// in one step, or finds the conflict that forbids it.
package transaction

import (
	"cmp"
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

// HistoryFolder is the one that holds the record of statements.
const HistoryFolder = "_history"

// ReservedFolders are those of a warehouse in which no statement may name a path.
var ReservedFolders = []string{catalog.Folder, HistoryFolder, TablesFolder, TemporaryFolder}

// Config describes a warehouse.
type Config struct {
	Folder string
	Files  *scan.Files
	Guard  object.Guard
	// Formats lists those that tables can have. The first is the usual one, and serves for staged rows too.
	Formats []tableformat.Format
	// Now dates commits and garbage. No answer depends on it.
	Now func() time.Time
}

// Manager is what all of a coordinator's transactions share. It is safe for concurrent use.
type Manager struct {
	Config
	store object.Store
	log   *catalog.Log

	mu     sync.Mutex
	tables map[tableKey]*table
	// blocks holds the values that sequences have reserved, by the keys of their counters.
	blocks map[string]*block
	// background counts the checkpoints and compactions that are running.
	background sync.WaitGroup
}

type tableKey struct{ folder, owner string }

// table is what a manager remembers of one table between transactions.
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
	return &Manager{
		Config: config, store: config.Files.Store, log: log, tables: map[tableKey]*table{}, blocks: map[string]*block{},
	}, nil
}

// Close waits for the work that commits have started, and gives back the values of sequences that are left.
func (m *Manager) Close() {
	m.background.Wait()
	m.returnBlocks(context.Background())
}

// Access returns the newest roles and privileges.
func (m *Manager) Access(ctx context.Context) (authz.Access, error) {
	state, err := m.log.Latest(ctx)
	return authz.In(state), err
}

// Location returns the folder of one of the warehouse's tables.
func (m *Manager) Location(e *catalog.Entry) string {
	return cmp.Or(e.Location, object.Join(m.Folder, path.Clean("/" + e.Folder)[1:]))
}

// FormatOf returns a table's format.
func (m *Manager) FormatOf(e *catalog.Entry) tableformat.Format {
	return cmp.Or(tableformat.Named(m.Formats, e.Format), m.Formats[0])
}

// Place describes a folder to a table format.
func (m *Manager) Place(folder string) tableformat.Place {
	return tableformat.Place{Files: m.Files, Folder: folder, Guard: m.Guard}
}

func (m *Manager) table(format tableformat.Format, key tableKey) *table {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables[key] == nil {
		place := m.Place(key.folder)
		place.Owner = key.owner
		m.tables[key] = &table{Log: format.Open(place)}
	}
	return m.tables[key]
}

func (m *Manager) keyOf(e *catalog.Entry) tableKey {
	if e.Location != "" {
		return tableKey{e.Location, "-" + e.ID}
	}
	return tableKey{folder: m.Location(e)}
}

func (m *Manager) tableOf(e *catalog.Entry) *table {
	if e.IsRemote() {
		return &table{Log: e.Remote}
	}
	return m.table(m.FormatOf(e), m.keyOf(e))
}

func (m *Manager) forget(e *catalog.Entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tables, m.keyOf(e))
}

// Scan returns a table of some files that were written for a sink, as a query reads it.
func (m *Manager) Scan(ctx context.Context, sink tabular.Sink, files []*tableformat.File) (*tabular.Table, error) {
	table := &tabular.Table{Schema: sink.Schema, Name: sink.Name, Fields: sink.Fields}
	set := scan.FileSet{Table: table, Files: m.Files, Guard: m.Guard, Keys: sink.Keys}
	return tableformat.Scan(ctx, set, tableformat.Named(m.Formats, sink.Format), sink.Folder, files)
}

// sink describes a table to those who write files for it.
func (m *Manager) sink(e *catalog.Entry, w *write, fields []tabular.Field) tabular.Sink {
	sink := tabular.Sink{
		Schema: e.Schema, Name: e.Name, Format: m.FormatOf(e).Name(), Layout: w.layout, Folder: m.Location(e),
		Fields: fields, Batch: fmt.Sprintf("%016x", rand.Uint64()),
	}
	w.base.Complete(&sink)
	return sink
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
