package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// The operators that hold only for ranges, or for networks, which have some point in common.
var (
	meetingRanges = []string{
		"&&", "@>", "<@", "-|-", "range_overlaps", "range_contains", "range_contained_by", "range_adjacent",
	}
	meetingNetworks = []string{"&&", "<<", "<<=", ">>", ">>="}
)

// enclosureBounds returns the inequalities that such a condition of a join implies, which a search can use.
func enclosureBounds(j *plan.Join) []*plan.Expr {
	for _, cond := range j.Conds {
		if cond.Op == plan.OpTry {
			cond = cond.Args[0]
		}
		if !isMeeting(cond) || !j.Separates(cond.Args[0], cond.Args[1]) {
			continue
		}
		reaches := func(a, b *plan.Expr) *plan.Expr {
			bound := plan.Predicate("<=", logical.Call(function.LowerEdge, a), logical.Call(function.UpperEdge, b))
			return &plan.Expr{Op: plan.OpTry, Type: plan.Boolean, Args: []*plan.Expr{bound}}
		}
		return []*plan.Expr{reaches(cond.Args[0], cond.Args[1]), reaches(cond.Args[1], cond.Args[0])}
	}
	return nil
}

func isMeeting(cond *plan.Expr) bool {
	if cond.Op != plan.OpCall || len(cond.Args) != 2 || cond.IsVolatile() {
		return false
	}
	isRange := func(e *plan.Expr) bool { return slices.Contains(types.RangeKinds, e.Type.Kind) }
	return (slices.Contains(meetingRanges, cond.Func) && slices.ContainsFunc(cond.Args, isRange)) ||
		(slices.Contains(meetingNetworks, cond.Func) && cond.Args[0].Type.Kind == types.Inet)
}
