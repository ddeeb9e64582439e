package numeric

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func parsed(t *testing.T, text string) Number {
	t.Helper()
	n, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// The results are PostgreSQL 15's.
func TestResultsHavePostgresScales(t *testing.T) {
	unary := func(f func(Number) (Number, error)) func(a, _ Number) (Number, error) {
		return func(a, _ Number) (Number, error) { return f(a) }
	}
	for _, c := range []struct {
		f          func(a, b Number) (Number, error)
		a, b, want string
	}{
		{Number.Div, "1", "3.0", "0.33333333333333333333"},
		{Number.Div, "10", "4", "2.5000000000000000"},
		{Number.Mul, "inf", "0", "NaN"},
		{Number.Mod, "-7.5", "2", "-1.5"},
		{Number.Add, "9223372036854775807", "0.1", "9223372036854775807.1"},
		{Number.Pow, "2", "0.5", "1.4142135623730950"},
		{unary(Number.Sqrt), "2", "0", "1.414213562373095"},
		{unary(Number.Exp), "1", "0", "2.7182818284590452"},
		{unary(Number.Ln), "10.000000000000000000000000000000", "0", "2.302585092994045684017991454684"},
	} {
		if got, err := c.f(parsed(t, c.a), parsed(t, c.b)); err != nil || got.String() != c.want {
			t.Errorf("of %s and %s: got %s (%v), want %s", c.a, c.b, got, err, c.want)
		}
	}
}

func TestLimitsAndBadText(t *testing.T) {
	for _, text := range []string{"", ".", "1e", "1.2.3", "-nan", "1e131072", "1e-16384", "1e99999999999"} {
		if n, err := Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, n)
		}
	}
}

func TestEveryFormAgreesWithExactFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func() Number {
		n := new(big.Int).Lsh(big.NewInt(int64(r.Uint64())>>r.UintN(64)), r.UintN(2)*r.UintN(80))
		return FromBig(n, r.IntN(25))
	}
	var adder Adder
	var sum, want Number
	for range 20_000 {
		a, b := random(), random()
		want = want.Plus(a)
		if adder.Add(&sum, a.Encode(nil)) != nil || sum.String() != want.String() {
			t.Fatalf("the sum is %s, and not %s", sum, want)
		}
		order := a.Rat().Cmp(b.Rat())
		if a.Cmp(b) != order || bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) != order ||
			cmp.Compare(a.Rank(), b.Rank())*order < 0 {
			t.Fatalf("%s and %s are ordered wrongly", a, b)
		}
		if Decode(a.Encode(nil)).String() != a.String() || parsed(t, a.String()).Cmp(a) != 0 ||
			a.Round(40, HalfAway).Hash() != a.Hash() {
			t.Fatalf("%s changes on its way", a)
		}
		q, err := a.Div(b)
		if err == nil && !q.IsZero() && q.String() != new(big.Rat).Quo(a.Rat(), b.Rat()).FloatString(q.Scale()) {
			t.Fatalf("%s / %s is not %s", a, b, q)
		}
	}
}

func TestTheExponentialOfAPairHasTwiceAFloatsDigits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		x := r.NormFloat64() * math.Pow10(r.IntN(5)-3)
		got, want := pair{x, 0}.exp(), bigExp(new(big.Float).SetPrec(200).SetFloat64(x))
		difference := new(big.Float).Sub(want, big.NewFloat(got.hi))
		difference.Sub(difference, big.NewFloat(got.lo))
		if share, _ := difference.Quo(difference, want).Float64(); math.Abs(share) > 1e-29 {
			t.Fatalf("e^%v is wrong by %v of itself", x, share)
		}
	}
}
