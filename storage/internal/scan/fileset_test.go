package scan

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

var bigint = types.Of(types.Int8)

// parquetFile holds one value in each of the named columns: 1, 2 and so on.
func parquetFile(t *testing.T, partition string, names ...string) *File {
	t.Helper()
	var fields []tabular.Field
	var values []types.Value
	for i, name := range names {
		fields = append(fields, tabular.Field{Name: name, Type: bigint})
		values = append(values, types.IntValue(int64(i+1)))
	}
	var data bytes.Buffer
	w := fileformat.NewParquetWriter(&data, fields, parquet.StoredType, 1)
	b := vector.NewBatch(slices.Repeat([]types.Type{bigint}, len(names)))
	b.AppendValues(values...)
	if err := errors.Join(w.Write(b), w.Close()); err != nil {
		t.Fatal(err)
	}
	info := object.Info{Path: "/" + partition, Size: int64(data.Len())}
	return &File{
		Info: info, Format: fileformat.Parquet, Data: data.Bytes(), Partition: map[string]*string{"p": &partition},
	}
}

func tableOf(t *testing.T, typeOfA types.Type, members ...*File) (*Files, *tabular.Table) {
	fields := []tabular.Field{
		{Name: "a", Type: typeOfA}, {Name: "b", Type: bigint}, {Name: "p", Type: bigint, Partition: true},
	}
	table := &tabular.Table{Fields: fields, Stats: map[string]tabular.FieldStats{}}
	s := &FileSet{
		Table:    table,
		Files:    NewFiles(objecttest.NewMemory(), 1<<20),
		Guard:    object.AllowAll,
		Members:  members,
		Declared: true,
	}
	return s.Files, s.Finish(t.Context())
}

func rowsOf(t *testing.T, files *Files, table *tabular.Table) (text string, err error) {
	err = files.EachBatch(t.Context(), table, func(b *vector.Batch) error {
		for _, v := range b.Cols {
			if v.IsNull(0) {
				text += "-"
			} else {
				text += types.Standard.Text(v.Type, v.Value(0))
			}
		}
		text += " "
		return nil
	})
	return text, err
}

func TestColumnsAreFoundByNameOrAsRenamed(t *testing.T) {
	renamed := parquetFile(t, "9", "a", "b")
	renamed.Renamed = map[string]string{"b": "a", "a": Absent}
	files, table := tableOf(t, bigint, parquetFile(t, "7", "b", "a"), parquetFile(t, "8", "A"), renamed)
	if got, err := rowsOf(t, files, table); got != "217 1-8 -19 " || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAPrunedFileIsNotOpened(t *testing.T) {
	otherPartition, refuted := parquetFile(t, "8", "a"), parquetFile(t, "7", "a")
	otherPartition.Data, refuted.Data, refuted.Admits = nil, nil, func([]tabular.PruningPredicate) bool { return false }
	_, table := tableOf(t, bigint, parquetFile(t, "7", "a"), otherPartition, refuted)
	splits, err := table.Splits([]tabular.PruningPredicate{{
		Field: "p", Outcome: function.Equal, Values: []types.Value{types.IntValue(7)},
	}})
	if len(splits) != 1 || err != nil {
		t.Errorf("got %v, %v", splits, err)
	}
}

func TestATypeThatContradictsTheLogIsRefused(t *testing.T) {
	files, table := tableOf(t, types.Of(types.Float8), parquetFile(t, "7", "a"))
	if _, err := rowsOf(t, files, table); err == nil || sqlerr.From(err).Code != sqlerr.DatatypeMismatch {
		t.Errorf("got %v", err)
	}
}
