package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A partial aggregate emits its groups when it has maxPartialGroups, so that its table stays in cache.
// If by then it has had fewer than minReduction rows for each, it passes all further rows on ungrouped.
const (
	maxPartialGroups = 64<<10 - vector.BatchSize
	minReduction     = 1.3
	// A table whose new groups are becoming rarer may grow to maxConvergingGroups, since it may soon have them all.
	maxConvergingGroups = 256<<10 - vector.BatchSize
	// maxPartialBytes keeps states that grow with their rows small enough to be shuffled.
	maxPartialBytes = 16 << 20
)

// listCopies is how many times its items a list takes while it is put in order and joined.
const listCopies = 4

// aggregator takes batches of keys followed by the calls' arguments.
type aggregator struct {
	*plan.Aggregate
	pipeline *pipeline
	// output is the types of the keys and the results.
	output []types.Type
	groupTables
	reservation *memory.Reservation
	// emit takes results, and emitStates takes what accumulators give, which for a list is not yet joined.
	emit, emitStates vector.Emit

	zeros       []int32
	sizes       function.GroupSizes
	rows        int // since the groups were last emitted
	passThrough bool
	// halfway is the number of rows at which a partial aggregate had half of maxPartialGroups.
	halfway int
	// isConverging is set if the second half of those groups took many more rows than the first.
	isConverging bool

	// spill holds the results so far of groups that did not fit, and round counts how often these rows have been there.
	spill *divided
	round int
	// lists takes the place of spill if the aggregation hasLists.
	lists    *listSpill
	hasLists bool
}

func (p *pipeline) aggregate(n *plan.Aggregate, want []plan.ColID, emit vector.Emit) error {
	var output []plan.ColID
	for _, key := range n.Keys {
		output = append(output, key.ID)
	}
	for _, call := range n.Calls {
		output = append(output, call.ID)
	}
	var out vector.Batch
	indexes := eval.Ordinals(want, output)
	a := &aggregator{Aggregate: n, pipeline: p, output: p.columns.Types(output), emit: func(b *vector.Batch) error {
		return out.Project(b, indexes).Chunks(emit)
	}}
	a.emitStates, a.hasLists = a.emit, slices.ContainsFunc(n.Calls, plan.AggCall.IsList)
	if a.hasLists && !n.Partial {
		a.emitStates = p.joiningLists(n, output, a.emit)
	}
	return a.run(func(add vector.Emit) error { return p.compute(n.Input, n.Exprs(), add) })
}

func (a *aggregator) run(input feed) error {
	a.reservation = a.pipeline.shuffle.Reserve("an aggregation")
	defer a.reservation.Release()
	defer func() {
		a.spill.close()
		if a.lists != nil {
			a.lists.Close()
		}
	}()
	if !a.takeSpare() {
		a.startAfresh()
	}
	if err := input(a.add); err != nil {
		return err
	}
	if a.spill == nil && a.lists == nil {
		err := a.flush(a.emitStates)
		if err == nil {
			a.leaveSpare()
		}
		return err
	}
	if err := a.spillGroups(); err != nil {
		return err
	} else if a.hasLists {
		return a.joinLists()
	}
	return a.mergeParts()
}

func (a *aggregator) mergeParts() error {
	if err := a.spill.Flush(); err != nil {
		return err
	}
	merging := &plan.Aggregate{Keys: a.Keys}
	for _, call := range a.Calls {
		merging.Calls = append(merging.Calls, call.Merged())
	}
	for part := range spillParts {
		merger := &aggregator{
			Aggregate: merging, pipeline: a.pipeline, output: a.output, emitStates: a.emitStates, round: a.round + 1,
		}
		if err := merger.run(a.pipeline.replay(a.spill.Part(part))); err != nil {
			return err
		}
	}
	return nil
}

// startAfresh lets go of all memory.
func (a *aggregator) startAfresh() {
	if len(a.Keys) > 0 {
		a.grouper = hashtable.NewGrouper(a.output[:len(a.Keys)])
	}
	a.accumulators, a.results = nil, make([]vector.Vector, len(a.Calls))
	for _, call := range a.Calls {
		a.accumulators = append(a.accumulators, call.Aggregate().New(call.Type))
	}
	a.reservation.Release()
}

// makeRoom spills the groups if they do not fit, unless they are too few for that to help.
func (a *aggregator) makeRoom(groups int) error {
	const largeStates = 4 << 20
	switch bytes := a.footprint(); {
	// Once lists are sorted, the sort has more use for memory.
	case (a.lists == nil || bytes < maxPartialBytes) && a.reservation.Fits(bytes):
		return nil
	case a.hasLists:
		return a.spillGroups()
	case groups == 1 || a.round == maxRounds || (groups <= vector.BatchSize && bytes < largeStates):
		return a.reservation.Resize(bytes)
	default:
		return a.spillGroups()
	}
}

func (a *aggregator) spillGroups() error {
	defer a.startAfresh()
	if a.hasLists {
		if a.lists == nil {
			a.lists = a.newListSpill()
		}
		a.reservation.TryResize(a.footprint() / listCopies)
		return a.flush(a.lists.add)
	}
	if a.spill == nil {
		keys := make([]int, len(a.Keys))
		for i := range keys {
			keys[i] = i
		}
		a.spill = a.pipeline.divide(a.output, keys, a.round+1)
	}
	return a.flush(a.spill.add)
}

func (a *aggregator) add(b *vector.Batch) error {
	keys, args := &vector.Batch{Cols: b.Cols[:len(a.Keys)], Len: b.Len}, b.Cols[len(a.Keys):]
	groups := a.assign(keys)
	for i, accumulator := range a.accumulators {
		var arg *vector.Vector
		if len(a.Calls[i].Args) > 0 {
			arg, args = args[0], args[1:]
		}
		if err := accumulator.Add(arg, groups); err != nil {
			return err
		}
	}
	a.rows += b.Len
	switch {
	case a.passThrough:
		return a.emitGroups(keys, a.emitStates)
	case !a.Partial:
		return a.makeRoom(groups.Count)
	case a.hasRoom(groups.Count):
		return nil
	}
	a.passThrough = a.grouper != nil && float64(a.rows) < minReduction*float64(groups.Count)
	return a.flush(a.emitStates)
}

// hasRoom reports whether a partial aggregate may go on without emitting its groups.
func (a *aggregator) hasRoom(groups int) bool {
	bytes := a.footprint()
	return groups < a.groupLimit(groups) && (bytes < maxPartialBytes || (groups > vector.BatchSize && !a.hasLists)) &&
		(a.grouper == nil || a.reservation.Fits(bytes))
}

// groupLimit returns how many groups a partial aggregate may hold, and notes how fast they come.
func (a *aggregator) groupLimit(groups int) int {
	const slowdown = 1.3
	switch {
	case groups < maxPartialGroups/2:
		a.halfway, a.isConverging = a.rows, false
	case groups < maxPartialGroups:
		a.isConverging = float64(a.rows-a.halfway) > slowdown*float64(a.halfway)
	case a.isConverging:
		return maxConvergingGroups
	}
	return maxPartialGroups
}

func (a *aggregator) assign(keys *vector.Batch) function.Groups {
	switch {
	case a.grouper == nil:
		if len(a.zeros) < keys.Len {
			a.zeros = make([]int32, keys.Len)
		}
		return function.Groups{Of: a.zeros[:keys.Len], Count: 1}
	case a.passThrough:
		return function.Groups{Of: vector.Identity(keys.Len), Count: keys.Len}
	default:
		of := a.grouper.Assign(keys)
		a.sizes = function.GroupSizes{}
		return function.Groups{Of: of, Count: a.grouper.Len(), Sizes: &a.sizes}
	}
}

func (a *aggregator) footprint() (bytes int64) {
	for _, accumulator := range a.accumulators {
		bytes += accumulator.Footprint()
	}
	if a.hasLists {
		bytes *= listCopies
	}
	if a.grouper != nil {
		bytes += a.grouper.Footprint()
	}
	return bytes
}

// flush emits all groups and forgets them.
func (a *aggregator) flush(emit vector.Emit) error {
	if a.grouper == nil {
		return a.emitGroups(&vector.Batch{Len: 1}, emit)
	}
	defer a.grouper.Reset()
	a.rows = 0
	return a.emitGroups(a.grouper.Keys(), emit)
}

func (a *aggregator) emitGroups(keys *vector.Batch, emit vector.Emit) error {
	out, err := withResults(keys, a.accumulators, a.results)
	if err != nil {
		return err
	}
	return emit(out)
}

// withResults returns the keys and then each accumulator's results, for which it uses the given vectors.
func withResults(
	keys *vector.Batch, accumulators []function.Accumulator, results []vector.Vector,
) (*vector.Batch, error) {
	out := &vector.Batch{Cols: slices.Clone(keys.Cols), Len: keys.Len}
	for i, accumulator := range accumulators {
		if err := accumulator.Result(&results[i], keys.Len); err != nil {
			return nil, err
		}
		out.Cols = append(out.Cols, &results[i])
	}
	return out, nil
}
