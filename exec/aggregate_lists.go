package exec

import (
	"cmp"
	"runtime/debug"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// joiningLists finishes an aggregate's lists in memory.
func (p *pipeline) joiningLists(n *plan.Aggregate, output []plan.ColID, emit vector.Emit) vector.Emit {
	exprs := make([]*plan.Expr, len(output))
	for i, id := range output {
		exprs[i] = p.columns.Ref(id)
	}
	for i, call := range n.Calls {
		if call.IsList() {
			exprs[len(n.Keys)+i] = &plan.Expr{
				Op: plan.OpCall, Type: call.Type, Func: call.Func, Args: []*plan.Expr{call.Ref()},
			}
		}
	}
	join := eval.Computing(exprs, output, p.meter(), emit)
	return func(b *vector.Batch) error { return b.Chunks(join) }
}

// Dividing groups by hash would not make one group's list any shorter. So an aggregation that has lists spills into a
// sort: a row for each group's other results so far, and one for each run of a list's items. They come back in order,
// to be joined as they pass.

// batchOfLists is how many bytes of lists are enough for a batch.
const batchOfLists = 1 << 20

// listSpill sorts rows that have an aggregate's output, then the key of their items, and then a serial number that
// settles ties.
type listSpill struct {
	*exchange.Sorter
	of     *plan.Aggregate
	rows   *vector.Batch
	serial int64
}

func (a *aggregator) newListSpill() *listSpill {
	n := len(a.output)
	schema := exchange.Schema{Columns: append(slices.Clip(a.output), types.Of(types.Bytea), types.Of(types.Int8))}
	for _, col := range slices.Concat(vector.Identity(len(a.Keys)), []int32{int32(n), int32(n + 1)}) {
		schema.Order = append(schema.Order, vector.SortKey{Col: int(col)})
	}
	return &listSpill{
		Sorter: a.pipeline.shuffle.NewSorter(schema), of: a.Aggregate, rows: vector.NewBatch(schema.Columns),
	}
}

// add takes groups with their results so far.
func (s *listSpill) add(groups *vector.Batch) error {
	return groups.Chunks(func(groups *vector.Batch) error {
		err := s.sort(groups, vector.Identity(groups.Len), func(call int) bool { return !s.of.Calls[call].IsList() })
		for i, call := range s.of.Calls {
			if err == nil && call.IsList() {
				err = s.addItems(groups, i)
			}
		}
		return err
	})
}

func (s *listSpill) addItems(groups *vector.Batch, call int) error {
	col := len(s.of.Keys) + call
	runs, keys, none := s.rows.Cols[col], s.rows.Cols[len(groups.Cols)], func(int) bool { return false }
	var of []int32
	for g := range groups.Len {
		for key, run := range function.Runs(groups.Cols[col].Peek(g).Str) {
			keys.AppendValue(types.TextValue(key))
			runs.AppendValue(types.TextValue(run))
			of = append(of, int32(g))
			if len(of) < vector.BatchSize && runs.Size() < batchOfLists {
				continue
			}
			if err := s.sort(groups, of, none); err != nil {
				return err
			}
			of = of[:0]
		}
	}
	return s.sort(groups, of, none)
}

// sort completes a row for each of some groups, with their keys and the results that it is to keep. What a row still
// lacks is NULL.
func (s *listSpill) sort(groups *vector.Batch, of []int32, keeps func(call int) bool) error {
	defer s.rows.Reset()
	for i, col := range groups.Cols {
		if i < len(s.of.Keys) || keeps(i-len(s.of.Keys)) {
			s.rows.Cols[i].AppendRows(col, of)
		}
	}
	serials := vector.Extend[int64](s.rows.Cols[len(groups.Cols)+1], len(of))
	for i := range serials {
		serials[i], s.serial = s.serial, s.serial+1
	}
	for _, col := range s.rows.Cols {
		for col.Len < len(of) {
			col.AppendFrom(&types.Null)
		}
	}
	s.rows.Len = len(of)
	return s.Add(s.rows)
}

// listJoiner makes an aggregate's results from the rows of a listSpill.
type listJoiner struct {
	// keys has a row for each group of the next batch, and the last of them may have more to come.
	keys *vector.Batch
	// results has an accumulator for each call.
	results     []function.Accumulator
	lists       []*growingList
	reservation *memory.Reservation
	emit        vector.Emit
	groups      []int32
}

// joinLists emits all that has been spilled.
func (a *aggregator) joinLists() error {
	// A list may be a mapped file, and a disk that fails must fail only the query.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	j := &listJoiner{keys: vector.NewBatch(a.output[:len(a.Keys)]), reservation: a.reservation, emit: a.emit}
	for _, call := range a.Calls {
		result := call.Merged().Aggregate().New(call.Type)
		if call.IsList() {
			list := &growingList{
				List: function.ListOf(call.Func), result: call.Type, text: a.pipeline.shuffle.NewBuffer(),
			}
			defer list.text.Reset()
			result, j.lists = list, append(j.lists, list)
		}
		j.results = append(j.results, result)
	}
	if err := a.lists.Drain(a.pipeline.checked(j.add)); err != nil {
		return err
	}
	return j.flush()
}

// add ends a batch of results where the first group begins, if it is long enough by then.
func (j *listJoiner) add(b *vector.Batch) error {
	keys, from := &vector.Batch{Cols: b.Cols[:len(j.keys.Cols)], Len: b.Len}, 0
	isFull := j.keys.Len >= vector.BatchSize ||
		slices.ContainsFunc(j.lists, func(l *growingList) bool { return l.text.Len() >= batchOfLists })
	for row := range int32(b.Len) {
		if j.keys.Len == 0 || !vector.SameRow(keys, int(row), j.keys, j.keys.Len-1) {
			if isFull {
				if err := j.accumulate(b, from); err != nil {
					return err
				} else if err := j.flush(); err != nil {
					return err
				}
				from, isFull = int(row), false
			}
			j.keys.AppendRows(keys, []int32{row})
		}
		j.groups = append(j.groups, int32(j.keys.Len-1))
	}
	return j.accumulate(b, from)
}

// accumulate adds the rows from one on that have been given their groups.
func (j *listJoiner) accumulate(b *vector.Batch, from int) error {
	var arg vector.Vector
	var bytes int64
	for i, result := range j.results {
		arg.Slice(b.Cols[len(j.keys.Cols)+i], from, from+len(j.groups))
		if err := result.Add(&arg, function.Groups{Of: j.groups, Count: j.keys.Len}); err != nil {
			return err
		}
		bytes += result.Footprint()
	}
	j.groups = j.groups[:0]
	return j.reservation.Resize(bytes)
}

func (j *listJoiner) flush() error {
	out, err := withResults(j.keys, j.results, make([]vector.Vector, len(j.results)))
	if err == nil {
		err = j.emit(out)
	}
	j.keys.Reset()
	for _, list := range j.lists {
		list.text.Reset()
	}
	return err
}

// growingList is a list's accumulator for items that come in order, group after group. Its result is good until text is
// reset.
type growingList struct {
	*function.List
	result types.Type
	text   *exchange.Buffer
	// offsets has the start of each group's text so far, and empty lists the groups that have no item.
	offsets []int64
	empty   []int
	isOpen  bool
	joined  []byte
}

func (l *growingList) Add(items *vector.Vector, groups function.Groups) error {
	for row, g := range groups.Of {
		if items.IsNull(row) {
			continue
		}
		l.reach(int(g))
		l.joined, l.isOpen = l.Append(l.joined, vector.String(items.Bytes(row)), !l.isOpen), true
	}
	return l.write()
}

// reach closes the groups before g.
func (l *growingList) reach(g int) {
	for len(l.offsets) <= g {
		if l.isOpen {
			l.joined, l.isOpen = append(l.joined, l.Close...), false
		} else if len(l.offsets) > 0 {
			l.empty = append(l.empty, len(l.offsets)-1)
		}
		l.offsets = append(l.offsets, l.text.Len()+int64(len(l.joined)))
	}
}

func (l *growingList) write() error {
	err := l.text.Append(l.joined)
	l.joined = l.joined[:0]
	if len(l.offsets) > 0 && l.text.Len()-l.offsets[len(l.offsets)-1] > int64(memory.GB) { // as in PostgreSQL
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "an aggregate's result exceeds 1GB")
	}
	return err
}

func (l *growingList) Result(out *vector.Vector, n int) error {
	l.reach(n)
	written := l.write()
	text, err := l.text.Bytes()
	out.Slice(&vector.Vector{Type: l.result, Layout: types.Bytes, Len: n, Data: text, Offsets: l.offsets}, 0, n)
	for _, g := range l.empty {
		out.SetNull(g)
	}
	l.offsets, l.empty = l.offsets[:0], l.empty[:0]
	return cmp.Or(written, err)
}

func (l *growingList) Footprint() int64 { return int64(cap(l.joined)) }
