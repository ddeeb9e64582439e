package exec

import (
	"errors"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func (j *join) newTree(
	condition *boxes.Condition, keys *hashtable.Index, rows *vector.Batch, m *meter.Meter,
) (*boxes.Tree, error) {
	if condition == nil {
		return nil, errNoTree
	}
	_, right := condition.Sides()
	values, err := j.computeAll(right, rows, m, nil)
	if err != nil {
		return nil, err
	}
	return boxes.NewTree(condition, values, keyNumbers(keys, rows.Len), keys.Keys, m.Account(0)), nil
}

// rankedBytes is about the size of the values that a condition measures by rank, for some rows of the right side.
func (j *join) rankedBytes(condition *boxes.Condition, rows *vector.Batch) int64 {
	read := eval.Ordinals(plan.Uses(condition.Ranked()...).IDs(), j.right)
	return new(vector.Batch).Project(rows, read).CopiedBytes()
}

var errNoTree = errors.New("the conditions cannot be computed on boxes")

// boxCost is that of looking at one box, in tests of a pair.
const boxCost = 6

// treeSearch is the method that looks through a tree of boxes.
type treeSearch struct {
	finder  *boxes.Finder
	program *eval.Program
	account *meter.Account
	// values has the operands of a batch, of which row is being sought for.
	batch, values *vector.Batch
	row           int32
}

func (j *join) newTreeSearch(condition *boxes.Condition, name string, side *buildSide) method {
	left, _ := condition.Sides()
	bytes := condition.BytesPerRow()*int64(side.count) + j.rankedBytes(condition, side.rows)
	x := j.later(side, name, bytes, func(m *meter.Meter) *laterIndex {
		tree, err := j.newTree(condition, side.index, side.ownRows(), m)
		if err != nil {
			return nil
		}
		return &laterIndex{tree: tree}
	})
	if x == nil {
		return nil
	}
	s := &treeSearch{
		finder: x.tree.NewFinder(), program: eval.Compile(left, j.left, j.meter()), account: j.meter().Account(0),
	}
	if condition.Ranks() && len(j.Conds) > 0 {
		tests := newPairTests(j.Join, j.left, j.right, j.meter())
		var lefts []int32
		s.finder.Verify = func(rights []int32) ([]int32, error) {
			return tests.passing(tests.tested.pair(s.batch, repeat(&lefts, int(s.row), len(rights)), side.rows, rights))
		}
	}
	return s
}

func (s *treeSearch) start(b *vector.Batch, _ []int32) bool {
	var err error
	s.values, err = s.program.Run(b)
	s.batch = b
	return err == nil
}

func (s *treeSearch) partners(row, key int32, enough int) (found []int32, cost int) {
	s.row = row
	found, boxes := s.finder.Find(s.values, int(row), key, enough)
	s.account.Work(boxCost * boxes)
	return found, boxCost * boxes
}
