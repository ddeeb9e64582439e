package boxes

import (
	"math"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file is interval arithmetic: from what an operation's arguments may be, it tells what its result may be.
// Arguments for which the operation fails are left out of account.

// interval holds every value that an expression may have. False is 0 and true is 1. Instants and lengths of time are
// in microseconds.
type interval struct {
	lo, hi    float64
	mayBeNull bool
}

// These are the only intervals that are not finite. The first also stands for infinities and NaN.
var (
	anything = interval{math.Inf(-1), math.Inf(1), true}
	onlyNull = interval{math.Inf(1), math.Inf(-1), true}
)

// nothing is where a hull begins.
var nothing = interval{lo: onlyNull.lo, hi: onlyNull.hi}

const huge = 1e300

// exactUpTo is where floats begin to skip integers.
const exactUpTo = 1 << 53

func (a interval) isEmpty() bool    { return a.lo > a.hi }
func (a interval) isWild() bool     { return a.hi > huge }
func (a interval) mayBeTrue() bool  { return a.hi >= 1 }
func (a interval) mayBeFalse() bool { return a.lo <= 0 }
func (a interval) isTrue() bool     { return !a.mayBeFalse() && !a.mayBeNull }
func (a interval) hasZero() bool    { return a.lo <= 0 && 0 <= a.hi }

func exactly(lo, hi float64) interval {
	if lo >= -huge && hi <= huge {
		return interval{lo: lo, hi: hi}
	}
	return anything
}

// around is exactly for ends that may have been rounded, here or by the operation itself. Floats and numerics both
// keep 15 digits.
func around(lo, hi float64) interval {
	const relative, absolute = 1e-13, 1e-15
	return exactly(lo-(math.Abs(lo)*relative+absolute), hi+(math.Abs(hi)*relative+absolute))
}

func (a interval) widened(by float64) interval { return around(a.lo-by, a.hi+by) }

// times takes a positive factor.
func (a interval) times(factor float64) interval { return around(a.lo*factor, a.hi*factor) }

func hull(a, b interval) interval {
	return interval{min(a.lo, b.lo), max(a.hi, b.hi), a.mayBeNull || b.mayBeNull}
}

func truth(mayBeTrue, mayBeFalse, mayBeNull bool) interval {
	if !mayBeTrue && !mayBeFalse {
		return onlyNull
	}
	return interval{float64(vector.Bit(!mayBeFalse)), float64(vector.Bit(mayBeTrue)), mayBeNull}
}

func not(a interval) interval { return truth(a.mayBeFalse(), a.mayBeTrue(), a.mayBeNull) }

func and(a, b interval) interval {
	mayBeNull := (a.mayBeNull && (b.mayBeNull || b.mayBeTrue())) || (b.mayBeNull && a.mayBeTrue())
	return truth(a.mayBeTrue() && b.mayBeTrue(), a.mayBeFalse() || b.mayBeFalse(), mayBeNull)
}

func or(a, b interval) interval { return not(and(not(a), not(b))) }

func isNull(a interval) interval { return truth(a.mayBeNull, !a.isEmpty(), false) }

func coalesce(a, b interval) interval {
	if !a.mayBeNull || a.isWild() {
		return a
	}
	a.mayBeNull = false
	return hull(a, b)
}

// greatest passes over a NULL, as SQL's does.
func greatest(a, b interval) interval {
	switch {
	case a.isEmpty():
		return b
	case b.isEmpty():
		return a
	case a.isWild() || b.isWild():
		return anything
	}
	r := interval{max(a.lo, b.lo), max(a.hi, b.hi), a.mayBeNull && b.mayBeNull}
	if a.mayBeNull {
		r.lo = min(r.lo, b.lo)
	}
	if b.mayBeNull {
		r.lo = min(r.lo, a.lo)
	}
	return r
}

func least(a, b interval) interval { return negate(greatest(negate(a), negate(b))) }

func negate(a interval) interval { return interval{-a.hi, -a.lo, a.mayBeNull} }

// The operations from here on take only finite intervals, and leave NULL to their callers.

func compare(outcome function.Outcome) func(a, b interval) interval {
	return func(a, b interval) interval {
		possible := function.PossibleOutcomes(a.lo, a.hi, b.lo, b.hi)
		return truth(possible&outcome != 0, possible&^outcome != 0, false)
	}
}

func add(a, b interval) interval      { return around(a.lo+b.lo, a.hi+b.hi) }
func subtract(a, b interval) interval { return around(a.lo-b.hi, a.hi-b.lo) }

// among serves a function that only rises or falls with each argument, given its values at the four corners.
func among(w, x, y, z float64) interval { return around(min(w, x, y, z), max(w, x, y, z)) }

func multiply(a, b interval) interval { return among(a.lo*b.lo, a.lo*b.hi, a.hi*b.lo, a.hi*b.hi) }

func divide(a, b interval) interval {
	if b.hasZero() {
		return anything
	}
	return among(a.lo/b.lo, a.lo/b.hi, a.hi/b.lo, a.hi/b.hi)
}

func quotient(a, b interval) interval { return stepped(math.Trunc)(divide(a, b)) }

func remainder(a, b interval) interval {
	if q := quotient(a, b); q.lo == q.hi {
		return subtract(a, multiply(q, b))
	} else if b.hasZero() {
		return anything
	}
	divisor := abs(b).hi
	return exactly(max(min(a.lo, 0), -divisor), min(max(a.hi, 0), divisor))
}

func abs(a interval) interval { return interval{lo: max(a.lo, -a.hi, 0), hi: max(-a.lo, a.hi)} }

func square(a interval) interval {
	a = abs(a)
	return around(a.lo*a.lo, a.hi*a.hi)
}

func power(base, exponent interval) interval {
	size := func(b interval) interval {
		return among(
			math.Pow(b.lo, exponent.lo), math.Pow(b.lo, exponent.hi),
			math.Pow(b.hi, exponent.lo), math.Pow(b.hi, exponent.hi),
		)
	}
	// A negative number has only whole powers.
	whole := integers(exponent)
	isKnown := whole.lo == whole.hi
	switch all := size(abs(base)); {
	case base.lo >= 0, isKnown && math.Mod(whole.lo, 2) == 0:
		return all
	case isKnown && base.hi < 0:
		return negate(all)
	default:
		return hull(all, negate(all))
	}
}

// integers narrows an interval that is known to hold only those.
func integers(a interval) interval { return exactly(math.Ceil(a.lo), math.Floor(a.hi)) }

// round serves every rule for halves.
func round(a interval) interval { return integers(a.widened(0.5)) }

// roundTo serves a truncation to so many digits too.
func roundTo(a, digits interval) interval { return a.widened(math.Pow(10, -digits.lo)) }

// stepped serves a function that never falls and makes no error of rounding.
func stepped(f func(float64) float64) func(interval) interval {
	return func(a interval) interval { return exactly(f(a.lo), f(a.hi)) }
}

func sign(x float64) float64 { return float64(vector.Bit(x > 0) - vector.Bit(x < 0)) }

// rising serves a function that never falls, and is defined from one number to another.
func rising(f func(float64) float64, from, to float64) func(interval) interval {
	return func(a interval) interval {
		if a.hi < from || a.lo > to {
			return anything
		}
		return around(f(max(a.lo, from)), f(min(a.hi, to)))
	}
}

func acos(a interval) interval {
	return negate(rising(func(x float64) float64 { return -math.Acos(x) }, -1, 1)(a))
}

func sin(a interval) interval { return wave(a, math.Sin, math.Pi/2) }
func cos(a interval) interval { return wave(a, math.Cos, 0) }

// wave serves a sine or a cosine, which is 1 at crest.
func wave(a interval, f func(float64) float64, crest float64) interval {
	const far, margin = 1e6, 1e-6 // Not too far out, a crest is placed to well within the margin.
	if a.lo < -far || a.hi > far {
		return around(-1, 1)
	}
	reaches := func(angle float64) bool {
		return math.Ceil((a.lo-angle)/(2*math.Pi)-margin) <= (a.hi-angle)/(2*math.Pi)+margin
	}
	first, last := f(a.lo), f(a.hi)
	lo, hi := min(first, last), max(first, last)
	if reaches(crest) {
		hi = 1
	}
	if reaches(crest + math.Pi) {
		lo = -1
	}
	return around(lo, hi)
}

func atan2(y, x interval) interval {
	if y.hasZero() && x.lo <= 0 { // The angle jumps there.
		return around(-math.Pi, math.Pi)
	}
	return among(math.Atan2(y.lo, x.lo), math.Atan2(y.lo, x.hi), math.Atan2(y.hi, x.lo), math.Atan2(y.hi, x.hi))
}

// bitwise serves an operation on integers. f gets, for each, the bits that must be set and those that may be.
func bitwise(f func(mustA, mayA, mustB, mayB uint64) (must, may uint64)) func(a, b interval) interval {
	bitsOf := func(a interval) (must, may uint64) {
		lo, hi := uint64(a.lo), uint64(a.hi)
		varying := uint64(1)<<bits.Len64(lo^hi) - 1
		return lo &^ varying, lo | varying
	}
	return func(a, b interval) interval {
		if min(a.lo, b.lo) < 0 || max(a.hi, b.hi) >= exactUpTo {
			return anything
		}
		mustA, mayA := bitsOf(a)
		mustB, mayB := bitsOf(b)
		must, may := f(mustA, mayA, mustB, mayB)
		return exactly(float64(must), float64(may))
	}
}

func bitAnd(mustA, mayA, mustB, mayB uint64) (must, may uint64) { return mustA & mustB, mayA & mayB }
func bitOr(mustA, mayA, mustB, mayB uint64) (must, may uint64)  { return mustA | mustB, mayA | mayB }

func bitXor(mustA, mayA, mustB, mayB uint64) (must, may uint64) {
	return mustA&^mayB | mustB&^mayA, mayA&^mustB | mayB&^mustA
}
