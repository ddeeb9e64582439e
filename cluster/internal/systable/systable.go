// Package systable makes system tables out of Go values.
package systable

import (
	"time"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Column is one column of a system table whose rows are made from Rs.
type Column[R any] struct {
	Name  string
	Kind  types.Kind
	Value func(R) types.Value
}

// Text is a column in which the empty string is NULL.
func Text[R any](name string, f func(R) string) Column[R] {
	return Column[R]{name, types.Text, func(r R) types.Value {
		return types.Value{Str: f(r), Null: f(r) == ""}
	}}
}

// Number is a bigint column.
func Number[R any, N int | int32 | int64](name string, f func(R) N) Column[R] {
	return Column[R]{name, types.Int8, func(r R) types.Value { return types.IntValue(int64(f(r))) }}
}

// Flag is a boolean column.
func Flag[R any](name string, f func(R) bool) Column[R] {
	return Column[R]{name, types.Bool, func(r R) types.Value { return types.BoolValue(f(r)) }}
}

// Millis is a column of milliseconds.
func Millis[R any](name string, f func(R) time.Duration) Column[R] {
	return Column[R]{name, types.Float8, func(r R) types.Value {
		return types.FloatValue(float64(f(r).Microseconds()) / 1000)
	}}
}

// New makes a table with a row for each R.
func New[R any](name string, rows []R, columns ...Column[R]) *tabular.Table {
	t := Lazy(name, func([]tabular.PruningPredicate) ([]R, error) { return rows, nil }, columns...)
	t.Rows = int64(len(rows))
	return t
}

// Lazy makes a table whose rows are found when a query is planned. load may leave out those that are not within
// the predicates.
func Lazy[R any](name string, load func([]tabular.PruningPredicate) ([]R, error), columns ...Column[R]) *tabular.Table {
	const guessedRows = 1000
	t := &tabular.Table{Name: name, Rows: guessedRows}
	byName := map[string]Column[R]{}
	for _, c := range columns {
		t.Fields = append(t.Fields, tabular.Field{Name: c.Name, Type: types.Of(c.Kind)})
		byName[c.Name] = c
	}
	t.Load = func(fields []tabular.Field, predicates []tabular.PruningPredicate) ([][]types.Value, error) {
		rows, err := load(predicates)
		values := make([][]types.Value, len(rows))
		for i, row := range rows {
			values[i] = make([]types.Value, len(fields))
			for j, f := range fields {
				values[i][j] = byName[f.Name].Value(row)
			}
		}
		return values, err
	}
	return t
}

// Instant is a column in which the zero time is NULL.
func Instant[R any](name string, f func(R) time.Time) Column[R] {
	return Column[R]{name, types.Timestamptz, func(r R) types.Value {
		if f(r).IsZero() {
			return types.Null
		}
		return types.IntValue(f(r).UnixMicro())
	}}
}
