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
		value, err = read()
		if err != nil {
			return value, err
		}
		pinned, _ = t.pins.values.LoadOrStore(pinKey[T]{name}, value)
	}
	value, _ = pinned.(T)
	return value, nil
}

// Pinned returns all the things of one type that the transaction has pinned.
func Pinned[T any](t *Transaction) (all []T) {
	if t.pins == nil {
		return nil
	}
	for key, pinned := range t.pins.values.Range {
		if _, isOfType := key.(pinKey[T]); isOfType {
			value, _ := pinned.(T)
			all = append(all, value)
		}
	}
	return all
}

func (t *Transaction) pinned(ctx context.Context, e *catalog.Entry) (version, error) {
	return Pin(ctx, t, e.ID, func() (version, error) { return t.versionAt(ctx, e, t.snapshot) })
}

// OpenOutside returns a version of the table in a folder, which is read as any other engine would read it.
func (t *Transaction) OpenOutside(
	ctx context.Context, format tableformat.Format, name, folder string, at tableformat.Travel,
) (*tabular.Table, error) {
	if loader, ok := format.(tableformat.Loader); ok {
		v, err := t.load(ctx, loader, folder, at)
		if err != nil {
			return nil, err
		}
		return v.Table(ctx, name)
	}
	var s tableformat.Snapshot
	var err error
	if log := t.table(format, tableKey{folder: folder}); at == (tableformat.Travel{}) {
		s, err = Pin(ctx, t, folder, func() (tableformat.Snapshot, error) { return log.Latest(ctx) })
	} else {
		s, err = log.At(ctx, at)
	}
	if err != nil {
		return nil, err
	}
	if s.Version() < 0 {
		return nil, sqlerr.New(sqlerr.DataCorrupted, `the log of the %s table in "%s" is empty`, format.Title(), folder)
	}
	return t.Scan(ctx, tabular.Sink{Name: name, Format: format.Name(), Folder: folder, Fields: s.Fields()}, s.Files())
}

// History lists the commits that the log of the table in a folder still has.
func (t *Transaction) History(
	ctx context.Context, format tableformat.Format, folder string,
) ([]tableformat.Commit, error) {
	loader, ok := format.(tableformat.Loader)
	if !ok {
		return t.table(format, tableKey{folder: folder}).History(ctx)
	}
	v, err := t.load(ctx, loader, folder, tableformat.Travel{})
	if err != nil {
		return nil, err
	}
	return v.History(), nil
}

// Past returns the table as it was at a version or a time.
func (g *Table) Past(ctx context.Context, at tableformat.Travel) (*tabular.Table, error) {
	s, err := g.transaction.tableOf(g.Entry).At(ctx, at)
	if err != nil {
		return nil, err
	}
	sink := g.Sink
	sink.Fields = g.transaction.typed(g.Entry, s.Fields())
	return g.transaction.Scan(ctx, sink, s.Files())
}

// History lists the commits that the table's log still has.
func (g *Table) History(ctx context.Context) ([]tableformat.Commit, error) {
	return g.transaction.tableOf(g.Entry).History(ctx)
}

func (t *Transaction) load(
	ctx context.Context, loader tableformat.Loader, path string, at tableformat.Travel,
) (tableformat.Version, error) {
	load := func() (tableformat.Version, error) { return loader.Load(ctx, t.Place(path), at) }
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

// Files lists the data files of the table, as they are committed.
func (g *Table) Files() []*tableformat.File { return g.write.base.Files() }

// OutsideFiles lists the data files of the newest version of the table in a folder.
func (t *Transaction) OutsideFiles(
	ctx context.Context, format tableformat.Format, folder string,
) ([]*tableformat.File, error) {
	s, err := t.table(format, tableKey{folder: folder}).Latest(ctx)
	if err != nil {
		return nil, err
	}
	return s.Files(), nil
}
