package function

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Names of the functions behind the syntax of rows.
const (
	// MakeRow takes each field's name and then its value.
	MakeRow = "make row"
	// RowIfPresent(record, present) is NULL where present is.
	RowIfPresent = "row if present"
	// Field(record, index) has the type that the planner knows the field to have.
	Field = "row field"
)

func init() {
	define(MakeRow, of(Any), types.Record, CannotFail|Variadic|SeesNulls, lenient(func(r *row) (types.Value, error) {
		var record []byte
		for i := 0; r.has(i); i += 2 {
			record = types.AppendAttribute(record, types.Attribute{
				Name: r.str(i), Type: r.typ(i + 1), Value: r.values[i+1],
			})
		}
		return textOf(vector.String(record))
	})).optional(1)
	define(RowIfPresent, of(types.Record, boolean), types.Record, CannotFail, relabel)
	define(Field, of(types.Record, bigint), Any, CannotFail, strict(func(r *row) (types.Value, error) {
		return slices.Collect(types.Attributes(r.values[0]))[r.int(1)].Value, nil
	}))
	for name, null := range map[string]bool{"num_nulls": true, "num_nonnulls": false} {
		define(name, of(Any), int4, CannotFail|Variadic|SeesNulls,
			rowwise(func(args vectors, i int) (n int32, _ error) {
				for _, arg := range args {
					n += int32(vector.Bit(arg.IsNull(i) == null))
				}
				return n, nil
			}))
	}
}
