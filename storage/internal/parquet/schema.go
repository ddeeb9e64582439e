package parquet

import (
	"fmt"
	"slices"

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
	logicalJSON      = 12
	logicalUUID      = 14
	logicalFloat16   = 15

	unitMillis = 1
	unitMicros = 2
	unitNanos  = 3
)

// annotation is a logical type.
type annotation struct {
	logical, unit, bits int
	utc, signed         bool
}

// convertedTypes holds what each of the older annotations means, by its number.
var convertedTypes = []annotation{
	{logical: logicalString}, {logical: logicalMap}, {logical: logicalMap}, {logical: logicalList}, {logical: logicalEnum},
	{logical: logicalDecimal}, {logical: logicalDate},
	{logicalTime, unitMillis, 0, true, false}, {logicalTime, unitMicros, 0, true, false},
	{logicalTimestamp, unitMillis, 0, true, false}, {logicalTimestamp, unitMicros, 0, true, false},
	{logicalInteger, 0, 8, false, false}, {logicalInteger, 0, 16, false, false}, {logicalInteger, 0, 32, false, false}, {logicalInteger, 0, 64, false, false},
	{logicalInteger, 0, 8, false, true}, {logicalInteger, 0, 16, false, true}, {logicalInteger, 0, 32, false, true}, {logicalInteger, 0, 64, false, true},
	{logical: logicalJSON}, {}, {logical: logicalInterval},
}

// element is a node of a file's schema.
type element struct {
	annotation
	name                                                  []byte
	physical, length, repetition, width, scale, precision int
	free                                                  bool
	children                                              []*element
}

func readElement(t *thrift) *element {
	e, converted := &element{physical: -1}, -1
	t.read(places{1: &e.physical, 2: &e.length, 3: &e.repetition, 4: &e.name, 5: &e.width, 6: &converted, 7: &e.scale, 8: &e.precision,
		extensionField: &e.free, 10: func() {
			clock := places{1: &e.utc, 2: func() { e.unit = t.choice(nil) }}
			e.logical = t.choice(map[int]places{
				logicalDecimal: {1: &e.scale, 2: &e.precision}, logicalTime: clock, logicalTimestamp: clock, logicalInteger: {1: &e.bits, 2: &e.signed},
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
	// It is not NULL from the level defined. A list or map has entries from the level after, and they repeat at repeated.
	defined, repeated int32
	children          []*shape
	leaves            []*leaf
}

type form uint8

const (
	formValue form = iota
	formStruct
	formList
	formMap
)

// flat returns the leaf of a field that is not nested, and otherwise nil.
func (s *shape) flat() *leaf {
	if s == nil || s.form != formValue {
		return nil
	}
	return s.leaves[0]
}

// typ is an array for a list, and jsonb for a struct, a map and whatever is nested within a list.
func (s *shape) typ() types.Type {
	switch s.form {
	case formValue:
		return s.leaves[0].typ
	case formList:
		if l := s.children[0].flat(); l != nil {
			return l.typ.Array()
		}
		return types.Of(types.JSONB).Array()
	default:
		return types.Of(types.JSONB)
	}
}

func (s *shape) isFree() bool { return s.typ().Kind.Element() == types.Numeric && s.leaves[0].free }

// shaper numbers leaves as it meets them.
type shaper struct {
	writer *metadata.AppVersion
	leaves []*leaf
	err    error
}

func (f *Footer) readSchema(elements []*element, writer *metadata.AppVersion) ([]*leaf, error) {
	if len(elements) == 0 {
		return nil, errFooter
	}
	if _, err := elements[0].adopt(elements[1:], 0); err != nil {
		return nil, err
	}
	b, seen := &shaper{writer: writer}, map[string]bool{}
	f.shapes = map[string]*shape{}
	for _, e := range elements[0].children {
		s := b.field(e, 0, 0)
		if b.err != nil {
			return nil, b.err
		}
		field := tabular.Field{Name: s.name, Type: s.typ()}
		if s.isFree() {
			field.Type = types.Of(field.Type.Kind)
		}
		if seen[s.name] {
			return nil, fmt.Errorf(`it has two columns named "%s"`, s.name)
		}
		if seen[s.name] = true; slices.ContainsFunc(s.leaves, func(l *leaf) bool { return l.typ.Kind == types.Unknown }) {
			field.Type, field.Unreadable = types.Of(types.Text), "it has decimals whose scale is not valid"
		} else {
			f.shapes[s.name] = s
		}
		f.Fields = append(f.Fields, field)
	}
	return b.leaves, nil
}

// field shapes an element whose parent has the given levels.
func (b *shaper) field(e *element, defined, repeats int32) *shape {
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
		l.number, l.defined, l.repeated, b.leaves = len(b.leaves), defined, repeats, append(b.leaves, l)
		return &shape{name: string(e.name), defined: defined, leaves: []*leaf{l}}
	}
	inner := e.children[0]
	wraps := len(e.children) == 1 && inner.repetition == repeated
	switch {
	case wraps && e.logical == logicalMap && len(inner.children) == 2:
		return collection(formMap, e, defined, repeats, b.field(inner.children[0], defined+1, repeats+1), b.field(inner.children[1], defined+1, repeats+1))
	case wraps && (e.logical == logicalList || e.logical == logicalMap):
		// Older writers repeat the element itself. These are the format's rules for telling that.
		if name := string(inner.name); len(inner.children) != 1 || inner.children[0].repetition == repeated || name == "array" || name == string(e.name)+"_tuple" {
			return collection(formList, e, defined, repeats, b.content(inner, defined+1, repeats+1))
		}
		return collection(formList, e, defined, repeats, b.field(inner.children[0], defined+1, repeats+1))
	}
	var children []*shape
	for _, child := range e.children {
		children = append(children, b.field(child, defined, repeats))
	}
	return collection(formStruct, e, defined, repeats, children...)
}

func collection(f form, e *element, defined, repeats int32, children ...*shape) *shape {
	s := &shape{form: f, name: string(e.name), defined: defined, repeated: repeats + 1, children: children}
	for _, child := range children {
		s.leaves = append(s.leaves, child.leaves...)
	}
	return s
}
