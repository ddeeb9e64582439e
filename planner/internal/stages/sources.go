package stages

import (
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Rows that one task takes of a scan or series. Smaller tasks cost more to start; larger ones more to wait for or lose.
const (
	minTaskRows = 32 << 10
	maxTaskRows = 1 << 20
)

// taskRows shrinks tasks as the work runs out, so that all slots finish together.
func taskRows(remaining int64, slots int) int64 {
	return min(max(remaining/int64(2*slots), minTaskRows), maxTaskRows)
}

// shareSplits deals splits to tasks, in order. There is always at least one task.
func shareSplits(splits []plan.Split, slots int) []plan.Source {
	var remaining int64
	for _, split := range splits {
		remaining += split.Rows
	}
	var sources []plan.Source
	for len(splits) > 0 || sources == nil {
		n, target := 0, taskRows(remaining, slots)
		for rows := int64(0); n < len(splits) && (n == 0 || rows+splits[n].Rows <= target); n++ {
			rows, remaining = rows+splits[n].Rows, remaining-splits[n].Rows
		}
		sources, splits = append(sources, plan.Source{Splits: splits[:n]}), splits[n:]
	}
	return sources
}

func shareSeries(count int64, slots int) []plan.Source {
	const maxTasks = 1 << 14
	var sources []plan.Source
	for from := int64(0); from < count || sources == nil; {
		to := from + min(max(taskRows(count-from, slots), count/maxTasks), count-from)
		sources, from = append(sources, plan.Source{From: from, To: to}), to
	}
	return sources
}

// bounds returns what a scan's filters demand in a form that statistics can refute.
func bounds(scan *plan.Scan) []plan.Bound {
	var all []plan.Bound
	for _, cond := range scan.Filters {
		if column, outcome, value, ok := cond.Comparison(); ok {
			all = append(all, plan.Bound{Field: scan.Field(column.Col).Name, Outcome: outcome, Values: []types.Value{value}})
		} else if cond.Op == plan.OpIn && cond.Args[0].Op == plan.OpColumn {
			values := logical.Map(cond.Args[1:], func(e *plan.Expr) types.Value { return e.Value })
			all = append(all, plan.Bound{Field: scan.Field(cond.Args[0].Col).Name, Outcome: function.Equal, Values: values})
		}
	}
	return all
}
