package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Explain prints the stages in the order in which they can run. notes gives further lines for a stage, and may be nil.
func (q *Query) Explain(notes func(*Stage) []string) []string {
	var lines []string
	for _, s := range q.Stages {
		lines = append(lines, fmt.Sprintf("Stage %d -> %s  (about %s)", s.ID, q.destination(s), Plural(int64(s.Rows+0.5), "row")))
		if notes != nil {
			for _, note := range notes(s) {
				lines = append(lines, "  | "+note)
			}
		}
		lines = s.explain(lines, s.Root, "  ")
	}
	return lines
}

// Plural prints a count of things.
func Plural[N int | int64](n N, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func (q *Query) destination(s *Stage) string {
	p, c := s.Partitioning, s.Columns
	if s.ID == len(q.Stages)-1 {
		return "result" + formatLimit(q.Offset, q.Count)
	}
	switch p.Scheme {
	case Hash:
		keys := list(p.Keys, ", ", func(k int) string { return c.name(s.Output[k]) })
		return fmt.Sprintf("hash exchange on %s, %s", keys, Plural(p.Count, "partition"))
	case ByRange:
		return fmt.Sprintf("range exchange on %s, %s", c.formatSortKeys(s.Output, p.Order), Plural(p.Count, "partition"))
	case Broadcast:
		return "broadcast exchange"
	case Kept:
		return "kept for its readers"
	case Sampled:
		return "kept and sampled for range bounds"
	default:
		return "single exchange"
	}
}

func formatLimit(offset, count int64) (text string) {
	if count != Unlimited {
		text += fmt.Sprintf(", first %d", count)
	}
	if offset > 0 {
		text += fmt.Sprintf(", after %d", offset)
	}
	return text
}

func (s *Stage) explain(lines []string, n Node, indent string) []string {
	head, details := s.describe(n)
	lines = append(lines, indent+head)
	for _, detail := range details {
		lines = append(lines, indent+"    "+detail)
	}
	for _, input := range n.Inputs() {
		lines = s.explain(lines, input, indent+"  ")
	}
	return lines
}

func (s *Stage) describe(n Node) (head string, details []string) {
	c := s.Columns
	switch n := n.(type) {
	case *Scan:
		return s.describeScan(n)
	case *Values:
		return "Values: " + Plural(len(n.Rows), "row"), nil
	case *Series:
		return fmt.Sprintf("Series: %s from %d by %d", Plural(n.Count, "row"), n.Start, n.Step), nil
	case *Read:
		if len(n.Order) > 0 {
			return fmt.Sprintf("Read stage %d, sorted by %s", n.Input.Stage, c.formatSortKeys(n.Cols, n.Order)), nil
		}
		return fmt.Sprintf("Read stage %d", n.Input.Stage), nil
	case *Filter:
		return "Filter: " + c.condition(n.Conds), nil
	case *Project:
		return "Compute: " + list(n.Defs, ", ", c.formatDef), nil
	case *Sort:
		if n.Keep > 0 {
			return fmt.Sprintf("Top %d by %s", n.Keep, list(n.Order, ", ", c.formatOrder)), nil
		}
		return "Sort by " + list(n.Order, ", ", c.formatOrder), nil
	case *Limit:
		return "Limit" + labelled(" for each ", list(n.Per, ", ", c.name)) + formatLimit(n.Offset, n.Count), nil
	case *Aggregate:
		head = "Aggregate"
		if n.Partial {
			head = "Partial aggregate"
		}
		return head + labelled(" by ", list(n.Keys, ", ", c.formatDef)) + labelled(": ", list(n.Calls, ", ", c.FormatCall)), nil
	case *Join:
		return c.describeJoin(n), nil
	case *Write:
		return "Write to " + n.Sink.Name, nil
	default:
		return c.describeRest(n), nil
	}
}

func (c Columns) describeRest(n Node) string {
	switch n := n.(type) {
	case *Union:
		return "Union"
	case *Recursion:
		return "Recursion"
	case *Previous:
		return "Previous round"
	case *Unnest:
		return "Expand: " + list(n.Sets, ", ", c.Format)
	case *Window:
		return "Window" + labelled(" for each ", list(n.Partition, ", ", c.name)) + labelled(" by ", list(n.Order, ", ", c.formatOrder)) +
			": " + list(n.Calls, ", ", func(call WindowCall) string { return c.name(call.ID) })
	default:
		return fmt.Sprintf("%T", n)
	}
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

func (s *Stage) describeScan(n *Scan) (head string, details []string) {
	c, groups := s.Columns, map[tabular.Split]bool{}
	for _, source := range s.Sources {
		for _, split := range source.Splits {
			groups[tabular.Split{Path: split.Path, Group: split.Group}] = true // several may share one
		}
	}
	if len(n.Filters) > 0 {
		details = append(details, "where "+c.condition(n.Filters))
	}
	for _, sieve := range n.Sieves {
		details = append(details, fmt.Sprintf("where %s is among the keys of stage %d", c.name(sieve.Col), sieve.Input.Stage))
	}
	if n.Top != nil {
		details = append(details, "skipping what is too late by "+c.formatOrder(*n.Top))
	}
	return fmt.Sprintf("Scan %s, %s%s", n.Name, Plural(len(groups), "row group"), labelled(": ", list(n.Cols, ", ", c.name))), details
}

func (c Columns) describeJoin(n *Join) string {
	method, conds := "Hash", n.AllConds()
	if len(n.Keys) == 0 {
		method = "Loop"
	}
	if n.Test != nil {
		conds = append(slices.Clip(conds), n.Test)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s join%s", method, n.Kind, labelled(" on ", c.condition(conds))))
}
