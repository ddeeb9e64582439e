// Package planner turns a syntax tree into a DAG of stages: it binds names and types,
// rewrites the query, orders its joins, and cuts it at each exchange.
package planner

import (
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/bind"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/joinorder"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
	"github.com/zarrowdb/zarrow/planner/internal/rewrite"
	"github.com/zarrowdb/zarrow/planner/internal/stages"
)

// Session is what a query can see of the session that sent it.
type Session = bind.Session

// Options describes the cluster and the settings that shape stages.
type Options = stages.Options

// Budget counts the memory that planning takes, and lets it be cancelled.
type Budget = logical.Budget

// Statement is a query, or a statement that writes rows.
type Statement = bind.Statement

// Fields gives a statement's result columns for the given values of its parameters, without planning it.
func Fields(s Statement, session Session, params []*plan.Expr) (fields []tabular.Field, err error) {
	defer sqlerr.Recover(&err)
	return bind.Bind(s, session, params).Fields, nil
}

// Describe gives a query's result columns and the types of its parameters, without planning it.
// declared holds the types that the client has stated, and Unknown for those it has left open.
func Describe(
	s Statement, session Session, declared []types.Type,
) (fields []tabular.Field, params []types.Type, err error) {
	defer sqlerr.Recover(&err)
	bound, params := bind.Describe(s, session, declared)
	return bound.Fields, params, nil
}

// Plan plans a query for the given values of its parameters, which are constants.
func Plan(s Statement, session Session, params []*plan.Expr, options Options) (planned *plan.Query, err error) {
	defer sqlerr.Recover(&err)
	q := bind.Bind(s, session, params)
	estimator := optimise(q, options.Validate)
	if options.MaxCollected > 0 && mostCollected(q, estimator) > float64(options.MaxCollected) {
		q = bind.BindRanking(s, session, params)
		estimator = optimise(q, options.Validate)
	}
	scans := q.Scans()
	planned = stages.Cut(q, estimator, options)
	planned.Scans, planned.HiddenBy = scans, q.HiddenBy
	if s.Overflowed == nil {
		s.Overflowed = planned.Fields
		planned.Unbounded = func() (*plan.Query, error) { return Plan(s, session, params, options) }
		if mayOverflowLate(planned) {
			return planned.Unbounded()
		}
	}
	return planned, nil
}

func optimise(q *logical.Query, validate bool) *estimate.Estimator {
	estimator := estimate.New(q)
	if isConstant(q.Root) { // Pools send these all the time, and no rule has anything to do.
		return estimator
	}
	joinOrder := rewrite.Rule{Name: "join order", Apply: func(q *logical.Query) {
		q.Rewrite(func(root plan.Node) plan.Node { return joinorder.Reorder(root, estimator) })
	}}
	check := func(step string) {
		if !validate {
			return
		}
		if err := q.Validate(); err != nil {
			panic(fmt.Errorf("the plan is invalid after %q: %w", step, err))
		}
	}
	check("binding")
	roughly := rewrite.Rule{Name: "compare roughly", Apply: rewrite.CompareRoughly}
	sharing := rewrite.Rule{Name: "share expressions", Apply: rewrite.ShareExpressions}
	for _, rule := range append(slices.Clip(rewrite.Rules), joinOrder, roughly, sharing) {
		q.Budget.Spend(0)
		rule.Apply(q)
		check(rule.Name)
	}
	return estimator
}

// isConstant reports whether a tree only selects constants, with no FROM.
func isConstant(n plan.Node) bool {
	project, ok := n.(*plan.Project)
	if !ok || slices.ContainsFunc(project.Defs, func(d plan.Def) bool { return d.Expr.Op != plan.OpConst }) {
		return false
	}
	values, ok := project.Input.(*plan.Values)
	return ok && len(values.Cols) == 0
}

// mostCollected guesses the most rows that any percentile or mode reads. They could all be in one group.
func mostCollected(q *logical.Query, estimator *estimate.Estimator) (rows float64) {
	if q.Collected.IsEmpty() {
		return 0
	}
	shared, _ := q.Shared()
	for _, tree := range append(shared, &logical.Shared{Root: q.Root}) {
		plan.Walk(tree.Root, func(n plan.Node) {
			if a, ok := n.(*plan.Aggregate); ok && a.Output().Meets(q.Collected) {
				rows = max(rows, estimator.Of(a.Input).Rows)
			}
		})
	}
	return rows
}

// mayOverflowLate reports whether a decimal could overflow in one task of the last stage after another has given the
// client rows. It would then be too late to plan again.
func mayOverflowLate(q *plan.Query) (may bool) {
	last := q.Stages[len(q.Stages)-1]
	isDivided := func(in plan.Input) bool {
		scheme := q.Stages[in.Stage].Partitioning.Scheme
		return scheme != plan.Single && scheme != plan.Broadcast
	}
	if len(last.Sources) <= 1 && !slices.ContainsFunc(last.Inputs, isDivided) {
		return false
	}
	var isCapped func(e *plan.Expr) bool
	isCapped = func(e *plan.Expr) bool {
		t := e.Type.Element()
		return (t.IsDecimal() && t.Precision == types.MaxPrecision && e.CanFailItself()) ||
			slices.ContainsFunc(e.Args, isCapped)
	}
	plan.Walk(last.Root, func(n plan.Node) { may = may || slices.ContainsFunc(n.Exprs(), isCapped) })
	return may
}
