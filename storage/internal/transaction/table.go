package transaction

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// write is a table as a transaction has left it: some version, and a change.
type write struct {
	base version
	tableformat.Change
	// original is the version's fields and fields are the present ones, both with their IDs.
	original, fields []tabular.Field
	redefined        bool
	// layout is the sink's Layout, once the table has been redefined.
	layout string
	// remote is the entry of a table of another catalog.
	remote *catalog.Entry
}

func (w *write) files() []*tableformat.File {
	if len(w.Removed)+len(w.Added) == 0 {
		return w.base.Files()
	}
	return append(tableformat.Without(w.base.Files(), w.Removed), w.Added...)
}

// Table is one of the warehouse's tables, as one statement reads or changes it.
type Table struct {
	// Sink has the fields that new files are to have.
	tabular.Sink
	Entry *catalog.Entry

	transaction *Transaction
	write       write
	// chosen is the files that the statement replaces.
	chosen []*tableformat.File
	// feed lists its changed rows, if the table wants that.
	feed []*tableformat.File
}

// Table returns a table as the transaction has left it.
func (t *Transaction) Table(ctx context.Context, e *catalog.Entry) (_ *Table, err error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	w, known := t.writes.Get(e.ID)
	if !known {
		w.base, err = t.pinned(ctx, e)
		if err != nil {
			return nil, err
		}
		w.original = e.Identify(w.base.Fields())
		w.fields = w.original
	}
	w.fields = t.typed(e, w.fields)
	if e.IsRemote() {
		w.remote = e
	}
	g := &Table{Sink: t.sink(e, &w, w.fields), Entry: e, transaction: t, write: w}
	g.write.fields = g.Fields
	return g, nil
}

// typed gives the columns of enums their types, with the labels that those have now.
func (t *Transaction) typed(e *catalog.Entry, fields []tabular.Field) []tabular.Field {
	for _, c := range e.Columns {
		if c.Enum == "" {
			continue
		}
		enum := Catalog{t.durable, t.temporary}.Get(c.Enum)
		i := slices.IndexFunc(fields, func(f tabular.Field) bool {
			return f.Name == c.Name
		})
		if enum != nil && i >= 0 && fields[i].Type.WithoutEnum().Element() == types.Of(types.Text) {
			fields = slices.Clone(fields)
			typed := enum.EnumType()
			typed.Kind |= fields[i].Type.Kind & types.Unknown.Array()
			fields[i].Type = typed
		}
	}
	return fields
}

// Redefine gives the sink other fields. Replace then gives them to the table.
func (g *Table) Redefine(fields []tabular.Field) {
	g.Fields = fields
	g.write.base.Complete(&g.Sink)
}

// NewTable makes an empty table. It can be written to, and is found by its name once its Entry has been Put.
func (t *Transaction) NewTable(e *catalog.Entry, fields []tabular.Field) *Table {
	e = e.WithColumns(nil, fields)
	w := write{base: version{Snapshot: t.FormatOf(e).Empty()}, redefined: true}
	sink := t.sink(e, &w, e.Identify(fields))
	w.fields, w.layout = sink.Fields, sink.Layout
	w.Operation, w.Role = "CREATE TABLE", t.roleName()
	t.writes.Set(e.ID, w)
	return &Table{Sink: sink, Entry: e, transaction: t, write: w}
}

// CheckWritable refuses a table that cannot be changed.
func (g *Table) CheckWritable() error {
	return cmp.Or(g.write.base.CheckWritable(), g.transaction.Guard(g.Folder))
}

// Purpose says how a statement's reads count, if they are made in order to write to the table.
func (g *Table) Purpose() Purpose {
	if g.transaction.snapshot.Get(g.Entry.ID) == nil && !g.Entry.IsRemote() {
		return ForOwnTable
	}
	return ForWrite
}

// Rows returns all of the table, with the columns that it had before this statement.
func (g *Table) Rows(ctx context.Context) (*tabular.Table, error) { return g.RowsWithout(ctx, nil) }

// RowsWithout is Rows for all but some files.
func (g *Table) RowsWithout(ctx context.Context, files []*tableformat.File) (*tabular.Table, error) {
	rest := g.write.files()
	if len(files) > 0 {
		rest = tableformat.Without(rest, files)
	}
	table, err := g.RowsOf(ctx, rest)
	if err == nil {
		table.ID = g.Entry.ID
	}
	return table, err
}

// Chosen returns the marked files.
func (g *Table) Chosen() []*tableformat.File { return g.chosen }

// RowsOf is Rows for some files. It has no ID, since choosing or writing them was what counts.
func (g *Table) RowsOf(ctx context.Context, files []*tableformat.File) (*tabular.Table, error) {
	sink := g.Sink
	sink.Fields = g.write.fields
	return g.transaction.Scan(ctx, sink, files)
}

// ChooseAll marks all the table's files to be replaced, which is to read all its rows.
func (g *Table) ChooseAll() {
	g.chosen = g.write.files()
	g.transaction.NoteRead(Read{Table: g.Entry.ID, Purpose: ForWrite})
}

// Choose marks the files whose paths have a count to be replaced.
func (g *Table) Choose(counts map[string]int64) {
	g.chosen = slices.DeleteFunc(slices.Clone(g.write.files()), func(f *tableformat.File) bool {
		resolved, err := g.resolve(f)
		return err != nil || counts[resolved.Path] == 0 // a scan has met any error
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

func (g *Table) resolve(f *tableformat.File) (*scan.File, error) {
	return g.transaction.FormatOf(g.Entry).Resolve(g.Folder, g.write.fields, f)
}

// StagingSink returns a sink for rows on their way into the table. Its files must be given to Stage.
func (g *Table) StagingSink(fields []tabular.Field) tabular.Sink {
	sink := g.Sink
	sink.Format, sink.Layout, sink.Changes = g.transaction.Formats[0].Name(), "", nil
	sink.Fields = slices.Clone(fields)
	for i := range fields {
		f := &sink.Fields[i]
		f.Partition, f.OnlyNull, f.Mapping = false, false, nil
	}
	return sink
}

// Stage makes some files last as long as the transaction, and no longer.
func (g *Table) Stage(files []*tableformat.File) { g.transaction.own(g.Sink, files) }

// own makes the transaction remove some files when it ends, unless they have become part of their table.
// One from which rows have been deleted was part of it before.
func (t *Transaction) own(sink tabular.Sink, files []*tableformat.File) {
	key := folder{sink.Folder, sink.Keys}
	for _, f := range files {
		if f.Data == nil && f.Deleted == nil {
			t.stored[key] = append(t.stored[key], f)
		}
	}
}

func (t *Transaction) disown(e *catalog.Entry, files []*tableformat.File) {
	path := t.Location(e)
	for key, stored := range t.stored {
		if key.path == path {
			t.stored[key] = tableformat.Without(stored, files)
		}
	}
}

// Compaction is the operation that leaves a table's rows as they are.
const Compaction = "OPTIMIZE"

// Replace puts new files in the place of the marked ones, and gives the table the sink's fields.
// operation is for the table's history.
func (g *Table) Replace(ctx context.Context, operation string, added []*tableformat.File) (err error) {
	t, w := g.transaction, g.write
	t.own(g.Sink, added)
	redefines := !slices.Equal(g.Fields, w.fields)
	if len(added)+len(g.chosen) == 0 && !redefines {
		return nil
	}
	if err := t.checkOneCatalog(g.Entry); err != nil {
		return err
	}
	if redefines {
		g.Entry = g.Entry.WithColumns(w.fields, g.Fields)
		g.Entry.Revision++
		g.Fields = g.Entry.Identify(g.Fields)
		w.fields, w.layout, w.redefined = g.Fields, g.Layout, true
		if !g.Entry.IsRemote() {
			t.Put(g.Entry)
		}
	}
	w.Feed = slices.Concat(w.Feed, g.feed)
	// A file that this transaction added is simply never committed.
	w.Removed = slices.Concat(w.Removed, tableformat.Without(g.chosen, w.Added))
	w.Added = append(tableformat.Without(w.Added, g.chosen), added...)
	w.Operation, w.Rearranges = cmp.Or(w.Operation, operation), w.Operation == "" && operation == Compaction
	w.Role = t.roleName()
	if len(unstored(w.Added)) > maxUnstored {
		w.Added, err = t.mergeUnstored(ctx, g.Sink, w.Added)
		if err != nil {
			return err
		}
	}
	g.write, g.chosen, g.feed = w, nil, nil
	t.writes.Set(g.Entry.ID, w)
	return nil
}
