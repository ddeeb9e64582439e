package numeric

import (
	"math"
	"math/bits"
)

// This file divides short numbers, and takes their roots.

// widePowers holds the powers of ten that fit two words.
var widePowers = func() (all [39]Short) {
	for n := range all {
		all[n], _ = Short{lo: 1}.shifted(n)
	}
	return all
}()

// below gives 1 if a's coefficient is less than b's, and otherwise 0. A branch on that would often be mispredicted.
func (a Short) below(b Short) uint64 {
	_, borrow := bits.Sub64(a.lo, b.lo, 0)
	_, borrow = bits.Sub64(a.hi, b.hi, borrow)
	return borrow
}

// leadingGroup is that of a Number.
func (a Short) leadingGroup() (group uint64, weight int) {
	const digitsPerBit, oneDigit = 1233, 1 << 12 // a fraction just below log10(2)
	length := bits.Len64(a.lo)
	if a.hi != 0 {
		length = 64 + bits.Len64(a.hi)
	} else if length == 0 {
		return 0, 0
	}
	digits := length * digitsPerBit / oneDigit
	digits += 1 - int(a.below(widePowers[digits]))
	weight = (digits - int(a.scale) - 1) >> 2
	dropped := int(a.scale) + groupDigits*weight
	switch most := len(powers) - 1; {
	case dropped <= 0:
		return a.lo * powers[-dropped], weight
	case dropped > most:
		group, _ = bits.Div64(a.hi, a.lo, powers[most])
		return group / powers[dropped-most], weight
	default:
		group, _ = bits.Div64(a.hi, a.lo, powers[dropped])
		return group, weight
	}
}

// Div divides as a Number does. It is ok only if the result is short.
func (a Short) Div(b Short) (_ Short, ok bool) {
	// Below this, a high word is less than 10^19, by which leadingGroup may divide, and a remainder can be doubled.
	const greatestHigh = 1 << 62
	if b.hi|b.lo == 0 || a.hi|b.hi >= greatestHigh {
		return a, false
	}
	first, weight := a.leadingGroup()
	second, divisorWeight := b.leadingGroup()
	_, isGreater := bits.Sub64(second, first, 0)
	weight += int(isGreater) - 1 - divisorWeight
	scale := min(max(int32(significantDigits-groupDigits*weight), a.scale, b.scale), maxResultScale)
	shift := int(scale + b.scale - a.scale)
	if shift < 0 || shift >= len(widePowers) {
		return a, false
	}
	q, ok := divideRounding(wideProduct(a, widePowers[shift]), b)
	q.scale, q.negative = scale, a.negative != b.negative
	return q, ok
}

// fourWords is a magnitude, with its lowest word first.
type fourWords struct{ w0, w1, w2, w3 uint64 }

func wideProduct(a, b Short) (p fourWords) {
	p.w1, p.w0 = bits.Mul64(a.lo, b.lo)
	if a.hi|b.hi == 0 {
		return p
	}
	p.w3, p.w2 = bits.Mul64(a.hi, b.hi)
	for _, factors := range [2][2]uint64{{a.hi, b.lo}, {a.lo, b.hi}} {
		hi, lo := bits.Mul64(factors[0], factors[1])
		var carry uint64
		p.w1, carry = bits.Add64(p.w1, lo, 0)
		p.w2, carry = bits.Add64(p.w2, hi, carry)
		p.w3 += carry
	}
	return p
}

// divideRounding divides by b's coefficient and rounds half away from zero. It is ok only if the result is short.
func divideRounding(n fourWords, b Short) (q Short, ok bool) {
	rest := Short{hi: n.w3, lo: n.w2}
	if rest.below(b) == 0 {
		return q, false
	}
	q.hi, rest = divideStep(rest, n.w1, b)
	q.lo, rest = divideStep(rest, n.w0, b)
	twice, fits := Short{hi: rest.hi<<1 | rest.lo>>63, lo: rest.lo << 1}, q.hi <= math.MaxInt64
	var carry uint64
	q.lo, carry = bits.Add64(q.lo, 1-twice.below(b), 0)
	q.hi += carry
	return q, fits
}

// divideStep is one step of long division: it divides rest×2⁶⁴ + next by b, which exceeds rest and is below 2¹²⁶.
func divideStep(rest Short, next uint64, b Short) (digit uint64, left Short) {
	left = (Short{hi: rest.lo, lo: next})
	if rest.hi == 0 && left.below(b) == 1 {
		return 0, left
	}
	if b.hi == 0 {
		digit, next = bits.Div64(rest.lo, next, b.lo)
		return digit, Short{lo: next}
	}
	// The leading bits of both give a digit that is at most two too great.
	shift := uint(bits.LeadingZeros64(b.hi))
	leading := func(hi, lo uint64) uint64 { return hi<<shift | lo>>(64-shift) }
	digit = math.MaxUint64
	if top, divisor := leading(rest.hi, rest.lo), leading(b.hi, b.lo); top < divisor {
		digit, _ = bits.Div64(top, leading(rest.lo, next), divisor)
	}
	taken := wideProduct(b, Short{lo: digit})
	var borrow, carry uint64
	left.lo, borrow = bits.Sub64(next, taken.w0, 0)
	left.hi, borrow = bits.Sub64(rest.lo, taken.w1, borrow)
	for top := rest.hi - taken.w2 - borrow; top != 0; top += carry {
		digit--
		left.lo, carry = bits.Add64(left.lo, b.lo, 0)
		left.hi, carry = bits.Add64(left.hi, b.hi, carry)
	}
	return digit, left
}

// root returns the square root of a positive number, with the same scale.
func (a Short) root() (_ Short, ok bool) {
	square, ok := a.shifted(int(a.scale))
	if !ok || square.hi >= 1<<62 {
		return a, false
	}
	// A float's root is good to 52 bits, and one step of Newton's method leaves it at most one too great.
	root := uint64(math.Sqrt(float64(square.hi)*0x1p64 + float64(square.lo)))
	other, _ := bits.Div64(square.hi, square.lo, root)
	root = root/2 + other/2 + root&other&1
	// It is the nearest once the square lies above root×(root-1), and not above root×(root+1).
	var lower, upper Short
	lower.hi, lower.lo = bits.Mul64(root, root-1)
	upper.hi, upper.lo = bits.Mul64(root, root+1)
	return Short{lo: root - 1 + lower.below(square) + upper.below(square), scale: a.scale}, true
}

// ShortVariance is Variance for short numbers. It is ok only if all that it computes is short.
func ShortVariance(count, spent int64, sum, squares Short, root bool) (_ Short, ok bool) {
	squares, scales := squares.times(uint64(count))
	square, multiplies := sum.Mul(sum)
	spread, subtracts := squares.Sub(square)
	ok = scales && multiplies && subtracts
	if !ok || spread.sign() <= 0 {
		return Short{}, ok
	}
	pairs, _ := NewShort(count, 0).times(uint64(count - spent)) // Two words hold the product of any two.
	variance, ok := spread.Div(pairs)
	if ok && root && variance.sign() > 0 {
		return variance.root()
	}
	return variance, ok
}
