package iceberg

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// This file gives a table's columns their Iceberg types and ids.

// layout is a sink's Layout, and a change's Definition too.
type layout struct {
	Fields       []field
	LastColumnID int32
	Spec         partitionSpec
	// Properties holds our own, for what the schema cannot say.
	Properties map[string]string
}

// These start the keys of our properties, which end in a column's id. The type is SQL's, where Iceberg's is only the
// nearest.
const (
	typeKey    = "zarrow.type."
	defaultKey = "zarrow.default."
)

// storedType returns the nearest type that format 2 has.
func storedType(t types.Type) types.Type { return parquet.NearestType(t, typeNames) }

var typeNames = map[types.Kind]string{
	types.Bool: "boolean", types.Int4: "int", types.Int8: "long", types.Float4: "float", types.Float8: "double",
	types.Date: "date", types.Time: "time", types.Timestamp: "timestamp", types.Timestamptz: "timestamptz",
	types.Text: "string", types.UUID: "uuid", types.Bytea: "binary",
}

// declared returns a column with all that its writers must know.
func (v *version) declared(f field) tabular.Field {
	column := f.column(v.names)
	column.NotNull, column.Default = f.Required, v.Properties[fmt.Sprint(defaultKey, f.ID)]
	column.NoNullElements = f.Type.Element != nil && f.Type.parts()[0].Required
	column.Type = parquet.ExactType(column.Type, v.Properties[fmt.Sprint(typeKey, f.ID)], typeNames)
	return column
}

// isWritable reports whether the writer honours all that a type declares.
func (t *fieldType) isWritable(isColumn bool) bool {
	return !strings.HasPrefix(t.Name, "fixed") && !slices.ContainsFunc(t.parts(), func(part field) bool {
		return (part.Required && (!isColumn || t.Element == nil)) || !part.Type.isWritable(false)
	})
}

func (l *layout) nextID() int32 {
	l.LastColumnID++
	return l.LastColumnID
}

// newType gives the parts of a type their ids.
func (l *layout) newType(n types.Nested) fieldType {
	t := fieldType{Name: string(n.Form)}
	switch n.Form {
	case types.Struct:
		for _, part := range n.Parts {
			t.Fields = append(t.Fields, field{ID: l.nextID(), Name: part.Name, Type: l.newType(part)})
		}
	case types.List:
		t.ElementID, t.Element, t.ElementRequired = l.nextID(), new(l.newType(n.Parts[0])), new(false)
	case types.Map:
		t.KeyID, t.ValueID, t.ValueRequired = l.nextID(), l.nextID(), new(false)
		t.Key, t.Value = new(l.newType(n.Parts[0])), new(l.newType(n.Parts[1]))
	default:
		t.Name = cmp.Or(typeNames[n.Leaf.Kind], fmt.Sprintf("decimal(%d, %d)", n.Leaf.Precision, n.Leaf.Scale))
	}
	return t
}

// layoutOf returns a sink's own, or if it has none yet the version's.
func (v *version) layoutOf(sink *tabular.Sink) layout {
	var l layout
	if json.Unmarshal([]byte(sink.Layout), &l) == nil {
		return l
	}
	l = layout{LastColumnID: v.LastColumnID, Spec: partitionSpec{v.DefaultSpec, v.spec(v.DefaultSpec)}}
	if i := slices.IndexFunc(v.Schemas, func(s schema) bool { return s.ID == v.CurrentSchema }); i >= 0 {
		l.Fields = v.Schemas[i].Fields
	}
	return l
}

// Complete gives new ids to the columns that are new or have another type, since Iceberg allows few changes of type.
func (s *state) Complete(sink *tabular.Sink) {
	l := s.layoutOf(sink)
	before := l.Fields
	l.Fields, l.Properties = make([]field, len(sink.Fields)), map[string]string{}
	sink.Fields, sink.Keys = slices.Clone(sink.Fields), s.keys
	for i, column := range sink.Fields { // The columns get their ids before their parts, as catalogs number them.
		kept := slices.IndexFunc(before, func(f field) bool {
			return column.Mapping != nil && f.ID == column.Mapping.ID &&
				storedType(f.column(nil).Type) == storedType(column.Type)
		})
		if kept >= 0 {
			l.Fields[i] = before[kept]
		} else {
			l.Fields[i].ID = l.nextID()
		}
	}
	var identities []partitionField
	for i := range sink.Fields {
		f, column := &l.Fields[i], &sink.Fields[i]
		f.Name, f.Required = column.Name, column.NotNull
		if f.Type.Name == "" {
			f.Type, column.Mapping = l.newType(storedType(column.Type).Nested()), nil
		}
		if column.Mapping == nil || column.Mapping.Name != f.Name {
			column.Mapping = new(f.mapping(nil))
		}
		l.note(f.ID, *column)
		if column.Partition { // Files hold such a column too, and older ones may be partitioned otherwise.
			column.Partition = false
			identities = append(identities, partitionField{Source: f.ID, Transform: "identity", Name: f.Name})
		}
	}
	s.chooseSpec(&l, identities)
	text, _ := json.Marshal(l) // Every part of it has a form.
	sink.Layout = string(text)
}

func (l *layout) note(id int32, column tabular.Field) {
	if exact := parquet.NoteExactType(column.Type, typeNames); exact != "" && column.Type.Enum == "" {
		l.Properties[fmt.Sprint(typeKey, id)] = exact
	}
	if column.Default != "" {
		l.Properties[fmt.Sprint(defaultKey, id)] = column.Default
	}
}

// chooseSpec keeps the partition fields whose columns are left, or takes new ones if there are any.
func (v *version) chooseSpec(l *layout, identities []partitionField) {
	const firstPartitionID = 1000
	fields := slices.DeleteFunc(append([]partitionField{}, l.Spec.Fields...), func(p partitionField) bool {
		return findField(l.Fields, p.Source) == nil
	})
	for i := range identities {
		identities[i].ID = max(v.LastPartitionID+1, firstPartitionID) + int32(i)
		fields = identities
	}
	l.Spec = partitionSpec{Fields: fields}
	for _, known := range v.Specs {
		if slices.Equal(known.Fields, fields) {
			l.Spec.ID = known.ID
			return
		}
		l.Spec.ID = max(l.Spec.ID, known.ID+1)
	}
}

// findField looks within structs too.
func findField(fields []field, id int32) *field {
	for i, f := range fields {
		if f.ID == id {
			return &fields[i]
		}
		if inner := findField(f.Type.Fields, id); inner != nil {
			return inner
		}
	}
	return nil
}

func (*state) Define(_ []tabular.Field, layout string) json.RawMessage {
	return json.RawMessage(layout)
}
