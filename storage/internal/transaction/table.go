package transaction

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// write is a table as a transaction has left it: some version, and a change.
type write struct {
	base version
	tableformat.Change
	// original is the version's fields and fields are the present ones, both with their IDs.
	original, fields []tabular.Field
	redefined        bool
}

func (w *write) files() []*tableformat.File {
	if len(w.Removed)+len(w.Added) == 0 {
		return w.base.Files()
	}
	return append(tableformat.Without(w.base.Files(), w.Removed), w.Added...)
}

// Table is one of the warehouse's, as one statement reads or changes it.
type Table struct {
	// Sink has the fields that new files are to have.
	tabular.Sink
	Entry *catalog.Entry

	transaction *Transaction
	write       write
	// chosen is the files that the statement replaces.
	chosen []*tableformat.File
}

// Table returns one as the transaction has left it.
func (t *Transaction) Table(ctx context.Context, e *catalog.Entry) (_ *Table, err error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	w, known := t.writes.Get(e.ID)
	if !known {
		if w.base, err = t.pinned(ctx, e); err != nil {
			return nil, err
		}
		w.original = e.Identify(w.base.Fields())
		w.fields = w.original
	}
	return &Table{Sink: t.sink(e, w.fields), Entry: e, transaction: t, write: w}, nil
}

// NewTable makes an empty table. It can be written to, and is found by its name once its Entry has been Put.
func (t *Transaction) NewTable(e *catalog.Entry, fields []tabular.Field) *Table {
	e = e.WithColumns(nil, fields)
	w := write{base: version{Snapshot: t.Format.Empty()}, fields: e.Identify(fields), redefined: true}
	w.Operation, w.Role = "CREATE TABLE", t.roleName()
	t.writes.Set(e.ID, w)
	return &Table{Sink: t.sink(e, w.fields), Entry: e, transaction: t, write: w}
}

// CheckWritable refuses a table that cannot be changed.
func (g *Table) CheckWritable() error {
	return cmp.Or(g.write.base.CheckWritable(), g.transaction.Guard(g.Folder))
}

// Purpose returns that of what a statement reads in order to write to the table.
func (g *Table) Purpose() Purpose {
	if g.transaction.snapshot.Get(g.Entry.ID) == nil {
		return ForOwnTable
	}
	return ForWrite
}

// Rows returns all of the table, with the columns that it had before this statement.
func (g *Table) Rows(ctx context.Context) (*tabular.Table, error) {
	table, err := g.rowsOf(ctx, g.write.fields, g.write.files())
	if err == nil {
		table.ID = g.Entry.ID
	}
	return table, err
}

// Chosen is Rows for the marked files. It has no ID, since choosing them was the read that counts.
func (g *Table) Chosen(ctx context.Context) (*tabular.Table, error) {
	return g.rowsOf(ctx, g.write.fields, g.chosen)
}

func (g *Table) rowsOf(ctx context.Context, fields []tabular.Field, files []*tableformat.File) (*tabular.Table, error) {
	sink := g.Sink
	sink.Fields = fields
	return g.transaction.scan(ctx, g.transaction.Format, sink, files)
}

// ChooseAll marks all the table's files to be replaced, which is to read all its rows.
func (g *Table) ChooseAll() {
	g.chosen = g.write.files()
	g.transaction.NoteRead(Read{Table: g.Entry.ID, Purpose: ForWrite})
}

// Choose marks the files with these paths to be replaced.
func (g *Table) Choose(paths map[string]bool) {
	g.chosen = slices.DeleteFunc(slices.Clone(g.write.files()), func(f *tableformat.File) bool {
		resolved, err := g.transaction.Format.Resolve(g.Folder, g.write.fields, f)
		return err != nil || !paths[resolved.Path] // a scan has met any error
	})
}

// ChooseSmall marks the files that are worth merging with others of their partition, and reports whether there are any.
func (g *Table) ChooseSmall() bool {
	g.chosen = nil
	for _, small := range smallFiles(g.write.files()) {
		if len(small) > 1 {
			g.chosen = append(g.chosen, small...)
		}
	}
	return len(g.chosen) > 0
}

// Stage returns a table of files that were written with other fields. They last as long as the transaction.
func (g *Table) Stage(ctx context.Context, fields []tabular.Field, files []*tableformat.File) (*tabular.Table, error) {
	g.transaction.own(g.Folder, files)
	return g.rowsOf(ctx, fields, files)
}

// own makes the transaction remove some files when it ends, unless they have become part of their table.
func (t *Transaction) own(folder string, files []*tableformat.File) {
	for _, f := range files {
		if f.Data == nil {
			t.stored[folder] = append(t.stored[folder], f)
		}
	}
}

// Compaction is the operation that leaves a table's rows as they are.
const Compaction = "OPTIMIZE"

// Replace puts new files in the place of the marked ones, and gives the table the sink's fields.
// operation is for the table's history.
func (g *Table) Replace(ctx context.Context, operation string, added []*tableformat.File) (err error) {
	t, w := g.transaction, g.write
	t.own(g.Folder, added)
	redefines := !slices.Equal(g.Fields, w.fields)
	if len(added)+len(g.chosen) == 0 && !redefines {
		return nil
	}
	if redefines {
		g.Entry = g.Entry.WithColumns(w.fields, g.Fields)
		g.Entry.Revision++
		g.Fields = g.Entry.Identify(g.Fields)
		w.fields, w.redefined = g.Fields, true
		t.Put(g.Entry)
	}
	// A file that this transaction added is simply never committed.
	w.Removed = slices.Concat(w.Removed, tableformat.Without(g.chosen, w.Added))
	w.Added = append(tableformat.Without(w.Added, g.chosen), added...)
	w.Operation, w.Rearranges = cmp.Or(w.Operation, operation), w.Operation == "" && operation == Compaction
	w.Role = t.roleName()
	if len(unstored(w.Added)) > maxUnstored {
		if w.Added, err = t.mergeUnstored(ctx, g.Sink, w.Added); err != nil {
			return err
		}
	}
	g.write, g.chosen = w, nil
	t.writes.Set(g.Entry.ID, w)
	return nil
}

// Abandon removes the files of a statement that has failed. What its tasks still write meanwhile is left to VACUUM.
func (g *Table) Abandon(ctx context.Context) {
	ctx, store := context.WithoutCancel(ctx), g.transaction.store
	files, _ := store.Walk(ctx, g.Folder)
	isOthers := func(f object.Info) bool { return !strings.HasPrefix(f.Name(), tableformat.FilePrefix(g.Sink)) }
	_ = object.RemoveAll(ctx, store, g.Folder, slices.DeleteFunc(files, isOthers))
}
