package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	parquetfile "github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestAPartOfAGroupTakesItsPagesFromThoseShared(t *testing.T) {
	file, want := write(t, 3000, 0,
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false))
	footer, err := ReadFooter(object.InMemory(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	open := func(file []byte, from int64) *Reader {
		r, err := footer.OpenPart(object.InMemory(file), 0, from, from+1000, []string{"millis", "text"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(r.Close)
		return r
	}
	shared := open(file, 0).DecompressAll(nil)
	damaged := slices.Clone(file)
	for offset := range shared {
		clear(damaged[offset:][:20])
	}
	for _, from := range []int64{0, 1000} { // Milliseconds are converted in place, which the second must not see.
		r := open(damaged, from)
		r.Use(shared)
		n, _ := r.Next()
		for i, column := range []int{13, 7} {
			v, err := r.Column(i, vector.Identity(n))
			if err != nil {
				t.Fatal(err)
			}
			if got := types.Standard.Text(v.Type, v.Value(n-1)); got != want[column][int(from)+n-1] {
				t.Errorf("column %d from row %d has %s", column, from, got)
			}
		}
	}
}

func TestALargePageIsDecompressedForManyReaders(t *testing.T) {
	const rows = 100_000
	text := func(row int) string { return fmt.Sprintf("the %dth of many similar strings", row) }
	var file bytes.Buffer
	column := schema.NewByteArrayNode("text", parquet.Repetitions.Required, -1)
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{column}, -1))
	w := parquetfile.NewParquetWriter(&file, root, parquetfile.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryDefault(false),
		parquet.WithDataPageSize(6<<20),
	)))
	values := make([]parquet.ByteArray, 2*rows)
	for i := range values {
		values[i] = []byte(text(i))
	}
	group := w.AppendRowGroup()
	chunk, _ := group.NextColumn()
	_, err := chunk.(*parquetfile.ByteArrayColumnChunkWriter).WriteBatch(values, nil, nil)
	if err := errors.Join(err, group.Close(), w.Close()); err != nil {
		t.Fatal(err)
	}
	footer, err := ReadFooter(object.InMemory(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	decompressed := func(parts int64) SharedPages {
		r, err := footer.OpenPart(object.InMemory(file.Bytes()), 0, 0, 2*rows/parts, []string{"text"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		return r.DecompressAll(team.New(int(parts)))
	}
	if few, many := decompressed(2), decompressed(8); len(few) < 2 || !maps.EqualFunc(few, many, bytes.Equal) {
		t.Errorf("two readers share %d pages, and eight share %d or others", len(few), len(many))
	}
}
