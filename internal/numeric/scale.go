package numeric

import "math"

// This file chooses the scales of inexact results. PostgreSQL estimates their size from its own representation, which
// has groups of four digits on either side of the point, so the same groups are counted here.

const (
	significantDigits = 16
	maxResultScale    = 1000
	groupDigits       = 4
)

// resultScale leaves 16 significant digits to a result of about 10^size, and no fewer than its operands show.
func resultScale(size int, a, b Number) int {
	return min(max(significantDigits-size, a.Scale(), b.Scale()), maxResultScale)
}

// leadingGroup returns the first group that is not 0, and the power of 10,000 that it counts.
func (a Number) leadingGroup() (group int64, weight int) {
	if a.IsZero() || a.class != finite {
		return 0, 0
	}
	weight = (a.WholeDigits() - 1) >> 2 // A shift, unlike a division, rounds down.
	if dropped := a.Scale() + groupDigits*weight; a.large == nil && dropped >= 0 {
		return int64(magnitude(a.small) / powers[dropped]), weight
	} else if a.large == nil {
		return int64(magnitude(a.small) * powers[-dropped]), weight
	}
	return int64(magnitude(quotient(a, one, -groupDigits*weight, TowardZero).small)), weight
}

func divisionScale(a, b Number) int {
	first, weight := a.leadingGroup()
	second, divisorWeight := b.leadingGroup()
	weight -= divisorWeight
	if first <= second {
		weight--
	}
	return resultScale(groupDigits*weight, a, b)
}

func rootScale(a Number) int {
	_, weight := a.leadingGroup()
	return resultScale((weight+1)*groupDigits/2-1, a, a)
}

// logarithmSize estimates the power of ten of ln(a), for a that is positive.
func logarithmSize(a Number) int {
	if a.Cmp(New(9, 1)) >= 0 && a.Cmp(New(11, 1)) <= 0 { // Here ln(a) is about a-1.
		distance := add(a, one.Neg())
		if distance.IsZero() {
			return 0
		}
		return distance.WholeDigits() - 1
	}
	_, weight := a.leadingGroup()
	dropped := groupDigits * (weight - 1)
	twoGroups := quotient(a, one, -dropped, TowardZero).small
	return int(math.Log10(math.Abs(math.Log(float64(twoGroups)) + float64(dropped)*math.Ln10)))
}

// exponentialSize estimates the power of ten of e^x.
func exponentialSize(x float64) int {
	const log10E = 0.434294481903252
	return int(min(max(x*log10E, -2*maxResultScale), 2*maxResultScale))
}
