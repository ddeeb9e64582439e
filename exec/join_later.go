package exec

import (
	"cmp"
	"sync"

	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// laterIndexes are those that the tasks which use a build side add to it, once they find a need.
type laterIndexes struct {
	mu sync.Mutex
	// reservation holds the build side and its indexes. Of its bytes, so many are still unused.
	reservation *memory.Reservation
	prepaid     int64
	// byName has nil for one that has turned out impossible.
	byName map[string]*laterIndex
	// expected has those that the part of the right side before this one had, if it is taken in parts.
	expected map[string]bool
}

// laterIndex has a tree, or else the side of a derived join and perhaps its classes. It does not change.
type laterIndex struct {
	tree    *boxes.Tree
	side    *buildSide
	classes *classes
	// bytes is what it holds, unless it is 0 since that is what was reserved for building it.
	bytes int64
}

// prepaid returns the room for more indexes that is reserved with some rows. A join with no search relies on those.
func (j *join) prepaid(rows *vector.Batch) int64 {
	const bytesPerIndexedRow = 160
	indexes := 1 + vector.Bit(j.search.Branches() == nil)
	return int64(bytesPerIndexedRow * indexes * rows.Len * vector.Bit(j.prepays))
}

// prepayForLargeKeys reserves that room for a side whose keys turn out to leave many pairs to try. It reports false if
// there is none, since spilling then costs far less than going without.
func (j *join) prepayForLargeKeys(side *buildSide) bool {
	if !j.adapts || j.prepays || j.search.IsNarrow() || side.usualRows < manyRowsPerKey {
		return true
	}
	prepaying, rows, r := *j, side.ownRows(), side.later.reservation
	prepaying.prepays = true
	side.later.prepaid = prepaying.prepaid(rows)
	return r.Fits(r.Bytes()+side.later.prepaid) || isOneBatch(rows)
}

// isWorthwhile reports whether an index has been found so already.
func (l *laterIndexes) isWorthwhile(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byName[name] != nil || l.expected[name]
}

// pay reports whether there is room for so many more bytes. Since the join can do without, it leaves half the budget.
func (l *laterIndexes) pay(bytes int64) bool {
	if bytes > l.prepaid {
		total := l.reservation.Bytes() + bytes - l.prepaid
		if total > l.reservation.Limit()/2 || !l.reservation.Fits(total) {
			return false
		}
		l.prepaid = bytes
	}
	l.prepaid -= bytes
	return true
}

// later returns the index with a name, and builds it in so many bytes if no task has tried to. It may return nil.
func (j *join) later(side *buildSide, name string, bytes int64, build func(*meter.Meter) *laterIndex) *laterIndex {
	l := side.later
	l.mu.Lock()
	defer l.mu.Unlock()
	x, isTried := l.byName[name]
	if isTried || !l.pay(bytes) {
		return x
	}
	buffers := j.shuffle.Reserve("the buffers of a join's search")
	defer buffers.Release()
	x = build(meter.New(j.ctx.Err, buffers.Insist))
	l.prepaid += bytes
	if x != nil && !l.pay(cmp.Or(x.bytes, bytes)) {
		x = nil
	}
	if l.byName == nil {
		l.byName = map[string]*laterIndex{}
	}
	if x != nil || j.ctx.Err() == nil { // The other tasks may go on when this one has been cancelled.
		l.byName[name] = x
	}
	return x
}

// ownRows leaves out the row of NULLs that a build side may have.
func (s *buildSide) ownRows() *vector.Batch {
	rows := vector.Blank(len(s.rows.Cols))
	rows.Slice(s.rows, 0, s.count)
	return rows
}
