// Package rewrite holds the rules that improve a query whatever its data. Each is in a file of its own.
package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Rule is one step of optimising a query.
type Rule struct {
	Name  string
	Apply func(*logical.Query)
}

// Rules lists them in the order in which they run.
var Rules = []Rule{
	{"inline single use", inlineSingleUse},
	{"bound by rivals", eachTree(boundByRivals)},
	{"filter lateral", eachTree(filterLateral)},
	{"sink lateral", eachTree(sinkLateral)},
	{"decorrelate", decorrelate},
	{"read leaves", readLeaves},
	{"push filters", eachTree(pushFilters)},
	{"filter shared", filterShared},
	{"group by fields", eachTree(groupByFields)},
	{"drop dependent keys", eachTree(dropDependentKeys)},
	{"factor sums", eachTree(factorSums)},
	{"split distinct", eachTree(splitDistinct)},
	{"drop unseen sorts", eachTree(dropUnseenSorts)},
	{"search JSON", searchJSON},
	{"limit row numbers", eachTree(limitRowNumbers)},
	{"limit sorts", eachTree(limitSorts)},
	{"prune columns", func(q *logical.Query) { q.Prune() }},
	{"bound deep sorts", eachTree(boundDeepSorts)},
}

// eachTree makes a rule of a function that rewrites one of a query's trees.
func eachTree(f func(root plan.Node, columns *plan.Columns) plan.Node) func(*logical.Query) {
	return func(q *logical.Query) { q.Rewrite(func(root plan.Node) plan.Node { return f(root, q.Columns) }) }
}

// eachOperator applies f to every operator of a query, after its inputs.
func eachOperator(q *logical.Query, f func(plan.Node) plan.Node) {
	q.Rewrite(func(root plan.Node) plan.Node {
		return bottomUp(root, func(n plan.Node) plan.Node {
			q.Budget.Spend(0)
			return f(n)
		})
	})
}

// bottomUp applies f to every operator of a tree, after its inputs.
func bottomUp(n plan.Node, f func(plan.Node) plan.Node) plan.Node {
	return f(plan.MapInputs(n, func(input plan.Node) plan.Node { return bottomUp(input, f) }))
}
