package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// valueIndexes indexes a build side for each value of the left side's parameters whose rows have cost enough.
type valueIndexes struct {
	*hoisted
	name       string
	sub        *join
	then       *plan.Specialization
	fromLeft   *picker
	fromRight  []int
	parameters *eval.Program
	account    *meter.Account
	// price is the cost of an index.
	price int
	// known has so many bytes.
	known map[string]*leftValue
	bytes int64

	// values has the parameters of the batch with this number, or is nil if they cannot be computed.
	number int
	values *vector.Batch
	// row is the last that was asked about. current is what is known of its identity, if anything.
	row      [1]int32
	identity []byte
	current  *leftValue
	class    vector.Vector
}

type leftValue struct {
	// cost is that of so many rows, which went without an index.
	cost, rows int
	isTried    bool
	search     rowSearch
}

// rowSearch finds the partners of a specialized join's single left row, unless it reports false.
type rowSearch func(row *vector.Batch, key int32, all []int32, enough int) ([]int32, bool)

func (h *hoisted) newValueIndexes(s plan.Specialization, name string, price int) *valueIndexes {
	x := &valueIndexes{
		hoisted: h, name: name, then: s.Then, parameters: eval.Compile(s.Parameters, h.left, h.meter()),
		account: h.meter().Account(0), price: price, known: map[string]*leftValue{},
	}
	x.sub, x.fromLeft, x.fromRight = h.specialized(s)
	return x
}

// partners reports false if the row's values have no index, or if that finds more than such rows cost without it.
func (x *valueIndexes) partners(number int, row, key int32, all []int32, enough int) ([]int32, bool) {
	if !x.isReady() {
		x.values = nil
	} else if x.number != number {
		x.number = number
		x.values, _ = x.parameters.Run(&x.batch) // The join meets any error itself.
	}
	if x.values == nil {
		return nil, false
	}
	x.row[0], x.identity = row, appendIdentity(x.identity[:0], x.values, int(row))
	x.current = x.known[string(x.identity)]
	if x.current == nil || x.current.search == nil {
		return nil, false
	}
	vector.Make[int32](&x.class, classType, 1)[0] = key
	columns := append(slices.Clip(x.fromLeft.pick(&x.batch, x.row[:]).Cols), &x.class)
	found, ok := x.current.search(&vector.Batch{Cols: columns, Len: 1}, key, all, enough)
	return found, ok && len(found) <= x.current.cost/x.current.rows
}

// charge notes what the last row has cost without an index.
func (x *valueIndexes) charge(cost int) {
	if x.values == nil || cost < 2*manyPairs || (x.current == nil && !x.add()) {
		return
	}
	v := x.current
	v.cost, v.rows = v.cost+cost, v.rows+1
	isDue := v.cost >= x.price
	if v.isTried || (!isDue && v.rows > 1) {
		return
	}
	if name := x.name + string(x.identity); isDue || x.side.later.isWorthwhile(name) {
		v.isTried, v.search = true, x.searchFor(name)
	}
}

// add begins a record of the last row's values, if there is room.
func (x *valueIndexes) add() bool {
	const entryBytes, mostBytes = 96, 2 << 20
	bytes := x.bytes + int64(entryBytes+len(x.identity))
	if bytes > mostBytes || x.account.Hold(bytes) != nil {
		return false
	}
	x.current, x.bytes = &leftValue{}, bytes
	x.known[string(x.identity)] = x.current
	return true
}

// sideFor returns the specialized join's build side for the last row's values.
func (x *valueIndexes) sideFor(rows *vector.Batch) *buildSide {
	parameters := vector.Blank(len(x.values.Cols)).Cols
	for i, column := range x.values.Cols {
		parameters[i].Repeat(column.Type, column.Value(int(x.row[0])), rows.Len)
	}
	return specializedSide(x.side.index, rows, parameters)
}

// searchFor serves those values. It may return nil.
func (x *valueIndexes) searchFor(name string) rowSearch {
	rows := new(vector.Batch).Project(x.side.ownRows(), x.fromRight)
	if x.then != nil {
		return x.searchOfClasses(x.sideFor(rows), name)
	}
	index := x.sub.later(x.side, name, searchBytes(x.sub.search, rows), func(m *meter.Meter) *laterIndex {
		switch side := x.sub.searchesOf(x.sideFor(rows), m); {
		case side == nil:
			return nil
		case x.sub.search.Keys != nil:
			return &laterIndex{side: side, bytes: side.searches[0].keys.Footprint()}
		default:
			return &laterIndex{side: side}
		}
	})
	if index == nil {
		return nil
	}
	searcher := x.sub.newSearcher(index.side)
	return func(row *vector.Batch, key int32, all []int32, enough int) ([]int32, bool) {
		if !searcher.start(row) {
			return nil, false
		}
		return searcher.partners(0, key, all, enough), true
	}
}

// searchOfClasses goes on to fix the right side's parameters. It may return nil.
func (x *valueIndexes) searchOfClasses(side *buildSide, name string) rowSearch {
	side.later = x.side.later
	left := &hoisted{join: x.sub, side: side}
	classes := left.newClassSearch(*x.then, name)
	left.side = nil // Only building the index needs those rows.
	if classes == nil {
		return nil
	}
	var keyOf [1]int32
	return func(row *vector.Batch, key int32, _ []int32, enough int) ([]int32, bool) {
		left.batch, keyOf[0] = *row, key
		classes.start(row, keyOf[:])
		found, _ := classes.partners(0, key, enough)
		return found, true
	}
}
