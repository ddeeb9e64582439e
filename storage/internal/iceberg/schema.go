package iceberg

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

type schema struct {
	Type   string  `json:"type"`
	ID     int     `json:"schema-id"`
	Fields []field `json:"fields"`
}

type field struct {
	ID   int32     `json:"id"`
	Name string    `json:"name"`
	Type fieldType `json:"type"`
	// Default is the value in the rows that were written before the field was added.
	Default  json.RawMessage `json:"initial-default,omitempty"`
	Required bool            `json:"required"`
	Doc      string          `json:"doc,omitempty"`
}

// fieldType is a name, or for a nested type an object.
type fieldType struct {
	Name    string     `json:"type"`
	Fields  []field    `json:"fields,omitempty"`
	Element *fieldType `json:"element,omitempty"`
	Key     *fieldType `json:"key,omitempty"`
	Value   *fieldType `json:"value,omitempty"`

	ElementID       int32 `json:"element-id,omitempty"`
	KeyID           int32 `json:"key-id,omitempty"`
	ValueID         int32 `json:"value-id,omitempty"`
	ElementRequired *bool `json:"element-required,omitempty"`
	ValueRequired   *bool `json:"value-required,omitempty"`
}

func (t fieldType) MarshalJSON() ([]byte, error) {
	if forms[t.Name] == "" {
		return json.Marshal(t.Name)
	}
	type plain fieldType
	return json.Marshal(plain(t))
}

func (t *fieldType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Name)
	}
	type plain fieldType
	return json.Unmarshal(data, (*plain)(t))
}

// parts returns a nested type's, as fields.
func (t *fieldType) parts() []field {
	switch {
	case t.Element != nil:
		return []field{{
			ID: t.ElementID, Name: "element", Type: *t.Element, Required: *cmp.Or(t.ElementRequired, new(false)),
		}}
	case t.Key != nil && t.Value != nil:
		return []field{
			{ID: t.KeyID, Name: "key", Type: *t.Key},
			{ID: t.ValueID, Name: "value", Type: *t.Value, Required: *cmp.Or(t.ValueRequired, new(false))},
		}
	default:
		return t.Fields
	}
}

var kinds = map[string]types.Kind{
	"boolean": types.Bool, "int": types.Int4, "long": types.Int8, "float": types.Float4, "double": types.Float8,
	"date": types.Date, "time": types.Time, "timestamp": types.Timestamp, "timestamptz": types.Timestamptz,
	"timestamp_ns": types.TimestampNano, "timestamptz_ns": types.TimestamptzNano,
	"string": types.Text, "uuid": types.UUID, "binary": types.Bytea, "variant": types.JSONB, "unknown": types.Text,
}

var forms = map[string]types.Form{"struct": types.Struct, "list": types.List, "map": types.Map}

// nested returns too the name of anything within the type that cannot be read.
func (t *fieldType) nested() (n types.Nested, lacking string) {
	n.Form = forms[t.Name]
	if n.Form == "" {
		n.Leaf = t.leaf()
		if n.Leaf.Kind == types.Unknown {
			lacking = "the Iceberg type " + t.Name
		}
		return n, lacking
	}
	for _, f := range t.parts() {
		part, inner := f.Type.nested()
		if n.Form == types.Struct {
			part.Name = f.Name
		}
		if jsonb.KindOf(string(f.Default)) != jsonb.Null {
			inner = "a default for a field within a struct"
		}
		n.Parts, lacking = append(n.Parts, part), cmp.Or(lacking, inner)
	}
	return n, lacking
}

func (t *fieldType) leaf() types.Type {
	if strings.HasPrefix(t.Name, "fixed[") {
		return types.Of(types.Bytea)
	}
	decimal, err := types.ParseType(strings.ReplaceAll(t.Name, " ", ""))
	if err == nil && strings.HasPrefix(t.Name, "decimal(") {
		return decimal
	}
	return types.Of(kinds[t.Name])
}

// nameMapping gives the ids of the fields in files that have none, such as those that were there before the table.
type nameMapping struct {
	ID     int32         `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []nameMapping `json:"fields"`
}

func (f *field) mapping(names []nameMapping) tabular.Mapping {
	own := nameMapping{Names: []string{f.Name}}
	isOwn := func(m nameMapping) bool { return m.ID == f.ID || (f.ID == 0 && slices.Contains(m.Names, f.Name)) }
	if i := slices.IndexFunc(names, isOwn); i >= 0 {
		own = names[i]
	} else if names != nil {
		own.Names = nil
	}
	m := tabular.Mapping{Name: f.Name, ID: f.ID, Stored: own.Names}
	for _, part := range f.Type.parts() {
		m.Parts = append(m.Parts, part.mapping(own.Fields))
	}
	return m
}

func (f *field) column(names []nameMapping) tabular.Field {
	nested, lacking := f.Type.nested()
	column := tabular.Field{Name: f.Name, Type: types.Of(types.Text), Mapping: new(f.mapping(names))}
	switch text := jsonb.Text(string(f.Default)); {
	case jsonb.KindOf(string(f.Default)) == jsonb.Null:
	case nested.Form != "":
		lacking = "a default for a nested column"
	case nested.Leaf.Kind == types.Bytea:
		column.Mapping.Default = new(`\x` + text)
	default:
		column.Mapping.Default = &text
	}
	if lacking != "" {
		column.Unreadable = lacking + " is not supported"
	} else {
		column.Type = nested.Type()
	}
	return column
}

// decodeValue reads the binary form that bounds have. It may be that of a narrower type, which the column once had.
func decodeValue(t types.Type, raw []byte) (_ types.Value, ok bool) {
	const microsPerDay = 24 * 60 * 60 * 1_000_000
	switch k := t.Kind; {
	case k == types.Text:
		return types.TextValue(string(raw)), raw != nil
	case k == types.Bool && len(raw) == 1:
		return types.BoolValue(raw[0] != 0), true
	case t.IsDecimal() && len(raw) > 0:
		n := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		bits, fits := types.FromBig(n)
		return types.Value{Bits: bits}, fits
	case !k.IsInteger() && k != types.Date && k != types.Timestamp && k != types.Timestamptz:
		return types.Null, false
	case len(raw) == 8:
		return types.IntValue(int64(binary.LittleEndian.Uint64(raw))), true
	case len(raw) == 4 && k == types.Timestamp:
		return types.IntValue(int64(int32(binary.LittleEndian.Uint32(raw))) * microsPerDay), true
	case len(raw) == 4:
		return types.IntValue(int64(int32(binary.LittleEndian.Uint32(raw)))), true
	default:
		return types.Null, false
	}
}

// decodeRange gives an unknown range for floats, whose bounds leave NaN out.
func decodeRange(t types.Type, lower, upper []byte) tabular.Range {
	low, knowsLow := decodeValue(t, lower)
	high, knowsHigh := decodeValue(t, upper)
	return tabular.Range{Known: knowsLow && knowsHigh && types.Compare(t, low, high) <= 0, Min: low, Max: high}
}

// encodeValue undoes decodeValue. It returns nil for NULL.
func encodeValue(t types.Type, v types.Value) []byte {
	switch k := t.Kind; {
	case v.Null:
		return nil
	case k == types.Bool:
		return []byte{byte(v.Int())}
	case k == types.Float4:
		return binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v.Float())))
	case t.IsDecimal():
		raw := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(v.Bits.Hi)), v.Bits.Lo)
		for len(raw) > 1 && raw[0] == byte(int8(raw[1])>>7) { // It only repeats the sign.
			raw = raw[1:]
		}
		return raw
	case t.Layout() == types.I32:
		return binary.LittleEndian.AppendUint32(nil, uint32(v.Int()))
	case t.Layout() == types.Bytes:
		return append([]byte{}, v.Str...)
	default:
		return binary.LittleEndian.AppendUint64(nil, v.Bits.Lo)
	}
}
