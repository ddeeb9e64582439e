package cell

import (
	"strings"
	"testing"
)

func TestAColumnIsAFloatOnlyIfFloatsHoldIt(t *testing.T) {
	for values, want := range map[string]string{
		"1e-05 0.30000000000000004":          "double precision",
		"1.000000000000000056e-01 2":         "double precision",
		"0.123456789012345678 1":             "numeric(38,18)",
		"123456789012345678 1.23457E+17":     "numeric",
		"12E3 12000":                         "text",
		"1.5 2.25":                           "numeric(18,2)",
		"1234567890123456789012345678901234": "numeric(38,0)",
	} {
		guess := NewGuess()
		for value := range strings.FieldsSeq(values) {
			guess.Add(value)
		}
		if got, _ := guess.Settle(".", Options{}); got.String() != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}
