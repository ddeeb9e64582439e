package transaction

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Transaction is one session's view of the warehouse. It begins with its first use after a Commit or Rollback.
// It belongs to one goroutine, which must Close it.
//
// Its snapshot is a position in the warehouse's log, and the version that each thing outside that log had
// when it was first read.
type Transaction struct {
	*Manager
	// kept is the session's temporary objects as of the last commit.
	kept work

	// snapshot is nil between transactions.
	snapshot *catalog.State
	pins     *pins
	work
	reads readSet
	// stored holds every file that the transaction has been given.
	stored map[folder][]*tableformat.File
	// undo holds what a rollback must do in other catalogs.
	undo []func(context.Context)
	privileges
}

// folder is a table's folder, with the keys that reach it.
type folder struct{ path, keys string }

// work is what a transaction has made of the catalog and the tables. A savepoint keeps a copy.
type work struct {
	durable, temporary *catalog.State
	// changed lists the IDs of the durable entries that it has put or deleted.
	changed []string
	// writes holds the tables that are new, written to or temporary, by ID.
	writes      *btree.Map[string, write]
	assumptions []Assumption
	locks       []catalog.Lock
	Deferral
}

// copy returns a copy that later work does not change.
func (w work) copy() work {
	w.writes = w.writes.Copy()
	w.changed, w.assumptions, w.locks = slices.Clip(w.changed), slices.Clip(w.assumptions), slices.Clip(w.locks)
	return w
}

func noWork() work {
	return work{temporary: catalog.NewState(catalog.Temporary), writes: new(btree.Map[string, write])}
}

// NewTransaction reads nothing yet.
func (m *Manager) NewTransaction() *Transaction {
	return &Transaction{Manager: m, kept: noWork(), privileges: privileges{identity: administrator}}
}

func (t *Transaction) begin(ctx context.Context) error {
	if t.snapshot != nil {
		return nil
	}
	state, err := t.log.Latest(ctx)
	if err != nil {
		return err
	}
	t.snapshot, t.newest, t.work = state, state, t.kept.copy()
	t.durable, t.pins, t.stored = state, new(pins), map[folder][]*tableformat.File{}
	return nil
}

// Catalog is the entries as a transaction has left them. It does not change.
type Catalog struct{ Durable, Temporary *catalog.State }

// Catalog begins the transaction, if it has not begun. Its other methods that take no context need that.
func (t *Transaction) Catalog(ctx context.Context) (Catalog, error) {
	err := t.begin(ctx)
	return Catalog{t.durable, t.temporary}, err
}

// Get returns the entry with an ID, or nil.
func (c Catalog) Get(id string) *catalog.Entry { return cmp.Or(c.Temporary.Get(id), c.Durable.Get(id)) }

// Find returns the entry with a label, or with an empty one a schema, or nil.
func (c Catalog) Find(schema, name string) *catalog.Entry {
	if schema == catalog.Temporary {
		return c.Temporary.Find(schema, name)
	}
	return c.Durable.Find(schema, name)
}

// Dependents lists the entries that cannot exist without one.
func (c Catalog) Dependents(e *catalog.Entry) []*catalog.Entry {
	return slices.Concat(c.Durable.Dependents(e), c.Temporary.Dependents(e))
}

// Put adds or replaces an entry.
func (t *Transaction) Put(e *catalog.Entry) { t.change(e, catalog.Change{Put: []*catalog.Entry{e}}) }

// Delete removes an entry. A table that others can see is remembered, so that its files stay for their queries.
func (t *Transaction) Delete(e *catalog.Entry) {
	t.writes.Delete(e.ID)
	if e.Kind != catalog.Table || t.snapshot.Get(e.ID) == nil {
		t.change(e, catalog.Change{Delete: []string{e.ID}})
		return
	}
	dropped := *t.snapshot.Get(e.ID) // Its log is as it was then.
	dropped.Kind, dropped.Dropped = catalog.Dropped, t.Now()
	dropped.Parts = slices.DeleteFunc(t.snapshot.Dependents(e), func(part *catalog.Entry) bool {
		return part.Of != e.ID
	})
	t.Put(&dropped)
}

func (t *Transaction) change(e *catalog.Entry, c catalog.Change) {
	if e.Schema == catalog.Temporary {
		t.temporary = t.temporary.With(c)
		return
	}
	t.durable, t.changed = t.durable.With(c), append(t.changed, e.ID)
}

// Assumption is something that a transaction has relied on. Given its snapshot and the state just before its commit,
// it says what a concurrent transaction has done to break that, or returns "".
type Assumption func(snapshot, head *catalog.State) string

// Assume makes the commit fail unless something still holds.
func (t *Transaction) Assume(a Assumption) { t.assumptions = append(t.assumptions, a) }

// HasChanges reports whether a commit would store anything.
func (t *Transaction) HasChanges() bool {
	return t.snapshot != nil && (len(t.changed) > 0 || len(t.durableWrites()) > 0)
}

// Written lists the IDs of the tables that the transaction has written to.
func (t *Transaction) Written() []string {
	if t.snapshot == nil {
		return nil
	}
	return t.writes.Keys()
}

// durableWrites lists the entries of the tables whose writes a commit would store.
func (t *Transaction) durableWrites() (entries []*catalog.Entry) {
	for id, w := range t.writes.Scan {
		if e := cmp.Or(w.remote, t.durable.Get(id)); e.Exists() {
			entries = append(entries, e)
		}
	}
	return entries
}

// Savepoint returns a function that undoes all that the transaction does from now on.
// The files of that work go when it ends.
func (t *Transaction) Savepoint(ctx context.Context) (undo func(), err error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	saved, reads, undone := t.copy(), len(t.reads.all), len(t.undo)
	return func() {
		for _, undo := range t.undo[undone:] {
			undo(context.WithoutCancel(ctx))
		}
		t.undo = t.undo[:undone]
		t.work = saved.copy()
		t.reads.demote(reads)
	}, nil
}

// Fork returns a transaction that goes on showing what this one, which has begun, shows now.
// It serves only for reading, may belong to another goroutine, and needs no Close.
func (t *Transaction) Fork() *Transaction {
	fork := &Transaction{Manager: t.Manager, snapshot: t.snapshot, pins: t.pins, work: t.copy()}
	fork.identity, fork.newest = t.identity, t.newest
	return fork
}

// Rollback ends the transaction, and removes the files that it wrote.
func (t *Transaction) Rollback(ctx context.Context) {
	for folder, files := range t.stored {
		tableformat.Discard(object.WithKeys(ctx, folder.keys), t.store, folder.path, files)
	}
	for _, undo := range t.undo {
		undo(context.WithoutCancel(ctx))
	}
	*t = Transaction{Manager: t.Manager, kept: t.kept, privileges: privileges{identity: t.identity}}
}

// Close rolls back, and removes the temporary tables.
func (t *Transaction) Close(ctx context.Context) {
	t.Rollback(ctx)
	for id, w := range t.kept.writes.Scan {
		folder := t.Location(t.kept.temporary.Get(id))
		tableformat.Discard(ctx, t.store, folder, w.Added)
		_ = t.store.Remove(context.WithoutCancel(ctx), folder) // what is left is VACUUM's
	}
	t.kept = noWork()
}

// Starting lists the entries of a schema whose labels start in some way.
func (c Catalog) Starting(schema, label string) []*catalog.Entry {
	return slices.Concat(c.Durable.Starting(schema, label), c.Temporary.Starting(schema, label))
}

// Parts lists a table's indexes, constraints and sequences, by name.
func (c Catalog) Parts(table *catalog.Entry) []*catalog.Entry {
	parts := slices.DeleteFunc(c.Dependents(table), func(e *catalog.Entry) bool { return e.Of != table.ID })
	slices.SortFunc(parts, func(a, b *catalog.Entry) int { return strings.Compare(a.Name, b.Name) })
	return parts
}

// Deferral is what a transaction has put off checking. Its maps are replaced, and never changed.
type Deferral struct {
	// Unchecked holds the IDs of the constraints that must be checked before the commit.
	Unchecked map[string]bool
	// Deferred holds what SET CONSTRAINTS has said, by ID. The empty one stands for all.
	Deferred map[string]bool
}
