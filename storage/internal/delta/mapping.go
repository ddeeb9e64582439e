package delta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file holds column mapping, by which a table's files and log know its columns by other names or by ids.

// mappingMode is empty for a table that has none. A protocol that does not allow one makes the property void.
func (s *snapshot) mappingMode() string {
	mode := s.metadata.property("delta.columnMapping.mode")
	isAllowed := s.protocol.Reader == mappingReader || slices.Contains(s.protocol.ReaderFeatures, "columnMapping")
	if mode == "none" || !isAllowed {
		return ""
	}
	return mode
}

// The keys of a field's metadata, and the table's property that has the greatest id so far.
const (
	idKey           = "delta.columnMapping.id"
	physicalNameKey = "delta.columnMapping.physicalName"
	lastIDProperty  = "delta.columnMapping.maxColumnId"
)

// id is 0 for a field that has none.
func (f *schemaField) id() (id int32) {
	_ = json.Unmarshal(f.Metadata[idKey], &id) // Without one it goes by name.
	return id
}

func (f *schemaField) mapping(byID bool) tabular.Mapping {
	return tabular.Mapping{
		Name: f.Name, ID: f.id(), Stored: []string{cmp.Or(f.property(physicalNameKey), f.Name)},
		ByName: !byID, IsPhysical: true, Parts: mapParts(string(f.Type), byID),
	}
}

func (f *schemaField) setMapping(m *tabular.Mapping) {
	f.Metadata[idKey] = strconv.AppendInt(nil, int64(m.ID), 10)
	f.setProperty(physicalNameKey, m.Stored[0])
}

func (m *metadata) lastColumnID() int32 {
	id, _ := strconv.ParseInt(m.property(lastIDProperty), 10, 32) // The fields' own ids count too.
	return int32(id)
}

// mapFields gives new columns a mapping, and makes that of the others follow a change of name or type.
func (s *snapshot) mapFields(fields []tabular.Field) []tabular.Field {
	// Another engine that adds columns before ours are published takes the very next ids.
	const gap = 100
	lastID := s.metadata.lastColumnID()
	for _, f := range slices.Concat(s.fields, fields) {
		lastID = max(lastID, cmp.Or(f.Mapping, new(tabular.Mapping)).ID)
	}
	fields = slices.Clone(fields)
	for i, f := range fields {
		isStale := func(m *tabular.Mapping) bool {
			return m.Name != f.Name || len(m.Parts) != len(f.Type.Nested().Parts)
		}
		switch {
		case f.Mapping == nil:
			lastID += gap
			fields[i].Mapping = &tabular.Mapping{
				Name: f.Name, ID: lastID, Stored: []string{"col-" + uuid.NewString()},
				ByName: s.mappingMode() != "id", IsPhysical: true,
				Parts: make([]tabular.Mapping, len(f.Type.Nested().Parts)),
			}
		case isStale(f.Mapping):
			changed := *f.Mapping
			changed.Name = f.Name
			if f.Type.Shape == "" {
				changed.Parts = make([]tabular.Mapping, len(f.Type.Nested().Parts))
			}
			fields[i].Mapping = &changed
		}
	}
	return fields
}

// noteColumnIDs raises the greatest id of a table that has a mapping to that of some fields.
func (m *metadata) noteColumnIDs(fields []schemaField) {
	for _, f := range fields {
		if m.Configuration != nil && f.id() > m.lastColumnID() {
			m.Configuration = maps.Clone(m.Configuration)
			m.Configuration[lastIDProperty] = new(strconv.Itoa(int(f.id())))
		}
	}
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
func physicalName(f tabular.Field) string { return f.Mapping.WrittenName(f.Name) }
