package prompt

import (
	"strings"
	"testing"
)

func TestCompletionGoesAsFarAsTheNamesAgree(t *testing.T) {
	names := []string{"orders", "order_items", "customers", `"Net Amount"`}
	for typed, want := range map[string]string{
		"select * from cu|":         "select * from customers|",
		"select * from public.ORD|": "select * from public.order|",
		"select ne| from orders":    `select "Net Amount"| from orders`,
		"select |":                  "select |",
		"select zz|":                "select zz|",
	} {
		line, position := complete(strings.Replace(typed, "|", "", 1), strings.Index(typed, "|"), names)
		if got := line[:position] + "|" + line[position:]; got != want {
			t.Errorf("%s became %s, want %s", typed, got, want)
		}
	}
}

func TestAModeIsSwitchedOrSet(t *testing.T) {
	var m modes
	for _, step := range []struct {
		line string
		want bool
	}{{`\x`, true}, {`\x on`, true}, {`\x maybe`, true}, {`\x;`, false}} {
		m.carryOut(step.line)
		if m.isExpanded != step.want {
			t.Errorf("after %s it is %v", step.line, m.isExpanded)
		}
	}
}
