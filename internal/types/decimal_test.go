package types

import (
	"fmt"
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
		a, shift := random(), r.IntN(90)-45
		power, _ := new(big.Rat).SetString(fmt.Sprintf("1e%d", shift))
		want := power.Mul(power, new(big.Rat).SetInt(a.Big())).FloatString(0) // which rounds halves away from zero
		if want == "-0" {
			want = "0"
		}
		got, fits := Shift(a, shift)
		if fits != (len(strings.TrimPrefix(want, "-")) <= MaxPrecision) || (fits && got.Number(0).String() != want) {
			t.Fatalf("%se%d: got %s (%v), want %s", a.Big(), shift, got.Big(), fits, want)
		}
	}
}
