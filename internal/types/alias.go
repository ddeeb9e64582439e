package types

import (
	"slices"
	"sync"
)

// Alias marks one of the types of PostgreSQL's catalog. Each holds and compares its values as a Kind does,
// and has a name and a number of its own.
type Alias uint8

// The aliases. Those from OID on stand for an object, and those from RegClass on are read and shown by its name.
const (
	_ Alias = iota
	Name
	InternalChar
	NodeTree
	ACLItem
	Void
	JSONPath
	Int2Vector
	OIDVector
	XID
	OID
	RegClass
	RegType
	RegProc
	RegProcedure
	RegNamespace
	RegRole
)

var aliases = [...]struct {
	name          string
	kind          Kind
	oid, arrayOID uint32
	size          int16
}{
	Name:         {"name", Text, 19, 1003, 64},
	InternalChar: {"char", Text, 18, 1002, 1},
	NodeTree:     {"pg_node_tree", Text, 194, 0, -1},
	ACLItem:      {"aclitem", Text, 1033, 1034, 12},
	Void:         {"void", Text, 2278, 0, 4},
	JSONPath:     {"jsonpath", Text, 4072, 4073, -1},
	Int2Vector:   {"int2vector", Int2 | arrayBit, 22, 22, -1},
	OIDVector:    {"oidvector", Int8 | arrayBit, 30, 30, -1},
	XID:          {"xid", Int8, 28, 1011, 4},
	OID:          {"oid", Int8, 26, 1028, 4},
	RegClass:     {"regclass", Int8, 2205, 2210, 4},
	RegType:      {"regtype", Int8, 2206, 2211, 4},
	RegProc:      {"regproc", Int8, 24, 1008, 4},
	RegProcedure: {"regprocedure", Int8, 2202, 2207, 4},
	RegNamespace: {"regnamespace", Int8, 4089, 4090, 4},
	RegRole:      {"regrole", Int8, 4096, 4097, 4},
}

// Aliases lists them all.
func Aliases() (all []Alias) {
	for a := Name; int(a) < len(aliases); a++ {
		all = append(all, a)
	}
	return all
}

func (a Alias) String() string { return aliases[a].name }

// Type returns the type that the alias marks.
func (a Alias) Type() Type { return Type{Kind: aliases[a].kind, Alias: a} }

// IsNamed reports whether values are read and shown by the names of their objects.
func (a Alias) IsNamed() bool { return a >= RegClass }

// IsVector reports whether the type is an array that counts from 0, and is written with spaces.
func (a Alias) IsVector() bool { return a == Int2Vector || a == OIDVector }

// WireSize returns the length that a row description states.
func (t Type) WireSize() int16 {
	if t.Alias != 0 && !t.Kind.IsArray() {
		return aliases[t.Alias].size
	}
	return t.Kind.WireSize()
}

// All lists every type that has an OID, without modifiers, but for the arrays of others.
func All() (all []Type) {
	for _, k := range slices.DeleteFunc(Kinds(), func(k Kind) bool { return k == Enum }) { // The catalog has those.
		if !k.IsNano() { // Clients know those as timestamps.
			all = append(all, Of(k))
		}
	}
	for _, a := range Aliases() {
		all = append(all, a.Type())
	}
	return append(all, Type{Kind: Text, Length: AnyLength})
}

// ByOID finds a type by its number on the wire.
func ByOID(oid uint32) (Type, bool) {
	t, ok := byOID()[oid]
	return t, ok
}

var byOID = sync.OnceValue(func() map[uint32]Type {
	known := map[uint32]Type{Unknown.OID(): {}}
	for _, t := range All() {
		known[t.Array().OID()], known[t.OID()] = t.Array(), t
	}
	delete(known, 0)
	return known
})

// Short returns the name in PostgreSQL's catalog.
func (t Type) Short() string {
	switch {
	case t.Kind.IsArray() && !t.Alias.IsVector():
		return "_" + t.Element().Short()
	case t.Alias != 0:
		return t.Alias.String()
	case t.Kind == Text && t.Length != 0:
		return "varchar"
	default:
		return t.Kind.Short()
	}
}

// WithModifier undoes Modifier.
func (t Type) WithModifier(packed int32) (Type, error) {
	const header = 4
	element, modifiers := t.Element(), []int{int(packed)}
	switch {
	case packed < 0 || t.Alias != 0:
		return t, nil
	case element.Kind == Numeric:
		precision, scale := Type{Free: true, Length: packed - header}.Limits()
		modifiers = []int{precision, scale}
	case element.Kind.IsString():
		modifiers[0] -= header
	}
	element, err := element.withModifiers(modifiers)
	element.Kind = t.Kind
	return element, err
}
