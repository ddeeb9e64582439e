package numeric

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
)

func TestShortNumbersAgreeWithOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	some := func() (Number, Short) {
		word := func() Number { return New(random.Int64()>>random.IntN(64)*int64(1-2*random.IntN(2)), random.IntN(22)) }
		n := word()
		if random.IntN(2) == 0 {
			n = multiply(n, word())
		}
		short, ok := DecodeShort(n.Encode(nil))
		padded, fits := short.Mul(NewShort(1e9, 9))
		if short.Hash() != n.Hash() || (fits && padded.Hash() != n.Hash()) {
			t.Fatalf("%v has several hashes", n)
		}
		if !ok || !bytes.Equal(short.Encode(nil), n.Encode(nil)) {
			t.Fatalf("%v does not come back", n)
		}
		return n, short
	}
	for range 200_000 {
		a, x := some()
		b, y := some()
		product, _ := a.Mul(b)
		quotient, _ := a.Div(b)
		p, multiplies := x.Mul(y)
		q, divides := x.Div(y)
		if x.Cmp(y) != a.Cmp(b) || (multiplies && !bytes.Equal(p.Encode(nil), product.Encode(nil))) ||
			(divides && !bytes.Equal(q.Encode(nil), quotient.Encode(nil))) {
			t.Fatalf("%v and %v", a, b)
		}
		sum, _ := a.Add(b)
		if s, adds := x.Add(y); adds && !bytes.Equal(s.Number().Encode(nil), sum.Encode(nil)) {
			t.Fatalf("%v + %v", a, b)
		}
		count, root := 2+random.Int64N(1<<random.IntN(30)), random.IntN(2) == 0
		if v, ok := ShortVariance(count, 1, x, y, root); ok &&
			!bytes.Equal(v.Encode(nil), Variance(count, 1, a, b, root).Encode(nil)) {
			t.Fatalf("the variance of %d values from %v and %v", count, a, b)
		}
	}
}

func TestAFloatsBitsGiveTheDigitsOfItsText(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(3, 4)), 0
	for range 100_000 {
		power := math.Pow10(random.IntN(26) - 8)
		tie := float64(random.Int64N(1<<random.IntN(53)+1)) / float64(int64(1)<<random.IntN(30))
		for _, f := range []float64{random.NormFloat64() * power, power, math.Nextafter(power, 0), tie, -tie} {
			for _, digits := range []int{1, 6, 15} {
				if got, want := FromFloat(f, digits).String(), fromFloatText(f, digits).String(); got != want {
					t.Fatalf("%v to %d digits is %s, want %s", f, digits, got, want)
				}
				if _, ok := fromPlainFloat(f, digits); ok {
					quick++
				}
			}
		}
	}
	if quick < 500_000 {
		t.Errorf("only %d took the quick way", quick)
	}
}
