package exec

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// buildSide is a join's right side, indexed by key. Tasks may share it.
type buildSide struct {
	// rows has one more row than count, of NULLs, if the join pads its left rows.
	rows  *vector.Batch
	count int
	index *hashtable.Index
	// usualRows is the index's, or 0 if keys are all that the join asks of a pair.
	usualRows int
	// searches has one for each branch of the join's search, if it uses that.
	searches []searchIndex
	later    *laterIndexes
}

// join is what all parts of one join's work have in common.
type join struct {
	*plan.Join
	*pipeline
	// left and right are the columns of each side's batches.
	left, right, want []plan.ColID
	emit              vector.Emit
	search            plan.Search
	// adapts is set if the search may find many pairs that are not wanted. prepays is set if the build side then
	// reserves room for another index, since it may take all the memory that there is.
	adapts, prepays bool
}

func (p *pipeline) newJoin(n *plan.Join, want []plan.ColID, emit vector.Emit) *join {
	needed := plan.SetOf(want...).Union(n.Uses())
	j := &join{Join: n, pipeline: p, want: want, emit: emit, search: n.Search()}
	if j.search.Branches() == nil && n.Keep == 0 {
		j.search = n.SearchByDifference()
	}
	j.adapts = n.Best != nil || (n.Keep == 0 && !j.search.Exact && len(n.Tested()) > 0)
	j.prepays = j.adapts && len(n.Keys) == 0
	j.left, j.right = needed.Intersect(n.Left.Output()).IDs(), needed.Intersect(n.Right.Output()).IDs()
	return j
}

func (p *pipeline) join(n *plan.Join, want []plan.ColID, emit vector.Emit) error {
	j := p.newJoin(n, want, emit)
	left := func(emit vector.Emit) error { return p.runFor(n, n.Left, j.left, emit) }
	right := func(emit vector.Emit) error { return p.runFor(n, n.Right, j.right, emit) }
	if isBroadcast(n.Right) {
		side, err := once(p, n, "a join's broadcast side",
			func(r *memory.Reservation, t *team.Team) (*buildSide, error) {
				return j.buildShared(right, r, t)
			})
		if err != nil {
			return err
		} else if side != nil {
			return j.stream(side, left, nil)
		}
	}
	return j.joinOrDivide(left, right, 1)
}

var errTooLarge = errors.New("the build side does not fit")

// buildShared gives nil if the rows do not fit, and each task must then join them in parts.
func (j *join) buildShared(right feed, r *memory.Reservation, t *team.Team) (*buildSide, error) {
	rows, err := j.gatherTogether(r, t)
	if rows == nil && err == nil {
		rows, err = j.gatherAlone(right, r)
	}
	if err == nil {
		if side := j.index(rows, r, t); j.prepayForLargeKeys(side) {
			return j.encode(side, t), nil
		}
	}
	r.Release()
	if errors.Is(err, errTooLarge) {
		return nil, nil
	}
	return nil, err
}

// gatherTogether fetches a build side's chunks and has the team copy them. It gives nil if there is no room for both
// copies.
func (j *join) gatherTogether(r *memory.Reservation, t *team.Team) (*vector.Batch, error) {
	read, ok := j.Right.(*plan.Read)
	if !ok || read.Order != nil || !r.TryResize(2*j.bytesOf(read.Input)) {
		return nil, nil
	}
	ordinals := eval.Ordinals(j.right, read.Cols)
	chunks, err := j.shuffle.FetchAll(j.ctx, j.blocks(read.Input), j.columns.Types(read.Cols), ordinals, t)
	if err != nil {
		return nil, err
	}
	isRead := readBy(j.Join, j.right)
	for _, chunk := range chunks {
		flatten(chunk, isRead)
	}
	rows := vector.Concat(j.columns.Types(j.right), chunks, t)
	j.byNode[read].Rows += int64(rows.Len)
	if !j.fits(rows, r) {
		return nil, errTooLarge
	}
	return rows, nil
}

func (j *join) gatherAlone(right feed, r *memory.Reservation) (*vector.Batch, error) {
	rows := vector.NewBatch(j.columns.Types(j.right))
	return rows, right(func(b *vector.Batch) error {
		if rows.Len == 0 {
			j.makeRoom(rows, b, r)
		}
		rows.Append(b)
		if !j.fits(rows, r) {
			return errTooLarge
		}
		return nil
	})
}

// encode gives each column that repeats a few strings a small dictionary, so that what follows the join works on each
// just once.
func (j *join) encode(side *buildSide, t *team.Team) *buildSide {
	const mostStrings = 1024
	_, keys := j.KeyExprs()
	isKey := plan.Uses(keys...).Has
	for i, col := range side.rows.Cols {
		if col.Layout == types.Bytes && !col.IsNested() && col.Len >= 4*mostStrings && !isKey(j.right[i]) {
			side.rows.Cols[i] = cmp.Or(hashtable.Encode(col, mostStrings, t), col)
		}
	}
	return side
}

// makeRoom sizes a build side that is read from a shuffle by its first batch, since growing by steps would copy and
// clear it twice over.
func (j *join) makeRoom(rows, first *vector.Batch, r *memory.Reservation) {
	read, ok := j.Right.(*plan.Read)
	if !ok || len(read.Cols) != len(j.right) || first.Size() == 0 {
		return
	}
	bytes := j.bytesOf(read.Input)
	bytes += bytes / 16
	if r.TryResize(bytes) { // the first batch is only roughly like the rest
		rows.Reserve(first, float64(bytes)/float64(first.Size()))
	}
}

// fits reserves for a build side. One batch always fits.
func (j *join) fits(rows *vector.Batch, r *memory.Reservation) bool {
	return (r.Fits(rows.Footprint()+j.indexBytes(rows)) && rows.Len < math.MaxInt32/2) || isOneBatch(rows)
}

// indexBytes is what a build side needs besides its rows.
func (j *join) indexBytes(rows *vector.Batch) int64 {
	return hashtable.IndexBytesPerRow*int64(rows.Len) + searchBytes(j.search, rows) + j.prepaid(rows)
}

// isOneBatch reports whether rows are too few for spilling them to help.
func isOneBatch(rows *vector.Batch) bool {
	return rows.Len <= 1 || (rows.Len <= vector.BatchSize && rows.CopiedBytes() <= vector.MaxBatchBytes)
}

// stream passes the left side by a build side. m is nil unless that is only some of the rows that the left ones may
// match.
func (j *join) stream(side *buildSide, left feed, m *matches) error {
	if side.count == 0 && !j.Kind.KeepsUnmatchedLeft() {
		return nil
	}
	if j.isBetterSwapped(side) {
		return j.newJoin(j.Swap(), j.want, j.emit).joinOrDivide(side.rows.Chunks, left, maxRounds)
	}
	if j.wantsNoPair(side) {
		anti, n := *j, *j.Join
		anti.Join, n.Kind, n.NullOnly = &n, plan.Anti, 0
		return anti.stream(side, left, m) // It pads its rows just as a left join does.
	}
	defer j.lendBuffers()()
	joiner := newJoiner(j.Join, side, j.left, j.right, j.want, j.columns, j.meter(), j.emit)
	joiner.cancelled, joiner.passPart = j.ctx.Err, j.passPart
	joiner.matches, joiner.searcher = m, j.newSearcher(side)
	if j.adapts {
		joiner.chooser = &chooser{join: j, side: side, planned: joiner.planned}
	}
	if err := left(joiner.probe); err != nil {
		return err
	}
	return joiner.finish()
}

// wantsNoPair reports whether only rows with a NULL in some column are wanted, and no pair can have one.
func (j *join) wantsNoPair(side *buildSide) bool {
	if j.NullOnly == 0 {
		return false
	}
	valid := side.rows.Cols[slices.Index(j.right, j.NullOnly)].Valid
	return j.Compares(j.NullOnly) || valid == nil || valid.Count(side.count) == side.count
}

// manyRowsPerKey is where trying all the pairs with equal keys begins to cost far more than searching them.
const manyRowsPerKey = 256

// isBetterSwapped picks out a right semi or anti join whose keys have many rows. It would list every pair that passes,
// where with its sides swapped it stops at each row's first.
func (j *join) isBetterSwapped(side *buildSide) bool {
	return !j.Kind.ShowsLeft() && len(j.Conds) > 0 && side.usualRows >= manyRowsPerKey
}

func isBroadcast(n plan.Node) bool {
	if union, ok := n.(*plan.Union); ok {
		return !slices.ContainsFunc(union.Branches, func(branch plan.Node) bool { return !isBroadcast(branch) })
	}
	read, ok := n.(*plan.Read)
	return ok && read.Input.Access == plan.Everything
}

// keyOrdinals returns where in a layout each key is. The keys are plain columns.
func keyOrdinals(keys []*plan.Expr, layout []plan.ColID) []int {
	ordinals := make([]int, len(keys))
	for i, key := range keys {
		ordinals[i] = slices.Index(layout, key.Col)
	}
	return ordinals
}

func nullsMatching(keys []plan.JoinKey) []bool {
	nullsMatch := make([]bool, len(keys))
	for i, key := range keys {
		nullsMatch[i] = key.NullsMatch
	}
	return nullsMatch
}

// index takes the reservation that holds the rows.
func (j *join) index(rows *vector.Batch, r *memory.Reservation, t *team.Team) *buildSide {
	n, layout := j.Join, j.right
	_, keys := n.KeyExprs()
	nullsMatch := nullsMatching(n.Keys)
	side := &buildSide{
		rows:  rows,
		count: rows.Len,
		index: hashtable.NewIndex(new(vector.Batch).Project(rows, keyOrdinals(keys, layout)), nullsMatch, t),
		later: &laterIndexes{reservation: r, prepaid: j.prepaid(rows)},
	}
	if len(n.Conds) > 0 || n.Test != nil || n.Best != nil {
		side.usualRows = side.index.UsualRows()
	}
	if !j.isBetterSwapped(side) {
		j.indexForSearch(side)
	}
	if n.Kind == plan.Left || n.Kind == plan.Full {
		rows.AppendNulls()
	}
	for _, col := range rows.Cols {
		col.SealWith(t) // strings leave the join as codes into these
	}
	return side
}

// pairing makes batches of some columns from pairs of a left and a right row.
type pairing struct {
	left, right *picker
	ordinals    []int // of the wanted columns, among left's and then right's
	both, out   vector.Batch
}

func newPairing(want, left, right []plan.ColID) *pairing {
	wanted := plan.SetOf(want...)
	fromLeft, fromRight := wanted.Intersect(plan.SetOf(left...)).IDs(), wanted.Intersect(plan.SetOf(right...)).IDs()
	return &pairing{
		left:     newPicker(fromLeft, left),
		right:    newPicker(fromRight, right),
		ordinals: eval.Ordinals(want, slices.Concat(fromLeft, fromRight)),
	}
}

func (p *pairing) pair(left *vector.Batch, leftRows []int32, right *vector.Batch, rightRows []int32) *vector.Batch {
	p.both.Cols = append(
		append(p.both.Cols[:0], p.left.pick(left, leftRows).Cols...), p.right.pick(right, rightRows).Cols...,
	)
	p.both.Len = len(leftRows)
	return p.out.Project(&p.both, p.ordinals)
}
