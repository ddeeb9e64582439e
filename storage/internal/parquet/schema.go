package parquet

import (
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
)

// leaf is a flat column.
type leaf struct {
	number   int
	typ      types.Type
	physical parquet.Type
	size     int // bytes in a plain value, or 0 for booleans and byte arrays
	optional bool
	// signed is set for numbers stored as signed integers or floats.
	signed   bool
	unsigned bool
	unit     schema.TimeUnitType
	// rangesHold is set if the file's writer can be trusted with the least and greatest values.
	rangesHold bool
}

func readSchema(s *schema.Schema) ([]plan.Field, map[string]*leaf, error) {
	var fields []plan.Field
	leaves := map[string]*leaf{}
	for i := range s.Root().NumFields() {
		node := s.Root().Field(i)
		field := plan.Field{Name: node.Name(), Type: types.Of(types.Text)}
		if slices.ContainsFunc(fields, func(f plan.Field) bool { return f.Name == field.Name }) {
			return nil, nil, fmt.Errorf(`it has two columns named "%s"`, field.Name)
		}
		if node.Type() != schema.Primitive || node.RepetitionType() == parquet.Repetitions.Repeated {
			field.Unreadable = "lists, maps and structs are not supported"
		} else if l := newLeaf(s, s.ColumnIndexByNode(node)); l.typ.Kind == types.Unknown {
			field.Unreadable = fmt.Sprintf("the Parquet type %s is not supported", node.LogicalType())
		} else {
			field.Type, leaves[field.Name] = l.typ, l
		}
		fields = append(fields, field)
	}
	return fields, leaves, nil
}

var plainKinds = map[parquet.Type]types.Kind{
	parquet.Types.Boolean: types.Bool, parquet.Types.Int32: types.Int4, parquet.Types.Int64: types.Int8,
	parquet.Types.Int96: types.Timestamp, parquet.Types.Float: types.Float4, parquet.Types.Double: types.Float8,
	parquet.Types.ByteArray: types.Bytea, parquet.Types.FixedLenByteArray: types.Bytea,
}

// newLeaf leaves the type Unknown where there is no SQL type for it.
func newLeaf(s *schema.Schema, number int) *leaf {
	column := s.Column(number)
	l := &leaf{number: number, physical: column.PhysicalType(), optional: column.MaxDefinitionLevel() > 0}
	switch l.physical {
	case parquet.Types.Boolean, parquet.Types.ByteArray:
	case parquet.Types.FixedLenByteArray:
		l.size = column.TypeLength()
	default:
		l.size, l.signed = l.physical.ByteSize(), true
	}
	switch logical := column.LogicalType().(type) {
	case schema.NoLogicalType, schema.NullLogicalType:
		l.typ = types.Of(plainKinds[l.physical])
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		l.typ = types.Of(types.Text)
	case schema.DateLogicalType:
		l.typ = types.Of(types.Date)
	case *schema.IntLogicalType:
		l.signed, l.unsigned = logical.IsSigned(), !logical.IsSigned()
		l.typ = integerType(int(logical.BitWidth()), logical.IsSigned())
	case *schema.DecimalLogicalType:
		if logical.Precision() <= types.MaxPrecision {
			l.typ = types.Decimal(int(logical.Precision()), int(logical.Scale()))
		}
	case *schema.TimestampLogicalType:
		if l.typ, l.unit = types.Of(types.Timestamp), logical.TimeUnit(); logical.IsAdjustedToUTC() {
			l.typ.Kind = types.Timestamptz
		}
	}
	return l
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
