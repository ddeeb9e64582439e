package storage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// The folders within a warehouse that hold tables.
const (
	tablesFolder    = "tables"
	temporaryFolder = "temporary"
)

// Temporary is the schema of a session's temporary tables and views.
const Temporary = "pg_temp"

// Transaction is one session's view of the catalog and its tables. It begins with its first use after a Commit or Rollback.
// It belongs to one goroutine, which must Close it.
//
// It commits in one step: to the catalog, with any new tables, or else to the log of one table that was there before.
type Transaction struct {
	catalog *Catalog
	session Session
	// kept is the session's temporary objects as of the last commit.
	kept work

	// began is zero between transactions. aged is set from the second statement on.
	began time.Time
	aged  bool
	base  *catalog.State
	work
	// pinned holds the version of each Delta table that has been read, by folder.
	pinned map[string]*delta.Snapshot
	// written holds every file that the transaction has been given, by folder.
	written map[string][]*delta.File
}

// Session is what a transaction needs of its owner.
type Session interface {
	// SearchPath lists the schemas in which a bare name is looked for.
	SearchPath() []string
	// Role is the one whose privileges count.
	Role() string
	Notice(*sqlerr.Error)
	// SystemTable returns nil if there is none of that name.
	SystemTable(ctx context.Context, schema, name string) (*tabular.Table, error)
}

// work is what a transaction has made of the catalog and the tables. Nothing in it is changed in place.
type work struct {
	durable, temporary *catalog.State
	// drafts holds the tables that are new, written to or temporary, by ID.
	drafts map[string]draft
}

// draft is a table as a transaction has left it: some version, or none if it has no log, and a change.
type draft struct {
	base *delta.Snapshot
	delta.Change
}

func (d draft) fields() []tabular.Field {
	if d.Fields != nil {
		return d.Fields
	}
	return d.base.Fields
}

func (d draft) files() []*delta.File {
	if d.base == nil {
		return d.Added
	}
	return append(without(d.base.Files, d.Removed), d.Added...)
}

func without(files, removed []*delta.File) []*delta.File {
	gone := make(map[*delta.File]bool, len(removed))
	for _, f := range removed {
		gone[f] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(f *delta.File) bool { return gone[f] })
}

// NewTransaction reads nothing yet.
func (c *Catalog) NewTransaction(session Session) *Transaction {
	return &Transaction{catalog: c, session: session, kept: work{temporary: catalog.NewState(Temporary)}}
}

func (t *Transaction) begin(ctx context.Context) (err error) {
	if !t.began.IsZero() {
		return nil
	}
	if t.base, err = t.catalog.log.Latest(ctx); err != nil {
		return err
	}
	t.began, t.aged, t.work = time.Now(), false, t.kept
	t.durable, t.pinned, t.written = t.base, map[string]*delta.Snapshot{}, map[string][]*delta.File{}
	return nil
}

// NextStatement makes the tables that have not yet been read appear as they were when the transaction began.
func (t *Transaction) NextStatement() { t.aged = true }

func (t *Transaction) snapshot(ctx context.Context, folder string) (s *delta.Snapshot, err error) {
	if err := t.begin(ctx); err != nil || t.pinned[folder] != nil {
		return t.pinned[folder], err
	}
	if log := t.catalog.tableLog(folder); t.aged {
		s, err = log.AsOf(ctx, t.began)
	} else { // which no clock can make stale
		s, err = log.Latest(ctx)
	}
	if err == nil {
		t.pinned[folder] = s
	}
	return s, err
}

func (t *Transaction) folder(e *catalog.Entry) string {
	return object.Join(t.catalog.Warehouse, path.Clean("/" + e.Folder)[1:])
}

func (t *Transaction) entry(id string) *catalog.Entry {
	return cmp.Or(t.temporary.Get(id), t.durable.Get(id))
}

// find returns a table or view, or with an empty name a schema, or nil.
func (t *Transaction) find(schema, name string) *catalog.Entry {
	if schema == Temporary {
		return t.temporary.Find(schema, name)
	}
	return t.durable.Find(schema, name)
}

func (t *Transaction) draft(ctx context.Context, e *catalog.Entry) (d draft, err error) {
	d, known := t.drafts[e.ID]
	if !known {
		d.base, err = t.snapshot(ctx, t.folder(e))
	}
	return d, err
}

func (t *Transaction) setDraft(id string, d draft) {
	drafts := map[string]draft{id: d}
	for other, known := range t.drafts {
		if other != id {
			drafts[other] = known
		}
	}
	t.drafts = drafts
}

// rewritten returns the table that has a log and has been written to, if there is one.
func (t *Transaction) rewritten() *catalog.Entry {
	for id, d := range t.drafts {
		if e := t.durable.Get(id); d.base != nil && e != nil && e.Kind == catalog.Table {
			return e
		}
	}
	return nil
}

func errTwoSteps(first, second string) error {
	return sqlerr.Unsupported("a transaction that %s and %s", first, second).
		WithHint("A transaction may change the catalog and fill new tables, or write to one existing table. Commit between the two.")
}

// change alters the catalog.
func (t *Transaction) change(schema string, c catalog.Change) error {
	if schema == Temporary {
		t.temporary = t.temporary.With(c)
		return nil
	}
	t.durable = t.durable.With(c)
	if e := t.rewritten(); e != nil {
		return errTwoSteps(fmt.Sprintf(`writes to the existing table "%s"`, e.Name), "changes the catalog")
	}
	return nil
}

// HasChanges reports whether a commit would store anything.
func (t *Transaction) HasChanges() bool {
	return !t.began.IsZero() && (t.durable != t.base || t.rewritten() != nil)
}

// Savepoint returns a function that undoes all that the transaction does from now on. The files of that work go when it ends.
func (t *Transaction) Savepoint(ctx context.Context) (undo func(), err error) {
	err = t.begin(ctx)
	saved := t.work
	return func() { t.work = saved }, err
}

// Fork returns a copy of a transaction that has begun, for another goroutine. It serves only for Fields and Size, and needs no Close.
func (t *Transaction) Fork() *Transaction {
	fork := *t
	fork.pinned = maps.Clone(t.pinned)
	return &fork
}
