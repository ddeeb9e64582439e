package enginetest

import "testing"

func TestAnAnswerIsValuesOrATagOrAnSQLSTATE(t *testing.T) {
	c := Connect(t, New(t, Config{}))
	for sql, want := range map[string]string{
		"values (1, null), (2, 'b')": "1 NULL 2 b",
		"reset all":                  "RESET",
		"selec":                      "42601",
	} {
		if got := c.Ask(sql); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}
