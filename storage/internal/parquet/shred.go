package parquet

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file takes structs, maps and lists of them apart into leaves, for writing. It undoes the assembler.

// entries are those of one leaf in a row group.
type entries struct {
	path                     []string
	definitions, repetitions []int32
	// defined and repeated are the greatest levels.
	defined, repeated int32
	values            *vector.Vector
	// nearest is the type that the file has for them. A map's key is required, so it cannot be NULL.
	nearest    types.Type
	isRequired bool
}

// shredder is a part of a nested field, with the leaves below it.
type shredder struct {
	types.Nested
	parts  []*shredder
	leaves []*entries
	// It is not NULL from the level defined, and the entries of a list or map repeat at repeated.
	defined, repeated int32
}

// position is where a part lies within its field.
type position struct {
	path       []string
	mapping    *tabular.Mapping
	repetition int
	// defined and repeated are the levels of its parent.
	defined, repeated int32
}

// newShredder appends the part's elements to a file's schema. Every part is optional but a map's key.
func (w *Writer) newShredder(n types.Nested, at position, schema *[]record) *shredder {
	s := &shredder{Nested: n, defined: at.defined + int32(vector.Bit(at.repetition == optional)), repeated: at.repeated}
	path, name := at.path, at.path[len(at.path)-1]
	group := record{3: at.repetition, 4: name, 5: len(n.Parts)}
	var names []string
	switch n.Form {
	case "":
		l := &entries{
			path: path, defined: s.defined, repeated: s.repeated, values: vector.New(n.Leaf),
			nearest: w.Nearest(n.Leaf), isRequired: at.repetition == required,
		}
		element := leafElement(name, l.nearest)
		element[3] = at.repetition
		if l.nearest != n.Leaf {
			element[fullTypeField] = n.Leaf.String()
		}
		s.leaves, *schema = []*entries{l}, append(*schema, element)
		return s
	case types.Struct:
		*schema = append(*schema, group)
	default:
		logical, entry := logicalList, "list"
		names = []string{"element"}
		if n.Form == types.Map {
			logical, entry, names = logicalMap, "key_value", []string{"key", "value"}
		}
		group[5], path, s.repeated = 1, append(slices.Clip(path), entry), at.repeated+1
		*schema = append(
			*schema,
			annotate(group, annotation{logical: logical}, record{}),
			record{3: repeated, 4: entry, 5: len(n.Parts)},
		)
	}
	for i, part := range n.Parts {
		if names != nil {
			part.Name = names[i]
		}
		child := w.newShredder(part, position{
			path:       append(slices.Clip(path), at.mapping.Part(i).WrittenName(part.Name)),
			mapping:    at.mapping.Part(i),
			repetition: optional * vector.Bit(n.Form != types.Map || i > 0),
			defined:    s.defined + s.repeated - at.repeated,
			repeated:   s.repeated,
		}, schema)
		s.parts, s.leaves = append(s.parts, child), append(s.leaves, child.leaves...)
	}
	return s
}

// newFieldShredder is newShredder for a whole field.
func (w *Writer) newFieldShredder(f tabular.Field, schema *[]record) *shredder {
	at := position{path: []string{f.Mapping.WrittenName(f.Name)}, mapping: f.Mapping, repetition: optional}
	return w.newShredder(f.Type.Nested(), at, schema)
}

// stop gives each leaf an entry that has no value.
func (s *shredder) stop(definition, repetition int32) {
	for _, l := range s.leaves {
		l.definitions, l.repetitions = append(l.definitions, definition), append(l.repetitions, repetition)
	}
}

// addRow takes a row of a vector of the part's type that has no dictionary.
func (s *shredder) addRow(v *vector.Vector, row int, repetition int32) (err error) {
	switch c := v.Children; {
	case v.IsNull(row):
		s.stop(s.defined-1, repetition)
	case s.Form == "":
		s.stop(s.defined, repetition)
		s.leaves[0].values.AppendValue(v.Peek(row))
	case c == nil || (s.Form == types.Map && c.Vectors[0].Valid != nil): // A key cannot be stored as NULL.
		return s.add(vector.String(types.Standard.AppendJSON(nil, v.Type, v.Peek(row))), repetition)
	case s.Form == types.Struct:
		return s.addParts(c, row, repetition)
	default:
		from, to := c.Entries(row)
		if from == to {
			s.stop(s.defined, repetition)
		}
		for entry := from; entry < to && err == nil; entry++ {
			err, repetition = s.addParts(c, entry, repetition), s.repeated
		}
	}
	return err
}

func (s *shredder) addParts(c *vector.Children, row int, repetition int32) (err error) {
	for i, part := range s.parts {
		err = cmp.Or(err, part.addRow(c.Vectors[i], row, repetition))
	}
	return err
}

// add takes a value as JSON, which may not fit the part.
func (s *shredder) add(value string, repetition int32) (err error) {
	switch kind := jsonb.KindOf(cmp.Or(value, "null")); {
	case kind == jsonb.Null:
		s.stop(s.defined-1, repetition)
		return nil
	case s.Form == "":
		return s.addLeaf(value, repetition)
	case kind != map[types.Form]jsonb.Kind{
		types.Struct: jsonb.Object, types.Map: jsonb.Object, types.List: jsonb.Array,
	}[s.Form]:
		return sqlerr.New(sqlerr.DatatypeMismatch, "a JSON %s cannot be stored as a %s", kind, s.Form)
	case s.Form == types.Struct:
		return s.addStruct(value, repetition)
	}
	isEmpty := true
	for element := range jsonb.Elements(value) {
		err, repetition, isEmpty = cmp.Or(err, s.parts[0].add(element, repetition)), s.repeated, false
	}
	for key, member := range jsonb.Members(value) {
		if s.parts[0].Form == "" {
			key = jsonb.Quote(key)
		}
		err = cmp.Or(err, s.parts[0].add(key, repetition), s.parts[1].add(member, repetition))
		repetition, isEmpty = s.repeated, false
	}
	if isEmpty {
		s.stop(s.defined, repetition)
	}
	return err
}

func (s *shredder) addStruct(value string, repetition int32) (err error) {
	members := make([]string, len(s.parts))
	for name, member := range jsonb.Members(value) {
		i := slices.IndexFunc(s.parts, func(part *shredder) bool { return part.Name == name })
		if i < 0 {
			return sqlerr.New(sqlerr.DatatypeMismatch, `its struct has no field "%s"`, name)
		}
		members[i] = member
	}
	for i, part := range s.parts {
		err = cmp.Or(err, part.add(members[i], repetition))
	}
	return err
}

// addLeaf refuses a value that its type would round.
func (s *shredder) addLeaf(value string, repetition int32) error {
	v, err := types.FromJSON(types.Standard, s.Leaf, value)
	if err == nil {
		v, err = types.Fit(s.Leaf, v, false)
	}
	if err != nil {
		return err
	}
	isRounded := s.Leaf.Kind.IsInstant() && types.HasNanos(value)
	if s.Leaf.Kind == types.Numeric {
		n, _ := numeric.Parse(jsonb.Text(value))
		isRounded = n.Cmp(v.Number(s.Leaf)) != 0
	}
	if isRounded {
		return sqlerr.New(sqlerr.DataException,
			"%s has more digits than its field, of type %s, can hold", value, s.Leaf)
	}
	s.stop(s.defined, repetition)
	s.leaves[0].values.AppendValue(v)
	return nil
}
