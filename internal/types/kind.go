package types

// Kind is a SQL type without its modifiers.
type Kind uint8

// The kinds. The numbers are in the order of their implicit casts, and so are the points in time.
const (
	Unknown Kind = iota // a quoted literal, NULL or parameter whose context has not yet given it a type
	Bool
	Int2
	Int4
	Int8
	Numeric
	Float4
	Float8
	Text
	Bytea
	Date
	Timestamp
	Timestamptz
	Interval
	Time
	Char // padded with spaces, which comparisons ignore
	UUID
	JSON
	JSONB
	Record

	arrayBit Kind = 0x80
)

// Layout is how values lie in a vector.
type Layout uint8

// The layouts.
const (
	U8 Layout = iota
	I32
	I64
	I128
	F64
	Bytes
)

// Width returns the bytes per value, or 0 where that varies.
func (l Layout) Width() int { return [...]int{U8: 1, I32: 4, I64: 8, I128: 16, F64: 8, Bytes: 0}[l] }

var kinds = [...]struct {
	name, short   string
	oid, arrayOID uint32
	size          int16
	layout        Layout
}{
	Unknown:     {"unknown", "unknown", 705, 0, -2, Bytes},
	Bool:        {"boolean", "bool", 16, 1000, 1, U8},
	Int2:        {"smallint", "int2", 21, 1005, 2, I32},
	Int4:        {"integer", "int4", 23, 1007, 4, I32},
	Int8:        {"bigint", "int8", 20, 1016, 8, I64},
	Numeric:     {"numeric", "numeric", 1700, 1231, -1, I64},
	Float4:      {"real", "float4", 700, 1021, 4, F64},
	Float8:      {"double precision", "float8", 701, 1022, 8, F64},
	Text:        {"text", "text", 25, 1009, -1, Bytes},
	Bytea:       {"bytea", "bytea", 17, 1001, -1, Bytes},
	Date:        {"date", "date", 1082, 1182, 4, I32},
	Timestamp:   {"timestamp without time zone", "timestamp", 1114, 1115, 8, I64},
	Timestamptz: {"timestamp with time zone", "timestamptz", 1184, 1185, 8, I64},
	Interval:    {"interval", "interval", 1186, 1187, 16, I128},
	Time:        {"time without time zone", "time", 1083, 1183, 8, I64},
	Char:        {"character", "bpchar", 1042, 1014, -1, Bytes},
	UUID:        {"uuid", "uuid", 2950, 2951, 16, Bytes},
	JSON:        {"json", "json", 114, 199, -1, Bytes},
	JSONB:       {"jsonb", "jsonb", 3802, 3807, -1, Bytes},
	Record:      {"record", "record", 2249, 2287, -1, Bytes},
}

// Kinds lists every kind that a value can have, but for arrays.
func Kinds() []Kind {
	var all []Kind
	for k := Bool; int(k) < len(kinds); k++ {
		all = append(all, k)
	}
	return all
}

// Array returns the kind of an array of k. Arrays have one dimension, and count from 1.
func (k Kind) Array() Kind { return k | arrayBit }

// Element returns the kind of an array's elements, and any other kind as it is.
func (k Kind) Element() Kind { return k &^ arrayBit }

// IsArray reports whether k is an array's.
func (k Kind) IsArray() bool { return k&arrayBit != 0 }

func (k Kind) String() string {
	if k.IsArray() {
		return k.Element().String() + "[]"
	}
	return kinds[k].name
}

// Short returns the name in PostgreSQL's catalog, such as int4.
func (k Kind) Short() string {
	if k.IsArray() {
		return "_" + k.Element().Short()
	}
	return kinds[k].short
}

// OID returns the type's number on the wire.
func (k Kind) OID() uint32 {
	if k.IsArray() {
		return kinds[k.Element()].arrayOID
	}
	return kinds[k].oid
}

// WireSize returns the length that a row description states.
func (k Kind) WireSize() int16 {
	if k.IsArray() {
		return -1
	}
	return kinds[k].size
}

// IsInteger reports whether k is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return Int2 <= k && k <= Int8 }

// IsFloat reports whether k is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsNumber reports whether k takes part in arithmetic.
func (k Kind) IsNumber() bool { return Int2 <= k && k <= Float8 }

// IsInstant reports whether k is a date or a timestamp.
func (k Kind) IsInstant() bool { return Date <= k && k <= Timestamptz }

// IsString reports whether k is text or character.
func (k Kind) IsString() bool { return k == Text || k == Char }

// IsJSON reports whether k is json or jsonb.
func (k Kind) IsJSON() bool { return k == JSON || k == JSONB }

// Implicit reports whether a value of kind from may stand, uncast, where to is wanted.
func Implicit(from, to Kind) bool {
	if from.IsArray() && to.IsArray() {
		from, to = from.Element(), to.Element()
	}
	sameFamily := (from.IsNumber() && to.IsNumber()) || (from.IsInstant() && to.IsInstant())
	return from == to || from == Unknown || (sameFamily && from < to) || (from == Char && to == Text) || (from == Time && to == Interval)
}
