package transaction

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/storage/internal/iceberg"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file does with a table's rows what statements do, without a planner.

const warehouse = "s3://bucket/w"

// row is a key and a value. The key's parity is its partition.
type row struct{ key, value int64 }

var columns = []tabular.Field{
	{Name: "k", Type: types.Of(types.Int8)},
	{Name: "v", Type: types.Of(types.Int8)},
	{Name: "p", Type: types.Of(types.Int8), Partition: true},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newManager(ctx context.Context, store object.Store, skew time.Duration) (*Manager, error) {
	now := func() time.Time { return time.Now().Add(skew) }
	files := scan.NewFiles(store, 1<<20)
	files.Cache = object.NewCache(memory.NewPool(8<<10), "", 0) // It is so small that it keeps evicting.
	return NewManager(ctx, Config{
		Folder: warehouse, Files: files, Guard: object.AllowAll, Formats: newFormats(), Now: now,
	})
}

func newFormats() []tableformat.Format {
	return []tableformat.Format{delta.Format{}, iceberg.New(1 << 20)}
}

func createTable(ctx context.Context, tx *Transaction, name string) (*Table, error) {
	return createTableAs(ctx, tx, name, "")
}

func createTableAs(ctx context.Context, tx *Transaction, name, format string) (*Table, error) {
	if _, err := tx.Catalog(ctx); err != nil {
		return nil, err
	}
	id := uuid.NewString()
	e := &catalog.Entry{
		ID: id, Kind: catalog.Table, Schema: catalog.Public, Name: name, Folder: TablesFolder + "/" + id,
		Format: format,
	}
	table := tx.NewTable(e, columns)
	tx.Put(table.Entry)
	return table, nil
}

func findTable(ctx context.Context, tx *Transaction, name string) (*Table, error) {
	c, err := tx.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return tx.Table(ctx, c.Find(catalog.Public, name))
}

// readRows returns them in order. Whatever their names, the first two columns are the key and the value.
func readRows(ctx context.Context, files *scan.Files, table *tabular.Table) (rows []row, err error) {
	err = files.EachBatch(ctx, table, func(b *vector.Batch) error {
		for i := range b.Len {
			if b.Cols[0].IsNull(i) || b.Cols[1].IsNull(i) {
				return errLostValue
			}
			rows = append(rows, row{b.Cols[0].Value(i).Int(), b.Cols[1].Value(i).Int()})
		}
		return nil
	})
	return sorted(rows), err
}

var errLostValue = errors.New("a value has become NULL")

func sorted(rows []row) []row {
	return slices.SortedFunc(slices.Values(rows), func(a, b row) int {
		return cmp.Or(cmp.Compare(a.key%2, b.key%2), cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value))
	})
}

func selectAll(ctx context.Context, tx *Transaction, name string) ([]row, error) {
	table, err := findTable(ctx, tx, name)
	if err != nil {
		return nil, err
	}
	all, err := table.Rows(ctx)
	if err != nil {
		return nil, err
	}
	return readRows(ctx, tx.Files, all)
}

// writeFiles leaves small files in memory, as a statement's tasks do.
func writeFiles(ctx context.Context, store object.Store, sink tabular.Sink, rows []row) ([]*tableformat.File, error) {
	b := vector.NewBatch(slices.Repeat([]types.Type{types.Of(types.Int8)}, len(sink.Fields)))
	for _, r := range sorted(rows) {
		b.AppendValues(types.IntValue(r.key), types.IntValue(r.value), types.IntValue(r.key%2))
	}
	writer := tableformat.Named(newFormats(), cmp.Or(sink.Format, delta.Format{}.Name())).NewWriter(store, sink)
	defer writer.Abort(ctx)
	if err := writer.Write(ctx, b); err != nil {
		return nil, err
	}
	return writer.Close()
}

func replace(ctx context.Context, table *Table, operation string, rows []row) error {
	files, err := writeFiles(ctx, table.transaction.store, table.Sink, rows)
	if err != nil {
		return err
	}
	return table.Replace(ctx, operation, files)
}

// rewriteChosen replaces the chosen files by what a function makes of their rows.
func rewriteChosen(ctx context.Context, table *Table, operation string, change func([]row) []row) error {
	chosen, err := table.RowsOf(ctx, table.Chosen())
	if err != nil {
		return err
	}
	rows, err := readRows(ctx, table.transaction.Files, chosen)
	if err != nil {
		return err
	}
	return replace(ctx, table, operation, change(rows))
}

// chooseKey marks the files that hold a key, and notes the read as an UPDATE would.
func chooseKey(ctx context.Context, table *Table, key int64) error {
	tx, isKey := table.transaction, func(r row) bool { return r.key == key }
	matches := func(ctx context.Context, files *tabular.Table) (bool, error) {
		rows, err := readRows(ctx, tx.Files, files)
		return slices.ContainsFunc(rows, isKey), err
	}
	predicate := tabular.PruningPredicate{
		Field: "k", Outcome: function.Equal, Values: []types.Value{types.IntValue(key)},
	}
	tx.NoteRead(Read{
		Table:             table.Entry.ID,
		Purpose:           ForWrite,
		PruningPredicates: []tabular.PruningPredicate{predicate},
		Matches:           matches,
	})
	for _, f := range table.write.files() {
		one, err := table.RowsOf(ctx, []*tableformat.File{f})
		if err != nil {
			return err
		}
		found, err := matches(ctx, one)
		if err != nil {
			return err
		}
		if found {
			table.chosen = append(table.chosen, f)
		}
	}
	return nil
}

// upserted adds to the value of every row with a key, or adds a row if there is none.
func upserted(rows []row, r row) []row {
	rows, found := slices.Clone(rows), false
	for i := range rows {
		if rows[i].key == r.key {
			rows[i].value, found = rows[i].value+r.value, true
		}
	}
	if found {
		return rows
	}
	return append(rows, r)
}

func upsert(ctx context.Context, table *Table, operation string, r row) error {
	if err := chooseKey(ctx, table, r.key); err != nil {
		return err
	}
	return rewriteChosen(ctx, table, operation, func(rows []row) []row { return upserted(rows, r) })
}
