package exec

import (
	"math"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file lists the pairs of rows that a join may match, and tests them.

// expand lists the pairs with equal keys, a batch of them at a time.
func (j *joiner) expand(b *vector.Batch, rows, ids []int32) error {
	if j.finder.Starts == nil {
		if len(rows) == b.Len {
			rows = vector.Identity(b.Len) // lets the left columns pass uncopied
		}
		if j.finder.InOrder {
			return j.pairs(b, rows, ids)
		}
		j.rights = vector.Resize(j.rights, len(ids))
		vector.Gather(j.rights, j.finder.Rows, ids)
		return j.pairs(b, rows, j.rights)
	}
	j.lefts, j.rights = vector.Resize(j.lefts, vector.BatchSize), vector.Resize(j.rights, vector.BatchSize)
	j.searches = j.searcher != nil && len(rows) > 0 && j.searcher.start(b)
	if j.triesFewFirst {
		var err error
		rows, ids, err = j.tryFew(b, rows, ids)
		if err != nil {
			return err
		}
	}
	return j.tryAll(b, rows, ids)
}

func (j *joiner) partners(row, id int32, enough int) []int32 {
	all := j.finder.Of(id)
	if j.searches {
		return j.searcher.partners(row, id, all, enough)
	}
	return all[:min(len(all), enough)]
}

// tryFew pairs each row with its first few partners. It returns the rows that may have more and have found no match.
func (j *joiner) tryFew(b *vector.Batch, rows, ids []int32) (_, _ []int32, err error) {
	const few = 8
	lefts, rights := j.lefts[:0], j.rights[:0]
	j.unsettled = j.unsettled[:0]
	for i, row := range rows {
		partners := j.partners(row, ids[i], few)
		if len(partners) >= few {
			j.unsettled = append(j.unsettled, int32(i))
		}
		if len(lefts)+len(partners) > vector.BatchSize {
			if err := j.pairs(b, lefts, rights); err != nil {
				return nil, nil, err
			}
			lefts, rights = lefts[:0], rights[:0]
		}
		for _, partner := range partners {
			lefts, rights = append(lefts, row), append(rights, partner)
		}
	}
	err = j.pairs(b, lefts, rights)
	j.openRows, j.openIDs = j.openRows[:0], j.openIDs[:0]
	for _, i := range j.unsettled {
		if j.leftState[rows[i]] != matched {
			j.openRows, j.openIDs = append(j.openRows, rows[i]), append(j.openIDs, ids[i])
		}
	}
	return j.openRows, j.openIDs, err
}

func (j *joiner) tryAll(b *vector.Batch, rows, ids []int32) error {
	lefts, rights, n := j.lefts, j.rights, 0
	shareDone := 0.0
	for i, row := range rows {
		partners := j.partners(row, ids[i], math.MaxInt)
		for k, partner := range partners {
			lefts[n], rights[n] = row, partner
			n++
			if n < len(lefts) {
				continue
			}
			share := (float64(i) + float64(k+1)/float64(len(partners))) / float64(len(rows))
			if err := j.somePairs(b, lefts, rights, shareDone, share); err != nil {
				return err
			}
			n, shareDone = 0, share
			if !j.kind.ShowsRight() && j.leftState[row] == matched {
				break // one match settles the row
			}
		}
	}
	if shareDone == 0 {
		return j.pairs(b, lefts[:n], rights[:n])
	}
	return j.somePairs(b, lefts[:n], rights[:n], shareDone, 1)
}

// somePairs is pairs for those that take a batch's work from one share to another.
func (j *joiner) somePairs(b *vector.Batch, lefts, rights []int32, from, to float64) error {
	return j.passPart(from, to, func() error { return j.pairs(b, lefts, rights) })
}

// pairs tests, records and shows pairs of rows. It may overwrite j.lefts and rights.
func (j *joiner) pairs(b *vector.Batch, lefts, rights []int32) error {
	if err := j.cancelled(); err != nil || len(lefts) == 0 {
		return err
	}
	if isKnown := j.searches && j.searcher.isExact; j.passing != nil && !isKnown {
		passed, err := j.passing(j.tested.pair(b, lefts, j.build.rows, rights))
		if err != nil || len(passed) == 0 {
			return err
		}
		j.rows = vector.Resize(j.rows, len(passed))
		vector.Gather(j.rows, lefts, passed)
		vector.Gather(rights, rights, passed)
		lefts, rights = j.rows, rights[:len(passed)]
	}
	if j.test != nil {
		return j.testPairs(b, lefts, rights)
	}
	setState(j.leftState, lefts)
	setState(j.rightState, rights)
	if !j.showsPairs() {
		return nil
	}
	return j.emit(j.shown.pair(b, lefts, j.build.rows, rights))
}

func (j *joiner) testPairs(b *vector.Batch, lefts, rights []int32) error {
	results, err := j.test.Run(j.tested.pair(b, lefts, j.build.rows, rights))
	if err != nil {
		return err
	}
	for i, row := range lefts {
		state := matched * results.Cols[0].Data[i]
		if results.Cols[0].IsNull(i) {
			state = perhapsMatched
		}
		j.leftState[row] = max(j.leftState[row], state)
	}
	return nil
}
