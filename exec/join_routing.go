package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/exec/internal/hashtable"
	"github.com/zarrowdb/zarrow/internal/boxes"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file sends each left row of a join to the regions in which it may have partners. The rows go down the tree of
// regions a few levels at a time, and each step writes them to disk in at most spillParts parts.

// joinByRegions takes numbered rows.
func (d *division) joinByRegions(left, right feed, rightRows int, m *matches) error {
	defer d.lendBuffers()()
	d.room = d.reserveRoom(2 * d.Cores) // Every core may be joining a region, and has other needs too.
	defer d.room.Release()
	if d.boxes != nil {
		if err := d.drawCurve(right, rightRows); err != nil {
			return err
		}
	}
	spill := d.shuffle.NewSpill(d.numberedTypes(d.right), 1)
	defer spill.Close()
	all, err := d.cut(right, spill)
	if err != nil || all.root == nil {
		return err
	}
	r := &router{
		division: d, matches: m, rulers: all.rulers, outcomes: d.outcomes(), locator: d.newLocator(false),
		types: d.numberedTypes(d.left), marks: make([]int64, len(all.rulers)),
	}
	if d.curve != nil {
		r.seeker = d.curve.NewSeeker()
	}
	if d.boxes.Ranks() && all.root.halves != nil {
		left, r.types = d.withReach(left), append(r.types, reachType)
	} else {
		d.sample = nil
	}
	return r.joinRegion(all.root, left)
}

var reachType = types.Of(types.Float8)

// withReach adds a column that says how late the last of each left row's best partners may come. It is that of the
// row's best in the sample of the right side. The rows can be read only once.
func (d *division) withReach(left feed) feed {
	return func(emit vector.Emit) error {
		side := d.index(d.sample, d.room, nil)
		d.sample = nil
		tree, _ := d.newTreeSearch(d.boxes, "tree", side).(*treeSearch)
		probe := hashtable.Probe{Index: side.index}
		leftKeys, _ := d.KeyExprs()
		var keys vector.Batch
		var column vector.Vector
		return left(func(b *vector.Batch) error {
			reaches := vector.Make[float64](&column, reachType, b.Len)
			for i := range reaches {
				reaches[i] = math.Inf(1)
			}
			if tree != nil && tree.start(b, nil) {
				rows, ids := probe.Find(keys.Project(b, keyOrdinals(leftKeys, d.left)))
				for i, row := range rows {
					tree.partners(row, ids[i], math.MaxInt)
					reaches[row] = tree.finder.Reach()
				}
			}
			return emit(withColumns(b, &column))
		})
	}
}

// router serves all the steps.
type router struct {
	*division
	matches  *matches
	rulers   []ruler
	outcomes []function.Outcome
	locator  *locator
	seeker   *boxes.Seeker // nil if the division has no boxes
	// types are those of the left batches.
	types []types.Type
	// marks are those of the row in hand, and found has its regions.
	marks []int64
	found []int
}

// step holds left rows on their way to the regions that are a few levels below one.
type step struct {
	*router
	top *region
	// below has spillParts places, of which each half is for a half of top, and so on. Some may be nil.
	below []*region
	// spill has two parts for each of those regions, and then the wide part.
	spill *exchange.Spill
	// rows has those of the batch in hand for each part.
	rows [][]int32
}

// A step's region is sent rows in three parts:
//   - Its first part has the rows for which it is the first with any partner, if those may settle them. They go on to
//     later regions only if they turn out to need more.
//   - Its own part has the other rows that may have partners in it and in few other regions.
//   - The wide part is sent to every region. It has the rows that would otherwise be written many times over.
const (
	firstPart, ownPart = 0, spillParts
	widePart           = 2 * spillParts
	mostCopies         = 4
)

func (r *router) joinRegion(top *region, left feed) error {
	if top.halves == nil {
		rows := vector.NewBatch(r.numberedTypes(r.right))
		err := r.replay(top.rows)(func(b *vector.Batch) error {
			rows.Append(b)
			return nil
		})
		if err != nil {
			return err
		}
		return r.joinPart(left, rows, r.room, r.matches)
	}
	s := &step{
		router: r, top: top, below: make([]*region, spillParts),
		spill: r.shuffle.NewSpill(r.types, widePart+1), rows: make([][]int32, widePart+1),
	}
	defer s.spill.Close()
	top.spread(s.below)
	err := s.deal(left, 0, r.matches.maySettle())
	for i := 0; err == nil && i < len(s.below); i++ {
		first := s.spill.Part(firstPart + i)
		all := slices.Concat(first, s.spill.Part(ownPart+i), s.spill.Part(widePart))
		if s.below[i] != nil && len(all) > 0 {
			err = r.joinRegion(s.below[i], r.replay(all))
		}
		if err == nil {
			err = s.deal(r.replay(first), i+1, false)
		}
	}
	return err
}

// spread puts regions that together are r in some places.
func (r *region) spread(places []*region) {
	if r.halves == nil || len(places) == 1 {
		places[0] = r
		return
	}
	r.halves[0].spread(places[:len(places)/2])
	r.halves[1].spread(places[len(places)/2:])
}

// deal writes left rows for the regions from one on, or for the first of those only.
func (s *step) deal(left feed, from int, toFirst bool) error {
	err := left(func(b *vector.Batch) error {
		if err := s.locator.locate(b); err != nil {
			return err
		}
		_, numbers := splitNumbers(b, s.left)
		for _, row := range s.locator.rows {
			if !s.matches.isSettled(numbers[row]) {
				s.assign(b, row, from, toFirst)
			}
		}
		for part, rows := range s.rows {
			if len(rows) == 0 {
				continue
			}
			s.rows[part] = rows[:0]
			if err := s.spill.Write(part, b, rows); err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, s.spill.Flush())
}

// assign adds a row of the batch in hand to its parts.
func (s *step) assign(b *vector.Batch, row int32, from int, toFirst bool) {
	for i, ruler := range s.rulers {
		s.marks[i] = ruler.measure(s.locator.compared[i], int(row))
	}
	if s.seeker != nil {
		s.seeker.Seek(&s.locator.operands, int(row))
	}
	if s.boxes.Ranks() {
		s.seeker.Reach = vector.Values[float64](b.Cols[len(b.Cols)-1])[row]
	}
	enough, offset := mostCopies+1, ownPart
	if toFirst {
		enough, offset = 1, firstPart
	}
	s.found = s.found[:0]
	s.find(s.top, 0, spillParts, from, enough)
	if len(s.found) > mostCopies {
		s.rows[widePart] = append(s.rows[widePart], row)
		return
	}
	for _, i := range s.found {
		s.rows[offset+i] = append(s.rows[offset+i], row)
	}
}

// find adds the places, from one on, of the regions that the row in hand may meet, until it has enough. r is spread
// over so many places, of which the first is at.
func (s *step) find(r *region, at, places, from, enough int) {
	switch isBelow := r == s.below[at]; {
	case len(s.found) == enough, at+places <= from, isBelow && at < from, !s.mayMeet(r):
	case isBelow:
		s.found = append(s.found, at)
	default:
		s.find(r.halves[0], at, places/2, from, enough)
		s.find(r.halves[1], at+places/2, places/2, from, enough)
	}
}

// mayMeet reports whether the row in hand may have a partner in a region.
func (r *router) mayMeet(within *region) bool {
	for i, mark := range r.marks {
		if function.PossibleOutcomes(within.low[i], within.high[i], mark, mark)&r.outcomes[i] == 0 {
			return false
		}
	}
	return r.seeker == nil || r.seeker.MayMeet(within.box)
}
