package numeric

import (
	"math"
	"math/big"
)

// bigFloat converts a finite number, with room for some digits and for the errors of a long computation.
func (a Number) bigFloat(digits int) *big.Float {
	const spareBits = 160
	precision := uint(float64(digits)*math.Ln10/math.Ln2) + spareBits
	x := new(big.Float).SetPrec(precision).SetInt(a.Coefficient())
	return x.Quo(x, new(big.Float).SetInt(bigPower(a.Scale())))
}

// roundFloat rounds twice, so that a result which is truly a tie is one in spite of the errors in its last bits.
func roundFloat(x *big.Float, scale int) Number {
	const spareDigits = 20
	shifted := new(big.Float).Mul(x, new(big.Float).SetInt(bigPower(scale+spareDigits+1)))
	coefficient, _ := shifted.Int(nil)
	return FromBig(coefficient, scale+spareDigits+1).Round(scale+spareDigits, HalfAway).Round(scale, HalfAway)
}

// bigExp halves x until its series is short, and squares the sum as often.
func bigExp(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+int(math.Sqrt(float64(x.Prec()))), 0)
	precision := x.Prec() + uint(halvings)
	small := new(big.Float).SetMantExp(x, -halvings)
	sum := new(big.Float).SetPrec(precision).SetInt64(1)
	term := new(big.Float).Copy(sum)
	for n := 1.0; term.Sign() != 0 && term.MantExp(nil) > -int(precision); n++ {
		term.Quo(term.Mul(term, small), big.NewFloat(n))
		sum.Add(sum, term)
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum.SetPrec(x.Prec())
}

// bigLn improves a float's logarithm by Halley's method, each step of which triples the bits that are right.
func bigLn(x *big.Float) *big.Float {
	var mantissa big.Float
	twos := x.MantExp(&mantissa) - 1
	fraction, _ := mantissa.Float64()
	y := new(big.Float).SetPrec(x.Prec()).SetFloat64(math.Log(2*fraction) + float64(twos)*math.Ln2)
	for right := uint(30); right < x.Prec(); right *= 3 {
		power := bigExp(y)
		step := new(big.Float).Sub(x, power)
		step.Quo(step, power.Add(power, x))
		y.Add(y, step.SetMantExp(step, 1))
	}
	return y
}

// bigWholePower returns x^n by squaring. It changes x.
func bigWholePower(x *big.Float, n int64) *big.Float {
	result := new(big.Float).SetPrec(x.Prec()).SetInt64(1)
	for rest := magnitude(n); rest > 0; rest >>= 1 {
		if rest&1 == 1 {
			result.Mul(result, x)
		}
		x.Mul(x, x)
	}
	if n < 0 {
		result.Quo(big.NewFloat(1), result)
	}
	return result
}
