package parquet

import (
	"cmp"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/metadata"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/zarrowdb/zarrow/internal/types"
)

// leaf is a column as it is stored.
type leaf struct {
	name     string
	number   int
	typ      types.Type
	physical parquet.Type
	size     int // bytes in a plain value, or 0 for booleans and byte arrays
	// defined and repeated are its greatest levels.
	defined, repeated int32
	// signed is set for numbers stored as signed integers or floats.
	signed   bool
	unsigned bool
	unit     int
	// marked is set if its values are only the nearest to those of another type.
	marked bool
	// full is that type, for a leaf within a struct or a map.
	full types.Type
	// onlyNull is set for Parquet's type Null, and julian if its old dates are those of the Julian calendar.
	onlyNull, julian bool
	// rangesHold is set if the file's writer can be trusted with the least and greatest values.
	rangesHold bool
	// truncates is set if nanoseconds that its type cannot hold may be dropped.
	truncates bool
}

var plainKinds = map[parquet.Type]types.Kind{
	parquet.Types.Boolean: types.Bool, parquet.Types.Int32: types.Int4, parquet.Types.Int64: types.Int8,
	parquet.Types.Int96: types.Timestamp, parquet.Types.Float: types.Float4, parquet.Types.Double: types.Float8,
	parquet.Types.ByteArray: types.Bytea, parquet.Types.FixedLenByteArray: types.Bytea,
}

// newLeaf leaves the type Unknown where there is no SQL type for it.
func newLeaf(e *element, writer *metadata.AppVersion) (*leaf, error) {
	l := &leaf{name: string(e.name), physical: parquet.Type(e.physical), unit: e.unit}
	switch l.physical {
	case parquet.Types.Boolean, parquet.Types.ByteArray:
	case parquet.Types.FixedLenByteArray:
		l.size = e.length
		if l.size < 1 || l.size > maxPageBytes {
			return nil, errFooter
		}
	case parquet.Types.Int32, parquet.Types.Int64, parquet.Types.Int96, parquet.Types.Float, parquet.Types.Double:
		l.size, l.signed = l.physical.ByteSize(), true
	default:
		return nil, errFooter
	}
	l.typ = l.annotated(e)
	l.marked = e.marked && (l.typ.IsDecimal() || l.typ.Kind == types.Timestamp || l.typ.Kind == types.Timestamptz)
	if e.fullType != nil {
		l.full, _ = types.ParseType(string(e.fullType))
		l.marked = true
		if !isNearest(l.typ, l.full) {
			return nil, errFooter
		}
	}
	l.onlyNull = e.logical == logicalNull
	order, logical := schema.SortUNSIGNED, schema.LogicalType(schema.NoLogicalType{})
	if l.typ.Kind == types.Numeric && !l.unsigned {
		order, logical = schema.SortSIGNED, schema.NewDecimalLogicalType(1, 0)
	} else if l.signed {
		order = schema.SortSIGNED
	}
	// Some old writers compared strings and decimals wrongly. A type that is not understood has an order that is not.
	l.rangesHold = writer.HasCorrectStatistics(l.physical, logical, metadata.EncodedStatistics{}, order) &&
		e.logical != logicalInterval && e.logical <= logicalFloat16
	return l, nil
}

// annotated applies an element's logical type. As the format asks, one that is unknown or misplaced is ignored.
func (l *leaf) annotated(e *element) types.Type {
	is32, is64 := l.physical == parquet.Types.Int32, l.physical == parquet.Types.Int64
	plain := types.Of(plainKinds[l.physical])
	isBytes := plain.Kind == types.Bytea
	switch {
	case e.logical == logicalNull: // Text converts to whatever other files have in its place.
		return types.Of(types.Text)
	case isBytes && slices.Contains([]int{logicalString, logicalEnum, logicalJSON}, e.logical):
		return types.Of(types.Text)
	case e.logical == logicalDecimal && (is32 || is64 || isBytes):
		if wide, err := types.Declared(e.precision, e.scale); err == nil && wide.Free && isBytes && e.scale >= 0 {
			return wide
		}
		if e.scale < 0 || e.scale > types.MaxPrecision {
			return types.Type{}
		}
		return types.Decimal(e.precision, e.scale) // a value with more digits than that can have is an error
	case is32 || is64:
		return cmp.Or(l.annotatedInteger(e, is64), plain)
	case isBytes:
		kind := map[[2]int]types.Kind{
			{logicalUUID, 16}: types.UUID, {logicalFloat16, 2}: types.Float4, {logicalInterval, 12}: types.Interval,
		}
		return types.Of(cmp.Or(kind[[2]int{e.logical, l.size}], types.Bytea))
	default:
		return plain
	}
}

func (l *leaf) annotatedInteger(e *element, is64 bool) types.Type {
	knownUnit := unitMillis <= e.unit && e.unit <= unitNanos
	switch {
	case e.logical == logicalInteger && is64 == (e.bits == 64):
		l.signed, l.unsigned = e.signed, !e.signed
		return integerType(min(e.bits, 8*l.size), e.signed)
	case e.logical == logicalDate && !is64:
		return types.Of(types.Date)
	case e.logical == logicalTime && knownUnit && is64 == (e.unit != unitMillis):
		return types.Of(types.Time)
	case e.logical == logicalTimestamp && knownUnit && is64:
		k := map[bool]types.Kind{false: types.Timestamp, true: types.Timestamptz}[e.utc]
		if e.unit == unitNanos {
			k = k.InNanos()
		}
		return types.Of(k)
	default:
		return types.Type{}
	}
}

func integerType(bits int, signed bool) types.Type {
	if !signed {
		bits++
	}
	switch {
	case bits <= 16:
		return types.Of(types.Int2)
	case bits <= 32:
		return types.Of(types.Int4)
	case bits <= 64:
		return types.Of(types.Int8)
	default:
		return types.Decimal(20, 0)
	}
}
