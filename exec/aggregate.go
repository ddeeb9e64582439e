package exec

import (
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A partial aggregate emits its groups when it has maxPartialGroups, so that its table stays in cache.
// If by then it has had fewer than minReduction rows for each, it passes all further rows on ungrouped.
const (
	maxPartialGroups = 64 << 10
	minReduction     = 1.3
)

// aggregator takes batches of keys followed by the calls' arguments.
type aggregator struct {
	*plan.Aggregate
	grouper      *hashtable.Grouper // nil without keys
	accumulators []function.Accumulator
	results      []vector.Vector
	reservation  *memory.Reservation
	emit         vector.Emit

	zeros       []int32
	rows        int // since the groups were last emitted
	passThrough bool
}

func (p *pipeline) aggregate(n *plan.Aggregate, want []plan.ColID, emit vector.Emit) error {
	a := &aggregator{Aggregate: n, results: make([]vector.Vector, len(n.Calls)), reservation: p.shuffle.Reserve("an aggregation")}
	defer a.reservation.Release()
	var output []plan.ColID
	for _, key := range n.Keys {
		output = append(output, key.ID)
	}
	if output != nil {
		a.grouper = hashtable.NewGrouper(p.columns.Types(output))
	}
	inputs := plan.Exprs(n.Keys)
	for _, call := range n.Calls {
		accumulator := call.Aggregate().New(call.Type)
		if call.Distinct {
			accumulator = newDistinct(accumulator, call.Args[0].Type)
		}
		a.accumulators, output, inputs = append(a.accumulators, accumulator), append(output, call.ID), append(inputs, call.Args...)
	}
	var out vector.Batch
	places, emit := eval.Places(want, output), p.checked(emit)
	a.emit = func(b *vector.Batch) error { return out.Project(b, places).Chunks(emit) }
	if err := p.compute(n.Input, inputs, a.add); err != nil {
		return err
	}
	return a.flush()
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
		return a.emitGroups(keys)
	case !a.Partial:
		return a.reservation.Resize(a.footprint())
	case groups.Count < maxPartialGroups && a.reservation.TryResize(a.footprint()), a.grouper == nil:
		return nil
	}
	a.passThrough = float64(a.rows) < minReduction*float64(groups.Count)
	return a.flush()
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
		return function.Groups{Of: of, Count: a.grouper.Keys().Len}
	}
}

func (a *aggregator) footprint() (bytes int64) {
	for _, accumulator := range a.accumulators {
		bytes += accumulator.Footprint()
	}
	if a.grouper != nil {
		bytes += a.grouper.Footprint()
	}
	return bytes
}

// flush emits all groups and forgets them.
func (a *aggregator) flush() error {
	if a.grouper == nil {
		return a.emitGroups(&vector.Batch{Len: 1})
	}
	defer a.grouper.Reset()
	a.rows = 0
	return a.emitGroups(a.grouper.Keys())
}

func (a *aggregator) emitGroups(keys *vector.Batch) error {
	out := &vector.Batch{Cols: append([]*vector.Vector(nil), keys.Cols...), Len: keys.Len}
	for i, accumulator := range a.accumulators {
		if err := accumulator.Result(&a.results[i], keys.Len); err != nil {
			return err
		}
		out.Cols = append(out.Cols, &a.results[i])
	}
	return a.emit(out)
}
