// Package rewrite holds the rules that improve a query whatever its data. Each is in a file of its own.
package rewrite

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// rule rewrites one of a query's trees.
type rule func(root plan.Node, columns *plan.Columns) plan.Node

// eachTree applies a rule to a whole query.
func eachTree(r rule) func(*logical.Query) {
	return func(q *logical.Query) { q.Rewrite(func(root plan.Node) plan.Node { return r(root, q.Columns) }) }
}

var rules = []func(*logical.Query){
	inlineSingleUse,
	eachTree(decorrelate),
	eachTree(readLeaves),
	eachTree(pushFilters),
	filterShared,
	eachTree(splitDistinct),
	eachTree(dropUnseenSorts),
	eachTree(limitSorts),
}

// Apply runs every rule, in order, and drops the columns that are not read.
func Apply(q *logical.Query) {
	for _, apply := range rules {
		apply(q)
	}
	q.Prune()
}

// bottomUp applies f to every operator, after its inputs.
func bottomUp(n plan.Node, f func(plan.Node) plan.Node) plan.Node {
	return f(plan.MapInputs(n, func(input plan.Node) plan.Node { return bottomUp(input, f) }))
}
