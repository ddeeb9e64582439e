package parquet

import (
	"cmp"
	"io"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestAKeyThatNoDecimalIsNearIsRefused(t *testing.T) {
	number := types.Nested{Leaf: types.Of(types.Numeric)}
	numbers := types.Nested{Form: types.Map, Parts: []types.Nested{number, number}}.Type()
	store := func(value string) error {
		w := NewWriter(io.Discard, []tabular.Field{{Name: "m", Type: numbers}}, 1)
		b := vector.NewBatch([]types.Type{numbers})
		b.AppendValues(types.TextValue(value))
		return cmp.Or(w.Write(b), w.Close())
	}
	huge := strings.Repeat("9", 50)
	if err := store(`{"1": ` + huge + `}`); err != nil {
		t.Errorf("a huge value gave %v", err)
	}
	if err := store(`{"` + huge + `": 1}`); err == nil || !strings.Contains(err.Error(), "a key of a map") {
		t.Errorf("a huge key gave %v", err)
	}
}
