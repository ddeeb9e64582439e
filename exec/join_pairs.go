package exec

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/exec/internal/eval"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file lists the pairs of rows that a join may match, and tests them.

// pairTests computes what a join asks of a pair with equal keys.
type pairTests struct {
	// passing tests the join's other conditions, and test computes a mark join's. Either may be nil.
	passing eval.Filter
	test    *eval.Program
	tested  *pairing
}

func newPairTests(n *plan.Join, left, right []plan.ColID, m *meter.Meter) *pairTests {
	t := &pairTests{}
	tested := plan.Uses(n.Conds...).IDs()
	if n.Test != nil {
		tested = plan.Uses(append(slices.Clip(n.Conds), n.Test)...).IDs()
		t.test = eval.Compile([]*plan.Expr{n.Test}, tested, m)
	}
	if len(n.Conds) > 0 {
		conds := make([]*plan.Expr, len(n.Conds))
		for i, cond := range n.Conds {
			conds[i] = cond.RoughlyFirst()
		}
		t.passing = eval.NewFilter(conds, tested, m)
	}
	t.tested = newPairing(tested, left, right)
	return t
}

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
	if j.chooser != nil {
		j.chooser.start(b, rows, ids)
	}
	var err error
	if j.triesFewFirst {
		rows, ids, err = j.tryFew(b, rows, ids, 8)
	}
	if j.triesFewFirst && j.chooser != nil && j.chooser.isActive && err == nil {
		// Its methods list a row's partners before any is tested, and may find many that fail.
		rows, ids, err = j.tryFew(b, rows, ids, 256)
	}
	if err != nil {
		return err
	}
	return j.tryAll(b, rows, ids)
}

func (j *joiner) partners(row, id int32, enough int) []int32 {
	all := j.finder.Of(id)
	if j.chooser != nil && len(all) >= manyPairs {
		return j.chooser.partners(row, id, all, enough)
	}
	return j.planned(row, id, all, enough)
}

// planned finds partners as the plan says.
func (j *joiner) planned(row, id int32, all []int32, enough int) []int32 {
	if j.searches {
		return j.searcher.partners(row, id, all, enough)
	}
	return all[:min(len(all), enough)]
}

// tryFew pairs each row with its first few partners. It returns the rows that may have more and have found no match.
func (j *joiner) tryFew(b *vector.Batch, rows, ids []int32, few int) (_, _ []int32, err error) {
	lefts, rights := j.lefts[:0], j.rights[:0]
	j.unsettled = j.unsettled[:0]
	for i, row := range rows {
		partners := j.partners(row, ids[i], few)
		if len(partners) >= few {
			partners = partners[:min(len(partners), vector.BatchSize)] // Each branch of an OR may give a few.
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
	tests, left, right := j.pairTests, b, j.build.rows
	if j.chooser != nil && j.chooser.hoisted.isReady() {
		tests, left, right = j.chooser.hoisted.tests, &j.chooser.hoisted.batch, j.chooser.hoisted.side.rows
	}
	if isKnown := j.searches && j.searcher.isExact; j.passing != nil && !isKnown {
		passed, err := tests.passing(tests.tested.pair(left, lefts, right, rights))
		if err != nil || len(passed) == 0 {
			return err
		}
		j.rows = vector.Resize(j.rows, len(passed))
		vector.Gather(j.rows, lefts, passed)
		vector.Gather(rights, rights, passed)
		lefts, rights = j.rows, rights[:len(passed)]
	}
	if j.test != nil {
		return j.markPairs(tests.test, tests.tested.pair(left, lefts, right, rights), lefts)
	}
	if j.chooser != nil && j.chooser.Best == nil {
		j.chooser.waste -= len(lefts)
	}
	setState(j.leftState, lefts)
	setState(j.rightState, rights)
	j.matches.count(lefts)
	if !j.showsPairs() {
		return nil
	}
	return j.emit(j.shown.pair(b, lefts, j.build.rows, rights))
}

func (j *joiner) markPairs(test *eval.Program, pairs *vector.Batch, lefts []int32) error {
	results, err := test.Run(pairs)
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
