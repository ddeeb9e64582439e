package parquet

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name + ".parquet")
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// matches returns how many rows a reader gives for column = value, and how many of them match.
func matches(t *testing.T, file []byte, column string, value types.Value) (given, equal int) {
	t.Helper()
	footer, err := ReadFooter(object.InMemory(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	reader, err := footer.Open(
		object.InMemory(file),
		0,
		[]string{column},
		[]tabular.PruningPredicate{{Field: column, Outcome: function.Equal, Values: []types.Value{value}}},
	)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for n, _ := reader.Next(); n > 0; n, _ = reader.Next() {
		v, err := reader.Column(0, vector.Identity(n))
		if err != nil {
			t.Fatal(err)
		}
		for i := range n {
			given, equal = given+1, equal+vector.Bit(v.Value(i) == value)
		}
	}
	return given, equal
}

func TestPageIndexSkipsPages(t *testing.T) {
	file := fixture(t, "page_index")
	for n := int64(0); n < 2000; n += 2 {
		if given, equal := matches(t, file, "n", types.IntValue(n)); given != 100 || equal != 1 {
			t.Fatalf("n = %d: %d rows, of which %d match", n, given, equal)
		}
	}
}

// countingFile counts the bytes that are read of it.
type countingFile struct {
	object.File
	bytes int
}

func (c *countingFile) ReadAt(dst []byte, offset int64) (int, error) {
	c.bytes += len(dst)
	return c.File.ReadAt(dst, offset)
}

func TestAPartOfAGroupReadsOnlyItsOwnPages(t *testing.T) {
	data := fixture(t, "page_index")
	footer, err := ReadFooter(object.InMemory(data), int64(len(data)))
	if err != nil || !footer.HasPageIndex(0) {
		t.Fatal("the file has no index", err)
	}
	part := func(from, to int64) (values []int64, bytes int) {
		file := &countingFile{File: object.InMemory(data)}
		reader, err := footer.OpenPart(file, 0, from, to, []string{"n"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		for n, _ := reader.Next(); n > 0; n, _ = reader.Next() {
			v, err := reader.Column(0, vector.Identity(n))
			if err != nil {
				t.Fatal(err)
			}
			values = append(values, v.Int64s(new([]int64))...)
		}
		return values, file.bytes
	}
	all, allBytes := part(0, footer.Rows)
	for _, rows := range []stretch{{0, 1}, {0, 100}, {99, 101}, {650, 777}, {footer.Rows - 100, footer.Rows}} {
		got, bytes := part(rows.start, rows.end)
		if !slices.Equal(got, all[rows.start:rows.end]) || 2*bytes > allBytes {
			t.Errorf("rows %v take %d of %d bytes, and are %v", rows, bytes, allBytes, got)
		}
	}
}

func TestBloomFilterSkipsOnlyAbsentValues(t *testing.T) {
	file, skipped := fixture(t, "bloom"), 0
	for n := range int64(190) {
		for column, value := range map[string]types.Value{
			"n": types.IntValue(n), "s": types.TextValue(fmt.Sprint("w", n)),
		} {
			given, equal := matches(t, file, column, value)
			skipped += vector.Bit(given == 0)
			if equal != 50*vector.Bit(n%10 == 0) {
				t.Fatalf("%s = %d: %d rows match", column, n, equal)
			}
		}
	}
	if skipped < 300 {
		t.Errorf("only %d of 342 absent values skipped the row group", skipped)
	}
}

func TestNestedColumns(t *testing.T) {
	file := fixture(t, "nested")
	footer, err := ReadFooter(object.InMemory(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	for column, want := range map[string]string{
		"list":   "{1,NULL,3} NULL {}",
		"struct": `{"a": 1, "b": ["x"]} NULL {"a": null, "b": []}`,
		"map":    `{"k": 1.5} NULL {}`,
		"lists":  "{[1],[]} NULL {NULL}",
	} {
		reader, _ := footer.Open(object.InMemory(file), 0, []string{column}, nil)
		n, _ := reader.Next()
		v, err := reader.Column(0, vector.Identity(n))
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Repeat([]string{testNull}, n)
		for i := range n {
			if !v.IsNull(i) {
				got[i] = types.Standard.Text(v.Type, v.Value(i))
			}
		}
		reader.Close()
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", column, got, want)
		}
	}
}
