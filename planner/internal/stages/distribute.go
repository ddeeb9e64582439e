package stages

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// distribution is how an operator's rows are shared among the tasks of its stage.
type distribution struct {
	// single is set if there is one task.
	single bool
	// keys, if any, are what the rows are hashed on, in count partitions. Each is a set of columns known to be equal.
	keys  []plan.ColSet
	count int
	// order, if any, holds within each task and from one task to the next.
	order []plan.Order
}

// groups reports whether rows that agree in the given columns are in the same task.
func (s distribution) groups(columns plan.ColSet) bool {
	return s.single ||
		(s.keys != nil && !slices.ContainsFunc(s.keys, func(key plan.ColSet) bool { return !key.Meets(columns) }))
}

// equating notes that column b equals column a.
func (s distribution) equating(a, b *plan.Expr) distribution {
	s.keys = logical.Map(s.keys, func(key plan.ColSet) plan.ColSet {
		if a.Op == plan.OpColumn && key.Has(a.Col) {
			return key.Union(plan.SetOf(b.Col))
		}
		return key
	})
	return s
}

// distributor adds exchanges to a tree.
type distributor struct {
	Options
	columns   *plan.Columns
	estimator *estimate.Estimator
	// shuffled holds the joins that have proved too large to broadcast.
	shuffled []*plan.Join
	// toKeep is the operator whose rows may be kept for other queries, and offered is the query's Offered.
	toKeep  plan.Node
	offered plan.ColSet
}

const (
	rowsPerPartition = 64 << 10 // so that a partition's hash table stays in cache
	// With many more partitions than slots, blocks only get small. A reducer whose partition is too large for it
	// spills.
	maxPartitions     = 4096
	partitionsPerSlot = 128
	singleSortRows    = 100_000
	singleWindowRows  = 500_000
)

// roundUp returns the next number that has at most three significant bits. So a table can grow a little without
// changing the number of partitions, which would keep all earlier map output from being reused.
func roundUp(n float64) float64 {
	const steps = 8
	fraction, exponent := math.Frexp(math.Ceil(n))
	return math.Ldexp(math.Ceil(fraction*steps)/steps, exponent)
}

func (o Options) partitions(rows float64) int {
	if o.Partitions > 0 {
		return o.Partitions
	}
	return int(min(
		max(roundUp(rows/rowsPerPartition), float64(2*o.Slots)), float64(partitionsPerSlot*o.Slots), maxPartitions,
	))
}

func hashed(input plan.Node, keys []plan.ColID, count int) (*exchange, distribution) {
	sets := logical.Map(keys, func(id plan.ColID) plan.ColSet { return plan.SetOf(id) })
	return &exchange{input: input, scheme: plan.Hash, keys: keys, count: count}, distribution{keys: sets, count: count}
}

func gathered(input plan.Node, s distribution) (plan.Node, distribution) {
	if s.single {
		return input, s
	}
	return &exchange{input: input, scheme: plan.Single, count: 1, order: s.order},
		distribution{single: true, order: s.order}
}

// distributeResult leaves a query's last limit to the driver, which reads the result's tasks in order and can stop
// early.
func (d *distributor) distributeResult(root plan.Node, want plan.ColSet, result *plan.Query) plan.Node {
	limit, ok := root.(*plan.Limit)
	if !ok || limit.Per != nil {
		root, _ = d.distribute(root, want)
		return root
	}
	result.Offset, result.Count = limit.Offset, limit.Count
	input, _ := d.distribute(limit.Input, want)
	return perTask(limit, input)
}

// perTask is the part of a limit that each task can apply to its own rows.
func perTask(limit *plan.Limit, input plan.Node) plan.Node {
	if limit.Count == plan.Unlimited {
		return input
	}
	return &plan.Limit{Input: input, Count: limit.Offset + limit.Count}
}

// distribute returns n with exchanges. want is the columns read above it, and serves only to estimate sizes.
func (d *distributor) distribute(n plan.Node, want plan.ColSet) (plan.Node, distribution) {
	if n == d.toKeep {
		d.toKeep = nil
		return d.keep(n, want)
	}
	want = want.Union(n.Uses())
	switch n := n.(type) {
	case *plan.Values, *plan.Previous:
		return n, distribution{single: true}
	case *plan.Scan:
		return n, distribution{single: n.Table().Load != nil}
	case *logical.Barrier:
		return d.distribute(n.Input, want)
	case *plan.Union:
		return d.union(n, want)
	case *plan.Recursion:
		return d.recursion(n)
	case *plan.Window:
		return d.window(n, want)
	case *plan.Series, *logical.Ref:
		return n, distribution{}
	case *plan.Project:
		input, s := d.distribute(n.Input, want)
		for _, def := range n.Defs {
			s = s.equating(def.Expr, def.Ref())
		}
		return n.WithInputs(input), s
	case *plan.Sort:
		return d.sort(n, want)
	case *plan.Limit:
		return d.limit(n, want)
	case *plan.Aggregate:
		return d.aggregate(n, nil)
	case *plan.Join:
		return d.join(n, want)
	case *plan.Write:
		return d.write(n), distribution{}
	case *plan.Filter:
		input, s := d.distribute(d.withNullOnly(n), want)
		return n.WithInputs(input), s
	default:
		if !n.Properties().RowByRow {
			panic(fmt.Sprintf("nothing says how to distribute a %T", n))
		}
		input, s := d.distribute(n.Inputs()[0], want)
		return n.WithInputs(input), s
	}
}

func (d *distributor) sort(n *plan.Sort, want plan.ColSet) (plan.Node, distribution) {
	input, s := d.distribute(n.Input, want)
	rows := d.estimator.Of(n.Input).Rows
	switch {
	case s.single:
		return n.WithInputs(input), distribution{single: true, order: n.Order}
	case n.Keep > 0 && n.Keep <= singleSortRows:
		return gathered(withThreshold(n, input), distribution{order: n.Order})
	case d.Partitions == 1 || (d.Partitions == 0 && rows <= d.sortedAlone()):
		return gathered(input, distribution{order: n.Order})
	default:
		return &exchange{input: input, scheme: plan.ByRange, count: d.partitions(rows), order: n.Order},
			distribution{order: n.Order}
	}
}

func (d *distributor) limit(n *plan.Limit, want plan.ColSet) (plan.Node, distribution) {
	if n.Per == nil {
		input, s := d.distribute(n.Input, want)
		if unordered := s.order == nil; !s.single {
			input, s = gathered(perTask(n, input), s)
			if x, _ := input.(*exchange); unordered && n.Count != plan.Unlimited {
				x.pushedLimit = n.Offset + n.Count
			}
		}
		return n.WithInputs(input), s
	}
	return d.limitEach(n, want)
}

// aggregate partitions by the given keys, which are some of n's, or with none by all.
func (d *distributor) aggregate(n *plan.Aggregate, by []plan.ColID) (plan.Node, distribution) {
	var input plan.Node
	var s distribution
	if finer, ok := n.Input.(*plan.Aggregate); ok && plan.Node(finer) != d.toKeep {
		input, s = d.aggregate(finer, d.keysForBoth(n, finer))
	} else {
		input, s = d.distribute(n.Input, n.Uses())
	}
	for _, key := range n.Keys {
		s = s.equating(key.Expr, key.Ref())
	}
	s.order = nil
	if s.groups(plan.Defined(n.Keys)) {
		return n.WithInputs(input), s
	} else if n.Partial {
		return n.WithInputs(input), distribution{}
	}
	before := &plan.Aggregate{Input: input, Keys: n.Keys, Calls: n.Calls, Partial: true}
	final := &plan.Aggregate{Keys: logical.Map(n.Keys,
		func(key plan.Def) plan.Def {
			return plan.Def{ID: key.ID, Expr: key.Ref()}
		}), Calls: logical.Map(n.Calls, plan.AggCall.Merged)}
	if n.Keys == nil {
		final.Input, s = gathered(before, distribution{})
		return final, s
	}
	if by == nil {
		by = logical.Map(final.Keys, func(key plan.Def) plan.ColID { return key.Expr.Col })
	}
	final.Input, s = hashed(before, by, d.partitions(d.groupsToAllowFor(n)))
	return final, s
}

// keysForBoth returns the keys of an aggregate over a finer one, such as that of a distinct count, if one exchange on
// those can serve both. Its groups must be many and small, or a few tasks would have all the work.
func (d *distributor) keysForBoth(n, finer *plan.Aggregate) (keys []plan.ColID) {
	const fewestGroups, largestGroup = 4096, 16
	groups, own := d.estimator.Of(n).Rows, plan.Defined(finer.Keys)
	if n.Partial || groups < fewestGroups || largestGroup*groups < d.groupsToAllowFor(finer) {
		return nil
	}
	for _, key := range n.Keys {
		if key.Expr.Op != plan.OpColumn || !own.Has(key.Expr.Col) {
			return nil
		}
		keys = append(keys, key.Expr.Col)
	}
	return keys
}

// groupsToAllowFor errs upwards. Footers count distinct values only within each row group, and where those are many,
// the table may have far more.
func (d *distributor) groupsToAllowFor(n *plan.Aggregate) float64 {
	const many = 4096
	groups := d.estimator.Of(n).Rows
	if groups < many {
		return groups
	}
	return math.Sqrt(groups * d.estimator.Of(n.Input).Rows)
}

func (d *distributor) window(n *plan.Window, want plan.ColSet) (plan.Node, distribution) {
	if n.Partition != nil {
		input, s := d.sortedGroups(n.Input, n.Partition, windowOrder(n), want)
		return n.WithInputs(input), s
	}
	if n.ByTask {
		input := n.Input
		if n.Order != nil {
			input = &plan.Sort{Input: input, Order: n.Order}
		}
		input, s := d.distribute(input, want)
		return n.WithInputs(input), s
	}
	input, s := d.distribute(n.Input, want)
	if n.Overlapping {
		// Each range reads its neighbours' rows again, so they are few.
		ranges := &exchange{input: input, scheme: plan.ByRange, count: cmp.Or(d.Partitions, 2*d.Slots), order: n.Order}
		return n.WithInputs(&exchange{input: ranges, scheme: plan.Kept}), distribution{order: n.Order}
	}
	if n.Order != nil {
		s.order = n.Order
		if s.single {
			input = &plan.Sort{Input: input, Order: n.Order}
		}
	}
	input, s = gathered(input, s)
	return n.WithInputs(input), s
}

func windowOrder(n *plan.Window) []plan.Order { return append(plan.Ascending(n.Partition), n.Order...) }

// write brings the rows of each of a table's partitions together, so that they make few files.
func (d *distributor) write(n *plan.Write) plan.Node {
	var keys []plan.ColID
	for i, f := range n.Sink.Fields {
		if f.Partition {
			keys = append(keys, n.Cols[i])
		}
	}
	if keys == nil {
		input, _ := d.distribute(n.Input, n.Uses())
		return n.WithInputs(input)
	}
	input, _ := d.sortedGroups(n.Input, keys, append(plan.Ascending(keys), logical.OrderOf(n.Input)...), n.Uses())
	return n.WithInputs(input)
}

// sortedGroups puts the rows that agree in keys in one task, and sorts each task's.
func (d *distributor) sortedGroups(
	n plan.Node, keys []plan.ColID, order []plan.Order, want plan.ColSet,
) (plan.Node, distribution) {
	sort := &plan.Sort{Order: order}
	input, s := d.distribute(n, want.Union(sort.Uses()))
	s.order = nil
	if !s.single && d.Partitions == 0 && isOneBatch(n) { // Whatever follows then needs no exchange either.
		input, s = gathered(input, s)
	}
	if s.groups(plan.SetOf(keys...)) {
		return sort.WithInputs(input), s
	}
	x, s := hashed(input, keys, d.partitions(d.estimator.Of(n).Rows))
	x.order = order
	return x, s
}

// isOneBatch reports whether a tree is sure to have very few rows, which an estimate cannot be.
func isOneBatch(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Scan:
		return n.Table().Rows <= vector.BatchSize
	case *plan.Project, *plan.Filter, *plan.Window:
		return isOneBatch(n.Inputs()[0])
	case *logical.Ref:
		return isOneBatch(n.Source.Root)
	default:
		return false
	}
}

// sortedAlone is the most rows for one task to sort. The more slots wait for it, the sooner a sample's stage pays.
func (d *distributor) sortedAlone() float64 {
	const fewSlots, leastRows = 8, 10_000
	return float64(max(singleSortRows*fewSlots/max(d.Slots, fewSlots), leastRows))
}
