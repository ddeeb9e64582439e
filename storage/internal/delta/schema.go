package delta

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

type schema struct {
	Type   string        `json:"type"`
	Fields []schemaField `json:"fields"`
}

type schemaField struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Nullable bool            `json:"nullable"`
	Metadata struct {
		// Type is the SQL type, where Delta's is only the nearest.
		Type    string `json:"zarrow.type,omitempty"`
		Default string `json:"zarrow.default,omitempty"`
	} `json:"metadata"`
}

var typeNames = map[types.Kind]string{
	types.Bool: "boolean", types.Int2: "short", types.Int4: "integer", types.Int8: "long", types.Float4: "float", types.Float8: "double",
	types.Text: "string", types.Bytea: "binary", types.Date: "date", types.Timestamp: "timestamp_ntz", types.Timestamptz: "timestamp",
}

// StoredType returns the nearest type that Delta has.
func StoredType(t types.Type) types.Type {
	switch {
	case t.Kind.IsArray():
		return StoredType(t.Element()).Array()
	case t.Kind == types.Numeric:
		return types.Decimal(int(t.Precision), int(t.Scale))
	case typeNames[t.Kind] == "":
		return types.Of(types.Text)
	default:
		return types.Of(t.Kind)
	}
}

func encodeType(t types.Type) string {
	switch t = StoredType(t); {
	case t.Kind.IsArray():
		return `{"type":"array","elementType":` + encodeType(t.Element()) + `,"containsNull":true}`
	case t.Kind == types.Numeric:
		return fmt.Sprintf(`"decimal(%d,%d)"`, t.Precision, t.Scale)
	default:
		return jsonb.Quote(typeNames[t.Kind])
	}
}

// decodeType gives Unknown for a type that it does not know.
func decodeType(text string, withinArray bool) types.Type {
	if jsonb.KindOf(text) == jsonb.Object {
		if element, isArray := jsonb.Member(text, "elementType"); isArray && !withinArray {
			return decodeType(element, true).Array()
		}
		return types.Of(types.JSONB)
	}
	name := jsonb.Text(text)
	for kind, known := range typeNames {
		if name == known {
			return types.Of(kind)
		}
	}
	if t, err := types.ParseType(name); err == nil && t.Kind == types.Numeric {
		return t
	}
	return types.Of(map[string]types.Kind{"byte": types.Int2, "void": types.Text}[name])
}

func (m metadata) withFields(fields []tabular.Field) *metadata {
	s := schema{Type: "struct"}
	m.Partitions = []string{}
	for _, f := range fields {
		field := schemaField{Name: f.Name, Type: json.RawMessage(encodeType(f.Type)), Nullable: !f.NotNull}
		if field.Metadata.Default = f.Default; StoredType(f.Type) != f.Type {
			field.Metadata.Type = f.Type.String()
		}
		if s.Fields = append(s.Fields, field); f.Partition {
			m.Partitions = append(m.Partitions, f.Name)
		}
	}
	text, _ := json.Marshal(s) // its raw parts are valid
	m.Schema = string(text)
	return &m
}

func (s *Snapshot) readSchema() error {
	var parsed schema
	if err := json.Unmarshal([]byte(s.metadata.Schema), &parsed); err != nil {
		return fmt.Errorf("damaged schema: %w", err)
	}
	s.Fields, s.foreignColumn = nil, ""
	for _, stored := range parsed.Fields {
		f := tabular.Field{
			Name: stored.Name, Type: decodeType(string(stored.Type), false), NotNull: !stored.Nullable,
			Default: stored.Metadata.Default, Partition: slices.Contains(s.metadata.Partitions, stored.Name),
		}
		if exact, err := types.ParseType(stored.Metadata.Type); err == nil && (StoredType(exact) == f.Type || (exact.Free && exact.Kind == f.Type.Kind)) {
			exact.Scale = f.Type.Scale
			f.Type = exact
		} else if StoredType(f.Type) != f.Type || string(stored.Type) == `"byte"` {
			s.foreignColumn = f.Name
		}
		if f.Type.Kind.Element() == types.Unknown {
			f.Type, f.Unreadable = types.Of(types.Text), fmt.Sprintf("the Delta type %s is not supported", stored.Type)
		}
		s.Fields = append(s.Fields, f)
	}
	return nil
}
