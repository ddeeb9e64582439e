package transaction

import (
	"context"
	"sync"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// pins holds what a transaction has read of things that can change outside the warehouse's log,
// so that it sees one version of each. Its forks share them.
type pins struct{ values sync.Map }

type pinKey[T any] struct{ name string }

// Pin returns what read gave when the transaction first asked for a thing of that type and name.
func Pin[T any](ctx context.Context, t *Transaction, name string, read func() (T, error)) (value T, err error) {
	if err := t.begin(ctx); err != nil {
		return value, err
	}
	pinned, known := t.pins.values.Load(pinKey[T]{name})
	if !known {
		if value, err = read(); err != nil {
			return value, err
		}
		pinned, _ = t.pins.values.LoadOrStore(pinKey[T]{name}, value)
	}
	value, _ = pinned.(T)
	return value, nil
}

func (t *Transaction) pinned(ctx context.Context, e *catalog.Entry) (version, error) {
	return Pin(ctx, t, e.ID, func() (version, error) { return t.versionAt(ctx, e, t.snapshot) })
}

// OpenOutside returns a version of a table that has a log and is no part of the warehouse.
func (t *Transaction) OpenOutside(
	ctx context.Context, kind tableformat.Kind, name, folder string, at tableformat.Travel,
) (*tabular.Table, error) {
	format, isWritable := kind.(tableformat.Format)
	if !isWritable {
		v, err := t.readOnlyVersion(ctx, kind, folder, at)
		if err != nil {
			return nil, err
		}
		return v.Table(ctx, name)
	}
	var s tableformat.Snapshot
	var err error
	if at == (tableformat.Travel{}) {
		s, err = Pin(ctx, t, folder, func() (tableformat.Snapshot, error) { return t.table(format, folder).Latest(ctx) })
	} else {
		s, err = t.table(format, folder).At(ctx, at)
	}
	if err != nil {
		return nil, err
	}
	if s.Version() < 0 {
		return nil, sqlerr.New(sqlerr.DataCorrupted, `the log of the %s table in "%s" is empty`, format.Title(), folder)
	}
	return t.scan(ctx, format, tabular.Sink{Name: name, Folder: folder, Fields: s.Fields()}, s.Files())
}

// History lists the commits that the log of the table in a folder still has.
func (t *Transaction) History(ctx context.Context, kind tableformat.Kind, folder string) ([]tableformat.Commit, error) {
	if format, isWritable := kind.(tableformat.Format); isWritable {
		return t.table(format, folder).History(ctx)
	}
	v, err := t.readOnlyVersion(ctx, kind, folder, tableformat.Travel{})
	if err != nil {
		return nil, err
	}
	return v.History(), nil
}

func (t *Transaction) readOnlyVersion(
	ctx context.Context, kind tableformat.Kind, path string, at tableformat.Travel,
) (tableformat.Version, error) {
	format, _ := kind.(tableformat.ReadOnly)
	load := func() (tableformat.Version, error) { return format.Load(ctx, t.Files, t.Guard, path, at) }
	if at != (tableformat.Travel{}) {
		return load()
	}
	return Pin(ctx, t, path, load)
}

// Unpin forgets all that was pinned of a type.
func Unpin[T any](t *Transaction) {
	if t.pins == nil {
		return
	}
	for key := range t.pins.values.Range {
		if _, ok := key.(pinKey[T]); ok {
			t.pins.values.Delete(key)
		}
	}
}
