package boxes

import (
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func texts(values ...string) *vector.Vector {
	column := vector.New(types.Of(types.Text))
	for _, value := range values {
		column.AppendValue(types.TextValue(value))
	}
	return column
}

func TestRanksCompareAsTheirValuesMay(t *testing.T) {
	known := texts("d", "b", "d", "f", "b")
	known.AppendValue(types.Null)
	s := newScale(known, nil)
	ranks := s.ranks()
	for row := range known.Len - 1 {
		if got, want := count(ranks.Value(row).Int()), s.measure(known, row); got != want {
			t.Errorf("row %d has the rank %v, and measures %v", row, got, want)
		}
	}
	if !ranks.IsNull(known.Len - 1) {
		t.Error("a NULL has a rank")
	}

	values := []string{"", "a", "b", "c", "cc", "d", "e", "f", "g", "h"}
	outcomes := []function.Outcome{function.Less, function.Equal, function.Greater}
	for _, a := range values {
		for _, b := range values {
			x, y := s.measure(texts(a), 0), s.measure(texts(b), 0)
			possible, actual := function.PossibleOutcomes(x.lo, x.hi, y.lo, y.hi), outcomes[strings.Compare(a, b)+1]
			isOnScale := strings.ContainsAny(a+b, "bdf")
			if possible&actual == 0 || (isOnScale && possible != actual) {
				t.Errorf("%q and %q measure %v and %v", a, b, x, y)
			}
		}
	}
}
