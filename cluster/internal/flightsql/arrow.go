package flightsql

import (
	"encoding/hex"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file converts between the engine's values and Arrow's.

var arrowTypes = map[types.Kind]arrow.DataType{
	types.Bool:        arrow.FixedWidthTypes.Boolean,
	types.Int2:        arrow.PrimitiveTypes.Int16,
	types.Int4:        arrow.PrimitiveTypes.Int32,
	types.Int8:        arrow.PrimitiveTypes.Int64,
	types.Float4:      arrow.PrimitiveTypes.Float32,
	types.Float8:      arrow.PrimitiveTypes.Float64,
	types.Bytea:       arrow.BinaryTypes.Binary,
	types.Date:        arrow.FixedWidthTypes.Date32,
	types.Interval:    arrow.FixedWidthTypes.MonthDayNanoInterval,
	types.Time:        arrow.FixedWidthTypes.Time64us,
	types.Timestamp:   &arrow.TimestampType{Unit: arrow.Microsecond},
	types.Timestamptz: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
}

// arrowType gives text for a type whose values Arrow cannot all hold, such as a numeric with no stated precision.
func arrowType(t types.Type) arrow.DataType {
	switch {
	case t.Kind.IsArray():
		return arrow.ListOf(arrowType(t.Element()))
	case t.IsDecimal():
		return &arrow.Decimal128Type{Precision: 38, Scale: int32(t.Scale)}
	case arrowTypes[t.Kind] != nil:
		return arrowTypes[t.Kind]
	default:
		return arrow.BinaryTypes.String
	}
}

func schemaOf(fields []tabular.Field) *arrow.Schema {
	columns := make([]arrow.Field, len(fields))
	for i, f := range fields {
		columns[i] = arrow.Field{Name: f.Name, Type: arrowType(f.Type), Nullable: true}
	}
	return arrow.NewSchema(columns, nil)
}

// eachRecord copies a batch into records that are small enough for the 4MB that gRPC's clients take by default.
func eachRecord(schema *arrow.Schema, b *vector.Batch, locale types.Locale, emit func(arrow.Record) error) error {
	const mostBytes = 2 << 20
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for i, v := range b.Cols {
		if err := appendColumn(builder.Field(i), v, locale); err != nil {
			return sqlerr.In(err, `column "%s"`, schema.Field(i).Name)
		}
	}
	record := builder.NewRecord()
	step := max(record.NumRows()/(sizeOf(record)/mostBytes+1), 1)
	for from := int64(0); from < record.NumRows(); from += step {
		if err := emit(record.NewSlice(from, min(from+step, record.NumRows()))); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(record arrow.Record) (bytes int64) {
	for _, column := range record.Columns() {
		bytes += int64(column.Data().SizeInBytes())
	}
	return bytes
}

func appendColumn(builder array.Builder, v *vector.Vector, locale types.Locale) error {
	builder.Reserve(v.Len)
	switch column := builder.(type) {
	case *array.Int32Builder:
		if v.Valid == nil {
			column.AppendValues(vector.Values[int32](v), nil)
			return nil
		}
	case *array.Int64Builder:
		if v.Valid == nil {
			column.AppendValues(vector.Values[int64](v), nil)
			return nil
		}
	case *array.Float64Builder:
		if v.Valid == nil {
			column.AppendValues(vector.Values[float64](v), nil)
			return nil
		}
	}
	var value types.Value
	for i := range v.Len {
		v.Load(&value, i)
		if err := appendValue(builder, &v.Type, &value, &locale); err != nil {
			return err
		}
	}
	return nil
}

func appendValue(builder array.Builder, t *types.Type, v *types.Value, locale *types.Locale) error {
	if v.Null {
		builder.AppendNull()
		return nil
	}
	if t.Kind.IsInstant() && types.InfiniteSign(t.Kind, v.Int()) != 0 {
		return sqlerr.Unsupported("an infinite date or timestamp in Arrow").WithHint("Cast it to text.")
	}
	switch column := builder.(type) {
	case *array.StringBuilder:
		if t.Kind == types.Text && t.Alias == 0 {
			column.Append(v.Str)
		} else {
			column.Append(locale.Text(*t, *v))
		}
	case *array.Decimal128Builder:
		column.Append(decimal128.New(v.Bits.Hi, v.Bits.Lo))
	case *array.BooleanBuilder:
		column.Append(v.IsTrue())
	case *array.Int16Builder:
		column.Append(int16(v.Int()))
	case *array.Int32Builder:
		column.Append(int32(v.Int()))
	case *array.Int64Builder:
		column.Append(v.Int())
	case *array.Float32Builder:
		column.Append(float32(v.Float()))
	case *array.Float64Builder:
		column.Append(v.Float())
	case *array.BinaryBuilder:
		column.AppendString(v.Str)
	case *array.Date32Builder:
		column.Append(arrow.Date32(v.Int()))
	case *array.Time64Builder:
		column.Append(arrow.Time64(v.Int()))
	case *array.TimestampBuilder:
		column.Append(arrow.Timestamp(v.Int()))
	case *array.MonthDayNanoIntervalBuilder:
		span := types.UnpackSpan(v.Bits)
		if span.Micros > math.MaxInt64/1000 || span.Micros < math.MinInt64/1000 {
			return sqlerr.Unsupported(
				"an interval of more than 292 years in hours, in Arrow,",
			).WithHint("Cast it to text.")
		}
		column.Append(arrow.MonthDayNanoInterval{
			Months: int32(span.Months), Days: int32(span.Days), Nanoseconds: span.Micros * 1000,
		})
	case *array.ListBuilder:
		return appendList(column, t.Element(), *v, locale)
	}
	return nil
}

func appendList(column *array.ListBuilder, element types.Type, list types.Value, locale *types.Locale) error {
	dimensions, _ := types.SplitArray(list)
	if len(dimensions) > 1 {
		return sqlerr.Unsupported("an array of several dimensions in Arrow").WithHint("Cast it to text.")
	}
	column.Append(true)
	for value := range types.Elements(element, list) {
		if err := appendValue(column.ValueBuilder(), &element, &value, locale); err != nil {
			return err
		}
	}
	return nil
}

// parameters gives each row that a client sends, as constants of the types that its statement needs.
func parameters(reader flight.MessageReader, wanted []types.Type, locale types.Locale) iter.Seq2[[]*plan.Expr, error] {
	return func(yield func([]*plan.Expr, error) bool) {
		for reader.Next() {
			record := reader.Record()
			for row := range int(record.NumRows()) {
				if !yield(parameterRow(record, row, wanted, locale)) {
					return
				}
			}
		}
		if err := reader.Err(); err != nil {
			yield(nil, err)
		}
	}
}

func parameterRow(
	record arrow.Record, row int, wanted []types.Type, locale types.Locale,
) (params []*plan.Expr, err error) {
	if int(record.NumCols()) != len(wanted) {
		return nil, sqlerr.New(sqlerr.ProtocolViolation,
			"the statement has %d parameters, and %d are bound",
			len(wanted),
			record.NumCols(),
		)
	}
	for i, t := range wanted {
		value := types.Null
		if !record.Column(i).IsNull(row) {
			text, err := textOf(record.Column(i), row)
			switch {
			case err != nil:
			case t.Kind == types.Numeric:
				value, t, err = types.ParseDecimalLiteral(text)
			default:
				value, err = locale.Parse(t, text)
			}
			if err != nil {
				return nil, sqlerr.In(err, "parameter $%d", i+1)
			}
		}
		params = append(params, plan.Const(t, value))
	}
	return params, nil
}

// textOf spells a value as SQL reads it.
func textOf(column arrow.Array, row int) (string, error) {
	switch column := column.(type) {
	case *array.Binary:
		return `\x` + hex.EncodeToString(column.Value(row)), nil
	case *array.Decimal128:
		decimal, _ := column.DataType().(*arrow.Decimal128Type)
		return fmt.Sprintf("%se%d", column.Value(row).BigInt(), -decimal.Scale), nil
	case *array.Timestamp:
		kind, _ := column.DataType().(*arrow.TimestampType)
		layout := "2006-01-02 15:04:05.999999999"
		if kind.TimeZone != "" {
			layout += "Z07:00"
		}
		return column.Value(row).ToTime(kind.Unit).Format(layout), nil
	case *array.String, *array.LargeString:
		text := strings.Clone(column.ValueStr(row))
		return text, pgbinary.CheckText([]byte(text))
	case *array.Boolean, *array.Date32, *array.Time64, *array.Float32, *array.Float64:
		return column.ValueStr(row), nil
	}
	if !arrow.IsInteger(column.DataType().ID()) {
		return "", sqlerr.Unsupported("a parameter of the Arrow type %s", column.DataType())
	}
	return column.ValueStr(row), nil
}
