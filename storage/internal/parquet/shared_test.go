package parquet

import (
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"

	"github.com/zarrowdb/zarrow/internal/object"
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
