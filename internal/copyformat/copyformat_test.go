package copyformat

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var fields = []tabular.Field{{Name: "n", Type: types.Of(types.Int8)}, {Name: "s", Type: types.Of(types.Text)}}

func format(t *testing.T, name string) *Format {
	t.Helper()
	f, err := New(map[string][]string{"format": {name}}, Text, fields, types.Standard)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestRowsOfManyChunksComeBackInOrder(t *testing.T) {
	const rows = 200_000
	text := func(n int) string { return fmt.Sprint("a\"b,\t\\\nc", n) }
	all := vector.NewBatch([]types.Type{fields[0].Type, fields[1].Type})
	for all.Len = 0; all.Len < rows; all.Len++ {
		all.Cols[0].AppendValue(types.IntValue(int64(all.Len)))
		all.Cols[1].AppendValue(types.TextValue(text(all.Len)))
	}
	for _, name := range []string{Text, CSV, Binary} {
		var data bytes.Buffer
		encoder, err := format(t, name).NewEncoder(&data)
		if err != nil || encoder.Write(all) != nil || encoder.Close() != nil {
			t.Fatal("cannot encode", err)
		}
		next := 0
		err = format(t, name).Decode(&data, func(b *vector.Batch) error {
			for i := range b.Len {
				if b.Cols[0].Value(i).Int() != int64(next) || b.Cols[1].Value(i).Str != text(next) {
					return fmt.Errorf("row %d is %v", next, b.Cols[1].Value(i))
				}
				next++
			}
			return nil
		})
		if err != nil || next != rows {
			t.Errorf("%s gave %d rows: %v", name, next, err)
		}
	}
}

func TestTheFirstBadLineIsNamedWhicheverChunkHasIt(t *testing.T) {
	good := strings.Repeat("1,\"two\nlines\"\n", 150_000)
	data := good + "x,y\n" + good + "z\n"
	ignore := func(*vector.Batch) error { return nil }
	err := format(t, CSV).Decode(strings.NewReader(data), ignore)
	if err == nil || !strings.Contains(err.Error(), "line 300001, column n") {
		t.Errorf("got %v", err)
	}
	f := format(t, CSV)
	var lines []int64
	f.Reject = func(r Rejected) error {
		lines = append(lines, r.Line)
		return nil
	}
	err = f.Decode(strings.NewReader(data+"\\.\n"+good+"after the end\n"), ignore)
	if err != nil || fmt.Sprint(lines) != "[300001 600002]" {
		t.Errorf("rejected %v: %v", lines, err)
	}
}
