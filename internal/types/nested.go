package types

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
)

// A struct or a map is of kind jsonb, which is what clients see and what its operators take. Its type keeps the
// names and types of its parts, so that a field has its own type, and so that a file gets back what another had.

// Form is what a Nested is.
type Form string

// The forms. That of a leaf is empty.
const (
	Struct Form = "struct"
	List   Form = "list"
	Map    Form = "map"
)

// Nested describes a struct, a list, a map, or a part of one.
type Nested struct {
	// Name is set for a struct's field.
	Name string `json:",omitempty"`
	Form Form   `json:",omitempty"`
	Leaf Type   `json:",omitzero"`
	// Parts are a struct's fields, a list's element, or a map's key and value.
	Parts []Nested `json:",omitempty"`
}

// Type returns the type of a column of such values. A list is an array, and all else that is nested is jsonb.
func (n Nested) Type() Type {
	switch {
	case n.Form == "":
		return n.Leaf
	case n.Form == List && n.Parts[0].Form == "":
		return n.Parts[0].Leaf.Array()
	case n.Form == List:
		return n.Parts[0].asJSONB().Array()
	default:
		return n.asJSONB()
	}
}

func (n Nested) asJSONB() Type {
	n.Name = ""
	shape, _ := json.Marshal(n) // It holds only strings and numbers.
	return Type{Kind: JSONB, Shape: string(shape)}
}

// Nested undoes Nested.Type.
func (t Type) Nested() (n Nested) {
	switch {
	case t.Kind.IsArray():
		return Nested{Form: List, Parts: []Nested{t.Element().Nested()}}
	case t.Shape == "":
		return Nested{Leaf: t}
	default:
		_ = json.Unmarshal([]byte(t.Shape), &n) // asJSONB wrote it.
		return n
	}
}

// CanNest reports whether a vector of the type may have children.
func (t Type) CanNest() bool { return t.Kind.IsArray() || t.Shape != "" || t.Outline != "" }

// Structure is Nested for a type that may have an Outline in place of a Shape.
func (t Type) Structure() Nested {
	t.Shape = cmp.Or(t.Shape, t.Outline)
	return t.Nested()
}

// Outlined returns the type with its Shape as an Outline.
func (t Type) Outlined() Type {
	t.Shape, t.Outline = "", cmp.Or(t.Shape, t.Outline)
	return t
}

// AsStruct returns the type that a file should have for t, if no other values are to join those that there are.
func (t Type) AsStruct() Type {
	if t.Struct == "" {
		return t
	}
	return Type{Kind: t.Kind, Shape: t.Struct}
}

// PartType returns the type of one of the parts of t's Structure.
func (t Type) PartType(part Nested) Type {
	switch {
	case t.Kind.IsArray():
		return t.Element()
	case t.Outline != "":
		outlined := part.Type().Outlined()
		if field, found := t.AsStruct().Nested().Field(part.Name, false); found {
			outlined.Struct = field.Type().Shape
		}
		return outlined
	default:
		return part.Type()
	}
}

// Field finds a struct's field. The name is matched exactly, or else in any letter case if anyCase is set.
func (n Nested) Field(name string, anyCase bool) (_ Nested, found bool) {
	i := slices.IndexFunc(n.Parts, func(part Nested) bool { return part.Name == name })
	if i < 0 && anyCase {
		i = slices.IndexFunc(n.Parts, func(part Nested) bool { return strings.EqualFold(part.Name, name) })
	}
	if n.Form != Struct || i < 0 {
		return Nested{}, false
	}
	return n.Parts[i], true
}

// MapLeaves returns n with another type for each leaf.
func (n Nested) MapLeaves(f func(Type) Type) Nested {
	if n.Form == "" {
		n.Leaf = f(n.Leaf)
	}
	n.Parts = slices.Clone(n.Parts)
	for i, part := range n.Parts {
		n.Parts[i] = part.MapLeaves(f)
	}
	return n
}

func commonJSONB(a, b Type) Type {
	switch {
	case a.Shape != "" && b.Shape != "":
		return a.Nested().Union(b.Nested())
	case a.Outline != "" && b.Outline != "":
		return a.Structure().widened(b.Structure()).asJSONB().Outlined()
	default:
		return Of(JSONB)
	}
}

// Union returns the jsonb that has the fields of both. It has no Shape if they disagree on a type.
func (n Nested) Union(other Nested) Type {
	if both, ok := n.union(other); ok {
		return both.asJSONB()
	}
	return Of(JSONB)
}

func (n Nested) union(other Nested) (_ Nested, ok bool) {
	if n.Form != other.Form {
		return n, false
	}
	if n.Form == "" {
		sameFamily := n.Leaf == other.Leaf || (n.Leaf.Kind.IsInteger() && other.Leaf.Kind.IsInteger())
		n.Leaf, _ = Common(n.Leaf, other.Leaf)
		return n, sameFamily
	}
	n.Parts = slices.Clone(n.Parts)
	for i, part := range other.Parts {
		if n.Form == Struct {
			i = slices.IndexFunc(n.Parts, func(own Nested) bool { return own.Name == part.Name })
		}
		if i < 0 {
			n.Parts = append(n.Parts, part)
		} else {
			n.Parts[i], ok = n.Parts[i].union(part)
			if !ok {
				return n, false
			}
		}
	}
	return n, true
}

// widened is union for outlines, where a part on which they disagree is numeric or jsonb.
func (n Nested) widened(other Nested) Nested {
	switch {
	case n.Form == "" && n.Leaf == other.Leaf:
		return n
	case n.Leaf.Kind.IsNumber() && other.Leaf.Kind.IsNumber():
		return Nested{Name: n.Name, Leaf: Of(Numeric)}
	case n.Form == "" || n.Form != other.Form:
		return Nested{Name: n.Name, Leaf: Of(JSONB)}
	}
	n.Parts = slices.Clone(n.Parts)
	for _, part := range other.Parts {
		if i := slices.IndexFunc(n.Parts, func(own Nested) bool { return own.Name == part.Name }); i >= 0 {
			n.Parts[i] = n.Parts[i].widened(part)
		} else {
			n.Parts = append(n.Parts, part)
		}
	}
	return n
}

// FromJSON undoes AppendJSON, for a value of any type. Nothing and null give NULL.
func FromJSON(l Locale, t Type, value string) (_ Value, err error) {
	switch {
	case value == "" || jsonb.KindOf(value) == jsonb.Null:
		return Null, nil
	case t.Kind == JSON:
		return TextValue(value), nil
	case t.Kind == JSONB:
		return Parse(t, value)
	case t.Kind.IsArray() && jsonb.KindOf(value) == jsonb.Array:
		return arrayFromJSON(l, t, value)
	}
	l.Style = Style{}
	return l.Parse(t, jsonb.Text(value))
}

// arrayFromJSON takes arrays within the array for further dimensions, unless its elements are JSON themselves.
func arrayFromJSON(l Locale, t Type, value string) (_ Value, err error) {
	items, of := slices.Collect(jsonb.Elements(value)), t.Element()
	isArray := func(item string) bool { return jsonb.KindOf(item) == jsonb.Array }
	stacks := !of.Kind.IsJSON() && slices.ContainsFunc(items, isArray)
	if stacks {
		of = t
	}
	values := make([]Value, len(items))
	for i, item := range items {
		values[i], err = FromJSON(l, of, item)
		if err != nil {
			return Null, err
		}
	}
	if stacks {
		return Stack(values)
	}
	return ArrayValue(of, values), nil
}
