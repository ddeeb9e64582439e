package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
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
	types.Bool: "boolean", types.Int2: "short", types.Int4: "integer", types.Int8: "long", types.Float4: "float",
	types.Float8: "double",
	types.Text:   "string", types.Bytea: "binary", types.Date: "date", types.Timestamp: "timestamp_ntz",
	types.Timestamptz: "timestamp",
}

// storedType returns the nearest type that Delta has.
func storedType(t types.Type) types.Type { return parquet.NearestType(t, typeNames) }

func writtenType(t types.Type) types.Type { return parquet.WrittenType(t, typeNames) }

func encodeType(t types.Type, containsNull bool) string {
	return encodeNested(storedType(t).Nested(), containsNull)
}

func encodeNested(n types.Nested, containsNull bool) string {
	parts := make([]string, len(n.Parts))
	for i, part := range n.Parts {
		parts[i] = encodeNested(part, true)
		if n.Form == types.Struct {
			parts[i] = fmt.Sprintf(
				`{"name":%s,"type":%s,"nullable":true,"metadata":{}}`, jsonb.Quote(part.Name), parts[i],
			)
		}
	}
	switch {
	case n.Form == types.Struct:
		return fmt.Sprintf(`{"type":"struct","fields":[%s]}`, strings.Join(parts, ","))
	case n.Form == types.Map:
		return fmt.Sprintf(`{"type":"map","keyType":%s,"valueType":%s,"valueContainsNull":true}`, parts[0], parts[1])
	case n.Form == types.List:
		return fmt.Sprintf(`{"type":"array","elementType":%s,"containsNull":%t}`, parts[0], containsNull)
	case n.Leaf.Kind == types.Numeric:
		return fmt.Sprintf(`"decimal(%d,%d)"`, n.Leaf.Precision, n.Leaf.Scale)
	default:
		return jsonb.Quote(typeNames[n.Leaf.Kind])
	}
}

// decodeNested reads a part whose type is unknown as JSON.
func decodeNested(text string) (n types.Nested) {
	part := func(text string) types.Nested {
		inner := decodeNested(text)
		if inner.Form == "" {
			inner.Leaf = cmp.Or(inner.Leaf, types.Of(types.JSONB))
		}
		return inner
	}
	switch statistic(text, "type") {
	case `"array"`:
		return types.Nested{Form: types.List, Parts: []types.Nested{part(statistic(text, "elementType"))}}
	case `"map"`:
		parts := []types.Nested{part(statistic(text, "keyType")), part(statistic(text, "valueType"))}
		return types.Nested{Form: types.Map, Parts: parts}
	case `"struct"`:
		for field := range jsonb.Elements(statistic(text, "fields")) {
			n.Form, n.Parts = types.Struct, append(n.Parts, part(statistic(field, "type")))
			n.Parts[len(n.Parts)-1].Name = jsonb.Text(statistic(field, "name"))
		}
		return n
	default:
		return types.Nested{Leaf: decodeLeaf(text)}
	}
}

// foreignPart matches what a nested type can declare and the writer does not honour.
var foreignPart = regexp.MustCompile(`"byte"|"void"|":\s*false|delta\.invariants`)

// decodeLeaf gives Unknown for a type that it does not know.
func decodeLeaf(text string) types.Type {
	name := jsonb.Text(text)
	for kind, known := range typeNames {
		if name == known {
			return types.Of(kind)
		}
	}
	if t, err := types.ParseType(name); err == nil && t.IsDecimal() {
		return t
	}
	return types.Of(map[string]types.Kind{"byte": types.Int2, "void": types.Text, "variant": types.JSONB}[name])
}

// field reports too whether values of the field can be written.
func (f *schemaField) field() (_ tabular.Field, writable bool) {
	stored := string(f.Type)
	field := tabular.Field{
		Name: f.Name, Type: decodeNested(stored).Type(), NotNull: !f.Nullable, Default: f.property(defaultKey),
		NoNullElements: statistic(stored, "containsNull") == "false", OnlyNull: stored == `"void"`,
	}
	element := statistic(stored, "elementType")
	writable = storedType(field.Type) == field.Type && stored != `"byte"` && element != `"byte"` &&
		element != `"void"` &&
		(field.Type.Shape == "" || !foreignPart.MatchString(stored))
	exact, err := types.ParseType(f.property(typeKey))
	if exact.Free && storedType(exact) != field.Type { // Format 1 chose among several scales.
		exact.Precision, exact.Scale = field.Type.Precision, field.Type.Scale
	}
	if err == nil && storedType(exact) == field.Type {
		field.Type = exact
	} else if field.Type.Shape != "" {
		field.Type = parquet.ExactType(field.Type, f.property(typeKey), typeNames)
	}
	if field.Type.Kind.Element() == types.Unknown {
		field.Type, field.Unreadable = types.Of(types.Text), fmt.Sprintf("the Delta type %s is not supported", stored)
	}
	return field, writable
}

func (s *snapshot) readSchema() error {
	parsed, err := parseSchema(s.metadata.Schema)
	s.fields, s.foreignColumn = nil, ""
	s.checks, s.generated = rulesOf(s.metadata, parsed)
	for _, stored := range parsed.Fields {
		f, writable := stored.field()
		if !writable {
			s.foreignColumn = f.Name
		}
		if mode := s.mappingMode(); mode != "" {
			f.Mapping = new(stored.mapping(mode == "id"))
		}
		f.Partition = slices.ContainsFunc(s.metadata.Partitions, func(name string) bool {
			return strings.EqualFold(name, f.Name)
		})
		s.fields = append(s.fields, f)
	}
	return err
}
