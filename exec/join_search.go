package exec

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/exec/internal/inverted"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file lets a join find partners by its inequalities, by what one side looks for in the other, or by the branches
// of an OR.
//
// It computes the sides of a condition for all rows, even those that an earlier condition would have spared.
// So where that fails, the join goes without a search, and fails only if it would have anyway.

// searchIndex serves one branch of a search. One of its fields is set.
type searchIndex struct {
	ranges   *rangeIndex
	contents *inverted.Index
	keys     *hashtable.Index
	tree     *boxes.Tree
}

// searchBytes is about the most that a search's indexes of some rows need while they are built.
func searchBytes(search plan.Search, rows *vector.Batch) (bytes int64) {
	const valuesMarksAndTree, valuesAndBoxes = 64, 128
	for _, s := range search.Branches() {
		switch {
		case s.Sorted != nil:
			bytes += (vector.SortBytesPerRow + valuesMarksAndTree) * int64(rows.Len)
		case s.Computed != nil:
			bytes += (vector.SortBytesPerRow + valuesAndBoxes) * int64(rows.Len)
		case s.Containment != nil:
			bytes += inverted.BytesPerByte*rows.Size() + inverted.BytesPerRow(s.Containment)*int64(rows.Len)
		default:
			bytes += hashtable.IndexBytesPerRow * int64(rows.Len)
		}
	}
	return bytes
}

// searched returns the expressions of each side that a branch of a search compares.
func searched(s plan.Search) (left, right []*plan.Expr) {
	if s.Containment != nil {
		onLeft, onRight := s.Containment.Sides()
		return []*plan.Expr{onLeft}, []*plan.Expr{onRight}
	}
	for _, key := range s.Keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	for _, q := range s.Sorted {
		left, right = append(left, q.Left), []*plan.Expr{q.Right}
	}
	if s.Other != nil {
		left, right = append(left, s.Other.Left), append(right, s.Other.Right)
	}
	return left, right
}

// indexForSearch adds to a build side what its search needs, if its keys have enough rows for that to pay.
func (j *join) indexForSearch(side *buildSide) {
	fewestRowsPerKey := max(8, 2*len(j.search.Alternatives))
	// The other indexes cost more to build, and a <> usually rules out little.
	if sorted := j.search.Sorted; (sorted == nil || sorted[0].IsDifference()) && len(j.Keys) > 0 {
		fewestRowsPerKey = max(fewestRowsPerKey, 64)
	}
	if j.search.Branches() != nil && side.usualRows >= fewestRowsPerKey {
		defer j.lendBuffers()()
		side.searches = j.indexBranches(side, j.meter())
	}
}

// indexBranches returns nil unless all can be built.
func (j *join) indexBranches(side *buildSide, m *meter.Meter) (all []searchIndex) {
	for _, s := range j.search.Branches() {
		index, err := j.indexBranch(s, side, m)
		if err != nil {
			return nil
		}
		all = append(all, index)
	}
	return all
}

func (j *join) indexBranch(s plan.Search, side *buildSide, m *meter.Meter) (x searchIndex, err error) {
	if s.Computed != nil {
		x.tree, err = j.newTree(boxes.Of(s.Computed), side.index, side.rows, m)
		return x, err
	}
	_, exprs := searched(s)
	order := []vector.SortKey{{}}
	for i, key := range j.Nearest {
		if i == 0 {
			order[0].Desc = key.Desc
			continue
		}
		order = append(order, vector.SortKey{Col: len(exprs), Desc: key.Desc, NullsFirst: key.NullsFirst})
		exprs = append(exprs, j.columns.Ref(key.Col))
	}
	switch values, err := j.computeAll(exprs, side.rows, m, nil); {
	case err != nil:
		return x, err
	case s.Containment != nil:
		keyOf := keyNumbers(side.index, values.Len)
		x.contents = inverted.New(s.Containment, values.Cols[0], keyOf, m.Account(0))
	case s.Sorted != nil:
		x.ranges = newRangeIndex(s, side.index, values, order)
	default:
		x.keys = hashtable.NewIndex(values, nullsMatching(s.Keys), nil)
	}
	return x, nil
}

// keyNumbers returns the number of each row's key, or hashtable.None.
func keyNumbers(keys *hashtable.Index, rows int) []int32 {
	keyOf := slices.Repeat([]int32{hashtable.None}, rows)
	for key := range int32(keys.Keys) {
		for _, row := range keys.Of(key) {
			keyOf[row] = key
		}
	}
	return keyOf
}

// computeAll has an account hold the values, unless that is nil since they have been reserved.
func (j *join) computeAll(
	exprs []*plan.Expr, rows *vector.Batch, m *meter.Meter, account *meter.Account,
) (*vector.Batch, error) {
	var columns []types.Type
	for _, e := range exprs {
		columns = append(columns, e.Type)
	}
	values, program := vector.NewBatch(columns), eval.Compile(exprs, j.right, m)
	return values, rows.Chunks(func(b *vector.Batch) error {
		some, err := program.Run(b)
		if err != nil {
			return err
		}
		values.Append(some)
		return account.Hold(values.Footprint())
	})
}

// searcher is one task's use of a build side's search.
type searcher struct {
	branches []*branchSearcher
	// isExact is set if every pair that it finds passes the join's conditions.
	isExact bool
	found   []int32
}

type branchSearcher struct {
	searchIndex
	finder  *inverted.Finder
	boxes   *boxes.Finder
	account *meter.Account
	probe   hashtable.Probe
	program *eval.Program
	// most is how many partners a row needs.
	most int

	values *vector.Batch
	// ids has the number in keys of each row's key.
	ids, found []int32
}

// newSearcher returns nil if the side has no search.
func (j *join) newSearcher(side *buildSide) *searcher {
	if side.searches == nil {
		return nil
	}
	s := &searcher{isExact: j.search.Exact && !j.adapts}
	for i, branch := range j.search.Branches() {
		exprs, _ := searched(branch)
		b := &branchSearcher{searchIndex: side.searches[i], account: j.meter().Account(0), most: math.MaxInt}
		b.probe.Index = b.keys
		if b.contents != nil {
			b.finder = b.contents.NewFinder(b.account)
		} else if b.tree != nil {
			b.boxes = b.tree.NewFinder()
			exprs, _ = b.tree.Sides()
		}
		b.program = eval.Compile(exprs, j.left, j.meter())
		if j.Keep > 0 {
			b.most = int(j.Keep)
		} else if j.search.Exact && !j.Kind.ShowsRight() && j.Test == nil {
			b.most = 1
		}
		s.branches = append(s.branches, b)
	}
	return s
}

// start reports whether the searcher can serve a batch.
func (s *searcher) start(batch *vector.Batch) bool {
	for _, b := range s.branches {
		var err error
		b.values, err = b.program.Run(batch)
		if err != nil {
			return false
		}
		if b.keys != nil {
			repeat(&b.ids, hashtable.None, batch.Len)
			rows, ids := b.probe.Find(b.values)
			for n, row := range rows {
				b.ids[row] = ids[n]
			}
		}
	}
	return true
}

// partners returns the right rows, of all those with its key, that a row of the batch may match. Each branch gives
// no more than enough.
func (s *searcher) partners(row, key int32, all []int32, enough int) []int32 {
	const worthMerging = 8 // Sorting a row costs about as much as testing this many.
	if len(s.branches) == 1 {
		return s.branches[0].partners(row, key, all, enough)
	}
	s.found = s.found[:0]
	for _, b := range s.branches {
		some := b.partners(row, key, all, enough)
		if enough >= len(all) && worthMerging*(len(s.found)+len(some)) > len(all) {
			return all
		}
		s.found = append(s.found, some...)
	}
	slices.Sort(s.found)
	return slices.Compact(s.found)
}

func (b *branchSearcher) partners(row, key int32, all []int32, enough int) []int32 {
	some := b.find(row, key, all, enough)
	return some[:min(len(some), enough)]
}

func (b *branchSearcher) find(row, key int32, all []int32, enough int) []int32 {
	switch {
	case b.ranges != nil:
		return b.ranges.find(b.values, int(row), key, min(b.most, enough), &b.found)
	case b.finder != nil:
		return b.finder.Find(b.values.Cols[0], int(row), key, all)
	case b.boxes != nil:
		found, looks := b.boxes.Find(b.values, int(row), key, enough)
		b.account.Work(boxCost * looks)
		return found
	case b.ids[row] == hashtable.None:
		return nil
	case b.keys.InOrder:
		return b.ids[row : row+1]
	default:
		return b.keys.Of(b.ids[row])
	}
}
