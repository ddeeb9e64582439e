package parquet

import (
	"errors"
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func TestStringsAreFoundInPlaceAndAShortPageIsRefused(t *testing.T) {
	const page = "\x01\x00\x00\x00a\x00\x00\x00\x00\x03\x00\x00\x00bcd"
	var w stringWalker
	var out vector.Vector
	w.reset(types.Of(types.Text), []byte(page))
	if err := errors.Join(w.find(1, 2), w.find(1, 2)); err != nil {
		t.Fatal(err)
	}
	w.pick(&out, []int32{0, 1})
	if out.Len != 2 || out.Peek(0).Str != "" || out.Peek(1).Str != "bcd" {
		t.Errorf("got %v", out)
	}
	for size := range len(page) {
		w.reset(types.Of(types.Text), []byte(page[:size]))
		if err := w.find(2, 1); !errors.Is(err, errShortPage) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}
