package systable

import "testing"

func TestOnlyTheWantedColumnsAreMade(t *testing.T) {
	table := New("t", []string{"a", ""},
		Number("unread", func(string) int { panic("it was computed") }),
		Text("s", func(s string) string { return s }))
	rows, err := table.Load(table.Fields[1:], nil)
	if err != nil || len(rows) != 2 || rows[0][0].Str != "a" || !rows[1][0].Null {
		t.Errorf("got %v, %v", rows, err)
	}
}
