package stages

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// cutter makes a stage of what lies below each exchange.
type cutter struct {
	Options
	query          *plan.Query
	columns        *plan.Columns
	estimator      *estimate.Estimator
	runtimeFilters map[*plan.Scan][]runtimeFilter
	shared         map[*logical.Shared]*exchange
	stages         map[*exchange]*plan.Stage
	// limited holds the scans that a LIMIT may stop.
	limited map[*plan.Scan]bool
	// parts holds the exchanges that stand for one, which are several if it follows a union.
	parts map[*exchange][]*exchange
	// last is the stage that gives the result: the first to be started, since each starts those that it reads.
	last *plan.Stage
	// These find twins. outlines holds the first stage of each outline, and hashed those of them that are in byHash.
	outlines map[outline]*plan.Stage
	hashed   map[*plan.Stage]bool
	byHash   map[stageHash]*plan.Stage
	budget   *logical.Budget
}

// stage returns the stage that writes x, and adds it and all that it reads to the query.
func (c *cutter) stage(x *exchange) *plan.Stage {
	if s := c.stages[x]; s != nil {
		return s
	}
	s := &plan.Stage{Output: x.cols, Repeatable: true, PushedLimit: x.pushedLimit, Rows: c.estimator.Of(x.input).Rows}
	c.last = cmp.Or(c.last, s)
	s.Partitioning = plan.Partitioning{
		Scheme: x.scheme, Count: max(x.count, 1), Order: plan.SortKeys(x.order, x.cols), Fixed: c.Partitions > 0,
		Keys: logical.Map(x.keys, func(id plan.ColID) int { return slices.Index(x.cols, id) }),
	}
	_, s.Writes = x.input.(*plan.Write)
	if x.scheme == plan.ByRange {
		c.readSampled(s, x)
	} else {
		s.Root = c.cut(x.input, s)
	}
	if twin := c.twinOf(s); twin != nil {
		c.stages[x] = twin
		return twin
	}
	s.ID = len(c.query.Stages)
	c.query.Stages, c.stages[x] = append(c.query.Stages, s), s
	return s
}

// twinOf returns an earlier stage that writes just what s would, as where a query spells out the same subquery twice.
// If there is none, it notes s for those that come later.
func (c *cutter) twinOf(s *plan.Stage) *plan.Stage {
	if !s.Repeatable || s == c.last || c.query.CoordinatorOnly {
		return nil
	}
	// Most stages differ in their outline, and so need no canonical form.
	key := outline{rows: s.Rows, columns: len(s.Output), sources: len(s.Sources), inputs: fmt.Sprint(s.Inputs)}
	first := c.outlines[key]
	if first == nil {
		c.outlines[key] = s
		return nil
	}
	if !c.hashed[first] {
		c.hashed[first], c.byHash[c.hash(first)] = true, first
	}
	hash := c.hash(s)
	if twin := c.byHash[hash]; twin != nil {
		return twin
	}
	c.byHash[hash] = s
	return nil
}

// outline is what a stage and its twin plainly have in common.
type outline struct {
	rows             float64
	columns, sources int
	inputs           string
}

type stageHash = [sha256.Size]byte

func (c *cutter) hash(s *plan.Stage) stageHash {
	s.Columns = *c.columns
	return sha256.Sum256(s.Canonical("", strconv.Itoa))
}

// readSampled makes s read x's rows from a stage of their own, since no bound can be drawn until all have been sampled.
func (c *cutter) readSampled(s *plan.Stage, x *exchange) {
	const samplesPerPartition = 100
	sampled := c.stage(&exchange{input: x.input, scheme: plan.Sampled, count: plan.SamplePartition + 1, cols: x.cols})
	sampled.Partitioning.Stride = uint64(min(max(s.Rows/float64(samplesPerPartition*x.count), 4), 1<<20))
	s.Root = &plan.Read{Input: depend(s, sampled, plan.OwnMap), Cols: x.cols}
	s.Partitioning.Sample = depend(s, sampled, plan.TheSample)
}

func depend(s, on *plan.Stage, access plan.Access) plan.Input {
	input := plan.Input{Stage: on.ID, Access: access}
	if !slices.Contains(s.Inputs, input) {
		s.Inputs = append(s.Inputs, input)
	}
	return input
}

// cut returns the part of n that runs in stage s.
func (c *cutter) cut(n plan.Node, s *plan.Stage) plan.Node {
	c.budget.Spend(logical.BytesPerOperator)
	s.Repeatable = s.Repeatable && plan.IsDeterministic(n)
	switch n := n.(type) {
	case *exchange:
		return c.read(n, s)
	case *plan.Union:
		if n.Apart {
			return c.read(c.mingled(n), s)
		}
	case *logical.Ref:
		x := c.shared[n.Source]                                  // whose stage may be a twin, with other ids
		cols := logical.NewRef(n.Source, x.cols, c.columns).Cols // new ids for those that only other readers want
		for i, from := range n.From {
			cols[slices.Index(x.cols, from)] = n.Cols[i]
		}
		return &plan.Read{Input: depend(s, c.stage(x), plan.OwnMap), Cols: cols}
	case *plan.Scan:
		return c.scan(n, s, nil)
	case *plan.Aggregate:
		if scan, ok := n.Input.(*plan.Scan); ok {

			return n.WithInputs(c.scan(scan, s, extremesOf(n)))
		}
	case *plan.Window:
		if x, ok := n.Input.(*exchange); ok && n.Overlapping {
			sorted := c.stage(x)
			sorted.Repeatable = false // Its readers must all find tied rows in the same order.
			depend(s, sorted, plan.Everything)
		}
	case *plan.Limit:
		c.limited[scanBelow(n.Input)] = true
	case *plan.Series:
		s.Sources = shareSeries(n.Count, c.sizing(s, tapering(c.Slots)))
		return n
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return c.cut(input, s) })
}

// scan gives s its tasks. extremes, if any, are the orders in which only the first values matter.
func (c *cutter) scan(n *plan.Scan, s *plan.Stage, extremes []plan.Order) plan.Node {
	if load := n.Table().Load; load != nil {
		rows, err := load(n.Fields, n.PruningPredicates())
		if err != nil {
			panic(sqlerr.From(err))
		}
		return logical.Filter(&plan.Values{Cols: n.Cols, Rows: rows}, n.Filters)
	}
	scan := *n
	for _, sv := range c.runtimeFilters[n] {
		input := depend(s, c.stage(sv.source), plan.Everything)
		scan.RuntimeFilters = append(scan.RuntimeFilters, plan.RuntimeFilter{
			Col: sv.col, Input: input, Cols: sv.source.cols, Key: slices.Index(sv.source.cols, sv.key),
		})
	}
	splits, err := splitsOf(&scan, c.limited[n])
	s.Remote, s.NoCache = slices.ContainsFunc(splits, tabular.Split.IsRemote), c.NoDataCache
	switch {
	case err != nil:
		panic(sqlerr.From(err))
	case n.Top != nil:
		bestFirst(n, splits)
	case extremes != nil:
		splits = withExtremes(n, splits, extremes)
	}
	const bytesPerSplit = 256
	c.budget.Spend(bytesPerSplit * len(splits))
	parts, size := divideLarge(n.Table(), splits, c.readers()), c.sizing(s, forClient)
	if len(splits) < len(parts) && len(parts) <= 2*c.Slots && !s.Writes { // Joining them would undo their cutting.
		size = oneEach
	}
	s.Sources = shareSplits(parts, size)
	if s != c.last && !s.Writes && n.Top == nil && isFilteredByPeriod(&scan, splits) {
		spreadNeighbours(s.Sources, c.Slots)
	}
	return &scan
}

// sizing returns the rule for the size of a stage's tasks, which is ofResult if the stage gives the client's rows.
func (c *cutter) sizing(s *plan.Stage, ofResult sizing) sizing {
	switch {
	case s.Writes:
		return forFiles(c.Slots)
	case s == c.last:
		return ofResult
	default:
		return tapering(c.Slots)
	}
}
