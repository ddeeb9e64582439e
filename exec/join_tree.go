package exec

import (
	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// treeSearch is the method that looks through a tree of boxes.
type treeSearch struct {
	finder  *boxes.Finder
	program *eval.Program
	account *meter.Account
	values  *vector.Batch
}

func (j *join) newTreeSearch(condition *boxes.Condition, name string, side *buildSide) method {
	left, right := condition.Sides()
	x := j.later(side, name, condition.BytesPerRow()*int64(side.count), func(m *meter.Meter) *laterIndex {
		values, err := j.computeAll(right, side.ownRows(), m, nil)
		if err != nil {
			return nil
		}
		keyOf := keyNumbers(side.index, side.count)
		return &laterIndex{tree: boxes.NewTree(condition, values, keyOf, side.index.Keys, m.Account(0))}
	})
	if x == nil {
		return nil
	}
	return &treeSearch{
		finder: x.tree.NewFinder(), program: eval.Compile(left, j.left, j.meter()), account: j.meter().Account(0),
	}
}

func (s *treeSearch) start(b *vector.Batch, _ []int32) bool {
	var err error
	s.values, err = s.program.Run(b)
	return err == nil
}

func (s *treeSearch) partners(row, key int32, enough int) (found []int32, cost int) {
	const boxCost = 6
	found, boxes := s.finder.Find(s.values, int(row), key, enough)
	s.account.Work(boxCost * boxes)
	return found, boxCost * boxes
}
