package vector

import "github.com/zarrowdb/zarrow/internal/team"

// This file makes large slices with the help of a team, so that no one core has to write all their memory.

// Zeros is make for a team, whose members clear different parts.
func Zeros[T Fixed](n int, t *team.Team) []T {
	if t.Parts(n) == 1 {
		return make([]T, n)
	}
	values := Uncleared[T](n)
	t.EachRange(n, func(_, from, to int) { clear(values[from:to]) })
	return values
}

// Count returns the numbers below n, which the team's members write.
func Count(n int, t *team.Team) []int32 {
	numbers := Uncleared[int32](n)
	t.EachRange(n, func(_, from, to int) {
		for i := from; i < to; i++ {
			numbers[i] = int32(i)
		}
	})
	return numbers
}
