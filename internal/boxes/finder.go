package boxes

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// Finder is one goroutine's use of a Tree.
type Finder struct {
	*Tree
	// Verify is needed if the tree ranks and the join has conditions. It returns the indexes of those of some rows that
	// pass them, with the left row that is sought for, or an error.
	Verify func(rows []int32) ([]int32, error)

	in    operands
	found []int32
	// looks counts the boxes that have been tested.
	looks int

	// point is the box of a single row. near has the rows of a leaf that may be among the best, and places theirs.
	point  []interval
	near   []int32
	places []place
	// earliest has, for each row that was found, how early it may come among the best. latest has, rising, how late the
	// best of those that pass may come.
	earliest, latest []float64
}

// NewFinder returns a finder.
func (t *Tree) NewFinder() *Finder {
	return &Finder{Tree: t, in: operands{left: make([]interval, len(t.left))}, point: make([]interval, len(t.right))}
}

// Find returns enough of the rows with a key that one row of the left side's operands may match, good until the next
// call, and how many boxes it has looked at. If the tree ranks, it leaves out rows that cannot be among the best.
func (f *Finder) Find(values *vector.Batch, row int, key int32, enough int) (found []int32, looks int) {
	f.seek(values, row)
	f.found, f.looks = f.found[:0], 0
	if f.Ranks() {
		f.findBest(f.roots[key])
	} else {
		f.findAll(f.roots[key], enough)
	}
	return f.found, f.looks
}

func (f *Finder) seek(values *vector.Batch, row int) {
	for i, o := range f.left {
		f.in.left[i] = o.measure(values.Cols[i], row)
	}
}

func (f *Finder) findAll(root int32, enough int) {
	for at, end := root, f.nodes[root].end; at < end && len(f.found) < enough; {
		n := f.nodes[at]
		some, all := f.test(f.box(int(at)))
		if isLeaf := n.end == at+1; some && !all && !isLeaf {
			at++
			continue
		}
		if some {
			f.found = append(f.found, f.rows[n.from:][:min(int(n.to-n.from), enough-len(f.found))]...)
		}
		at = n.end
	}
}

// test reports whether some rows within a box may pass, and whether all must.
func (f *Finder) test(box []interval) (some, all bool) {
	f.in.right, all = box, true
	f.looks++
	for _, test := range f.tests {
		result := test(&f.in)
		if !result.mayBeTrue() {
			return false, false
		}
		all = all && result.isTrue()
	}
	return true, all
}

// place is where the rows within a box may come in the order of the best, which rises.
type place struct {
	earliest, latest float64
	mayPass          bool
}

func (f *Finder) placeOf(box []interval) (p place) {
	p.mayPass, _ = f.test(box)
	if !p.mayPass {
		return p
	}
	rank := f.rank(&f.in)
	if f.join.Best.Desc {
		rank = negate(rank)
	}
	p.earliest, p.latest = rank.lo, rank.hi
	if rank.mayBeNull && f.join.Best.NullsFirst {
		p.earliest = math.Inf(-1)
	} else if rank.mayBeNull {
		p.latest = math.Inf(1)
	}
	return p
}

// last returns how late the last of the best may come. It reports false until there are enough of those.
func (f *Finder) last() (float64, bool) {
	if int64(len(f.latest)) < f.join.Best.Count {
		return math.Inf(1), false
	}
	return f.latest[len(f.latest)-1], true
}

// Reach returns how late the last of the best that Find gave may come. It is infinite if they were too few.
func (f *Finder) Reach() float64 {
	last, _ := f.last()
	return last
}

func (f *Finder) isOutranked(p place) bool {
	last, isKnown := f.last()
	return !p.mayPass || (isKnown && (p.earliest > last || (p.earliest == last && !f.join.Best.WithTies)))
}

func (f *Finder) findBest(root int32) {
	f.earliest, f.latest = f.earliest[:0], f.latest[:0]
	f.descend(root, f.placeOf(f.box(int(root))))
	last := f.Reach()
	kept := f.found[:0]
	for i, row := range f.found {
		if f.earliest[i] <= last {
			kept = append(kept, row)
		}
	}
	f.found = kept
}

// descend takes the more promising child first, whose rows may then outrank all of the other's.
func (f *Finder) descend(at int32, p place) {
	n := f.nodes[at]
	switch {
	case f.isOutranked(p):
	case n.end == at+1:
		f.consider(f.rows[n.from:n.to])
	default:
		first, second := at+1, f.nodes[at+1].end
		a, b := f.placeOf(f.box(int(first))), f.placeOf(f.box(int(second)))
		if b.earliest < a.earliest {
			first, second, a, b = second, first, b, a
		}
		f.descend(first, a)
		f.descend(second, b)
	}
}

func (f *Finder) consider(rows []int32) {
	f.near, f.places = f.near[:0], f.places[:0]
	for _, row := range rows {
		for i, o := range f.right {
			f.point[i] = o.measure(f.values.Cols[i], int(row))
		}
		if p := f.placeOf(f.point); !f.isOutranked(p) {
			f.near, f.places = append(f.near, row), append(f.places, p)
		}
	}
	passed, isKnown := vector.Identity(len(f.near)), true
	if f.Verify != nil && len(f.near) > 0 {
		some, err := f.Verify(f.near)
		isKnown = err == nil // If not, the join meets the error itself.
		if isKnown {
			passed = some
		}
	}
	for _, i := range passed {
		p := f.places[i]
		if f.isOutranked(p) {
			continue
		}
		f.found, f.earliest = append(f.found, f.near[i]), append(f.earliest, p.earliest)
		if isKnown {
			at, _ := slices.BinarySearch(f.latest, p.latest)
			f.latest = slices.Insert(f.latest, at, p.latest)
			f.latest = f.latest[:min(int64(len(f.latest)), f.join.Best.Count)]
		}
	}
}
