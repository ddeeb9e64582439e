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
			err = j.joinInPasses(left, right, lefts.Rows(part)) // it is mostly one key
		default:
			err = j.joinOrDivide(left, right, round+1)
		}
	}
	return err
}

// pass is one of several times that the left rows go by, each time past other right rows.
type pass struct {
	// states holds what is known of each left row's matches, and next is the ordinal of the next row.
	states []uint8
	next   int
	last   bool
}

// joinInPasses takes as many right rows at a time as fit.
func (j *join) joinInPasses(left, right feed, leftRows int) error {
	reservation := j.shuffle.Reserve("a join's build side")
	remembered := j.shuffle.Reserve("the matches of a join's largest key")
	defer reservation.Release()
	defer remembered.Release()
	if err := remembered.Resize(int64(leftRows)); err != nil {
		return err
	}
	j.prepays = j.adapts
	rows, states := vector.NewBatch(j.columns.Types(j.right)), make([]uint8, leftRows)
	err := right(func(b *vector.Batch) error {
		rows.Append(b)
		if j.fits(rows, reservation) {
			return nil
		}
		side := j.index(rows, reservation, nil)
		rows = vector.NewBatch(rows.Types())
		return j.stream(side, left, &pass{states: states})
	})
	if err != nil {
		return err
	}
	return j.stream(j.index(rows, reservation, nil), left, &pass{states: states, last: true})
}

// remember merges what this pass and the earlier ones have found of a batch's rows.
func (p *pass) remember(found []uint8) {
	for i := range found {
		found[i] = max(found[i], p.states[p.next+i])
	}
	p.next += copy(p.states[p.next:], found)
}
