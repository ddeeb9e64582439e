package exec

import (
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// division says by which values a right side that outgrows memory is cut into regions, so that each left row has
// partners in few of them.
type division struct {
	// join is what joins each region.
	*join
	keys []plan.JoinKey
	// At most one of these is set.
	inequalities []plan.Inequality
	boxes        *boxes.Condition
	// room holds one region at a time, and before the first a sample.
	room *memory.Reservation
	// These are set if boxes is, once the work has begun. The sample is kept only until it has served the left side.
	curve  *boxes.Curve
	sample *vector.Batch
}

// divisions returns those that together find each pair once, or nil if the join's conditions allow none.
func (j *join) divisions() []*division {
	byBranch, condition := j.divisionsByBranch(), boxes.Of(j.Join)
	isWide := func(d *division) bool { return d.boxes == nil && !d.search.IsNarrow() }
	isNarrow := j.search.IsNarrow() || (byBranch != nil && !slices.ContainsFunc(byBranch, isWide))
	if j.adapts && condition != nil && (condition.Ranks() || !isNarrow) {
		return []*division{{join: j, keys: j.Keys, boxes: condition}}
	}
	return byBranch
}

// divisionsByBranch returns one for each branch of the join's search, or nil.
func (j *join) divisionsByBranch() (all []*division) {
	branches := j.search.Branches()
	for i, branch := range branches {
		d := &division{join: j, keys: j.Keys, inequalities: branch.Inequalities()}
		if branch.Keys != nil {
			d.keys = branch.Keys
		} else if branch.Computed != nil {
			d.boxes = boxes.Of(branch.Computed)
		}
		if branch.Cond() == nil || (branch.Keys == nil && branch.Sorted == nil && d.boxes == nil) {
			return nil
		}
		if len(branches) > 1 {
			d.join = j.onBranch(branch, branches[:i])
		}
		all = append(all, d)
	}
	return all
}

// onBranch returns the join for the pairs that one branch of an OR finds and the earlier ones do not.
func (j *join) onBranch(branch plan.Search, earlier []plan.Search) *join {
	own, n := *j, *j.Join
	own.Join, own.search = &n, branch
	own.search.Exact = false
	n.Conds = slices.Clip(n.Conds)
	for _, other := range earlier {
		isFound := &plan.Expr{Op: plan.OpCoalesce, Type: plan.Boolean, Args: []*plan.Expr{other.Cond(), plan.False}}
		n.Conds = append(n.Conds, plan.Predicate(function.Not, isFound))
	}
	n.Conds = append(n.Conds, branch.Cond())
	return &own
}

// canDivide reports whether the values that some divisions go by can be computed for all rows. As with a search, that
// may fail on a row which an earlier condition would have spared.
func canDivide(divisions []*division, left, right feed) bool {
	defer divisions[0].lendBuffers()()
	check := func(rows feed, isRight bool) error {
		var locators []*locator
		for _, d := range divisions {
			locators = append(locators, d.newLocator(isRight))
		}
		return rows(func(b *vector.Batch) (err error) {
			for i := 0; err == nil && i < len(locators); i++ {
				_, err = locators[i].program.Run(b)
			}
			return err
		})
	}
	return check(left, false) == nil && check(right, true) == nil
}

// outcomes returns, for each value that is compared, how the right side's must relate to the left's.
func (d *division) outcomes() (all []function.Outcome) {
	if len(d.keys) > 0 {
		all = append(all, function.Equal)
	}
	for _, q := range d.inequalities {
		all = append(all, q.Outcome)
	}
	return all
}

// locator computes a division's values for the rows of one side.
type locator struct {
	// program gives the keys, then the sides of the inequalities, then the operands of the boxes.
	program *eval.Program
	keys    int
	// isStrict says of all but those operands whether a NULL rules out every match.
	isStrict []bool
	hashes   []uint64
	hash     vector.Vector

	// These describe the last batch. compared begins with a hash of the keys, if there are any.
	compared []*vector.Vector
	operands vector.Batch
	// rows are those that may match.
	rows []int32
}

func (d *division) newLocator(isRight bool) *locator {
	l := &locator{keys: len(d.keys)}
	var left, right []*plan.Expr
	for _, key := range d.keys {
		left, right, l.isStrict = append(left, key.Left), append(right, key.Right), append(l.isStrict, !key.NullsMatch)
	}
	for _, q := range d.inequalities {
		left, right, l.isStrict = append(left, q.Left), append(right, q.Right), append(l.isStrict, true)
	}
	if d.boxes != nil {
		onLeft, onRight := d.boxes.Sides()
		left, right = append(left, onLeft...), append(right, onRight...)
	}
	if isRight {
		l.program = eval.Compile(right, d.right, d.meter())
	} else {
		l.program = eval.Compile(left, d.left, d.meter())
	}
	return l
}

func (l *locator) locate(b *vector.Batch) error {
	values, err := l.program.Run(b)
	if err != nil {
		return err
	}
	l.compared = l.compared[:0]
	if l.keys > 0 {
		l.hashes = vector.Hash(l.hashes, values.Cols[:l.keys], b.Len)
		copy(vector.Raw(vector.Make[int64](&l.hash, numberType, b.Len)), vector.Raw(l.hashes))
		l.compared = append(l.compared, &l.hash)
	}
	l.compared = append(l.compared, values.Cols[l.keys:len(l.isStrict)]...)
	l.operands = vector.Batch{Cols: values.Cols[len(l.isStrict):], Len: b.Len}
	l.rows = append(l.rows[:0], vector.Identity(b.Len)...)
	for i, isStrict := range l.isStrict {
		if column := values.Cols[i]; isStrict && column.Valid != nil {
			l.rows = column.DropNulls(l.rows)
		}
	}
	return nil
}
