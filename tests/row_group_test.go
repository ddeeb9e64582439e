package tests

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
)

// oneRowGroup makes a file that is uncompressed unless the options say otherwise. With sharedGroupRows, its chunks are
// longer than what the reader takes at a time.
func oneRowGroup(t *testing.T, rows int64, options ...parquet.WriterProperty) string {
	t.Helper()
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "i", Type: arrow.PrimitiveTypes.Int64},
		{Name: "coded", Type: arrow.PrimitiveTypes.Int64},
		{Name: "word", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "list", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64)},
	}, nil))
	ids, _ := b.Field(0).(*array.Int64Builder)
	coded, _ := b.Field(1).(*array.Int64Builder)
	words, _ := b.Field(2).(*array.StringBuilder)
	lists, _ := b.Field(3).(*array.ListBuilder)
	items, _ := lists.ValueBuilder().(*array.Int64Builder)
	for i := range rows {
		ids.Append(i)
		coded.Append(i * 7 % 70001)
		words.AppendValues([]string{fmt.Sprint("w", i%1000)}, []bool{i%9 != 0})
		lists.Append(true)
		items.AppendValues([]int64{i, i}[:i%3], nil)
	}
	var file bytes.Buffer
	properties := parquet.NewWriterProperties(options...)
	table := array.NewTableFromRecords(b.Schema(), []arrow.Record{b.NewRecord()})
	must(t, pqarrow.WriteTable(table, &file, rows, properties, pqarrow.DefaultWriterProps()))
	return file.String()
}

const sharedGroupRows = 2_200_000

func TestTasksShareALargeRowGroup(t *testing.T) {
	checkSharedRowGroup(t, lake(t, map[string]string{"one.parquet": oneRowGroup(t, sharedGroupRows)}))
}

func checkSharedRowGroup(t *testing.T, folder string) {
	const rows = sharedGroupRows
	conn := connect(t, serve(t, "--data", folder, "--cores", "3").DSN())
	expect(t, conn, countWholeRows, fmt.Sprint(rows, " | ", rows))
	expect(t, conn, "select coded, word, list from one where i = 2000003", "69822 | w3 | {2000003,2000003}")
	plan := ask(t, conn, "explain analyze select sum(coded) from one")
	if !strings.Contains(plan, "| 3 tasks") || !strings.Contains(plan, "1 row group") {
		t.Errorf("three tasks should scan the one row group:\n%s", plan)
	}
}

const countWholeRows = `select count(*), count(distinct i) from one where coded = i * 7 % 70001
	and word is not distinct from case when i % 9 <> 0 then 'w' || i % 1000 end and cardinality(list) = i % 3
	and i = all (list)`

func TestTasksShareTheDecompressedPagesOfASmallRowGroup(t *testing.T) {
	for _, version := range []parquet.DataPageVersion{parquet.DataPageV1, parquet.DataPageV2} {
		file := oneRowGroup(t, 100_000, parquet.WithCompression(compress.Codecs.Snappy),
			parquet.WithDataPageVersion(version), parquet.WithDictionaryFor("word", false))
		conn := connect(t, serve(t, "--data", lake(t, map[string]string{"one.parquet": file}), "--cores", "32").DSN())
		ask(t, conn, "set stage_reuse = off")
		for range 3 { // The last finds the pages in the data cache.
			expect(t, conn, countWholeRows, "100000 | 100000")
		}
		plan := ask(t, conn, "explain analyze select max(word) from one where i % 2 = 0")
		if !strings.Contains(plan, "| 12 tasks") {
			t.Errorf("twelve tasks should scan the one row group:\n%s", plan)
		}
	}
}

func TestASmallBudgetIsNotSpentOnManyPartsOfARowGroup(t *testing.T) {
	file := oneRowGroup(t, 100_000, parquet.WithCompression(compress.Codecs.Snappy))
	folder := lake(t, map[string]string{"one.parquet": file})
	conn := connect(t, serve(t, "--data", folder, "--cores", "32", "--memory", "64MB").DSN())
	if plan := ask(t, conn, "explain analyze select max(word) from one"); strings.Contains(plan, " tasks in") {
		t.Errorf("one task should scan the row group:\n%s", plan)
	}
}
