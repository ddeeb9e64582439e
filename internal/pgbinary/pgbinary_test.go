package pgbinary

import (
	"encoding/hex"
	"testing"

	"github.com/zarrowdb/zarrow/internal/types"
)

func TestValuesHavePostgreSQLsBytes(t *testing.T) {
	for _, c := range [][3]string{
		{"int2", "-2", "fffe"},
		{"date", "2000-01-02", "00000001"},
		{"timestamp", "1999-12-31 23:59:59.999999", "ffffffffffffffff"},
		{"numeric", "-12345.60", "0003000140000002000109291770"},
		{"interval", "1 mon 2 days 00:00:00.000003", "00000000000000030000000200000001"},
	} {
		kind, _ := types.Named(c[0])
		value, err := types.Parse(kind, c[1])
		if err != nil {
			t.Fatal(err)
		}
		raw := Append(nil, kind, value)
		back, err := Parse(kind, raw)
		if hex.EncodeToString(raw) != c[2] || err != nil || types.Standard.Text(kind, back) != c[1] {
			t.Errorf("the %s %s is sent as %x, and read as %v: %v", c[0], c[1], raw, back, err)
		}
		if _, err := Parse(kind, raw[1:]); err == nil {
			t.Errorf("a %s that is cut short is taken", c[0])
		}
	}
}
