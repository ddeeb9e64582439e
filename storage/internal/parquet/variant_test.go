package parquet

import (
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/internal/types"
)

func TestVariantsAreDecodedAndDamageIsNoticed(t *testing.T) {
	const metadata = "\x01\x02\x00\x01\x02ab"
	// An object of an int8 and an array, which holds a short string and a decimal.
	const value = "\x02\x02\x00\x01\x00\x02\x0f" + "\x0c\xff" + "\x03\x02\x00\x02\x08" + "\x05x" +
		"\x20\x02\x96\x00\x00\x00"
	v := newVariant(metadata)
	if got := string(v.appendValue(nil, value)); got != `{"a":-1,"b":["x",1.50]}` || v.failed {
		t.Errorf("got %s", got)
	}
	for length := range len(value) {
		v := newVariant(metadata)
		v.appendValue(nil, value[:length])
		if !v.failed {
			t.Errorf("the first %d bytes were taken for a whole value", length)
		}
	}
}

func TestJulianDatesKeepTheirNames(t *testing.T) {
	// These are the days that Spark's old calendar calls so.
	days := []int32{-719164, -171655, -141428, -141427}
	fromJulian(days, 1)
	for i, want := range []string{"0001-01-01", "1500-01-01", "1582-10-04", "1582-10-15"} {
		if got := types.DateTime(int64(days[i])).Format(time.DateOnly); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
