package exec

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// buildSide is a join's right side, indexed by key. It does not change, so tasks may share it.
type buildSide struct {
	// rows has one more row than count, of NULLs, if the join pads its left rows.
	rows  *vector.Batch
	count int
	index *hashtable.Index
}

func (p *pipeline) join(n *plan.Join, want []plan.ColID, emit vector.Emit) error {
	needed := plan.SetOf(want...).Union(n.Uses())
	left, right := needed.Intersect(n.Left.Output()).IDs(), needed.Intersect(n.Right.Output()).IDs()
	build := func(r *memory.Reservation) (*buildSide, error) { return p.build(n, right, r) }
	var side *buildSide
	var err error
	if isBroadcast(n.Right) {
		side, err = once(p, n, "a join's broadcast side", build)
	} else {
		reservation := p.shuffle.Reserve("a join's build side")
		defer reservation.Release()
		side, err = build(reservation)
	}
	if err != nil || (side.count == 0 && !n.Kind.KeepsUnmatchedLeft()) {
		return err
	}
	j := newJoiner(n, side, left, right, want, p.columns, emit)
	j.cancelled = p.ctx.Err
	if err := p.run(n.Left, left, j.probe); err != nil {
		return err
	}
	return j.finish()
}

func isBroadcast(n plan.Node) bool {
	if union, ok := n.(*plan.Union); ok {
		return !slices.ContainsFunc(union.Branches, func(branch plan.Node) bool { return !isBroadcast(branch) })
	}
	read, ok := n.(*plan.Read)
	return ok && read.Input.Access == plan.Everything
}

func keyPlaces(keys []*plan.Expr, layout []plan.ColID) []int {
	places := make([]int, len(keys))
	for i, key := range keys {
		places[i] = slices.Index(layout, key.Col)
	}
	return places
}

func (p *pipeline) build(n *plan.Join, layout []plan.ColID, r *memory.Reservation) (*buildSide, error) {
	rows := vector.NewBatch(p.columns.Types(layout))
	err := p.run(n.Right, layout, func(b *vector.Batch) error {
		if rows.Append(b); rows.Len > math.MaxInt32/2 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "a join's build side has more than a billion rows in one partition")
		}
		return r.Resize(rows.Footprint() + hashtable.IndexBytesPerRow*int64(rows.Len))
	})
	if err != nil {
		return nil, err
	}
	_, keys := n.KeyExprs()
	nullsMatch := make([]bool, len(keys))
	for i, key := range n.Keys {
		nullsMatch[i] = key.NullsMatch
	}
	side := &buildSide{rows: rows, count: rows.Len, index: hashtable.NewIndex(new(vector.Batch).Project(rows, keyPlaces(keys, layout)), nullsMatch)}
	if n.Kind == plan.Left || n.Kind == plan.Full {
		rows.AppendValues(slices.Repeat([]types.Value{types.Null}, len(layout))...)
	}
	for _, col := range rows.Cols {
		col.Seal() // strings leave the join as codes into these
	}
	return side, nil
}

// pairing makes batches of some columns from pairs of a left and a right row.
type pairing struct {
	left, right *picker
	places      []int // of the wanted columns, among left's and then right's
	both, out   vector.Batch
}

func newPairing(want, left, right []plan.ColID) *pairing {
	wanted := plan.SetOf(want...)
	fromLeft, fromRight := wanted.Intersect(plan.SetOf(left...)).IDs(), wanted.Intersect(plan.SetOf(right...)).IDs()
	return &pairing{left: newPicker(fromLeft, left), right: newPicker(fromRight, right), places: eval.Places(want, slices.Concat(fromLeft, fromRight))}
}

func (p *pairing) pair(left *vector.Batch, leftRows []int32, right *vector.Batch, rightRows []int32) *vector.Batch {
	p.both.Cols = append(append(p.both.Cols[:0], p.left.pick(left, leftRows).Cols...), p.right.pick(right, rightRows).Cols...)
	p.both.Len = len(leftRows)
	return p.out.Project(&p.both, p.places)
}
