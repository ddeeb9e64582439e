package ast

import (
	"slices"
	"testing"
)

func TestInspectVisitsASharedNodeOnce(t *testing.T) {
	shared := &Column{Name: "a"}
	inner := &Select{Where: Apply(0, And, shared, shared, &Column{Name: "b"})}
	var names []string
	Inspect(&Select{From: []Table{&Derived{Query: inner}}}, func(c *Column) { names = append(names, c.Name) })
	if !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("it visited %q", names)
	}
}
