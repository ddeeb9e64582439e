package types

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// A space at the end changes no meaning, but takes a text off the quick path.
func TestPlainMomentsAreReadAsAnyOthers(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		text := []byte(fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d", random.IntN(3)*random.IntN(4000), random.IntN(14),
			random.IntN(33), random.IntN(26), random.IntN(62), random.IntN(62)))
		text = text[:[]int{10, 19}[random.IntN(2)]]
		if random.IntN(3) == 0 {
			text[random.IntN(len(text))] = "T 0-:/"[random.IntN(6)]
		}
		m, ok := readPlainMoment(string(text))
		if !ok {
			continue
		}
		quick++
		want, err := readMoment(string(text)+" ", []DateOrder{MDY, DMY, YMD}[random.IntN(3)], random.IntN(2) == 0)
		if err != nil || m != want {
			t.Fatalf("%s is %+v, want %+v, %v", text, m, want, err)
		}
	}
	if quick < 5000 {
		t.Errorf("only %d took the quick path", quick)
	}
}
