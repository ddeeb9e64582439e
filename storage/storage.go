// Package storage finds tables, reads and writes their files, and commits changes to them.
// It is the face of the packages below it, and puts them together.
package storage

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/ddl"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/iceberg"
	"github.com/zarrowdb/zarrow/storage/internal/listing"
	"github.com/zarrowdb/zarrow/storage/internal/namespace"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// tableFormats lists those that tables can have. The first is the usual one.
var tableFormats = []tableformat.Format{delta.Format{}, iceberg.New(64 << 20)}

// TableFormat names the usual one.
func TableFormat() string { return tableFormats[0].Name() }

// TableFormats names them all.
func TableFormats() (names []string) {
	for _, format := range tableFormats {
		names = append(names, format.Name())
	}
	return names
}

// CanRead reports whether a name is that of a file format or a table format.
func CanRead(format string) bool {
	return slices.Contains(fileformat.All, Format(format)) || tableFormatNamed(format) != nil
}

func tableFormatNamed(name string) tableformat.Format { return tableformat.Named(tableFormats, name) }

// NewFiles returns a Files that has read nothing.
func NewFiles(store object.Store, bytes int64) *Files { return scan.NewFiles(store, bytes) }

// Config describes what a coordinator can reach.
type Config struct {
	Places
	Files *Files
	// IsSystem picks out the names of the system's tables.
	IsSystem func(Name) bool
}

// Warehouse is the tables in a warehouse and some data folders. It is safe for concurrent use.
type Warehouse struct {
	*transaction.Manager
	lake        *listing.Lake
	isSystem    func(Name) bool
	connections *sync.Map
}

// Open checks that the data folders can be listed, and that the warehouse, if it exists, can be read.
func Open(ctx context.Context, config Config) (*Warehouse, error) {
	lake, err := listing.NewLake(ctx, config.Places, config.Files, tableFormats)
	if err != nil {
		return nil, err
	}
	lake.Private = []string{catalog.Folder, transaction.HistoryFolder}
	manager, err := transaction.NewManager(ctx, transaction.Config{
		Folder: lake.Warehouse, Files: config.Files, Guard: lake.Guard, Formats: tableFormats, Now: time.Now,
	})
	if err != nil {
		return nil, fmt.Errorf("warehouse: %w", err)
	}
	return &Warehouse{manager, lake, config.IsSystem, new(sync.Map)}, nil
}

// Import opens the one file that a path names, as UTF-8 text unless raw is set.
func (w *Warehouse) Import(ctx context.Context, name string, raw bool) (r io.Reader, done func() error, err error) {
	return w.lake.Import(ctx, name, raw)
}

// Export starts a file that a statement writes.
func (w *Warehouse) Export(ctx context.Context, name string) (*object.Output, error) {
	return w.lake.Export(ctx, name, transaction.ReservedFolders)
}

// ExportFolder returns the path of a folder into which a statement may write files. It must hold none yet.
func (w *Warehouse) ExportFolder(ctx context.Context, name string) (string, error) {
	path, err := w.lake.Destination(name, transaction.ReservedFolders)
	if err != nil {
		return "", err
	}
	return path, w.lake.RequireEmpty(ctx, path)
}

// Transaction is one session's view of a Warehouse. It belongs to one goroutine, which must Close it.
type Transaction struct {
	*transaction.Transaction
	Names *namespace.Resolver
	DDL   ddl.Editor
}

// NewTransaction reads nothing yet.
func (w *Warehouse) NewTransaction() *Transaction {
	return assemble(namespace.Resolver{
		Transaction: w.Manager.NewTransaction(), Lake: w.lake, IsSystem: w.isSystem, Connections: w.connections,
	})
}

func assemble(names namespace.Resolver) *Transaction {
	return &Transaction{names.Transaction, &names, ddl.NewEditor(&names)}
}

// StartStatement says who runs the next statement, and in which schemas its bare names are looked for.
func (t *Transaction) StartStatement(identity Identity, searchPath []string) {
	t.Transaction.StartStatement(identity)
	t.Names.StartStatement(searchPath)
}

// Fork returns a transaction that goes on showing what this one shows now, and serves only for reading.
func (t *Transaction) Fork() *Transaction {
	names := *t.Names
	names.Transaction = t.Transaction.Fork()
	return assemble(names)
}

// HistoryFolder returns the path of the folder for the record of statements.
func (w *Warehouse) HistoryFolder() string {
	return object.Join(w.lake.Warehouse, transaction.HistoryFolder)
}
