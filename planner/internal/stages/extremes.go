package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// A query for the first rows in some order, or for a column's least or greatest value, need not read most of a table
// whose files are in that order.

// withThreshold returns a top-N sort that tells the scan in its stage which rows are too late, if its first key comes
// from there.
func withThreshold(n *plan.Sort, input plan.Node) plan.Node {
	marked := markTop(input, n.Order[0])
	if marked == nil {
		return n.WithInputs(input)
	}
	return &plan.Sort{Input: marked, Order: n.Order, Keep: n.Keep, SharesThreshold: true}
}

// markTop gives nil unless the key is a scan's column, and a task that runs again would find the same rows.
func markTop(n plan.Node, key plan.Order) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		if !slices.Contains(n.Cols, key.Col) || n.Table().Load != nil {
			return nil
		}
		scan := *n
		scan.Top = &key
		return &scan
	case *plan.Project:
		if renamed := logical.Replacements(n.Defs)[key.Col]; renamed != nil && renamed.Op == plan.OpColumn {
			key.Col = renamed.Col
		}
	case *plan.Join:
		if n.Kind.TracksRight() {
			return nil
		}
	case *plan.Filter:
	default:
		return nil
	}
	inputs := n.Inputs()
	inputs[0] = markTop(inputs[0], key)
	if inputs[0] == nil || !plan.IsDeterministic(n) {
		return nil
	}
	return n.WithInputs(inputs...)
}

// end returns the end of a range that comes first in an order, or last.
func end(r tabular.Range, desc bool) types.Value {
	if desc {
		return r.Max
	}
	return r.Min
}

// bestFirst orders a scan's splits so that the threshold soon rules out the rest.
func bestFirst(n *plan.Scan, splits []tabular.Split) {
	field, ranges := n.Field(n.Top.Col), map[tabular.Split]tabular.Range{}
	for _, split := range splits {
		ranges[split] = n.Table().RangeOf(split, field.Stored())
	}
	slices.SortStableFunc(splits, func(a, b tabular.Split) int {
		x, y := ranges[a], ranges[b]
		if !x.Known || !y.Known {
			return vector.Bit(x.Known) - vector.Bit(y.Known)
		}
		return types.Compare(field.Type, end(x, n.Top.Desc), end(y, n.Top.Desc)) * vector.Direction(n.Top.Desc)
	})
}

// extremesOf returns an order for each call of an aggregation that only takes least and greatest values from a whole
// table, and otherwise nil.
func extremesOf(n *plan.Aggregate) (orders []plan.Order) {
	if scan, ok := n.Input.(*plan.Scan); !ok || scan.Filters != nil || n.Keys != nil {
		return nil
	}
	for _, call := range n.Calls {
		if (call.Func != "min" && call.Func != "max") || call.Args[0].Op != plan.OpColumn {
			return nil
		}
		orders = append(orders, plan.Order{Col: call.Args[0].Col, Desc: call.Func == "max"})
	}
	return orders
}

// withExtremes drops the splits whose values, in each of the orders, all come after those of some other split.
func withExtremes(n *plan.Scan, splits []tabular.Split, orders []plan.Order) []tabular.Split {
	needed := map[tabular.Split]bool{}
	for _, order := range orders {
		field := n.Field(order.Col)
		before := func(a, b types.Value) bool {
			return types.Compare(field.Type, a, b)*vector.Direction(order.Desc) < 0
		}
		ranges := logical.Map(splits, func(s tabular.Split) tabular.Range {
			return n.Table().RangeOf(s, field.Stored())
		})
		threshold := types.Null
		for _, r := range ranges {
			if last := end(r, !order.Desc); r.Known && (threshold.Null || before(last, threshold)) {
				threshold = last
			}
		}
		for i, r := range ranges {
			needed[splits[i]] = needed[splits[i]] || !r.Known || !before(threshold, end(r, order.Desc))
		}
	}
	return slices.DeleteFunc(splits, func(s tabular.Split) bool { return !needed[s] })
}
