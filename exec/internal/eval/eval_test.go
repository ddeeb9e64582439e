package eval

import (
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestALaterConditionSeesOnlyTheRowsThatPassedAnEarlierOne(t *testing.T) {
	var columns plan.Columns
	bigint := types.Of(types.Int8)
	id := columns.Add("n", bigint)
	number := func(n int64) *plan.Expr { return plan.Const(bigint, types.IntValue(n)) }
	quotient := &plan.Expr{Op: plan.OpCall, Func: "/", Type: bigint, Args: []*plan.Expr{number(10), columns.Ref(id)}}
	b := vector.NewBatch([]types.Type{bigint})
	for _, v := range []types.Value{
		types.IntValue(0), types.IntValue(2), types.Null, types.IntValue(20), types.IntValue(1),
	} {
		b.Cols[0].AppendValue(v)
		b.Len++
	}
	m := meter.New(t.Context().Err, func(int64) error { return nil })
	conds := []*plan.Expr{plan.Predicate("<>", columns.Ref(id), number(0)), plan.Predicate(">", quotient, number(1))}
	rows, err := NewFilter(conds, []plan.ColID{id}, m)(b)
	if err != nil || !slices.Equal(rows, []int32{1, 4}) {
		t.Errorf("got %v, %v", rows, err)
	}
	if _, err := Compile(
		[]*plan.Expr{quotient}, []plan.ColID{id}, m,
	).Run(b); sqlerr.From(err).Code != sqlerr.DivisionByZero {
		t.Errorf("without the condition: %v", err)
	}
}
