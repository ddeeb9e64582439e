package exec

import (
	"cmp"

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
	} else if rights == nil {
		return j.stream(j.index(rows, reservation, nil), left, nil)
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
	reservation := j.shuffle.Reserve("a join's build side")
	defer reservation.Release()
	rows := vector.NewBatch(j.numberedTypes(j.right))
	pass := func() error {
		own, numbers := splitNumbers(rows, j.right)
		rows, m.rightNumbers = vector.NewBatch(rows.Types()), numbers
		return j.stream(j.index(own, reservation, nil), m.unsettled(left, j.left), m)
	}
	err := right(func(b *vector.Batch) error {
		rows.Append(b)
		if j.fits(rows, reservation) {
			return nil
		}
		return pass()
	})
	if err != nil || rows.Len == 0 {
		return err
	}
	return pass()
}
