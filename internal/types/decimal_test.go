package types

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWideArithmeticAgreesWithExactFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func() Int128 {
		n := Int128{Lo: r.Uint64(), Hi: r.Int64N(1 << 62)}.Big()
		x, _ := FromBig(n.Rsh(n, r.UintN(126)))
		return x.negateIf(r.IntN(2) == 0)
	}
	for range 20_000 {
		a, b, c := random(), random(), random()
		if c.IsZero() {
			continue
		}
		want := new(big.Rat).SetFrac(new(big.Int).Mul(a.Big(), b.Big()), c.Big()).FloatString(0) // which rounds halves away from zero
		if want == "-0" {
			want = "0"
		}
		got, fits := MulDiv(a, b, c)
		if fits != (len(strings.TrimPrefix(want, "-")) <= MaxPrecision) || (fits && string(appendDecimal(nil, got, Type{})) != want) {
			t.Fatalf("%s × %s / %s: got %s (%v), want %s", a.Big(), b.Big(), c.Big(), got.Big(), fits, want)
		}
	}
}
