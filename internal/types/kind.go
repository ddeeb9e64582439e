package types

import "slices"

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

	// Each of these is described in a file of its own.
	Bit
	VarBit
	TimeTZ
	Inet
	CIDR
	Int4Range
	Int8Range
	NumRange
	DateRange
	TimestampRange
	TimestamptzRange
	TimestampNano
	TimestamptzNano
	Enum
	kindCount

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

// descriptor is what there is to know of a kind.
type descriptor struct {
	name, short   string
	oid, arrayOID uint32
	size          int16
	layout        Layout
	// widensTo lists the kinds, beyond those of its own family, for which a value may stand uncast.
	widensTo []Kind

	// Where format or key is nil, the bytes that hold a value serve.
	parse  func(l Locale, t Type, text string) (Value, error)
	format func(l Locale, dst []byte, t Type, v Value) []byte
	key    func(dst []byte, t Type, v Value) []byte
	// send and receive are PostgreSQL's binary format, for the kinds that have a file of their own.
	send    func(dst []byte, t Type, v Value) []byte
	receive func(t Type, raw []byte) (_ Value, ok bool)
}

var kinds = [kindCount]descriptor{
	Unknown: {name: "unknown", short: "unknown", oid: 705, arrayOID: 0, size: -2, layout: Bytes},
	Bool:    {name: "boolean", short: "bool", oid: 16, arrayOID: 1000, size: 1, layout: U8},
	Int2:    {name: "smallint", short: "int2", oid: 21, arrayOID: 1005, size: 2, layout: I32},
	Int4:    {name: "integer", short: "int4", oid: 23, arrayOID: 1007, size: 4, layout: I32},
	Int8:    {name: "bigint", short: "int8", oid: 20, arrayOID: 1016, size: 8, layout: I64},
	Numeric: {name: "numeric", short: "numeric", oid: 1700, arrayOID: 1231, size: -1, layout: I64},
	Float4:  {name: "real", short: "float4", oid: 700, arrayOID: 1021, size: 4, layout: F64},
	Float8:  {name: "double precision", short: "float8", oid: 701, arrayOID: 1022, size: 8, layout: F64},
	Text:    {name: "text", short: "text", oid: 25, arrayOID: 1009, size: -1, layout: Bytes},
	Bytea:   {name: "bytea", short: "bytea", oid: 17, arrayOID: 1001, size: -1, layout: Bytes},
	Date:    {name: "date", short: "date", oid: 1082, arrayOID: 1182, size: 4, layout: I32},
	Timestamp: {
		name: "timestamp without time zone", short: "timestamp", oid: 1114, arrayOID: 1115, size: 8, layout: I64,
	},
	Timestamptz: {
		name: "timestamp with time zone", short: "timestamptz", oid: 1184, arrayOID: 1185, size: 8, layout: I64,
	},
	Interval: {name: "interval", short: "interval", oid: 1186, arrayOID: 1187, size: 16, layout: I128},
	Time:     {name: "time without time zone", short: "time", oid: 1083, arrayOID: 1183, size: 8, layout: I64},
	Char:     {name: "character", short: "bpchar", oid: 1042, arrayOID: 1014, size: -1, layout: Bytes},
	UUID:     {name: "uuid", short: "uuid", oid: 2950, arrayOID: 2951, size: 16, layout: Bytes},
	JSON:     {name: "json", short: "json", oid: 114, arrayOID: 199, size: -1, layout: Bytes},
	JSONB:    {name: "jsonb", short: "jsonb", oid: 3802, arrayOID: 3807, size: -1, layout: Bytes},
	Record:   {name: "record", short: "record", oid: 2249, arrayOID: 2287, size: -1, layout: Bytes},
}

// Kinds lists every kind that a value can have, but for arrays.
func Kinds() []Kind {
	var all []Kind
	for k := Bool; int(k) < len(kinds); k++ {
		all = append(all, k)
	}
	return all
}

// Array returns the kind of an array of k.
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
	return from == to || from == Unknown || (sameFamily && from < to) || (from == Char && to == Text) ||
		(from == Time && (to == Interval || to == TimeTZ)) ||
		(from < kindCount && slices.Contains(kinds[from].widensTo, to))
}
