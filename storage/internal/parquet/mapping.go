package parquet

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file shows a file under the names that its table now has for its columns.

// Mapped returns the footer with only the mapped columns, under the names of their mappings.
func (f *Footer) Mapped(mappings []tabular.Mapping) *Footer {
	mapped := *f
	mapped.Fields, mapped.Stats, mapped.shapes = nil, nil, map[string]*shape{}
	own := make([]*shape, len(f.Fields))
	for i, field := range f.Fields {
		own[i] = cmp.Or(f.shapes[field.Name], &shape{name: field.Name})
	}
	for _, m := range mappings {
		i := find(own, m)
		if i < 0 {
			continue
		}
		field := f.Fields[i]
		mapped.Stats, field.Name = append(mapped.Stats, f.Stats[i]), m.Name
		if field.Unreadable == "" {
			s := own[i].mapped(m)
			field.Type = s.fullType()
			mapped.addShape(m.Name, s)
		}
		mapped.Fields = append(mapped.Fields, field)
	}
	return &mapped
}

// find returns the index of the field that a mapping means, or -1.
func find(fields []*shape, m tabular.Mapping) int {
	if m.ID != 0 && !m.ByName && slices.ContainsFunc(fields, func(s *shape) bool { return s.id != 0 }) {
		return slices.IndexFunc(fields, func(s *shape) bool { return s.id == m.ID })
	}
	return slices.IndexFunc(fields, func(s *shape) bool { return slices.Contains(m.Stored, s.name) })
}

func (s *shape) mapped(m tabular.Mapping) *shape {
	renamed := *s
	renamed.name, renamed.children = m.Name, slices.Clone(s.children)
	switch {
	case m.Parts == nil:
	case s.form == formStruct:
		for i, child := range s.children {
			renamed.children[i] = new(*child)
			renamed.children[i].isDropped = true
		}
		for _, part := range m.Parts {
			if i := find(s.children, part); i >= 0 {
				renamed.children[i] = s.children[i].mapped(part)
			} else {
				renamed.added = append(renamed.added, part.Name)
			}
		}
	case len(m.Parts) == len(s.children) && s.form != formVariant:
		for i, part := range m.Parts {
			renamed.children[i] = s.children[i].mapped(part)
		}
	}
	return &renamed
}
