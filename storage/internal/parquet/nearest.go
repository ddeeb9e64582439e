package parquet

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/types"
)

// NearestType returns the type that other engines see for a column of a table format. typeNames has the format's name
// for each plain kind that it can store.
func NearestType(t types.Type, typeNames map[types.Kind]string) types.Type {
	switch {
	case hasLeaves(t):
		return t.Nested().MapLeaves(func(leaf types.Type) types.Type { return NearestType(leaf, typeNames) }).Type()
	case t.Kind.IsArray():
		return NearestType(t.Element(), typeNames).Array()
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

// hasLeaves reports whether a table stores a type leaf by leaf. It keeps a jsonb that is a list, such as an element of
// a list of lists, as JSON, since a list would come back as an array.
func hasLeaves(t types.Type) bool { return t.Shape != "" && t.Nested().Type().Kind == t.Kind }

// WrittenType returns the type in which a table's values must be given to a Writer. It is the nearest, unless a file
// keeps the exact values beside those.
func WrittenType(t types.Type, typeNames map[types.Kind]string) types.Type {
	if hasLeaves(t) {
		return t
	}
	written := NearestType(t, typeNames)
	written.Free = t.Free
	if t.Kind.Element().IsNano() {
		written.Kind = t.Kind
	}
	return written
}

// nearestInFile is NearestType for a file that belongs to no table, and for a type that is no struct or map.
func nearestInFile(t types.Type) types.Type {
	if t.Free {
		return NearestDecimal(t)
	}
	return StoredType(t)
}

// isNearest reports whether a leaf of one type can stand for another.
func isNearest(stored, full types.Type) bool {
	switch {
	case full.Kind == types.Unknown, full.Kind.IsArray(), full.IsDecimal():
		return false
	case stored.Kind == types.Int4:
		return full.Kind == types.Int2
	default:
		return stored.Kind == types.Text || stored.Kind == full.Kind.InMicros()
	}
}

// NoteExactType returns what a table must record to get a type back from the nearest, or "". For a struct or a map,
// that is a JSON object with the type of each leaf that differs, by its path.
func NoteExactType(t types.Type, typeNames map[types.Kind]string) string {
	switch {
	case NearestType(t, typeNames) == t:
		return ""
	case !hasLeaves(t):
		return t.String()
	}
	leaves := map[string]string{}
	mapLeavesByPath(t.Nested(), "", func(path string, leaf types.Type) types.Type {
		if note := NoteExactType(leaf, typeNames); note != "" {
			leaves[path] = note
		}
		return leaf
	})
	note, _ := json.Marshal(leaves) // It holds only strings.
	return string(note)
}

// ExactType undoes NoteExactType. It keeps the nearest type wherever another engine has since changed that.
func ExactType(nearest types.Type, note string, typeNames map[types.Kind]string) types.Type {
	if nearest.Shape == "" {
		if exact, err := types.ParseType(note); err == nil && NearestType(exact, typeNames) == nearest {
			return exact
		}
		return nearest
	}
	var leaves map[string]string
	if json.Unmarshal([]byte(note), &leaves) != nil {
		return nearest
	}
	return mapLeavesByPath(nearest.Nested(), "", func(path string, leaf types.Type) types.Type {
		return ExactType(leaf, leaves[path], typeNames)
	}).Type()
}

// mapLeavesByPath names a struct's field by its quoted name, and the parts of a list or map by their numbers.
func mapLeavesByPath(n types.Nested, path string, f func(string, types.Type) types.Type) types.Nested {
	if n.Form == "" {
		n.Leaf = f(path, n.Leaf)
	}
	n.Parts = slices.Clone(n.Parts)
	for i, part := range n.Parts {
		step := strconv.Itoa(i)
		if n.Form == types.Struct {
			step = strconv.Quote(part.Name)
		}
		n.Parts[i] = mapLeavesByPath(part, path+"/"+step, f)
	}
	return n
}
