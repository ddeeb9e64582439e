package transaction

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file commits to a table of another catalog. That is the commit point then, so nothing else can be part of it.

var errTwoCatalogs = sqlerr.Unsupported("a transaction that changes both a table of another catalog and anything else").
	WithHint("The two could not commit together. Give that table a transaction of its own.")

// checkOneCatalog refuses a write early, where it can. The commit checks again.
func (t *Transaction) checkOneCatalog(e *catalog.Entry) error {
	for _, other := range t.durableWrites() {
		if other.ID != e.ID && e.Schema != catalog.Temporary && (e.IsRemote() || other.IsRemote()) {
			return errTwoCatalogs
		}
	}
	return nil
}

// OnRollback has something undone in another catalog if the transaction does not commit.
func (t *Transaction) OnRollback(undo func(context.Context)) { t.undo = append(t.undo, undo) }

// RemoteRows returns such a table as a query reads it. Unless the transaction has written to it, that reads only
// the manifests that the query needs.
func (t *Transaction) RemoteRows(ctx context.Context, e *catalog.Entry) (*tabular.Table, error) {
	if _, isWritten := t.writes.Get(e.ID); isWritten {
		table, err := t.Table(ctx, e)
		if err != nil {
			return nil, err
		}
		return table.Rows(ctx)
	}
	v, err := e.Remote.Load(tableformat.Travel{})
	if err != nil {
		return nil, err
	}
	table, err := v.Table(ctx, e.Name)
	if err == nil {
		table.ID, table.Fields = e.ID, e.Identify(table.Fields)
	}
	return table, err
}

// landRemotely is land for such a transaction. Its position is 0.
func (c *commit) landRemotely(ctx context.Context) (position int64, err error) {
	const attempts = 20
	written := slices.DeleteFunc(slices.Clone(c.tables), func(t *tableCheck) bool { return !t.isWritten })
	if len(written) > 1 || len(c.entries.Put)+len(c.entries.Delete) > 0 {
		return 0, errTwoCatalogs
	}
	t := written[0]
	for attempt := range attempts {
		checked, err := c.check(ctx)
		if err != nil {
			return 0, err
		}
		w, err := t.checkMissed(c.Transaction, checked, nil)
		if err == nil {
			err = t.entry.Remote.Commit(ctx, w)
		}
		if !errors.Is(err, tableformat.ErrBehind) {
			return 0, err
		}
		if err := object.Pause(ctx, rand.N(time.Duration(attempt+1)*20*time.Millisecond)); err != nil {
			return 0, err
		}
	}
	return 0, conflict(`kept changing table "%s"`, t.entry.Name)
}
