package boxes

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file serves a build side that is too large for one tree. It is put in order along a curve, and cut into regions
// that each have a box.

// Curve orders rows as a tree does, but takes their ranks from a sample.
type Curve struct {
	*Condition
	// samples has the rising values of each axis.
	samples [][]float64
}

// NewCurve takes the right side's operands for a sample of its rows.
func NewCurve(c *Condition, sample *vector.Batch) *Curve {
	c = c.scaledBy(sample, nil)
	curve := &Curve{Condition: c, samples: make([][]float64, c.axes)}
	for axis := range curve.samples {
		for row := range sample.Len {
			curve.samples[axis] = append(curve.samples[axis], c.right[axis].measure(sample.Cols[axis], row).lo)
		}
		slices.Sort(curve.samples[axis])
	}
	return curve
}

// Place gives each row's place on the curve. Rows with a value that is not finite all come first, since any box that
// holds one rules out nothing.
func (c *Curve) Place(places []int64, values *vector.Batch) {
	clear(places)
	for i, o := range c.right {
		for row := range places {
			if value := o.measure(values.Cols[i], row); value.isWild() {
				places[row] = -1
			} else if i < c.axes {
				rank, _ := slices.BinarySearch(c.samples[i], value.lo)
				places[row] |= c.bitsOnCurve(i, rank, len(c.samples[i])+1)
			}
		}
	}
}

// Box holds the right side's operands for some rows. It is nil for none.
type Box []interval

// BoxOf takes those operands.
func (c *Curve) BoxOf(values *vector.Batch) Box {
	box := slices.Repeat(Box{nothing}, len(c.right))
	for i, o := range c.right {
		for row := range values.Len {
			box[i] = hull(box[i], o.measure(values.Cols[i], row))
		}
	}
	return box
}

// Union returns a box that holds both.
func (b Box) Union(other Box) Box {
	both := slices.Clone(other)
	for i := range b {
		both[i] = hull(b[i], other[i])
	}
	return both
}

// Seeker is one goroutine's way to ask about boxes.
type Seeker struct {
	finder *Finder
	// Reach matters if the condition ranks. It is how late a partner may come and still be wanted, as a tree of the
	// curve's sample tells it.
	Reach float64
}

// NewSeeker returns one that wants partners however late they come.
func (c *Curve) NewSeeker() *Seeker {
	return &Seeker{finder: (&Tree{Condition: c.Condition}).NewFinder(), Reach: math.Inf(1)}
}

// Seek names the row of the left side's operands that is asked about.
func (s *Seeker) Seek(values *vector.Batch, row int) { s.finder.seek(values, row) }

// MayMeet reports whether that row may have a partner that it wants within a box.
func (s *Seeker) MayMeet(box Box) bool {
	if !s.finder.Ranks() {
		some, _ := s.finder.test(box)
		return some
	}
	p := s.finder.placeOf(box)
	return p.mayPass && p.earliest <= s.Reach
}
