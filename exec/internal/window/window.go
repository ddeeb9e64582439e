// Package window computes window functions over rows that are in order and make up whole partitions.
package window

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Footprint returns about what computing the calls on b needs.
func (f *Functions) Footprint(b *vector.Batch) int64 {
	const perRowAndCall = 64
	return b.Footprint() + int64(b.Len*perRowAndCall*len(f.Calls))
}

// Functions is an operator's calls. It belongs to one goroutine.
type Functions struct {
	*plan.Window
	partitionKeys, orderKeys []int
	programs                 []*eval.Program
	cancelled                func() error
	// task is the number of the task that runs them.
	task int64
	// results has an account for what each call builds.
	results []*meter.Account

	// Runs of rows are given by their starts and then the end. partitionOf and peersOf number each row's.
	partitions, peers    []int32
	partitionOf, peersOf []int32

	// around is zero unless the rows are only a window buffer within one partition.
	around surroundings
	// carried then has, for each running sum of floats, that of the rows before it.
	carried []types.Value
}

// New prepares the calls for batches whose columns are layout.
func New(n *plan.Window, layout []plan.ColID, task int32, m *meter.Meter) *Functions {
	f := &Functions{Window: n, cancelled: m.Cancelled, task: int64(task)}
	f.partitionKeys = eval.Ordinals(n.Partition, layout)
	for _, key := range plan.SortKeys(n.Order, layout) {
		f.orderKeys = append(f.orderKeys, key.Col)
	}
	for _, call := range n.Calls {
		f.programs = append(f.programs, eval.Compile(call.Exprs(), layout, m))
		f.results = append(f.results, m.Account(0))
	}
	return f
}

// Run returns each call's results, good until the next Run and only as long as b is.
func (f *Functions) Run(b *vector.Batch) ([]*vector.Vector, error) {
	f.findRuns(b)
	return f.computeAll(b)
}

func (f *Functions) findRuns(b *vector.Batch) {
	starts := make([]bool, b.Len)
	f.partitions, f.partitionOf = runs(b, f.partitionKeys, starts, f.partitions, f.partitionOf)
	f.peers, f.peersOf = runs(b, f.orderKeys, starts, f.peers, f.peersOf)
}

// computeAll follows findRuns.
func (f *Functions) computeAll(b *vector.Batch) ([]*vector.Vector, error) {
	results := make([]*vector.Vector, len(f.Calls))
	for i, call := range f.Calls {
		values, err := f.programs[i].Run(b)
		if err != nil {
			return nil, err
		}
		columns := values.Cols
		if f.carried != nil && !f.carried[i].Null {
			columns = append([]*vector.Vector{carryInto(columns[0], f.carried[i])}, columns[1:]...)
		}
		results[i], err = f.compute(call, columns, f.results[i])
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// runs marks in starts each row that differs in some key from the one before, and returns the runs between all the
// marks.
func runs(b *vector.Batch, keys []int, starts []bool, edges, of []int32) ([]int32, []int32) {
	for _, key := range keys {
		markChanges(starts, b.Cols[key])
	}
	edges, of = edges[:0], vector.Resize(of, b.Len)
	for i, start := range starts {
		if start || i == 0 {
			edges = append(edges, int32(i))
		}
		of[i] = int32(len(edges) - 1)
	}
	return append(edges, int32(b.Len)), of
}

func markChanges(starts []bool, v *vector.Vector) {
	if v.Type.IsWord() && v.Valid == nil {
		words := v.Int64s(new([]int64))
		for i := 1; i < len(words); i++ {
			starts[i] = starts[i] || words[i-1] != words[i]
		}
		return
	}
	for i := 1; i < v.Len; i++ {
		starts[i] = starts[i] || !vector.Same(v, i-1, v, i)
	}
}

// span is the rows from one up to another.
type span struct{ from, to int32 }

func (f *Functions) partitionAt(i int32) span {
	return span{f.partitions[f.partitionOf[i]], f.partitions[f.partitionOf[i]+1]}
}
func (f *Functions) peersAt(i int32) span {
	return span{f.peers[f.peersOf[i]], f.peers[f.peersOf[i]+1]}
}

// rowIndex counts a row from 0 in its partition, and size counts the partition's rows.
func (f *Functions) rowIndex(i int32, all span) int64 { return f.around.before + int64(i-all.from) }
func (f *Functions) size(all span) int64              { return f.rowIndex(all.to, all) + f.around.after }

func (f *Functions) rowsBeforePeers(i int32, all span) int64 {
	if first := f.peersAt(i).from; first > 0 {
		return f.rowIndex(first, all)
	}
	return f.around.beforePeers
}

// compute takes the values of the call's Exprs.
func (f *Functions) compute(
	call plan.WindowCall, values []*vector.Vector, account *meter.Account,
) (*vector.Vector, error) {
	args := values[:len(call.Args)]
	frames := framer{Functions: f, Frame: call.Frame, values: values[len(call.Args):], account: account}
	// The functions copy their arguments, of which a constant has so far taken no room.
	if err := account.Hold((&vector.Batch{Cols: args}).CopiedBytes()); err != nil {
		return nil, err
	}
	switch call.Func {
	case "row_number":
		return fill(f, call, func(i int32, all span) int64 { return f.rowIndex(i, all) + 1 }), nil
	case function.TaskNumber:
		return fill(f, call, func(int32, span) int64 { return f.task }), nil
	case "rank":
		return fill(f, call, func(i int32, all span) int64 { return f.rowsBeforePeers(i, all) + 1 }), nil
	case "dense_rank":
		return fill(f, call, func(i int32, all span) int64 {
			return f.around.groups + int64(f.peersOf[i]-f.peersOf[all.from]) + 1
		}), nil
	case "percent_rank":
		return fill(f, call, func(i int32, all span) float64 {
			return float64(f.rowsBeforePeers(i, all)) / float64(max(f.size(all)-1, 1))
		}), nil
	case "cume_dist":
		return fill(f, call, func(i int32, all span) float64 {
			return float64(f.rowIndex(f.peersAt(i).to, all)) / float64(f.size(all))
		}), nil
	case "ntile":
		return f.ntile(call, args[0])
	case "lag", "lead":
		return f.neighbour(args, int64(vector.Direction(call.Func == "lag"))), nil
	case "first_value", "last_value", "nth_value":
		return frames.nth(args, call.Func == "last_value")
	default:
		return frames.aggregate(call.AggCall, args[0])
	}
}

func fill[T vector.Fixed](f *Functions, call plan.WindowCall, value func(i int32, partition span) T) *vector.Vector {
	out := new(vector.Vector)
	dst := vector.Make[T](out, call.Type, len(f.partitionOf))
	for p, to := range f.partitions[1:] {
		all := span{f.partitions[p], to}
		for i := all.from; i < to; i++ {
			dst[i] = value(i, all)
		}
	}
	return out
}

// ntile gives the first tiles one more row each, where they cannot all have as many.
func (f *Functions) ntile(call plan.WindowCall, counts *vector.Vector) (_ *vector.Vector, err error) {
	out := fill(f, call, func(i int32, all span) int32 {
		tiles, rows, rowIndex := counts.Rank(int(all.from)), f.size(all), f.rowIndex(i, all)
		if tiles <= 0 {
			if !counts.IsNull(int(all.from)) {
				err = sqlerr.New(sqlerr.InvalidNtile, "argument of ntile must be greater than zero")
			}
			return 0
		}
		size, larger := rows/tiles, rows%tiles
		if rowIndex < larger*(size+1) {
			return int32(rowIndex/(size+1) + 1)
		}
		return int32((rowIndex-larger)/size + 1)
	})
	out.AddNulls(counts)
	return out, err
}

// picked returns the given rows of some vectors laid end to end, with a NULL after them.
func picked(rows []int32, sources ...*vector.Vector) *vector.Vector {
	all, out := vector.New(sources[0].Type), new(vector.Vector)
	for _, source := range sources {
		all.Append(source)
	}
	all.AppendValue(types.Null)
	out.Pick(all, rows)
	return out
}

func (f *Functions) neighbour(args []*vector.Vector, direction int64) *vector.Vector {
	sources := slices.Concat(args[:1], args[min(2, len(args)):]) // the values, and any defaults
	n := int32(args[0].Len)
	rows, null := make([]int32, n), n*int32(len(sources))
	for i := range n {
		offset := types.IntValue(1)
		if len(args) > 1 {
			offset = args[1].Value(int(i))
		}
		switch all, at := f.partitionAt(i), int64(i)+direction*offset.Int(); {
		case offset.Null:
			rows[i] = null
		case int64(all.from) <= at && at < int64(all.to):
			rows[i] = int32(at)
		default:
			rows[i] = min(n+i, null)
		}
	}
	return picked(rows, sources...)
}
