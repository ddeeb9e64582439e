package parquet

import "github.com/zarrowdb/zarrow/internal/types"

// NearestType returns the type that other engines see for a column of a table format. typeNames has the format's name
// for each plain kind that it can store.
func NearestType(t types.Type, typeNames map[types.Kind]string) types.Type {
	switch {
	case t.Kind.IsArray():
		return NearestType(t.Element(), typeNames).Array()
	case t.Shape != "":
		return t.Nested().MapLeaves(func(leaf types.Type) types.Type { return NearestType(leaf, typeNames) }).Type()
	case t.Kind.IsNano():
		return types.Of(t.Kind.InMicros())
	case t.Kind == types.Numeric:
		return NearestDecimal(t)
	case typeNames[t.Kind] != "":
		return types.Of(t.Kind)
	case t.Kind == types.Int2:
		return types.Of(types.Int4)
	default:
		return types.Of(types.Text)
	}
}
