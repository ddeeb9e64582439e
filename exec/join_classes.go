package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// classes divides the rows of a build side by key and by the values of some parameters. It does not change.
type classes struct {
	// index has the rows of each class.
	index *hashtable.Index
	// The classes of key k are numbered from starts[k] up to starts[k+1].
	starts []int32
	// parameters has a row for each class.
	parameters *vector.Batch
}

// classify returns nil if the classes are so small that a search in each would gain little.
func classify(keys *hashtable.Index, values *vector.Batch, account *meter.Account) *classes {
	const fewestRows = 8
	c := &classes{starts: []int32{0}}
	var ids, firsts []int32
	var identity []byte
	for key := range int32(keys.Keys) {
		known := map[string]int32{}
		for _, row := range keys.Of(key) {
			identity = appendIdentity(identity[:0], values, int(row))
			account.Work(len(identity))
			id, isKnown := known[string(identity)]
			if !isKnown {
				id = int32(len(firsts))
				known[string(identity)], firsts = id, append(firsts, row)
			}
			if fewestRows*len(firsts) > len(keys.Rows) {
				return nil
			}
			ids = append(ids, id)
		}
		c.starts = append(c.starts, int32(len(firsts)))
	}
	c.index = hashtable.Classified(keys.Rows, ids, len(firsts))
	c.parameters = vector.NewBatch(values.Types())
	c.parameters.AppendRows(values, firsts)
	for _, column := range c.parameters.Cols {
		column.Seal()
	}
	return c
}

// classSearch is the method that uses classes. It pairs each left row with each class of its key, a batch of such pairs
// at a time, and takes those for the left rows of the specialized join.
type classSearch struct {
	*classes
	searcher *searcher
	fromLeft *picker
	account  *meter.Account

	left  *hoisted
	keyOf []int32
	// The pairs of row i are numbered from offsets[i] on. Those from first on are in rows and class.
	offsets []int
	first   int
	rows    []int32
	class   vector.Vector
	picked  *vector.Batch
	// searches is set if the searcher serves those pairs.
	searches bool
	found    []int32
}

func (h *hoisted) newClassSearch(s plan.Specialization, name string) method {
	const classesAndValues = 32
	j, side := h.join, h.side
	sub, fromLeft, fromRight := j.specialized(s)
	rows := side.ownRows()
	read := new(vector.Batch).Project(rows, fromRight)
	bytes := searchBytes(s.Search, read) + classesAndValues*int64(rows.Len)
	x := j.later(side, name, bytes, func(m *meter.Meter) *laterIndex {
		values, err := j.computeAll(s.Parameters, rows, m, m.Account(0))
		if err != nil {
			return nil
		}
		classes := classify(side.index, values, m.Account(0))
		if classes == nil {
			return nil
		}
		indexed := sub.searchesOf(specializedSide(classes.index, read, nil), m)
		if indexed == nil {
			return nil
		}
		return &laterIndex{side: indexed, classes: classes}
	})
	if x == nil {
		return nil
	}
	return &classSearch{
		classes: x.classes, searcher: sub.newSearcher(x.side), fromLeft: fromLeft, account: j.meter().Account(0),
		left: h, picked: vector.Blank(len(s.Parameters)),
	}
}

func (s *classSearch) start(_ *vector.Batch, keyOf []int32) bool {
	s.keyOf, s.rows, s.offsets = keyOf, s.rows[:0], append(s.offsets[:0], 0)
	for row, key := range keyOf {
		from, to := s.classesOf(key)
		s.offsets = append(s.offsets, s.offsets[row]+int(to-from))
	}
	return s.left.isReady()
}

func (s *classSearch) classesOf(key int32) (from, to int32) {
	if key == hashtable.None {
		return 0, 0
	}
	return s.starts[key], s.starts[key+1]
}

// load starts the searcher on the pairs from one on, which is of a row.
func (s *classSearch) load(first int, row int32) {
	n := min(s.offsets[len(s.keyOf)]-first, vector.BatchSize)
	s.first, s.rows = first, vector.Resize(s.rows, n)
	class := vector.Make[int32](&s.class, classType, n)
	for i := range n {
		for first+i >= s.offsets[row+1] {
			row++
		}
		s.rows[i], class[i] = row, s.starts[s.keyOf[row]]+int32(first+i-s.offsets[row])
	}
	s.picked.Pick(s.parameters, class)
	columns := slices.Concat(s.fromLeft.pick(&s.left.batch, s.rows).Cols, []*vector.Vector{&s.class}, s.picked.Cols)
	s.searches = s.searcher.start(&vector.Batch{Cols: columns, Len: n})
	s.account.Work(n)
}

func (s *classSearch) partners(row, key int32, enough int) (found []int32, cost int) {
	const classCost = 4
	found = s.found[:0]
	from, to := s.classesOf(key)
	for class := from; class < to && len(found) < enough; class++ {
		pair := s.offsets[row] + int(class-from)
		if pair < s.first || pair >= s.first+len(s.rows) {
			s.load(pair, row)
		}
		some := s.index.Of(class)
		if s.searches {
			some = s.searcher.partners(int32(pair-s.first), class, some, enough)
		}
		found = append(found, some[:min(len(some), enough-len(found))]...)
	}
	s.found = found
	return found, classCost * int(to-from)
}
