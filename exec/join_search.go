package exec

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/exec/internal/inverted"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file lets a join find partners by its inequalities, by the equalities of an OR, or by what one side looks for
// in the other.
//
// It computes the sides of a condition for all rows, even those that an earlier condition would have spared.
// So where that fails, the join goes without a search, and fails only if it would have anyway.

// searchBytes is about the most that a search's indexes of some rows need while they are built.
func searchBytes(s plan.Search, rows *vector.Batch) int64 {
	const valuesMarksAndTree, postingAndCount = 64, 128
	switch {
	case s.Sorted != nil:
		return (vector.SortBytesPerRow + valuesMarksAndTree) * int64(rows.Len)
	case s.Containment != nil:
		return inverted.BytesPerByte*rows.Size() + postingAndCount*int64(rows.Len)
	default:
		return int64(len(s.Alternatives)*rows.Len) * hashtable.IndexBytesPerRow
	}
}

// searched returns the expressions of each side that a search compares.
func searched(s plan.Search) (left, right []*plan.Expr) {
	if s.Containment != nil {
		onLeft, onRight := s.Containment.Sides()
		return []*plan.Expr{onLeft}, []*plan.Expr{onRight}
	}
	for _, key := range s.Alternatives {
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
	const fewestRowsPerKey = 8
	_, exprs := searched(j.search)
	if exprs == nil || side.index.Starts == nil || side.count < fewestRowsPerKey*side.index.Keys {
		return
	}
	order := []vector.SortKey{{}}
	for i, key := range j.Nearest {
		if i == 0 {
			order[0].Desc = key.Desc
			continue
		}
		order = append(order, vector.SortKey{Col: len(exprs), Desc: key.Desc, NullsFirst: key.NullsFirst})
		exprs = append(exprs, j.columns.Ref(key.Col))
	}
	values, err := j.computeAll(exprs, side.rows)
	if err != nil {
		return
	}
	if j.search.Containment != nil {
		side.contents = inverted.New(j.search.Containment, values.Cols[0], j.meter().Account(0))
	}
	if j.search.Sorted != nil {
		side.ranges = newRangeIndex(j.search, side.index, values, order)
	}
	for i, key := range j.search.Alternatives {
		column := new(vector.Batch).Project(values, []int{i})
		side.alternatives = append(side.alternatives, hashtable.NewIndex(column, []bool{key.NullsMatch}, nil))
	}
}

func (j *join) computeAll(exprs []*plan.Expr, rows *vector.Batch) (*vector.Batch, error) {
	var columns []types.Type
	for _, e := range exprs {
		columns = append(columns, e.Type)
	}
	values, program := vector.NewBatch(columns), eval.Compile(exprs, j.right, j.meter())
	return values, rows.Chunks(func(b *vector.Batch) error {
		some, err := program.Run(b)
		if err == nil {
			values.Append(some)
		}
		return err
	})
}

// searcher is one task's use of a build side's search.
type searcher struct {
	ranges  *rangeIndex
	probes  []hashtable.Probe
	finder  *inverted.Finder
	program *eval.Program
	// most is how many partners a row needs.
	most int

	values *vector.Batch
	// keys has, for each alternative, the number of each row's key.
	keys  [][]int32
	found []int32
}

// newSearcher returns nil if the side has no search.
func (j *join) newSearcher(side *buildSide) *searcher {
	if side.ranges == nil && side.alternatives == nil && side.contents == nil {
		return nil
	}
	exprs, _ := searched(j.search)
	s := &searcher{ranges: side.ranges, program: eval.Compile(exprs, j.left, j.meter()), most: math.MaxInt}
	if side.contents != nil {
		s.finder = side.contents.NewFinder(j.meter().Account(0))
	}
	for _, index := range side.alternatives {
		s.probes, s.keys = append(s.probes, hashtable.Probe{Index: index}), append(s.keys, nil)
	}
	if j.Keep > 0 {
		s.most = int(j.Keep)
	} else if j.search.Exact && !j.Kind.ShowsRight() && j.Test == nil {
		s.most = 1
	}
	return s
}

// start reports whether the searcher can serve a batch.
func (s *searcher) start(b *vector.Batch) bool {
	var err error
	s.values, err = s.program.Run(b)
	if err != nil {
		return false
	}
	for i := range s.probes {
		keys := repeat(&s.keys[i], hashtable.None, b.Len)
		rows, ids := s.probes[i].Find(new(vector.Batch).Project(s.values, []int{i}))
		for n, row := range rows {
			keys[row] = ids[n]
		}
	}
	return true
}

// partners returns the right rows, of those with its key, that a row of the batch may match.
func (s *searcher) partners(row, key int32) []int32 {
	if s.ranges != nil {
		return s.ranges.find(s.values, int(row), key, s.most, &s.found)
	}
	if s.finder != nil {
		return s.finder.Find(s.values.Cols[0], int(row))
	}
	s.found = s.found[:0]
	for i := range s.probes {
		switch index, id := s.probes[i].Index, s.keys[i][row]; {
		case id == hashtable.None:
		case index.InOrder:
			s.found = append(s.found, id)
		default:
			s.found = append(s.found, index.Of(id)...)
		}
	}
	slices.Sort(s.found)
	return slices.Compact(s.found)
}
