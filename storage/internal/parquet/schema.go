package parquet

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/metadata"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Repetitions, logical types and time units, as parquet.thrift numbers them.
const (
	required = 0
	optional = 1
	repeated = 2

	logicalString    = 1
	logicalMap       = 2
	logicalList      = 3
	logicalEnum      = 4
	logicalDecimal   = 5
	logicalDate      = 6
	logicalTime      = 7
	logicalTimestamp = 8
	logicalInterval  = 9
	logicalInteger   = 10
	logicalNull      = 11
	logicalJSON      = 12
	logicalUUID      = 14
	logicalFloat16   = 15
	logicalVariant   = 16

	unitMillis = 1
	unitMicros = 2
	unitNanos  = 3
	// Only a duration has this one.
	unitSeconds = 4
)

// annotation is a logical type.
type annotation struct {
	logical, unit, bits int
	utc, signed         bool
}

// convertedTypes holds what each of the older annotations means, by its number.
var convertedTypes = []annotation{
	{logical: logicalString}, {logical: logicalMap}, {logical: logicalMap}, {logical: logicalList},
	{logical: logicalEnum},
	{logical: logicalDecimal}, {logical: logicalDate},
	{logicalTime, unitMillis, 0, true, false}, {logicalTime, unitMicros, 0, true, false},
	{logicalTimestamp, unitMillis, 0, true, false}, {logicalTimestamp, unitMicros, 0, true, false},
	{logicalInteger, 0, 8, false, false},
	{logicalInteger, 0, 16, false, false},
	{logicalInteger, 0, 32, false, false},
	{logicalInteger, 0, 64, false, false},
	{logicalInteger, 0, 8, false, true},
	{logicalInteger, 0, 16, false, true},
	{logicalInteger, 0, 32, false, true},
	{logicalInteger, 0, 64, false, true},
	{logical: logicalJSON}, {}, {logical: logicalInterval},
}

// element is a node of a file's schema.
type element struct {
	annotation
	name                                                  []byte
	physical, length, repetition, width, scale, precision int
	id                                                    int
	marked                                                bool
	fullType                                              []byte
	children                                              []*element
}

func readElement(t *thrift) *element {
	e, converted := &element{physical: -1}, -1
	t.read(targets{1: &e.physical, 2: &e.length, 3: &e.repetition, 4: &e.name, 5: &e.width, 6: &converted, 7: &e.scale,
		8: &e.precision, 9: &e.id,
		extensionField: &e.marked, fullTypeField: &e.fullType, 10: func() {
			clock := targets{1: &e.utc, 2: func() { e.unit = t.choice(nil) }}
			e.logical = t.choice(map[int]targets{
				logicalDecimal:   {1: &e.scale, 2: &e.precision},
				logicalTime:      clock,
				logicalTimestamp: clock,
				logicalInteger:   {1: &e.bits, 2: &e.signed},
			})
		}})
	if e.logical == 0 && 0 <= converted && converted < len(convertedTypes) {
		e.annotation = convertedTypes[converted]
	}
	return e
}

// adopt takes an element's descendants from the front of rest, and returns what follows them.
func (e *element) adopt(rest []*element, depth int) (_ []*element, err error) {
	const maxDepth = 100
	for len(e.children) < e.width && err == nil {
		if len(rest) == 0 || depth > maxDepth {
			return nil, errFooter
		}
		e.children = append(e.children, rest[0])
		rest, err = rest[0].adopt(rest[1:], depth+1)
	}
	return rest, err
}

// shape is how a value is assembled from leaves.
type shape struct {
	form form
	name string
	// It is not NULL from the level defined. A list or map has entries from the level after, and they repeat at
	// repeated.
	defined, repeated int32
	children          []*shape
	leaves            []*leaf
	// id is the field id, or 0 if the file has none.
	id int32
	// A table's mapping may have dropped a struct's field, or added some that the file lacks.
	isDropped bool
	added     []string
}

type form uint8

const (
	formValue form = iota
	formStruct
	formList
	formMap
	formVariant
)

// flat returns the leaf of a field that is not nested, and otherwise nil.
func (s *shape) flat() *leaf {
	if s == nil || s.form != formValue {
		return nil
	}
	return s.leaves[0]
}

func (s *shape) typ() types.Type {
	if s.form == formValue {
		return s.leaves[0].typ
	}
	return s.nested().Type()
}

func (s *shape) nested() types.Nested {
	switch s.form {
	case formValue:
		return types.Nested{Leaf: cmp.Or(s.leaves[0].full, s.leaves[0].typ)}
	case formVariant:
		return types.Nested{Leaf: types.Of(types.JSONB)}
	}
	n := types.Nested{Form: map[form]types.Form{
		formStruct: types.Struct, formList: types.List, formMap: types.Map,
	}[s.form]}
	for _, child := range s.kept() {
		part := child.nested()
		if s.form == formStruct {
			part.Name = child.name
		}
		n.Parts = append(n.Parts, part)
	}
	return n
}

// kept returns the children that have not been dropped.
func (s *shape) kept() []*shape {
	return slices.DeleteFunc(slices.Clone(s.children), func(child *shape) bool { return child.isDropped })
}

// isMarked reports whether a whole value, and not each leaf of it, must be made from the nearest.
func (s *shape) isMarked() bool {
	l := s.leaves[0]
	if l.isInner() {
		return s.form == formValue
	}
	return l.marked && s.typ().Element() == l.typ
}

// fullType is the type of the values, of which those in the leaves may be only the nearest.
func (s *shape) fullType() types.Type {
	if s.isMarked() {
		return cmp.Or(s.leaves[0].full, fullType(s.typ()))
	}
	return s.typ()
}

// markInstants gives a zone to each INT96 within a struct or a map. Its writers mean an instant, and JSON must say so.
func (s *shape) markInstants() {
	for s.form == formList {
		s = s.children[0]
	}
	for _, l := range s.leaves {
		if s.form != formValue && l.physical == parquet.Types.Int96 {
			l.typ = types.Of(types.Timestamptz)
		}
	}
}

// child returns a struct's field, or nil.
func (s *shape) child(name string) *shape {
	if i := slices.IndexFunc(s.children, func(c *shape) bool { return c.name == name }); i >= 0 {
		return s.children[i]
	}
	return nil
}

// addShape makes a field readable, and so too each leaf that lies within structs alone, under its path.
func (f *Footer) addShape(path string, s *shape) {
	f.shapes[path] = s
	for _, child := range s.children {
		if s.form == formStruct && !child.isDropped && (child.form == formStruct || child.form == formValue) {
			f.addShape(path+tabular.PathSeparator+child.name, child)
		}
	}
}

// Leaf returns the field for such a path, or nil.
func (f *Footer) Leaf(path string) *tabular.Field {
	if l := f.shapes[path].flat(); l != nil {
		return &tabular.Field{Name: path, Type: f.shapes[path].fullType(), OnlyNull: l.onlyNull}
	}
	return nil
}

// shaper numbers leaves as it meets them.
type shaper struct {
	writer *metadata.AppVersion
	notes  notes
	// durations holds the units of the leaves that are such, by their numbers.
	durations map[int]int
	leaves    []*leaf
	err       error
}

func (f *Footer) readSchema(elements []*element, writer *metadata.AppVersion, notes notes) ([]*leaf, error) {
	if len(elements) == 0 {
		return nil, errFooter
	}
	if _, err := elements[0].adopt(elements[1:], 0); err != nil {
		return nil, err
	}
	b, seen := &shaper{writer: writer, notes: notes, durations: notes.durations(elements)}, map[string]bool{}
	f.shapes = map[string]*shape{}
	for _, e := range elements[0].children {
		s := b.field(e, 0, 0)
		if b.err != nil {
			return nil, b.err
		}
		s.markInstants()
		field := tabular.Field{Name: s.name, Type: s.fullType(), OnlyNull: len(s.leaves) == 1 && s.leaves[0].onlyNull}
		if seen[s.name] {
			return nil, fmt.Errorf(`it has two columns named "%s"`, s.name)
		}
		seen[s.name] = true
		if slices.ContainsFunc(s.leaves, func(l *leaf) bool { return l.typ.Kind == types.Unknown }) {
			field.Type, field.Unreadable = types.Of(types.Text), "it has decimals whose scale is not valid"
		} else {
			f.addShape(s.name, s)
		}
		f.Fields = append(f.Fields, field)
	}
	f.hasFinerLeaves = slices.ContainsFunc(b.leaves, (*leaf).isFinerThanItsType)
	return b.leaves, nil
}

// field shapes an element whose parent has the given levels.
func (b *shaper) field(e *element, defined, repeats int32) (s *shape) {
	defer func() { s.id = int32(e.id) }()
	switch e.repetition {
	case repeated:
		return collection(formList, e, defined, repeats, b.content(e, defined+1, repeats+1))
	case optional:
		defined++
	}
	return b.content(e, defined, repeats)
}

// content shapes an element whose own repetition has been counted.
func (b *shaper) content(e *element, defined, repeats int32) *shape {
	if e.children == nil {
		l, err := newLeaf(e, b.writer)
		if err != nil {
			l, b.err = new(leaf), err
		}
		l.julian = b.notes.isJulian(l)
		if unit := b.durations[len(b.leaves)]; unit != 0 && l.typ.Kind == types.Int8 {
			l.typ, l.unit = types.Of(types.Interval), unit
		}
		l.number, l.defined, l.repeated, b.leaves = len(b.leaves), defined, repeats, append(b.leaves, l)
		return &shape{name: string(e.name), defined: defined, leaves: []*leaf{l}}
	}
	inner := e.children[0]
	wraps := len(e.children) == 1 && inner.repetition == repeated
	switch {
	case wraps && e.logical == logicalMap && len(inner.children) == 2:
		return collection(
			formMap,
			e,
			defined,
			repeats,
			b.field(inner.children[0], defined+1, repeats+1),
			b.field(inner.children[1], defined+1, repeats+1),
		)
	case wraps && (e.logical == logicalList || e.logical == logicalMap):
		// Older writers repeat the element itself. These are the format's rules for telling that.
		if name := string(inner.name); len(inner.children) != 1 || inner.children[0].repetition == repeated ||
			name == "array" || name == string(e.name)+"_tuple" {
			return collection(formList, e, defined, repeats, b.content(inner, defined+1, repeats+1))
		}
		return collection(formList, e, defined, repeats, b.field(inner.children[0], defined+1, repeats+1))
	}
	var children []*shape
	for _, child := range e.children {
		children = append(children, b.field(child, defined, repeats))
	}
	s := collection(formStruct, e, defined, repeats, children...)
	if s.child("metadata").flat() != nil && (e.logical == logicalVariant || b.notes.isVariant(s)) {
		s.form = formVariant
	}
	return s
}

func collection(f form, e *element, defined, repeats int32, children ...*shape) *shape {
	s := &shape{form: f, name: string(e.name), defined: defined, repeated: repeats + 1, children: children}
	for _, child := range children {
		s.leaves = append(s.leaves, child.leaves...)
	}
	return s
}
