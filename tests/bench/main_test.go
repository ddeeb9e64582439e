package main

import (
	"context"
	"os"
	"testing"
)

// fixedRows is an engine whose every query has so many rows.
type fixedRows int

func (n fixedRows) run(context.Context, string) (int, error) { return int(n), nil }
func (fixedRows) close()                                     {}

func TestARaceFailsIfTheEnginesDisagree(t *testing.T) {
	best, err := race(t.Context(), os.DevNull, []engine{fixedRows(2), fixedRows(2)}, 1)
	if len(best) != 2 || err != nil {
		t.Errorf("got %v and %v", best, err)
	}
	if _, err := race(t.Context(), os.DevNull, []engine{fixedRows(2), fixedRows(3)}, 1); err == nil {
		t.Error("different counts of rows have passed")
	}
}
