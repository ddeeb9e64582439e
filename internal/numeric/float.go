package numeric

import (
	"math"
	"math/bits"
	"strconv"
)

// FromFloat keeps the given number of significant digits, and no trailing zeros.
func FromFloat(f float64, digits int) Number {
	if a, ok := fromPlainFloat(f, digits); ok {
		return a.Trim()
	}
	return fromFloatText(f, digits)
}

// fromPlainFloat scales the float's bits exactly, in two words, if its digits are near the point.
func fromPlainFloat(f float64, digits int) (_ Number, ok bool) {
	const fractionBits = 53
	fraction, exponent := math.Frexp(math.Abs(f))
	shift := uint(fractionBits - exponent)
	if !(fraction >= 0.5 && fraction < 1) || shift < 1 || shift > 127 || digits >= len(powers) {
		return Number{}, false
	}
	mantissa := uint64(fraction * (1 << fractionBits))
	// This scale is right for the least float with the exponent, and may be too large by one for the others.
	scale := digits - 1 - int(math.Floor(float64(exponent-1)*math.Ln2/math.Ln10))
	for ; scale >= 0 && scale < len(powers); scale-- {
		hi, lo := bits.Mul64(mantissa, powers[scale])
		whole := hi<<(64-shift) | lo>>shift | hi>>(shift-64)
		if whole >= powers[digits] {
			continue
		}
		// The bits that were shifted out now lead, so that one half is the top bit alone.
		restHi, restLo := hi<<(128-shift)|lo<<(64-shift)|lo>>(shift-64), lo<<(128-shift)
		if restHi > 1<<63 || (restHi == 1<<63 && (restLo != 0 || whole%2 == 1)) {
			whole++
		}
		return Number{small: int64(math.Copysign(1, f)) * int64(whole), scale: int32(scale)}, true
	}
	return Number{}, false
}

func fromFloatText(f float64, digits int) Number {
	a, _ := Parse(strconv.FormatFloat(f, 'e', digits-1, 64)) // Every float is within the limits.
	return a.Trim()
}

// Float returns the nearest float of 32 or 64 bits, which may be 0 or infinite though a is not.
func (a Number) Float(size int) float64 {
	// Within these limits both operands are exact, so the quotient rounds once.
	const exactWords, exactPowers = 1 << 53, 22
	if size == 64 && a.isSmall() && magnitude(a.small) <= exactWords && a.scale <= exactPowers {
		return float64(a.small) / math.Pow10(a.Scale())
	}
	f, _ := strconv.ParseFloat(a.String(), size)
	return f
}

// Estimate returns a float that is right but for its last few bits, or NaN if the scale is beyond a float's.
func (a Short) Estimate() float64 {
	const greatestScale = 300
	if a.scale > greatestScale {
		return math.NaN()
	}
	size := (float64(a.hi)*0x1p64 + float64(a.lo)) * math.Pow10(-int(a.scale))
	if a.negative {
		return -size
	}
	return size
}
