package delta

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file reads column mapping, by which a table's files and log know its columns by other names or by ids.

// mappingMode is empty for a table that has none. A protocol that does not allow one makes the property void.
func (s *snapshot) mappingMode() string {
	const mappingReader = 2
	mode := s.metadata.property("delta.columnMapping.mode")
	isAllowed := s.protocol.Reader == mappingReader || slices.Contains(s.protocol.ReaderFeatures, "columnMapping")
	if mode == "none" || !isAllowed {
		return ""
	}
	return mode
}

func (f *schemaField) mapping(byID bool) tabular.Mapping {
	m := tabular.Mapping{Name: f.Name, Stored: []string{cmp.Or(f.property("delta.columnMapping.physicalName"), f.Name)}}
	if byID {
		_ = json.Unmarshal(f.Metadata["delta.columnMapping.id"], &m.ID) // Without one it goes by name.
	}
	m.Parts = mapParts(string(f.Type), byID)
	return m
}

// mapParts returns the mappings within a type.
func mapParts(stored string, byID bool) (parts []tabular.Mapping) {
	part := func(key string) tabular.Mapping {
		return tabular.Mapping{Parts: mapParts(statistic(stored, key), byID)}
	}
	switch statistic(stored, "type") {
	case `"array"`:
		return []tabular.Mapping{part("elementType")}
	case `"map"`:
		return []tabular.Mapping{part("keyType"), part("valueType")}
	case `"struct"`:
		inner, _ := parseSchema(stored) // It is part of one that has been read.
		for _, f := range inner.Fields {
			parts = append(parts, f.mapping(byID))
		}
	}
	return parts
}

// physicalName returns the name that statistics and partition values have for a column.
func physicalName(f tabular.Field) string {
	if f.Mapping != nil {
		return f.Mapping.Stored[0]
	}
	return f.Name
}
