package exec

import (
	"fmt"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Whether a tree of boxes or a condition's parameters can narrow a join depends on its values. So a join starts with
// its planned search, or with none, and counts the pairs that it tests in vain. Once those have cost as much as
// another index would, it builds that and tries it, and from then on finds most rows' partners in the way that has cost
// least. Any way may serve any row, since the pairs are tested all the same.
//
// Costs are counted in tests of one pair.

const (
	// manyPairs is about what looking for another way costs for each row.
	manyPairs = 64
	// A method that is not the best is tried for one part in so many of what the join wastes.
	trialShare = 32
)

// method is a way to find partners that the plan does not call for.
type method interface {
	// start reports whether it can serve a batch. keyOf has the number of each row's key, or hashtable.None.
	start(b *vector.Batch, keyOf []int32) bool
	// partners is like the searcher's, and also returns the cost of finding them.
	partners(row, key int32, enough int) (found []int32, cost int)
}

// candidate is a method and its record.
type candidate struct {
	method
	// open builds the method when it is first tried, and gives nil if it cannot serve the join.
	open func() method
	// price is the waste that justifies that.
	price int
	// cost is what it took to find and test the partners of some rows, which have so many pairs in all.
	cost, pairs int
	// batch numbers the last for which it was started, and serves is how that went.
	batch  int
	serves bool
}

func (c *candidate) isBetterThan(other *candidate) bool {
	return c.pairs > 0 && float64(c.cost)*float64(other.pairs) < float64(other.cost)*float64(c.pairs)
}

// chooser is one task's choice among the methods.
type chooser struct {
	*join
	side    *buildSide
	planned func(row, key int32, all []int32, enough int) []int32
	// waste is the cost of so many rows, less the pairs that passed. isActive is set once it has been high.
	waste, rows int
	isActive    bool
	// hoisted is nil until then, and may stay so. The methods need it, but for the tree.
	hoisted *hoisted
	// asPlanned has no method.
	asPlanned  candidate
	candidates []*candidate
	byValue    []*valueIndexes

	// batch is the current one, which has a number. Its rows that have a key are in keyed, and their keys in ids.
	batch             *vector.Batch
	number            int
	keyed, ids, keyOf []int32
}

func (c *chooser) start(b *vector.Batch, rows, ids []int32) {
	c.batch, c.keyed, c.ids, c.keyOf = b, rows, ids, c.keyOf[:0]
	c.number++
	c.hoisted.start(b)
}

// indexCost is that of indexing a join's build side. A test that works on strings costs nearly as much as indexing a
// row does.
func (c *chooser) indexCost() int {
	isOfStrings := func(e *plan.Expr) bool { return e.Type.Layout() == types.Bytes }
	if slices.ContainsFunc(c.Tested(), func(cond *plan.Expr) bool { return cond.Any(isOfStrings) }) {
		return 2 * c.side.count
	}
	return 16 * c.side.count
}

func (c *chooser) activate() {
	c.isActive = true
	indexCost := c.indexCost()
	add := func(name string, open func(name string) method) {
		candidate := &candidate{open: func() method { return open(name) }}
		if !c.side.later.isWorthwhile(name) { // One at a time, since the first may leave no need for the next.
			candidate.price = indexCost * (len(c.candidates) + 1)
		}
		c.candidates = append(c.candidates, candidate)
	}
	if condition := boxes.Of(c.Join); condition != nil {
		add("tree", func(name string) method { return c.newTreeSearch(condition, name, c.side) })
	}
	h := c.hoist(c.side)
	if h == nil {
		return
	}
	c.hoisted = h
	h.start(c.batch)
	for i, s := range h.Specializations(true, h.unused) {
		add(fmt.Sprint("classes ", i), func(name string) method { return h.newClassSearch(s, name) })
	}
	for i, s := range h.Specializations(false, h.unused) {
		c.byValue = append(c.byValue, h.newValueIndexes(s, fmt.Sprint("values ", i), indexCost))
	}
}

// partners is the searcher's, by any method.
func (c *chooser) partners(row, key int32, all []int32, enough int) []int32 {
	if !c.isActive && c.waste > max(manyPairs*max(c.rows, manyPairs), c.side.count) {
		c.activate()
	}
	c.rows++
	var found []int32
	// Only those that are asked learn this row's values, and so may be charged for it.
	isIndexed, asked := false, 0
	for ; !isIndexed && asked < len(c.byValue); asked++ {
		found, isIndexed = c.byValue[asked].partners(c.number, row, key, all, enough)
	}
	isWhole := enough == math.MaxInt
	var chosen *candidate
	if !isIndexed || len(found) >= manyPairs {
		var isTrial bool
		chosen, isTrial = c.choose(isWhole)
		isIndexed = isIndexed && !isTrial && !chosen.isBetterThan(&candidate{cost: len(found), pairs: len(all)})
	}
	if isIndexed {
		c.waste += len(found)
		return found
	}
	cost := 0
	if chosen.method == nil {
		found = c.planned(row, key, all, enough)
	} else {
		found, cost = chosen.partners(row, key, enough)
	}
	cost += len(found)
	c.waste += cost
	if isWhole {
		chosen.cost, chosen.pairs = chosen.cost+cost, chosen.pairs+len(all)
	}
	for i := 0; (isWhole || len(found) < enough) && i < asked; i++ {
		c.byValue[i].charge(cost)
	}
	return found
}

// choose returns the best candidate, unless it may try another and one is due.
func (c *chooser) choose(mayTry bool) (_ *candidate, isTrial bool) {
	isDue := func(m *candidate) bool { return mayTry && m.price+trialShare*m.cost < c.waste }
	best := &c.asPlanned
	// A join for the best partners does not go back to it, since all that it lists would be shown.
	if c.asPlanned.pairs == 0 || (c.isActive && c.Best == nil && isDue(best)) {
		return best, mayTry
	}
	for _, m := range c.candidates {
		if isDue(m) && c.prepare(m) {
			return m, true
		} else if m.isBetterThan(best) && c.prepare(m) {
			best = m
		}
	}
	return best, false
}

// prepare reports whether a candidate can serve the current batch.
func (c *chooser) prepare(m *candidate) bool {
	if m.open != nil {
		m.method, m.open = m.open(), nil
	}
	if m.method == nil || m.batch == c.number {
		return m.serves
	}
	if len(c.keyOf) == 0 {
		repeat(&c.keyOf, hashtable.None, c.batch.Len)
		for i, row := range c.keyed {
			c.keyOf[row] = c.ids[i]
		}
	}
	m.batch, m.serves = c.number, m.start(c.batch, c.keyOf)
	return m.serves
}
