package function

import (
	"github.com/zarrowdb/zarrow/internal/vector"
)

// With few groups, most additions would wait for the last one to the same total. So a batch is summed in four stripes.

const fewGroups = 16

type stripes [4][fewGroups]int64

func (s *stripes) totals() (totals [fewGroups]int64) {
	for g := range totals {
		totals[g] = s[0][g] + s[1][g] + s[2][g] + s[3][g]
	}
	return totals
}

// sumFew reports false if some value is so large that a total could overflow.
func sumFew[T vector.Word](values []T, of []int32) (totals [fewGroups]int64, ok bool) {
	const limit = 1 << 62 / vector.BatchSize
	var s stripes
	var sizes uint64
	if len(values) > vector.BatchSize {
		return totals, false
	}
	for ; len(values) >= 4 && len(of) >= 4; values, of = values[4:], of[4:] {
		a, b, c, d := int64(values[0]), int64(values[1]), int64(values[2]), int64(values[3])
		s[0][of[0]&(fewGroups-1)] += a
		s[1][of[1]&(fewGroups-1)] += b
		s[2][of[2]&(fewGroups-1)] += c
		s[3][of[3]&(fewGroups-1)] += d
		sizes |= uint64(a+limit) | uint64(b+limit) | uint64(c+limit) | uint64(d+limit)
	}
	for i, x := range values {
		s[0][of[i]] += int64(x)
		sizes |= uint64(int64(x) + limit)
	}
	return s.totals(), sizes < 2*limit
}

// GroupSizes holds how many of a batch's rows each of a few groups has, so that several counts share the work.
// The zero value has not counted yet.
type GroupSizes struct {
	isKnown bool
	sizes   [fewGroups]int64
}

func (g *GroupSizes) of(groups []int32) *[fewGroups]int64 {
	if g.isKnown {
		return &g.sizes
	}
	var s stripes
	for ; len(groups) >= 4; groups = groups[4:] {
		s[0][groups[0]&(fewGroups-1)]++
		s[1][groups[1]&(fewGroups-1)]++
		s[2][groups[2]&(fewGroups-1)]++
		s[3][groups[3]&(fewGroups-1)]++
	}
	for _, group := range groups {
		s[0][group]++
	}
	g.isKnown, g.sizes = true, s.totals()
	return &g.sizes
}
