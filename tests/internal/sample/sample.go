// Package sample makes the tests' tables, the same every time, as Parquet and in PostgreSQL.
package sample

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"github.com/jackc/pgx/v5"
)

// Null stands for NULL among a table's values.
const Null = `\N`

// Table is rows of values in text form.
type Table struct {
	Name string
	// Columns holds a name and a type for each, as in CREATE TABLE.
	Columns   []string
	Rows      [][]string
	GroupRows int
}

var arrowTypes = map[string]arrow.DataType{
	"boolean": arrow.FixedWidthTypes.Boolean, "smallint": arrow.PrimitiveTypes.Int16, "int": arrow.PrimitiveTypes.Int32,
	"bigint": arrow.PrimitiveTypes.Int64, "float8": arrow.PrimitiveTypes.Float64, "text": arrow.BinaryTypes.String,
	"date": arrow.FixedWidthTypes.Date32, "timestamp": &arrow.TimestampType{Unit: arrow.Microsecond},
	"numeric(12,2)": &arrow.Decimal128Type{Precision: 12, Scale: 2},
	"numeric(30,2)": &arrow.Decimal128Type{Precision: 30, Scale: 2},
}

// Write writes the table to a Parquet file.
func (t Table) Write(path string) error {
	var fields []arrow.Field
	for _, column := range t.Columns {
		name, kind, _ := strings.Cut(column, " ")
		fields = append(fields, arrow.Field{Name: name, Type: arrowTypes[kind], Nullable: true})
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for _, row := range t.Rows {
		for i, value := range row {
			if value == Null {
				builder.Field(i).AppendNull()
			} else if err := builder.Field(i).AppendValueFromString(value); err != nil {
				return err
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	table := array.NewTableFromRecords(builder.Schema(), []arrow.Record{builder.NewRecord()})
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	return pqarrow.WriteTable(table, file, int64(max(t.GroupRows, 1)), properties, pqarrow.DefaultWriterProps())
}

// Load creates the table in PostgreSQL.
func (t Table) Load(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, fmt.Sprintf(
		"create table %s (%s)", t.Name, strings.Join(t.Columns, ", "),
	)); err != nil {
		return err
	}
	var text strings.Builder
	for _, row := range t.Rows {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	if _, err := conn.PgConn().CopyFrom(
		ctx, strings.NewReader(text.String()), "copy "+t.Name+" from stdin",
	); err != nil {
		return err
	}
	_, err := conn.Exec(ctx, "analyze "+t.Name)
	return err
}

// WriteAll writes every table into a folder.
func WriteAll(folder string) error {
	for _, t := range Tables() {
		if err := t.Write(filepath.Join(folder, t.Name+".parquet")); err != nil {
			return err
		}
	}
	return nil
}

// Tables returns two small tables whose rows can be read at a glance, and four random ones with the same columns as
// each other.
func Tables() []Table {
	return []Table{
		{Name: "people", GroupRows: 2, Columns: []string{
			"id int", "name text", "team smallint", "born date", "active boolean",
		}, Rows: rows(`
			1|Ines|10|1990-01-31|true
			2|Søren|10|1984-02-29|false
			3|\N|20|2001-12-31|\N
			4|ōkami|\N|\N|true
			5||30|1969-07-20|true`)},
		{Name: "sales", GroupRows: 3, Columns: []string{
			"id bigint", "person int", "amount numeric(12,2)", "weight float8", "sold timestamp",
		}, Rows: rows(`
			1|1|10.50|0.5|2024-01-01 08:00:00
			2|1|99.99|-0|2024-01-31 23:59:59.25
			3|2|10.50|0|2024-02-29 00:00:00
			4|2|\N|NaN|\N
			5|2|-3.25|1024|2024-06-15 12:30:00
			6|\N|7.00|\N|2024-06-15 12:30:00
			7|9|5000.00|2.25|2025-01-01 00:00:00`)},
		random("big", 120_000, 9000, 5000),
		random("mid", 700, 128, 60),
		random("few", 25, 10, 12),
		random("empty", 0, 1, 1),
	}
}

func rows(text string) (all [][]string) {
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		all = append(all, strings.Split(strings.TrimSpace(line), "|"))
	}
	return all
}

// random makes a table with many NULLs, and a key k of which one value has a fifth of the rows.
// Its floats are multiples of a quarter, so that their sums do not depend on order.
func random(name string, count, groupRows, keys int) Table {
	t := Table{Name: name, GroupRows: groupRows, Columns: []string{
		"id int", "k int", "b bigint", "n numeric(12,2)", "w numeric(30,2)", "f float8", "s text", "u text", "d date",
		"t boolean",
	}}
	r := rand.New(rand.NewPCG(uint64(count), 7))
	words := []string{
		"", "a", "ab", "Abc", "naïve", "a longer string that shares a prefix", "a longer string that shares nothing",
	}
	for id := range count {
		key := r.IntN(keys) * min(r.IntN(5), 1)
		row := []string{
			fmt.Sprint(id), fmt.Sprint(key), fmt.Sprint(int64(r.IntN(keys)-3) << (r.IntN(2) * 33)),
			fmt.Sprintf("%d.%02d", r.IntN(40)-10, r.IntN(4)*25),
			fmt.Sprintf("%d%s.50", 1+r.IntN(9), strings.Repeat("0", r.IntN(2)*21)),
			fmt.Sprint(float64(r.IntN(200)-50) / 4), words[r.IntN(len(words))], fmt.Sprintf("user-%d", r.IntN(count)),
			fmt.Sprintf("2024-%02d-%02d", 1+id*12/count, 1+r.IntN(28)), fmt.Sprint(r.IntN(2) == 0),
		}
		for i := range row[1:] {
			if r.IntN(8) == 0 && (id/groupRows)%3 != 1 { // some row groups have no NULL, and are read another way
				row[1+i] = Null
			}
		}
		t.Rows = append(t.Rows, slices.Clip(row))
	}
	return t
}
