// Package stages decides where rows must move between tasks, and cuts a query into stages at those exchanges.
package stages

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Options describes the cluster and the settings that shape stages.
type Options struct {
	Workers, Slots int
	// Partitions is the number for every hash and range exchange, or 0 to choose by size.
	Partitions int
	// BroadcastThreshold is the most bytes that a join with keys may broadcast.
	BroadcastThreshold int64
	// KeepBytes is the most that a query may write only so that others can reuse it.
	KeepBytes int64
	// MaxCollected is the most rows that a percentile or a mode may gather in memory, or 0 for any number.
	MaxCollected int64
	// Memory is the workers' in all, or 0 if that is not known.
	Memory      int64
	NoDataCache bool
	// Validate has the plan checked after each rule.
	Validate bool
}

// Cut turns an optimised query into stages.
func Cut(q *logical.Query, estimator *estimate.Estimator, options Options) *plan.Query {
	options.Workers, options.Slots = max(options.Workers, 1), max(options.Slots, 1)
	d := &distributor{Options: options, columns: q.Columns, estimator: estimator}
	q.Rewrite(func(root plan.Node) plan.Node {
		if root == q.Root && options.KeepBytes > 0 {
			return d.aggregateEarly(root, underLastStep(root))
		}
		return d.aggregateEarly(root, nil)
	})
	q.Rewrite(d.listFewerPairs)
	q.Rewrite(d.splitWindows)
	q.Rewrite(d.parallelWindows)
	return cutWithout(*q, estimator, options, nil)
}

// cutWithout broadcasts no side of the given joins. It leaves the query's trees as they were, so that they can be cut
// again.
func cutWithout(
	original logical.Query, estimator *estimate.Estimator, options Options, shuffled []*plan.Join,
) *plan.Query {
	q := new(original)
	result := &plan.Query{
		Fields:             q.Fields,
		Count:              plan.Unlimited,
		CoordinatorOnly:    q.CoordinatorOnly,
		BroadcastThreshold: options.BroadcastThreshold,
		Fallbacks:          map[int]plan.Fallback{},
	}
	d := &distributor{
		Options: options, columns: q.Columns, estimator: estimator, shuffled: shuffled, offered: q.Offered,
	}
	shared, _ := q.Shared()
	for _, s := range shared {
		defer func(root plan.Node) { s.Root = root }(s.Root)
	}
	for _, s := range shared {
		s.Root, _ = d.distribute(s.Root, s.Root.Output())
	}
	if options.KeepBytes > 0 {
		d.toKeep = underLastStep(q.Root)
	}
	q.Offered = nil // exchanges now say which of them they carry
	q.Root = d.distributeResult(q.Root, plan.SetOf(q.Output...), result)
	wanted := q.Prune()

	c := &cutter{
		Options: options, query: result, columns: q.Columns, estimator: estimator,
		runtimeFilters: map[*plan.Scan][]runtimeFilter{},
		limited:        map[*plan.Scan]bool{},
		shared:         map[*logical.Shared]*exchange{},
		stages:         map[*exchange]*plan.Stage{},
		parts:          map[*exchange][]*exchange{},
		outlines:       map[outline]*plan.Stage{}, hashed: map[*plan.Stage]bool{}, byHash: map[stageHash]*plan.Stage{},
		budget: q.Budget,
	}
	root := &exchange{input: q.Root, scheme: plan.Kept, cols: q.Output}
	planRuntimeFilters(root, estimator, c.runtimeFilters)
	for _, s := range shared {
		c.shared[s] = &exchange{input: s.Root, scheme: plan.Kept, cols: wanted[s].IDs()}
		planRuntimeFilters(c.shared[s], estimator, c.runtimeFilters)
	}
	c.stage(root)
	for _, s := range result.Stages {
		s.Columns = *q.Columns
	}
	cutAgain := func(options Options, shuffled []*plan.Join) func() (*plan.Query, error) {
		return func() (again *plan.Query, err error) {
			defer sqlerr.Recover(&err)
			return cutWithout(original, estimator, options, shuffled), nil
		}
	}
	for x, s := range c.stages {
		if x.join != nil {
			result.Fallbacks[s.ID] = plan.Fallback{
				Allowed: options.BroadcastThreshold, Change: "to shuffle a join, since its broadcast side",
				Plan: cutAgain(options, append(slices.Clip(shuffled), x.join)),
			}
		} else if x.isForOthers {
			keepingNone := options
			keepingNone.KeepBytes = 0
			result.Fallbacks[s.ID] = plan.Fallback{
				Allowed: options.KeepBytes, Change: "to keep no rows for other queries, since they",
				Plan: cutAgain(keepingNone, shuffled),
			}
		}
	}
	result.CoordinatorOnly = result.CoordinatorOnly || !slices.ContainsFunc(result.Stages, isHeavy)
	return result
}

func isHeavy(s *plan.Stage) (heavy bool) {
	const lightRows = 100
	plan.Walk(s.Root, func(n plan.Node) {
		_, isScan := n.(*plan.Scan)
		series, isSeries := n.(*plan.Series)
		heavy = heavy || isScan || (isSeries && series.Count > lightRows)
	})
	return heavy
}

// exchange marks, in a tree not yet cut, a place where rows move between tasks.
type exchange struct {
	input  plan.Node
	scheme plan.Scheme
	count  int
	keys   []plan.ColID
	order  []plan.Order
	// pushedLimit is the stage's PushedLimit. join is set if it broadcasts a side that could be shuffled.
	pushedLimit int64
	join        *plan.Join
	// isForOthers is set if it is there only so that other queries can reuse its rows.
	isForOthers bool
	// cols is what travels. Pruning fills it in, with extra though nothing reads that.
	cols  []plan.ColID
	extra plan.ColSet
}

func (x *exchange) Inputs() []plan.Node { return []plan.Node{x.input} }
func (x *exchange) Output() plan.ColSet { return x.input.Output() }

func (x *exchange) WithInputs(inputs ...plan.Node) plan.Node {
	moved := *x
	moved.input = inputs[0]
	return &moved
}

func (x *exchange) Uses() plan.ColSet {
	return plan.SetOf(x.keys...).Union(x.extra).Union(plan.OrderedBy(x.order))
}

func (*exchange) Exprs() []*plan.Expr          { return nil }
func (*exchange) Properties() plan.Properties  { return plan.OrderFree }
func (*exchange) Describe(plan.Columns) string { return "Exchange" }

func (x *exchange) MapExprs(func(*plan.Expr) *plan.Expr) plan.Node { return x }

func (x *exchange) Narrow(want plan.ColSet) plan.Node {
	narrow := *x
	narrow.cols = want.Intersect(x.Output()).Union(x.Uses()).IDs()
	return &narrow
}
