package delta

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file changes a table's columns.

// definition is a tableformat.Change's Definition. It leaves the rest of the metadata open until the change is
// published, since another engine may change that meanwhile.
type definition struct {
	// ID is set for a new table.
	ID         string        `json:"id,omitempty"`
	Fields     []schemaField `json:"fields"`
	Partitions []string      `json:"partitions"`
	// Before names the columns that the table had.
	Before []string `json:"before,omitempty"`
	// Renamed gives the name that each column had, if that was another, or if it is new and its name was taken.
	Renamed map[string]string `json:"renamed,omitempty"`
}

// renamedTag holds a definition's Renamed, on a file that was written for the columns before it.
const renamedTag = "zarrow.renamed"

func (s *snapshot) Define(fields []tabular.Field, _ string) json.RawMessage {
	d := definition{Partitions: []string{}, Renamed: map[string]string{}}
	before := map[string]schemaField{}
	if s.metadata == nil {
		d.ID = uuid.NewString()
	} else {
		parsed, _ := parseSchema(s.metadata.Schema) // it has been read before
		for _, f := range parsed.Fields {
			before[f.Name] = f
			d.Before = append(d.Before, f.Name)
		}
	}
	for _, f := range fields {
		d.Fields = append(d.Fields, redefine(before[f.Source], f))
		if f.Partition {
			d.Partitions = append(d.Partitions, f.Name)
		}
		if _, taken := before[f.Name]; f.Mapping == nil && f.Source != f.Name && (f.Source != "" || taken) {
			d.Renamed[f.Name] = cmp.Or(f.Source, scan.Absent)
		}
	}
	text, _ := json.Marshal(d) // its raw parts are valid
	return text
}

// redefine keeps all of a stored field that f does not change. For a new column the stored field is zero.
func redefine(stored schemaField, f tabular.Field) schemaField {
	if stored.Metadata == nil {
		stored.Metadata = map[string]json.RawMessage{}
	}
	if old, _ := stored.field(); stored.Type == nil || old.Type != f.Type || old.OnlyNull != f.OnlyNull {
		stored.Type = json.RawMessage(encodeType(f.Type, !f.NoNullElements))
		stored.setProperty(typeKey, parquet.NoteExactType(f.Type, typeNames))
	}
	stored.Name, stored.Nullable = f.Name, !f.NotNull
	stored.setProperty(defaultKey, f.Default)
	if f.Mapping != nil {
		stored.setMapping(f.Mapping)
	}
	return stored
}

// actions returns the log's actions that give the table the definition after a version.
func (d *definition) actions(base *snapshot, millis int64) []action {
	m := metadata{ID: d.ID, Configuration: dictionary{}, Created: millis}
	m.Format.Provider, m.Format.Options = "parquet", dictionary{}
	fields := slices.Clone(d.Fields)
	if base.metadata != nil {
		m = *base.metadata
		current, _ := parseSchema(m.Schema) // it has been read before
		for _, f := range current.Fields {
			isDefined := slices.ContainsFunc(d.Fields, func(own schemaField) bool {
				return strings.EqualFold(own.Name, f.Name)
			})
			if !isDefined && !slices.Contains(d.Before, f.Name) { // another engine has added it meanwhile
				fields = append(fields, f)
			}
		}
	}
	text, _ := json.Marshal(schema{Type: "struct", Fields: fields}) // its raw parts are valid
	m.Schema, m.Partitions = string(text), d.Partitions
	m.noteColumnIDs(fields)
	if needed := protocolFor(base.protocol, fields); needed != base.protocol {
		return []action{{Protocol: needed}, {Metadata: &m}}
	}
	return []action{{Metadata: &m}}
}

// adapt describes a file anew if it must be to fit the definition. Renaming rewrites the table, so that
// is a file which another engine has appended at the same moment.
func (d *definition) adapt(f *tableformat.File) *tableformat.File {
	if len(d.Renamed) == 0 {
		return f
	}
	adapted := *f
	text, _ := json.Marshal(d.Renamed) // it holds only strings
	adapted.Stats, adapted.Tags, adapted.Partition = "", dictionary{renamedTag: new(string(text))}, dictionary{}
	for _, name := range d.Partitions {
		adapted.Partition[name] = f.Partition[cmp.Or(d.Renamed[name], name)]
	}
	return &adapted
}
