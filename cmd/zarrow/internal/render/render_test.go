package render

import (
	"errors"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestEachFormatTellsItsValuesApartAndHidesControlCharacters(t *testing.T) {
	fields := []tabular.Field{{Name: "s", Type: types.Of(types.Text)}}
	b := vector.NewBatch([]types.Type{fields[0].Type})
	for _, v := range []types.Value{types.TextValue("a\x1b"), types.TextValue(""), types.Null} {
		b.Cols[0].AppendValue(v)
		b.Len++
	}
	for format, want := range map[string]string{
		"table": " s\n-------\n a\\x1b\n\n\n",
		"csv":   "s\na\x1b\n\"\"\n\n",
		"json":  "[\n{\"s\":\"a\\u001b\"},\n{\"s\":\"\"},\n{\"s\":null}\n]\n",
	} {
		var out strings.Builder
		printer, err := New(format, &out, false)
		if err != nil {
			t.Fatal(err)
		}
		err = errors.Join(printer.Begin(fields, types.Standard), printer.Rows(b), printer.End())
		if err != nil || out.String() != want {
			t.Errorf("%s: got %q, %v", format, out.String(), err)
		}
	}
}
