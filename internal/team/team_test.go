package team

import (
	"slices"
	"sync"
	"testing"
)

// withMembers returns a team whose members help until the test ends.
func withMembers(t *testing.T, size int) *Team {
	team := New(size)
	var members sync.WaitGroup
	t.Cleanup(members.Wait)
	for range size - 1 {
		members.Go(func() {
			for {
				select {
				case work := <-team.Offers():
					work.Help()
				case <-t.Context().Done():
					return
				}
			}
		})
	}
	return team
}

func TestEachNumberIsInOneRange(t *testing.T) {
	for _, team := range []*Team{nil, New(8), withMembers(t, 3)} {
		for _, n := range []int{0, 1, 40_000, 1_000_003} {
			visits := make([]int, n)
			team.EachRange(n, func(_, from, to int) {
				for i := from; i < to; i++ {
					visits[i]++
				}
			})
			if slices.ContainsFunc(visits, func(times int) bool { return times != 1 }) {
				t.Errorf("of %d numbers, one was not visited exactly once", n)
			}
		}
	}
}

func TestAPanicInAJobReachesTheLeader(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("Each returned")
		}
	}()
	withMembers(t, 4).Each(100, func(i int) { _ = make([]int, 99)[i] })
}
