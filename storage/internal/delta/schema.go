package delta

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

type schema struct {
	Type   string        `json:"type"`
	Fields []schemaField `json:"fields"`
}

type schemaField struct {
	Name     string          `json:"name"`
	Type     json.RawMessage `json:"type"`
	Nullable bool            `json:"nullable"`
	// Metadata has other engines' keys too, which are passed on as they are.
	Metadata map[string]json.RawMessage `json:"metadata"`
}

// Our keys in a field's metadata. The type is SQL's, where Delta's is only the nearest.
const (
	typeKey    = "zarrow.type"
	defaultKey = "zarrow.default"
)

func (f *schemaField) property(key string) (value string) {
	_ = json.Unmarshal(f.Metadata[key], &value) // what is no string is not ours
	return value
}

func (f *schemaField) setProperty(key, value string) {
	if value == "" {
		delete(f.Metadata, key)
	} else {
		f.Metadata[key] = json.RawMessage(jsonb.Quote(value))
	}
}

func parseSchema(text string) (s schema, err error) {
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return s, fmt.Errorf("damaged schema: %w", err)
	}
	return s, nil
}

var typeNames = map[types.Kind]string{
	types.Bool: "boolean", types.Int2: "short", types.Int4: "integer", types.Int8: "long", types.Float4: "float", types.Float8: "double",
	types.Text: "string", types.Bytea: "binary", types.Date: "date", types.Timestamp: "timestamp_ntz", types.Timestamptz: "timestamp",
}

// storedType returns the nearest type that Delta has.
func storedType(t types.Type) types.Type {
	switch {
	case t.Kind.IsArray():
		return storedType(t.Element()).Array()
	case t.Kind == types.Numeric:
		return parquet.NearestDecimal(t)
	case typeNames[t.Kind] == "":
		return types.Of(types.Text)
	default:
		return types.Of(t.Kind)
	}
}

// writtenType is storedType, but that a Free numeric stays one, since the file keeps its exact values too.
func writtenType(t types.Type) types.Type {
	stored := storedType(t)
	stored.Free = t.Free
	return stored
}

func encodeType(t types.Type, containsNull bool) string {
	switch t = storedType(t); {
	case t.Kind.IsArray():
		return fmt.Sprintf(`{"type":"array","elementType":%s,"containsNull":%t}`, encodeType(t.Element(), true), containsNull)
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
	if t, err := types.ParseType(name); err == nil && t.IsDecimal() {
		return t
	}
	return types.Of(map[string]types.Kind{"byte": types.Int2, "void": types.Text}[name])
}

// field reports too whether values of the field can be written.
func (f *schemaField) field() (_ tabular.Field, writable bool) {
	stored := string(f.Type)
	field := tabular.Field{
		Name: f.Name, Type: decodeType(stored, false), NotNull: !f.Nullable, Default: f.property(defaultKey),
		NoNullElements: statistic(stored, "containsNull") == "false", OnlyNull: stored == `"void"`,
	}
	element := statistic(stored, "elementType")
	writable = storedType(field.Type) == field.Type && stored != `"byte"` && element != `"byte"` && element != `"void"`
	exact, err := types.ParseType(f.property(typeKey))
	if exact.Free && storedType(exact) != field.Type { // Format 1 chose among several scales.
		exact.Precision, exact.Scale = field.Type.Precision, field.Type.Scale
	}
	if err == nil && storedType(exact) == field.Type {
		field.Type = exact
	}
	if field.Type.Kind.Element() == types.Unknown {
		field.Type, field.Unreadable = types.Of(types.Text), fmt.Sprintf("the Delta type %s is not supported", stored)
	}
	return field, writable
}

func (s *snapshot) readSchema() error {
	parsed, err := parseSchema(s.metadata.Schema)
	s.fields, s.foreignColumn = nil, ""
	for _, stored := range parsed.Fields {
		f, writable := stored.field()
		if !writable {
			s.foreignColumn = f.Name
		}
		f.Partition = slices.ContainsFunc(s.metadata.Partitions, func(name string) bool {
			return strings.EqualFold(name, f.Name)
		})
		s.fields = append(s.fields, f)
	}
	return err
}
