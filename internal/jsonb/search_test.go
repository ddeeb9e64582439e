package jsonb

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func TestSearchAgreesWithParsing(t *testing.T) {
	documents := []string{
		`{"a": {"b": 1, "b": [2, {"b": 3}]}, "c": "x\n\u00e9"}`,
		` {"a":{"b":-0.50e+2},"\u0061":{"c":null,"b":{"z":true,"y":false}}} `,
		`{"a":{"b":"é\""},"a":[{"b":1}],"d":[],"e":{}}`,
		`[{"a":{"b":10}}]`,
	}
	const noise = `{}[]",:\ 0123e.-uabt` + "\n\x01"
	random := rand.New(rand.NewPCG(1, 2))
	valid := 0
	for range 100_000 {
		text := []byte(documents[random.IntN(len(documents))])
		for range random.IntN(3) {
			text[random.IntN(len(text))] = noise[random.IntN(len(noise))]
		}
		got, ok := Search(string(text), []string{"a", "b"})
		picked := make([]string, 2)
		isPicked := Pick(string(text), []string{"d", "a"}, picked)
		if again, _ := Search(picked[1], []string{"b"}); isPicked != ok || (ok && again != got) {
			t.Fatalf("%s: got %s in %s, and %s in all of it", text, again, picked[1], got)
		}
		if ok && !json.Valid(text) {
			t.Fatalf("%s was accepted", text)
		} else if !ok {
			continue
		}
		valid++
		whole, err := Parse(string(text))
		a, _ := Member(whole, "a")
		want, _ := Member(a, "b")
		if got != "" {
			got, _ = Canonical(got)
		}
		if err != nil || got != want {
			t.Fatalf("%s: got %s, want %s (%v)", text, got, want, err)
		}
	}
	if valid < 30_000 {
		t.Errorf("only %d texts were accepted", valid)
	}
}
