package demo

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/zarrowdb/zarrow/internal/types"
)

const (
	orders    = 1_000_000
	customers = 100_000
	groupRows = 50_000
)

// column is a column and the way to write a row group of it.
type column struct {
	node  schema.Node
	write func(w file.ColumnChunkWriter, first int) error
}

func newColumn[T any](name string, logical schema.LogicalType, physical parquet.Type, value func(row int) T) column {
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, parquet.Repetitions.Required, logical, physical, -1, -1))
	return column{node, func(w file.ColumnChunkWriter, first int) error {
		values := make([]T, groupRows)
		for i := range values {
			values[i] = value(first + i)
		}
		typed, _ := w.(interface {
			WriteBatch([]T, []int16, []int16) (int64, error)
		})
		_, err := typed.WriteBatch(values, nil, nil)
		return err
	}}
}

func writeTables(folder string) error {
	random := rand.New(rand.NewPCG(1, 1))
	countries := []string{"Brazil", "Canada", "Germany", "India", "Japan", "Kenya"}
	newYear := int32(types.DateOf(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)))
	id := newColumn("id", schema.NoLogicalType{}, parquet.Types.Int64, func(row int) int64 { return int64(row) })
	return errors.Join(
		writeTable(filepath.Join(folder, "customers.parquet"), customers, id,
			newColumn("country", schema.StringLogicalType{}, parquet.Types.ByteArray, func(int) parquet.ByteArray {
				return parquet.ByteArray(countries[random.IntN(1+random.IntN(len(countries)))])
			})),
		writeTable(filepath.Join(folder, "orders.parquet"), orders, id,
			newColumn("customer", schema.NoLogicalType{}, parquet.Types.Int64, func(int) int64 { return random.Int64N(customers) }),
			newColumn("placed", schema.DateLogicalType{}, parquet.Types.Int32, func(row int) int32 { return newYear + int32(row*366/orders) }),
			newColumn("amount", schema.NewDecimalLogicalType(9, 2), parquet.Types.Int32, func(int) int32 { return 100 + random.Int32N(20_000) })),
	)
}

func writeTable(path string, rows int, columns ...column) (err error) {
	var nodes schema.FieldList
	for _, c := range columns {
		nodes = append(nodes, c.node)
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
	w := file.NewParquetWriter(out, root, file.WithWriterProps(parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))))
	defer func() { err = errors.Join(err, w.Close()) }() // which closes the file too
	for first := 0; first < rows; first += groupRows {
		group := w.AppendRowGroup()
		for _, c := range columns {
			chunk, err := group.NextColumn()
			if err == nil {
				err = c.write(chunk, first)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
