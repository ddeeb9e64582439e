package transaction

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file ends transactions.

// Isolation says which concurrent changes a commit must fail for.
type Isolation struct {
	// Serializable counts every read, whatever its purpose.
	Serializable bool
	// BeforeBlindAppends orders the transaction before those that appended rows meanwhile and read nothing, in place
	// of failing for them. That is a serial order too. It lets a statement end while a stream fills its table.
	BeforeBlindAppends bool
}

// Commit ends the transaction, whether it succeeds or not.
// After an error of SQLSTATE 40003 all of it may have landed. After any other, none of it has.
func (t *Transaction) Commit(ctx context.Context, isolation Isolation) (err error) {
	if t.snapshot == nil {
		return nil
	}
	defer t.Rollback(ctx) // of the files that no table has come to hold
	defer sqlerr.Recover(&err)
	c, err := t.newCommit(ctx, isolation)
	if err != nil {
		return err
	}
	if c.isEmpty() && !slices.ContainsFunc(t.locks, keepsWritersOut) {
		t.undo = nil
		t.keepTemporary()
		return nil
	}
	land := c.land
	if slices.ContainsFunc(c.tables, func(t *tableCheck) bool { return t.entry.IsRemote() }) {
		land = c.landRemotely
	}
	position, err := land(ctx)
	if err == nil || sqlerr.From(err).Code == sqlerr.CompletionUnknown {
		for _, table := range c.tables {
			t.disown(table.entry, slices.Concat(table.own.Added, table.own.Feed))
		}
		t.undo = nil
	}
	if err != nil {
		return err
	}
	t.keepTemporary()
	c.publish(context.WithoutCancel(ctx), position)
	return nil
}

// keepTemporary carries the temporary tables over to the next transaction, and gives up the files that they have lost.
func (t *Transaction) keepTemporary() {
	for id, w := range t.kept.writes.Scan {
		t.own(tabular.Sink{Folder: t.Location(t.kept.temporary.Get(id))}, w.Added)
	}
	t.kept = work{temporary: t.temporary, writes: new(btree.Map[string, write])}
	for id, w := range t.writes.Scan {
		if e := t.temporary.Get(id); e != nil {
			t.kept.writes.Set(id, w)
			t.disown(e, w.Added)
		}
	}
}

// commit is a transaction on its way into the log.
type commit struct {
	*Transaction
	entries catalog.Change
	// tables are those that it writes to, or has read in a way that counts.
	tables []*tableCheck
}

func (c *commit) isEmpty() bool {
	isWritten := func(t *tableCheck) bool { return t.isWritten }
	return len(c.entries.Put)+len(c.entries.Delete) == 0 && !slices.ContainsFunc(c.tables, isWritten)
}

// newCommit stores the files that are still in memory.
func (t *Transaction) newCommit(ctx context.Context, isolation Isolation) (*commit, error) {
	c := &commit{Transaction: t}
	if !t.HasChanges() && len(t.locks) == 0 {
		return c, nil
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(t.changed))) {
		if e := t.durable.Get(id); e != nil {
			c.entries.Put = append(c.entries.Put, e)
		} else if t.snapshot.Get(id) != nil {
			c.entries.Delete = append(c.entries.Delete, id)
		}
	}
	reads := t.readsThatCount(isolation)
	isBlind := len(t.reads.all)+len(t.locks) == 0
	yields := isolation.BeforeBlindAppends && !isolation.Serializable && len(t.locks)+len(t.changed) == 0
	for _, e := range t.durableWrites() {
		w, _ := t.writes.Get(e.ID)
		check := &tableCheck{entry: e, pinned: w.base, own: w.Change, isWritten: true, reads: reads[e.ID]}
		var err error
		check.sink = t.sink(e, &w, w.fields)
		check.own.Added, err = t.storeAll(ctx, check.sink, w.Added)
		if err != nil {
			return nil, err
		}
		if w.redefined {
			check.own.Definition = w.base.Define(withSources(w.fields, w.original), check.sink.Layout)
		}
		check.own.Blind, check.beforeBlindAppends = isBlind && check.own.IsAppend(), yields && !w.redefined
		c.tables = append(c.tables, check)
		delete(reads, e.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(reads)) {
		e := t.snapshot.Get(id)
		if e == nil { // Another catalog's table has been pinned, as files are.
			continue
		}
		pinned, err := t.pinned(ctx, e)
		if err != nil {
			return nil, err
		}
		sink := t.sink(e, &write{base: pinned}, t.typed(e, e.Identify(pinned.Fields())))
		c.tables = append(
			c.tables, &tableCheck{entry: e, sink: sink, pinned: pinned, reads: reads[id], beforeBlindAppends: yields},
		)
	}
	return c, nil
}

func (t *Transaction) readsThatCount(isolation Isolation) map[string][]Read {
	byTable := map[string][]Read{}
	for _, r := range t.reads.all {
		_, isWritten := t.writes.Get(r.Table)
		isChanged := isWritten || isReplaced(t.snapshot.Get(r.Table), t.durable.Get(r.Table))
		if isolation.Serializable || r.Purpose == ForWrite || (r.Purpose == ForOwnTable && isChanged) {
			byTable[r.Table] = append(byTable[r.Table], r)
		}
	}
	return byTable
}

// withSources gives each field the name that it had among the original ones, and the type that files have.
func withSources(fields, original []tabular.Field) []tabular.Field {
	names := make(map[int32]string, len(original))
	for _, f := range original {
		names[f.ID] = f.Name
	}
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].Source, fields[i].Type = names[f.ID], f.Type.WithoutEnum()
	}
	return fields
}

// land checks the transaction in two steps. The first may take its time, and read files. The second runs in the
// log's turn, and judges from memory what has been committed since the first. If it cannot, both run again.
func (c *commit) land(ctx context.Context) (position int64, err error) {
	const attempts = 10
	for range attempts {
		checked, failure := c.check(ctx)
		if failure != nil || c.isEmpty() {
			return 0, failure
		}
		position, err = c.log.Commit(ctx, checked, c.prepare)
		if !errors.Is(err, errUndecided) {
			return position, err
		}
	}
	return 0, conflict("kept changing the tables that it read")
}

// check is the first step. It returns the state up to which it has looked.
func (c *commit) check(ctx context.Context) (*catalog.State, error) {
	checked, err := c.log.Latest(ctx)
	if err == nil {
		err = c.checkCatalog(checked)
	}
	if err == nil {
		err = each(c.tables, func(t *tableCheck) error { return t.checkLog(ctx, c.Transaction, checked) })
	}
	return checked, cmp.Or(err, context.Cause(ctx))
}

// checkCatalog checks all that the transaction depended on, but for rows.
func (c *commit) checkCatalog(head *catalog.State) error {
	access := authz.In(head)
	for r := range c.required {
		if err := access.Check(r); err != nil {
			return err
		}
	}
	what := head.Check(c.snapshot, c.entries, authz.IsBuiltIn)
	for _, assumption := range c.assumptions {
		what = cmp.Or(what, assumption(c.snapshot, head))
	}
	for _, t := range c.tables {
		what = cmp.Or(what, t.checkEntry(c.snapshot, head))
	}
	if what != "" {
		return conflict("%s", what)
	}
	return nil
}

// prepare implements catalog.Prepare.
func (c *commit) prepare(head *catalog.State, missed []*catalog.Commit) (*catalog.Commit, error) {
	if err := c.checkCatalog(head); err != nil {
		return nil, err
	}
	prepared := &catalog.Commit{Change: c.entries, Writes: map[string]*tableformat.Write{}, Locks: c.locks}
	for _, t := range c.tables {
		w, err := t.checkMissed(c.Transaction, head, missed)
		if err != nil {
			return nil, err
		}
		if t.isWritten {
			prepared.Writes[t.entry.ID] = w
		}
	}
	return prepared, nil
}

// publish lets other engines see the commit. If it fails the transaction has still committed,
// and whoever next uses the table tries again.
func (c *commit) publish(ctx context.Context, position int64) {
	for _, e := range c.entries.Put {
		if e.Kind == catalog.Dropped {
			c.forget(e)
		}
	}
	err := each(c.tables, func(t *tableCheck) error {
		if !t.isWritten || t.entry.IsRemote() {
			return nil
		}
		v, err := c.catchUp(ctx, t.entry, t.checked, position)
		err = cmp.Or(err, v.unpublished)
		if err == nil && !t.own.Rearranges {
			c.compactSoon(ctx, t.entry, v.Snapshot, len(t.own.Added))
		}
		return err
	})
	if err != nil {
		slog.Warn("other engines cannot yet see a commit", "position", position, "cause", err)
	}
}
