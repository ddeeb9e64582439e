package tableformat

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Connector is a Format that has catalogs of its own.
type Connector interface {
	// NewCatalog makes no request yet. The options may hold secrets.
	NewCatalog(options map[string]string) Catalog
}

// Catalog is another system's list of tables, and their commit point. It is safe for concurrent use.
type Catalog interface {
	List(ctx context.Context, namespace string) ([]string, error)
	// Open returns nil if there is no such table. The place's Folder is not used.
	Open(ctx context.Context, place Place, namespace, name string) (_ Remote, folder string, _ error)
	// Create makes an empty table with a sink's name and fields.
	Create(ctx context.Context, namespace string, sink tabular.Sink) error
	// Drop leaves the table's files to the catalog.
	Drop(ctx context.Context, namespace, name string) error
}

// Remote is a table whose commit point is another catalog.
type Remote interface {
	Log
	// Commit adds a write after the version that Latest gave last. If that is no longer the newest, it writes nothing
	// and fails with ErrBehind.
	Commit(ctx context.Context, w *Write) error
	// Load returns one of the versions that Latest gave first, or of those before it.
	Load(at Travel) (Version, error)
}
