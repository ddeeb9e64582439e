package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file holds what a table asks of its writers: constraints, generated columns and the change data feed.

func rulesOf(m *metadata, s schema) (checks, generated []tabular.Rule) {
	for _, key := range slices.Sorted(maps.Keys(m.Configuration)) {
		if name, ok := strings.CutPrefix(key, "delta.constraints."); ok && m.Configuration[key] != nil {
			checks = append(checks, tabular.Rule{Name: name, SQL: *m.Configuration[key], IsSpark: true})
		}
	}
	for _, f := range s.Fields {
		if invariant := f.property("delta.invariants"); invariant != "" {
			sql := jsonb.Text(statistic(invariant, "expression", "expression"))
			checks = append(checks, tabular.Rule{Name: f.Name + "_invariant", SQL: sql, IsSpark: true})
		}
		if sql := f.property("delta.generationExpression"); sql != "" {
			generated = append(generated, tabular.Rule{Name: f.Name, SQL: sql, IsSpark: true})
		}
	}
	return checks, generated
}

func (s *snapshot) Complete(sink *tabular.Sink) {
	sink.Checks, sink.Generated = slices.Clip(s.checks), slices.Clip(s.generated)
	if s.version >= 0 && s.mappingMode() != "" {
		sink.Fields = s.mapFields(sink.Fields)
	}
}

func (s *snapshot) HasFeed() bool {
	return s.version >= 0 && s.metadata.property("delta.enableChangeDataFeed") == "true"
}
