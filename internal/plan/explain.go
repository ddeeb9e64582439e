package plan

import (
	"fmt"
	"reflect"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Explanation is a query's plan as EXPLAIN shows it. Its JSON form is that of EXPLAIN (FORMAT JSON).
type Explanation struct {
	Stages []*ExplainedStage
	// Notes says what changed while the query ran.
	Notes []string `json:",omitempty"`
}

// ExplainedStage is one stage of an Explanation.
type ExplainedStage struct {
	ID          int `json:"Stage"`
	Destination string
	Rows        int64              `json:"Plan Rows"`
	Notes       []string           `json:",omitempty"`
	Root        *ExplainedOperator `json:"Plan"`
}

// ExplainedOperator is one operator of an ExplainedStage.
type ExplainedOperator struct {
	Type        string `json:"Node Type"`
	Description string
	Details     []string `json:",omitempty"`
	// Actual is nil unless the operator has run.
	*Actual
	Inputs []*ExplainedOperator `json:"Plans,omitempty"`
}

// Actual is what an operator did, in all of its stage's tasks.
type Actual struct {
	Rows int64 `json:"Actual Rows"`
	// Milliseconds leaves out the time of the operator's inputs.
	Milliseconds float64 `json:"Actual Own Time"`
	// PeakMemory is the most bytes that it reserved in any one task.
	PeakMemory int64 `json:"Peak Memory"`
	Spilled    int64 `json:"Spilled Bytes"`
	// A scan counts the files that it opened, its requests to object stores, and what it found in the data cache.
	Files     int64 `json:",omitempty"`
	Requests  int64 `json:",omitempty"`
	CacheHits int64 `json:"Cache Hits,omitempty"`
}

// Explain describes the stages in the order in which they can run.
func (q *Query) Explain() *Explanation {
	all := new(Explanation)
	for _, s := range q.Stages {
		stage := &ExplainedStage{
			ID: s.ID, Destination: q.destination(s), Rows: int64(s.Rows + 0.5), Root: s.explain(s.Root),
		}
		all.Stages = append(all.Stages, stage)
	}
	return all
}

func (s *Stage) explain(n Node) *ExplainedOperator {
	o := &ExplainedOperator{Type: reflect.TypeOf(n).Elem().Name(), Description: n.Describe(s.Columns)}
	if scan, ok := n.(*Scan); ok {
		o.Description, o.Details = s.describeScan(scan)
	}
	for _, input := range n.Inputs() {
		o.Inputs = append(o.Inputs, s.explain(input))
	}
	return o
}

// Operators lists the stage's operators in the order in which Walk visits them.
func (s *ExplainedStage) Operators() (all []*ExplainedOperator) {
	var visit func(*ExplainedOperator)
	visit = func(o *ExplainedOperator) {
		all = append(all, o)
		for _, input := range o.Inputs {
			visit(input)
		}
	}
	visit(s.Root)
	return all
}

// Lines returns the text form.
func (e *Explanation) Lines() (lines []string) {
	for _, s := range e.Stages {
		lines = append(lines, fmt.Sprintf("Stage %d -> %s  (about %s)", s.ID, s.Destination, Plural(s.Rows, "row")))
		for _, note := range s.Notes {
			lines = append(lines, "  | "+note)
		}
		lines = s.Root.appendLines(lines, "  ")
	}
	return append(lines, e.Notes...)
}

func (o *ExplainedOperator) appendLines(lines []string, indent string) []string {
	lines = append(lines, indent+o.Description+o.text())
	for _, detail := range o.Details {
		lines = append(lines, indent+"    "+detail)
	}
	for _, input := range o.Inputs {
		lines = input.appendLines(lines, indent+"  ")
	}
	return lines
}

func (a *Actual) text() string {
	if a == nil {
		return ""
	}
	text := fmt.Sprintf("%s, %.1f ms", Plural(a.Rows, "row"), a.Milliseconds)
	if a.PeakMemory > 0 {
		text += ", memory " + memory.Size(a.PeakMemory).String()
	}
	if a.Spilled > 0 {
		text += ", spilled " + memory.Size(a.Spilled).String()
	}
	if a.Requests > 0 {
		text += ", " + Plural(a.Requests, "request")
	}
	if a.CacheHits > 0 {
		text += ", " + Plural(a.CacheHits, "cache hit")
	}
	return "  [" + text + "]"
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
		return fmt.Sprintf(
			"range exchange on %s, %s", c.formatSortKeys(s.Output, p.Order), Plural(p.Count, "partition"),
		)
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
	for _, runtimeFilter := range n.RuntimeFilters {
		details = append(details, fmt.Sprintf(
			"runtime filter: %s is among the keys of stage %d", c.name(runtimeFilter.Col), runtimeFilter.Input.Stage,
		))
	}
	if n.Top != nil {
		details = append(details, "top-N threshold on "+c.formatOrder(*n.Top))
	}
	columns := labelled(": ", list(n.Cols, ", ", c.name))
	return fmt.Sprintf("%s, %s%s", n.Describe(c), Plural(len(groups), "row group"), columns), details
}
