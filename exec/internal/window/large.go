package window

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A partition that does not fit in memory is computed from window buffers. Each has, around the rows whose results it
// gives, those that their frames' bounded edges reach. Of the rest of the partition only counts and partial aggregates
// are needed.

// surroundings counts the rows before and after a window buffer, and the rows and groups before its first row's peers.
type surroundings struct{ before, after, beforePeers, groups int64 }

// Chunks are the rows of one partition, in order. Each is loaded whenever it is needed.
type Chunks = []func() (*vector.Batch, error)

// Outline is what one pass over a partition's chunks has found. It does not change, so goroutines may share it.
type Outline struct {
	columns []types.Type
	// starts has each chunk's surroundings, without after, and then those of the partition's end.
	starts []surroundings
	// summaries has a value for each chunk, for each call that can do without the rows that its unbounded edges reach.
	// That is a partial aggregate, or else the argument in the chunk's first or last row. For a running sum of floats
	// it is the sum so far.
	summaries []*vector.Vector
}

// large is a partition in chunks.
type large struct {
	*Functions
	*Outline
	chunks Chunks
}

// Outline reads all of a partition.
func (f *Functions) Outline(chunks Chunks) (*Outline, error) {
	l := &large{f, &Outline{summaries: make([]*vector.Vector, len(f.Calls))}, chunks}
	return l.Outline, l.measure()
}

// Part is the chunks of a partition from From up to To, and how their results are to be computed.
type Part struct {
	*Outline
	Chunks   Chunks
	From, To int
	// Stride is how many times as large as a margin the shown part of a window buffer is, while memory allows.
	Stride int
	// Reserve is asked for the memory of each window buffer, and Show is given a part of it.
	Reserve func(int64) error
	Show    func(b *vector.Batch, results []*vector.Vector, from, to int) error
}

// RunLarge computes the calls on a part of one partition.
func (f *Functions) RunLarge(part Part) error {
	defer func() { f.around, f.carried = surroundings{}, nil }()
	l, chunks := &large{f, part.Outline, part.Chunks}, part.Chunks
	var margins [2]int // in chunks
	for next := part.From; next < part.To; {
		// So no row is loaded more than a few times.
		end := min(next+part.Stride*max(margins[0], margins[1], 1), part.To)
		first, last := max(next-margins[0], 0), min(end+margins[1], len(chunks))
		b, err := l.load(first, last, part.Reserve)
		if err != nil && part.Stride > 1 && sqlerr.From(err).Code == sqlerr.OutOfMemory {
			part.Stride = 1
			continue
		} else if err != nil {
			return err
		}
		shown := span{int32(l.starts[next].before - f.around.before), int32(l.starts[end].before - f.around.before)}
		short, err := l.shortSides(b, shown, first, last)
		if short == [2]bool{} && err == nil {
			next, err = end, l.show(b, shown, first, last, part)
		}
		if err != nil {
			return err
		}
		for side, isShort := range short {
			if isShort {
				margins[side] = max(2*margins[side], 1)
			}
		}
	}
	return nil
}

// shortSides reports the sides of the window buffer of the chunks from first up to last on which the shown rows need
// more rows.
func (l *large) shortSides(b *vector.Batch, shown span, first, last int) (short [2]bool, _ error) {
	l.findRuns(b)
	for i, call := range l.Calls {
		values, err := l.programs[i].Run(b)
		if err != nil {
			return short, err
		}
		reach := l.reach(call, values.Cols, shown, l.summaries[i] != nil)
		short[0] = short[0] || (reach.from <= 0 && first > 0)
		short[1] = short[1] || (int(reach.to) >= b.Len && last < len(l.chunks))
	}
	return short, nil
}

// show computes and shows the results of a window buffer that is short on neither side.
func (l *large) show(b *vector.Batch, shown span, first, last int, part Part) error {
	l.carried = slices.Repeat([]types.Value{types.Null}, len(l.Calls))
	for i, call := range l.Calls {
		if first > 0 && l.isRunningFloatSum(call) {
			l.carried[i] = l.summaries[i].Value(first - 1)
		}
	}
	results, err := l.computeAll(b)
	for i := 0; err == nil && i < len(l.Calls); i++ {
		results[i], err = l.complete(i, results[i], first, last)
	}
	if err != nil {
		return err
	}
	return part.Show(b, results, int(shown.from), int(shown.to))
}

// isRunningFloatSum picks out the calls that must add their rows one after another, or else lose other digits.
func (l *large) isRunningFloatSum(call plan.WindowCall) bool {
	return call.Func == function.Sum && call.Type.Kind == types.Float8 && call.Args[0].Type.Kind == types.Float8 &&
		l.open(call.Frame) == [2]bool{true, false} && !call.Frame.WithoutRow && !call.Frame.WithoutPeers
}

// carryInto returns some floats with the sum of those before them added to the first.
func carryInto(values *vector.Vector, sum types.Value) *vector.Vector {
	if sum.Null {
		return values
	}
	if !values.IsNull(0) {
		sum = types.FloatValue(sum.Float() + values.Value(0).Float())
	}
	var rest vector.Vector
	rest.Slice(values, 1, values.Len)
	carried := vector.New(values.Type)
	carried.AppendValue(sum)
	carried.Append(&rest)
	return carried
}

func (l *large) measure() error {
	var at surroundings
	var previous *vector.Batch
	for _, load := range l.chunks {
		b, err := load()
		err = cmp.Or(err, l.cancelled())
		if err != nil {
			return err
		}
		if previous != nil &&
			slices.ContainsFunc(l.orderKeys, func(key int) bool {
				return !vector.Same(previous.Cols[key], previous.Len-1, b.Cols[key], 0)
			}) {
			at.beforePeers, at.groups = at.before, at.groups+1
		}
		l.starts, l.columns, previous = append(l.starts, at), b.Types(), b
		l.peers, l.peersOf = runs(b, l.orderKeys, make([]bool, b.Len), l.peers, l.peersOf)
		if len(l.peers) > 2 {
			at.beforePeers, at.groups = at.before+int64(l.peers[len(l.peers)-2]), at.groups+int64(len(l.peers)-2)
		}
		at.before += int64(b.Len)
		for i := range l.Calls {
			if err := l.summarize(i, b); err != nil {
				return err
			}
		}
	}
	l.starts = append(l.starts, at)
	return nil
}

// open reports which of a call's edges are the partition's own.
func (l *large) open(frame plan.Frame) [2]bool {
	allPeers := l.Order == nil && frame.Unit != plan.ByRow
	return [2]bool{!frame.Start.Bounded || allPeers, !frame.End.Bounded || allPeers}
}

func (l *large) summarize(i int, b *vector.Batch) error {
	call := l.Calls[i]
	open, isEnd := l.open(call.Frame), call.Func == "first_value" || call.Func == "last_value"
	if open == [2]bool{} ||
		(function.IsWindow(call.Func) && (!isEnd || call.Frame.WithoutRow || call.Frame.WithoutPeers)) {
		return nil
	}
	values, err := l.programs[i].Run(b)
	if err != nil {
		return err
	}
	if l.summaries[i] == nil {
		l.summaries[i] = vector.New(call.Type)
	}
	if isEnd {
		l.summaries[i].AppendValue(endValue(call, values.Cols[0]))
		return nil
	}
	arg := values.Cols[0]
	if sums := l.summaries[i]; sums.Len > 0 && l.isRunningFloatSum(call) {
		arg = carryInto(arg, sums.Value(sums.Len-1))
	}
	var result vector.Vector
	accumulator := call.Aggregate().New(call.Type)
	if err := cmp.Or(
		accumulator.Add(arg, function.Groups{Of: make([]int32, b.Len), Count: 1}),
		accumulator.Result(&result, 1),
	); err != nil {
		return err
	}
	l.summaries[i].Append(&result)
	return nil
}

// endValue gives what first_value or last_value takes of some values.
func endValue(call plan.WindowCall, values *vector.Vector) types.Value {
	if call.Func == "last_value" {
		return values.Value(values.Len - 1)
	}
	return values.Value(0)
}

func (l *large) load(first, last int, reserve func(int64) error) (*vector.Batch, error) {
	b := vector.NewBatch(l.columns)
	for _, load := range l.chunks[first:last] {
		chunk, err := load()
		if err != nil {
			return nil, err
		}
		b.Append(chunk)
		if b.Len > math.MaxInt32/2 {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a window's frame spans more than a billion rows")
		}
		if err := reserve(l.Footprint(b)); err != nil {
			return nil, err
		}
	}
	l.around = l.starts[first]
	l.around.after = l.starts[len(l.chunks)].before - l.starts[last].before
	return b, nil
}

// complete adds to a call's results what lies outside the window buffer of the chunks from first up to last.
func (l *large) complete(i int, results *vector.Vector, first, last int) (*vector.Vector, error) {
	call, summary, open := l.Calls[i], l.summaries[i], l.open(l.Calls[i].Frame)
	before, after := open[0] && first > 0, open[1] && last < len(l.chunks)
	switch {
	case summary == nil || (!before && !after) || l.isRunningFloatSum(call):
		return results, nil
	case call.Func == "first_value" && before, call.Func == "last_value" && after:
		repeated := new(vector.Vector)
		repeated.Repeat(call.Type, endValue(call, summary), results.Len)
		return repeated, nil
	case function.IsWindow(call.Func):
		return results, nil
	}
	var earlier, later span
	if before {
		earlier = span{0, int32(first)}
	}
	if after {
		later = span{int32(last), int32(summary.Len)}
	}
	return l.merge(call.Merged(), results, summary, earlier, later)
}

// reach returns the rows of the window buffer that the shown ones depend on, but for those that a summary stands for.
// It is taken to go on beyond an end of the window buffer that it touches.
func (l *large) reach(call plan.WindowCall, values []*vector.Vector, shown span, summarized bool) span {
	reach, all := span{math.MaxInt32, 0}, l.partitionAt(0)
	cover := func(s span) { reach = span{min(reach.from, s.from), max(reach.to, s.to)} }
	switch call.Func {
	case "row_number", "rank", "dense_rank", "percent_rank", "ntile", function.TaskNumber:
	case "cume_dist":
		reach.to = l.peersAt(shown.to - 1).to
	case "lag", "lead":
		for i := shown.from; i < shown.to; i++ {
			offset := int64(1)
			if len(values) > 1 {
				offset = values[1].Value(int(i)).Int()
			}
			at := int32(min(max(int64(i)+offset*int64(vector.Direction(call.Func == "lag")), 0), int64(all.to)))
			cover(span{at, at})
		}
	default:
		frames := framer{
			Functions: l.Functions, Frame: call.Frame, values: values[len(call.Args):], account: l.results[0],
		}
		for _, i := range []int32{shown.from, shown.to - 1} { // edges only move forward from row to row
			for side, edge := range []plan.FrameEdge{call.Frame.Start, call.Frame.End} {
				if at := []int32{all.from, all.to}[side]; !l.open(call.Frame)[side] {
					at = frames.edge(i, all, edge, int64(side))
					cover(span{at, at})
				} else if !summarized {
					cover(span{at, at})
				}
			}
			if call.Frame.WithoutPeers {
				cover(l.peersAt(i))
			}
		}
	}
	return reach
}

// merge gives each row the aggregate of some summaries, its own result and some more summaries, in that order.
func (l *large) merge(
	call plan.AggCall, results, summaries *vector.Vector, before, after span,
) (*vector.Vector, error) {
	t := &tree{nodes: vector.New(call.Type), starts: []int32{0}, cancelled: l.cancelled, account: l.results[0]}
	t.nodes.Append(summaries)
	outside, err := t.combine(call, 2, func(rows []int32, side int) []int32 {
		return t.cover(rows, []span{before, after}[side], 0)
	})
	if err != nil {
		return nil, err
	}
	t.nodes = outside
	t.nodes.Append(results)
	return t.combine(call, results.Len, func(rows []int32, i int) []int32 { return append(rows, 0, int32(2+i), 1) })
}
