package types

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// Int128 is a two's complement integer, laid out as Arrow's decimal128.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Widen sign-extends n.
func Widen(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// IsNarrow reports whether a fits in an int64.
func (a Int128) IsNarrow() bool { return a.Hi == int64(a.Lo)>>63 }

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Add returns a+b, wrapping on overflow.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{Lo: ^a.Lo, Hi: ^a.Hi}.Add(Int128{Lo: 1}) }

// Abs returns |a|.
func (a Int128) Abs() Int128 { return a.negateIf(a.Hi < 0) }

func (a Int128) negateIf(negative bool) Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

// Cmp orders a and b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Mul returns a×b and whether it fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	carry, lo := bits.Mul64(x.Lo, y.Lo)
	over, hi := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, wrapped := bits.Add64(hi, carry, 0)
	fits := y.Hi == 0 && over == 0 && wrapped == 0 && hi <= math.MaxInt64
	return Int128{Lo: lo, Hi: int64(hi)}.negateIf((a.Hi < 0) != (b.Hi < 0)), fits
}

// Big converts a to a big integer.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(a.Lo))
}

// FromBig converts n, and reports whether it fits.
func FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var buf [16]byte
	n.FillBytes(buf[:])
	magnitude := Int128{Hi: int64(binary.BigEndian.Uint64(buf[:8])), Lo: binary.BigEndian.Uint64(buf[8:])}
	return magnitude.negateIf(n.Sign() < 0), true
}
