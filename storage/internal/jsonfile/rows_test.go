package jsonfile

import (
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

func TestBareNaNBecomesAStringOutsideStringsOnly(t *testing.T) {
	rows := newRowScanner(strings.NewReader(`{"a": NaN, "b": "x\" NaN", "c": [-Infinity]}`), 0, cell.Part{Line: 1})
	const want = `{"a": "NaN", "b": "x\" NaN", "c": ["-Infinity"]}`
	if !rows.Scan() || rows.Text() != want || rows.check() != nil {
		t.Errorf("got %s", rows.Text())
	}
}
