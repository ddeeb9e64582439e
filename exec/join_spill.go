package exec

import (
	"cmp"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// joinOrDivide joins in memory if the right side fits, and otherwise divides both sides by key.
func (j *join) joinOrDivide(left, right feed, round int) error {
	reservation := j.shuffle.Reserve("a join's build side")
	defer reservation.Release()
	leftKeys, rightKeys := j.KeyExprs()
	rows := vector.NewBatch(j.columns.Types(j.right))
	var rights *divided
	defer func() { rights.close() }()
	err := right(func(b *vector.Batch) error {
		if rights != nil {
			return rights.add(b)
		}
		if rows.Len == 0 && round == 1 {
			j.makeRoom(rows, b, reservation)
		}
		rows.Append(b)
		if j.fits(rows, reservation) {
			return nil
		}
		defer reservation.Release()
		b, rows, rights = rows, nil, j.divide(rows.Types(), keyOrdinals(rightKeys, j.right), round)
		return rights.add(b)
	})
	if err != nil {
		return err
	}
	if rights == nil {
		side := j.index(rows, reservation, nil)
		if j.prepayForLargeKeys(side) {
			return j.stream(side, left, nil)
		}
		rights = j.divide(rows.Types(), keyOrdinals(rightKeys, j.right), round)
		if err := rights.add(side.ownRows()); err != nil {
			return err
		}
		rows = nil
		reservation.Release()
	}

	lefts := j.divide(j.columns.Types(j.left), keyOrdinals(leftKeys, j.left), round)
	defer lefts.close()
	if err := cmp.Or(rights.Flush(), left(lefts.add), lefts.Flush()); err != nil {
		return err
	}
	return j.joinParts(lefts, rights, round)
}

func (j *join) joinParts(lefts, rights *divided, round int) (err error) {
	total := 0
	for part := range spillParts {
		total += rights.Rows(part)
	}
	for part := 0; part < spillParts && err == nil; part++ {
		switch left, right := j.replay(lefts.Part(part)), j.replay(rights.Part(part)); {
		case lefts.Rows(part) == 0 && !j.Kind.KeepsUnmatchedRight():
		case round == maxRounds || 10*rights.Rows(part) > 9*total:
			err = j.joinLargeKey(left, right, lefts.Rows(part), rights.Rows(part))
		default:
			err = j.joinOrDivide(left, right, round+1)
		}
	}
	return err
}

// joinLargeKey serves rows that keys cannot divide, since most have the same one or the join has none. It takes the
// right side a part at a time, and shows the rows that depend on whether they matched once all parts are done.
func (j *join) joinLargeKey(left, right feed, leftRows, rightRows int) error {
	if !j.Kind.ShowsLeft() && len(j.Conds) > 0 { // It can then drop each row at its first match.
		return j.newJoin(j.Swap(), j.want, j.emit).joinLargeKey(right, left, rightRows, leftRows)
	}
	reservation := j.shuffle.Reserve("the matches of a join's largest key")
	defer reservation.Release()
	m, err := j.newMatches(right, leftRows, rightRows, reservation)
	if err != nil {
		return err
	}
	j.prepays = j.adapts
	divisions := j.divisions()
	if len(divisions) == 0 || !canDivide(divisions, left, right) {
		divisions, err = nil, j.joinInPasses(numbered(left), numbered(right), m)
	}
	for i := 0; err == nil && i < len(divisions); i++ {
		err = divisions[i].joinByRegions(numbered(left), numbered(right), rightRows, m)
	}
	if err != nil {
		return err
	}
	return j.showByMatches(left, right, m)
}

// joinInPasses takes as many right rows at a time as fit, and passes all the left ones by those. Both are numbered.
func (j *join) joinInPasses(left, right feed, m *matches) error {
	m.keep = 0 // The first partners that a row meets here need not be its nearest.
	room := j.reserveRoom(2)
	defer room.Release()
	rows := vector.NewBatch(j.numberedTypes(j.right))
	err := right(func(b *vector.Batch) error {
		rows.Append(b)
		if rows.Footprint()+j.indexBytes(rows) < room.Bytes() {
			return nil
		}
		part := rows
		rows = vector.NewBatch(rows.Types())
		return j.joinPart(left, part, room, m)
	})
	if err != nil || rows.Len == 0 {
		return err
	}
	return j.joinPart(left, rows, room, m)
}

// reserveRoom takes one part in so many of the budget, or less if others hold it. The room is for one part of a right
// side after another. It is held throughout, or the operators that the join's rows go to would take it in between.
func (j *join) reserveRoom(share int) *memory.Reservation {
	room := j.shuffle.Reserve("a join's build side")
	for bytes := room.Limit() / int64(share); !room.Fits(bytes) && bytes > 0; {
		bytes /= 2
	}
	return room
}

// joinPart takes numbered rows.
func (j *join) joinPart(left feed, rows *vector.Batch, r *memory.Reservation, m *matches) error {
	held := r.Bytes()
	defer r.TryResize(held) // More indexes may have taken more.
	spare := held - rows.Footprint() - j.indexBytes(rows)
	rows, m.rightNumbers = splitNumbers(rows, j.right)
	side := j.index(rows, r, nil)
	side.later.prepaid += max(spare, 0)
	side.later.expected, m.indexes = m.indexes, map[string]bool{}
	err := j.stream(side, m.unsettled(left, j.left), m)
	for name, index := range side.later.byName {
		m.indexes[name] = index != nil
	}
	return err
}
