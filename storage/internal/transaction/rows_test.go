package transaction

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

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
	return NewManager(ctx, Config{
		Folder:  warehouse,
		Files:   scan.NewFiles(store, 1<<20),
		Guard:   object.AllowAll,
		Formats: []tableformat.Format{delta.Format{}},
		Now:     now,
	})
}

func createTable(ctx context.Context, tx *Transaction, name string) (*Table, error) {
	if _, err := tx.Catalog(ctx); err != nil {
		return nil, err
	}
	id := uuid.NewString()
	e := &catalog.Entry{
		ID: id, Kind: catalog.Table, Schema: catalog.Public, Name: name, Folder: TablesFolder + "/" + id,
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
	writer := delta.Format{}.NewWriter(store, sink)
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

// outsider is another engine. It knows only a table's own log, and keeps its files where VACUUM does not look.
type outsider struct {
	store  object.Store
	folder string
}

func (o outsider) latest(ctx context.Context) (tableformat.Snapshot, error) {
	return delta.Format{}.Open(tableformat.Place{
		Files: scan.NewFiles(o.store, 1<<20), Folder: o.folder, Guard: object.AllowAll,
	}).Latest(ctx)
}

func (o outsider) read(ctx context.Context, s tableformat.Snapshot, files []*tableformat.File) ([]row, error) {
	set := scan.FileSet{
		Table: &tabular.Table{Fields: s.Fields()}, Files: scan.NewFiles(o.store, 1<<20), Guard: object.AllowAll,
	}
	table, err := tableformat.Scan(ctx, set, delta.Format{}, o.folder, files)
	if err != nil {
		return nil, err
	}
	return readRows(ctx, set.Files, table)
}

// commit adds the version after s, in which some rows take the place of some files.
func (o outsider) commit(ctx context.Context, s tableformat.Snapshot, rows []row, removed []*tableformat.File) error {
	files, err := writeFiles(ctx, o.store, tabular.Sink{Folder: o.folder, Fields: s.Fields()}, rows)
	if err != nil {
		return err
	}
	var actions []byte
	for _, f := range files {
		f.URI = "_outside/" + f.URI
		if err := tableformat.Put(ctx, o.store, o.folder, f); err != nil {
			return err
		}
		const add = `{"add":{"path":%q,"partitionValues":%s,"size":%d,"dataChange":%t}}` + "\n"
		actions = fmt.Appendf(actions, add, f.URI, f.PartitionKey(), f.Size, removed == nil)
	}
	for _, f := range removed {
		actions = fmt.Appendf(actions, `{"remove":{"path":%q,"deletionTimestamp":1,"dataChange":false}}`+"\n", f.URI)
	}
	return object.Claim(ctx, o.store, o.commitPath(s.Version()+1), actions)
}

func (o outsider) commitPath(version int64) string {
	return fmt.Sprintf("%s/_delta_log/%020d.json", o.folder, version)
}

// clean writes a checkpoint, and removes the commits before it.
func (o outsider) clean(ctx context.Context, s tableformat.Snapshot) error {
	err := delta.Format{}.Open(tableformat.Place{
		Files: scan.NewFiles(o.store, 1<<20), Folder: o.folder, Guard: object.AllowAll,
	}).Checkpoint(ctx, s)
	for version := int64(0); err == nil && version < s.Version(); version++ {
		err = o.store.Remove(ctx, o.commitPath(version))
	}
	return err
}
