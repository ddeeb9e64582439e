package logical

import (
	"fmt"
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
)

func TestValidateNamesAColumnThatNoInputOffers(t *testing.T) {
	columns := &plan.Columns{{}}
	offered, stray := columns.Add("offered", plan.Boolean), columns.Add("stray", plan.Boolean)
	rows := &plan.Values{Cols: []plan.ColID{offered}}
	reading := func(id plan.ColID) plan.Node { return Filter(rows, []*plan.Expr{columns.Ref(id)}) }
	outer := &plan.Values{Cols: []plan.ColID{stray}}
	for root, want := range map[plan.Node]string{
		reading(offered): "<nil>",
		reading(stray):   "Filter: stray: its input lacks stray",
		&plan.Join{Left: outer, Right: reading(stray)}:                "Filter: stray: its input lacks stray",
		&plan.Join{Left: outer, Right: reading(stray), Lateral: true}: "<nil>",
	} {
		if got := fmt.Sprint((&Query{Root: root, Columns: columns}).Validate()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
