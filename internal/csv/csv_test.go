package csv

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFieldsComeBackFromAnyChunks(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var want []string
	var data []byte
	for len(data) < 3*chunkBytes {
		field := make([]byte, r.IntN(9))
		for i := range field {
			field[i] = "a,\"\r\n "[r.IntN(6)]
		}
		data = append(Standard.AppendField(data, field, len(field) == 0), ",\n"[len(want)%2])
		want = append(want, string(field))
	}
	data, want = append(data, 'z'), append(want, "z")
	var got []string
	chunker := Chunker{Dialect: Standard, Source: bytes.NewReader(data)}
	for !chunker.Ended() {
		chunk, err := chunker.Next(nil)
		for s := (Scanner{Dialect: Standard, Data: chunk}); err == nil && s.More(); {
			var fields []Field
			fields, err = s.Record(nil)
			for _, f := range fields {
				got = append(got, strings.Clone(s.Text(f)))
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d fields that are not the %d that were written", len(got), len(want))
	}
}
