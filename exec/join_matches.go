package exec

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A join that takes its right side in parts may meet a row several times. So it numbers the rows of each side, and
// remembers their matches by those numbers.

var numberType = types.Of(types.Int8)

// numbered adds a column that counts the rows from 0.
func numbered(rows feed) feed {
	return func(emit vector.Emit) error {
		var next int64
		var column vector.Vector
		return rows(func(b *vector.Batch) error {
			numbers := vector.Make[int64](&column, numberType, b.Len)
			for i := range numbers {
				numbers[i] = next + int64(i)
			}
			next += int64(b.Len)
			return emit(withColumns(b, &column))
		})
	}
}

func withColumns(b *vector.Batch, more ...*vector.Vector) *vector.Batch {
	return &vector.Batch{Cols: slices.Concat(b.Cols, more), Len: b.Len}
}

func (j *join) numberedTypes(layout []plan.ColID) []types.Type {
	return append(j.columns.Types(layout), numberType)
}

// splitNumbers returns a side's own columns, and the numbers that follow them.
func splitNumbers(b *vector.Batch, layout []plan.ColID) (own *vector.Batch, numbers []int64) {
	n := len(layout)
	return &vector.Batch{Cols: b.Cols[:n:n], Len: b.Len}, vector.Values[int64](b.Cols[n])
}

// matches is what all the parts so far have shown.
type matches struct {
	// left and right have the state of each row. Each is empty if the kind of join has no use for it.
	left, right []uint8
	// stopsAtFirst is set if one match settles a left row. In an as-of join so many do as it keeps. found counts those
	// up to the most that a byte holds, and beyond counts the rest if more are kept.
	stopsAtFirst bool
	keep         int64
	found        []uint8
	beyond       []int32
	// These number the left batch and the build side that are in hand.
	leftNumbers, rightNumbers []int64
	// indexes names those that the last part came to have.
	indexes map[string]bool
}

func (j *join) newMatches(right feed, leftRows, rightRows int, r *memory.Reservation) (*matches, error) {
	const bytesPerCount = 4
	counts, longCounts := leftRows*vector.Bit(j.Keep > 0), leftRows*vector.Bit(j.Keep > math.MaxUint8)
	leftRows *= vector.Bit(j.Kind.TracksLeft())
	rightRows *= vector.Bit(j.Kind.TracksRight())
	if err := r.Resize(int64(leftRows + rightRows + counts + bytesPerCount*longCounts)); err != nil {
		return nil, err
	}
	m := &matches{
		left: make([]uint8, leftRows), right: make([]uint8, rightRows),
		found: make([]uint8, counts), beyond: make([]int32, longCounts),
		stopsAtFirst: !j.Kind.ShowsRight() || j.NullOnly != 0, keep: j.Keep,
	}
	if j.NullOnly == 0 {
		return m, nil
	}
	return m, right(func(b *vector.Batch) error {
		m.stopsAtFirst = m.stopsAtFirst && j.wantsNoPair(&buildSide{rows: b, count: b.Len})
		return nil
	})
}

// maySettle reports whether a left row may come to need no more partners.
func (m *matches) maySettle() bool { return m.stopsAtFirst || m.keep > 0 }

func (m *matches) isSettled(number int64) bool {
	switch {
	case m.keep == 0:
		return m.stopsAtFirst && m.left[number] == matched
	case m.keep <= math.MaxUint8:
		return int64(m.found[number]) >= m.keep
	default:
		return int64(m.found[number])+int64(m.beyond[number]) >= m.keep
	}
}

// unsettled gives those numbered left rows that need more partners, without their numbers.
func (m *matches) unsettled(left feed, layout []plan.ColID) feed {
	return func(emit vector.Emit) error {
		picker := newPicker(layout, layout)
		var rows []int32
		return left(func(b *vector.Batch) error {
			_, numbers := splitNumbers(b, layout)
			rows, m.leftNumbers = rows[:0], m.leftNumbers[:0]
			for row, number := range numbers {
				if !m.isSettled(number) {
					rows, m.leftNumbers = append(rows, int32(row)), append(m.leftNumbers, number)
				}
			}
			return picker.emit(b, rows, emit)
		})
	}
}

// count notes a partner for each of some rows of the left batch. m may be nil.
func (m *matches) count(rows []int32) {
	for i := 0; m != nil && m.keep > 0 && i < len(rows); i++ {
		if number := m.leftNumbers[rows[i]]; m.found[number] < math.MaxUint8 {
			m.found[number]++
		} else if len(m.beyond) > 0 {
			m.beyond[number]++
		}
	}
}

// mergeStates adds to those of all a side's rows what has been found of the rows with some numbers.
func mergeStates(all []uint8, numbers []int64, found []uint8) {
	for i, state := range found {
		all[numbers[i]] = max(all[numbers[i]], state)
	}
}

// showByMatches shows the rows of both sides that depend on whether they matched.
func (j *join) showByMatches(left, right feed, m *matches) error {
	none := j.index(vector.NewBatch(j.columns.Types(j.right)), nil, nil)
	joiner := newJoiner(j.Join, none, j.left, j.right, j.want, j.columns, j.meter(), j.emit)
	show := func(rows feed, states []uint8, showBatch func(b *vector.Batch, states []uint8) error) error {
		if len(states) == 0 {
			return nil
		}
		return rows(func(b *vector.Batch) error {
			own := states[:b.Len]
			states = states[b.Len:]
			return showBatch(b, own)
		})
	}
	if err := show(left, m.left, joiner.showLeft); err != nil {
		return err
	}
	return show(right, m.right, joiner.showRight)
}
