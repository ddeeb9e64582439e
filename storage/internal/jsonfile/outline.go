package jsonfile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// This file finds the types of the fields of objects, and reads regular ones into child vectors.

// Objects that are deeper or have more keys than this are plain jsonb. Keys that many are usually data, not names.
const (
	deepestOutline = 16
	mostFields     = 200
)

// outline is what has been seen at one path within a column.
type outline struct {
	kinds [jsonb.Object + 1]bool
	// hasNonInteger is set if some number is no bigint, and hasNonFloat if a float would change one.
	hasNonInteger, hasNonFloat bool
	// count is how often the path has had a value, null included, and objects how often that was an object.
	count, objects int
	names          []string
	fields         map[string]*outline
	element        *outline
	// isOpen is set once it has been given up on, and lastObject says in which of its parent's objects it was last.
	isOpen     bool
	lastObject int
}

func (o *outline) add(value string, depth int) {
	kind := jsonb.KindOf(value)
	o.kinds[kind] = true
	o.count++
	o.isOpen = o.isOpen || depth > deepestOutline
	switch {
	case o.isOpen:
	case kind == jsonb.Number:
		_, err := strconv.ParseInt(value, 10, 64)
		o.hasNonInteger = o.hasNonInteger || err != nil
		isShort := len(value) <= 15 && !strings.ContainsAny(value, "eE")
		o.hasNonFloat = o.hasNonFloat || (!isShort && !cell.FloatHolds(value))
		o.isOpen = err != nil && strings.ContainsAny(value, "NI") // NaN and Infinity
	case kind == jsonb.Array:
		if o.element == nil {
			o.element = new(outline)
		}
		for element := range jsonb.Elements(value) {
			o.element.add(element, depth+1)
		}
	case kind == jsonb.Object:
		o.addObject(value, depth)
	}
}

func (o *outline) addObject(value string, depth int) {
	o.objects++
	if o.fields == nil {
		o.fields = map[string]*outline{}
	}
	for name, member := range jsonb.Members(value) {
		field := o.fields[name]
		if field == nil {
			name, field = strings.Clone(name), new(outline)
			o.names, o.fields[name] = append(o.names, name), field
		}
		if len(o.names) > mostFields || field.lastObject == o.objects { // or a key is there twice
			o.isOpen, o.names, o.fields = true, nil, nil
			return
		}
		field.lastObject = o.objects
		field.add(member, depth+1)
	}
}

// nested returns the types, and whether every object has all the keys, so that child vectors lose nothing.
func (o *outline) nested() (n types.Nested, isRegular bool) {
	kinds := o.kinds
	kinds[jsonb.Null] = false
	kind := jsonb.Kind(slices.Index(kinds[:], true))
	if o.isOpen || !slices.Contains(kinds[:], true) || slices.Contains(kinds[kind+1:], true) {
		return types.Nested{Leaf: types.Of(types.JSONB)}, true
	}
	switch kind {
	case jsonb.Array:
		element, isRegular := o.element.nested()
		return types.Nested{Form: types.List, Parts: []types.Nested{element}}, isRegular
	case jsonb.Object:
		n.Form, isRegular = types.Struct, true
		for _, name := range o.names {
			part, isPartRegular := o.fields[name].nested()
			part.Name = name
			n.Parts = append(n.Parts, part)
			isRegular = isRegular && isPartRegular && o.fields[name].count == o.objects
		}
		return n, isRegular
	case jsonb.Number:
		if o.hasNonInteger {
			return types.Nested{Leaf: types.Of(types.Numeric)}, true
		}
		return types.Nested{Leaf: types.Of(types.Int8)}, true
	case jsonb.Boolean:
		return types.Nested{Leaf: types.Of(types.Bool)}, true
	default:
		return types.Nested{Leaf: types.Of(types.Text)}, true
	}
}

// stored turns the types of a regular outline into those of a file's struct, and reports whether that holds all the
// values. Many readers take no struct without fields, and none whose names differ only in case.
func (o *outline) stored(n types.Nested) (_ types.Nested, holdsAll bool) {
	switch {
	case n.Form == "" && n.Leaf.Kind == types.Numeric:
		n.Leaf = types.Of(types.Float8)
		return n, !o.hasNonFloat
	case n.Form == "" && n.Leaf.Kind == types.JSONB:
		n.Leaf = types.Of(types.Text)
		return n, !slices.Contains(o.kinds[jsonb.Null+1:], true)
	case n.Form == "":
		return n, true
	}
	n.Parts = slices.Clone(n.Parts)
	names := map[string]bool{}
	for i, part := range n.Parts {
		n.Parts[i], holdsAll = cmp.Or(o.element, o.fields[part.Name]).stored(part)
		if !holdsAll {
			return n, false
		}
		names[strings.ToLower(part.Name)] = true
	}
	return n, len(names) == len(n.Parts) && holdsAll && (n.Form == types.List || !names[""])
}

var errChanged = errors.New("a value does not have the type that its column was found to have")

// appendNested adds a value of a regular outline to a vector that has been nested by it.
func appendNested(v *vector.Vector, value string) (err error) {
	switch c := v.Children; {
	case jsonb.KindOf(value) == jsonb.Null:
		v.AppendValue(types.Null)
		return nil
	case c == nil:
		return appendLeaf(v, value)
	case c.Form == types.List:
		for element := range jsonb.Elements(value) {
			err = cmp.Or(err, appendNested(c.Vectors[0], element))
		}
	default:
		for name, member := range jsonb.Members(value) {
			field := c.Field(name)
			if field == nil {
				return errChanged
			}
			err = cmp.Or(err, appendNested(field, member))
		}
		if slices.ContainsFunc(c.Vectors, func(field *vector.Vector) bool { return field.Len != v.Len+1 }) {
			return cmp.Or(err, errChanged)
		}
	}
	v.EndNested()
	return err
}

func appendLeaf(v *vector.Vector, value string) error {
	value, err := jsonb.Canonical(value)
	if err != nil {
		return err
	}
	leaf, err := types.FromJSON(types.Standard, v.Type, value)
	v.AppendValue(leaf)
	return err
}
