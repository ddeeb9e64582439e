package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Each column gives, for a random number, a value's text, which Arrow reads and we print alike.
var testColumns = []struct {
	name string
	typ  arrow.DataType
	text func(n int) string
}{
	{"bool", arrow.FixedWidthTypes.Boolean, func(n int) string { return "ft"[n%2 : n%2+1] }},
	{"i32", arrow.PrimitiveTypes.Int32, func(n int) string { return fmt.Sprint(n - 500) }},
	{"i64", arrow.PrimitiveTypes.Int64, func(n int) string { return fmt.Sprint(int64(n) * -0x61c8864680b583eb) }},
	{"u32", arrow.PrimitiveTypes.Uint32, func(n int) string { return fmt.Sprint(^uint32(n)) }},
	{"u64", arrow.PrimitiveTypes.Uint64, func(n int) string { return fmt.Sprint(uint64(n) << (n % 2 * 53)) }},
	{"f32", arrow.PrimitiveTypes.Float32, func(n int) string { return fmt.Sprint(float32(n) / 8) }},
	{"f64", arrow.PrimitiveTypes.Float64, func(n int) string { return fmt.Sprint(float64(n) / 4) }},
	{"text", arrow.BinaryTypes.String, func(n int) string { return strings.Repeat(fmt.Sprint("é", n), n%7) }},
	{"decimal", &arrow.Decimal128Type{Precision: 30, Scale: 1}, func(n int) string {
		return fmt.Sprint(n-500, strings.Repeat("0", n%2*22), ".5")
	}},
	{"price", &arrow.Decimal128Type{Precision: 6, Scale: 2}, func(n int) string { return fmt.Sprint(n-500, ".25") }},
	{"narrow", &arrow.Decimal128Type{Precision: 18, Scale: 1}, func(n int) string {
		return fmt.Sprint((n-500)*1e13, ".5")
	}},
	{"roomy", &arrow.Decimal128Type{Precision: 38, Scale: 1}, func(n int) string {
		return fmt.Sprint((n-500)*1e13, ".5")
	}},
	{"date", arrow.FixedWidthTypes.Date32, func(n int) string {
		return types.DateTime(int64(n - 500)).Format(time.DateOnly)
	}},
	{"millis", &arrow.TimestampType{Unit: arrow.Millisecond}, func(n int) string {
		return time.Unix(int64(n-500), 0).UTC().Format(time.DateTime)
	}},
	{"nanos", &arrow.TimestampType{Unit: arrow.Nanosecond}, func(n int) string {
		return time.Unix(int64(n-500), 0).UTC().Format(time.DateTime)
	}},
}

const testNull = "NULL"

// write has Arrow's writer make a file, and returns it with its values by column.
func write(
	t testing.TB, rows int, nullShare float64, options ...parquet.WriterProperty,
) (file []byte, want [][]string) {
	t.Helper()
	var fields []arrow.Field
	for _, c := range testColumns {
		fields = append(fields, arrow.Field{Name: c.name, Type: c.typ, Nullable: nullShare > 0})
	}
	r := rand.New(rand.NewPCG(1, 1))
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	want = make([][]string, len(fields))
	for i, c := range testColumns {
		for row := range rows {
			text := c.text(r.IntN(2000) * min(row/100%4, 1)) // with long runs of one value
			if r.Float64() < nullShare {
				text = testNull
				builder.Field(i).AppendNull()
			} else if err := builder.Field(i).AppendValueFromString(text); err != nil {
				t.Fatal(err)
			}
			want[i] = append(want[i], text)
		}
	}
	var buffer bytes.Buffer
	table := array.NewTableFromRecords(builder.Schema(), []arrow.Record{builder.NewRecord()})
	if err := pqarrow.WriteTable(
		table, &buffer, int64(rows*2/3), parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps(),
	); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes(), want
}

// read asks each batch for each column twice, for random rows that are all, some or few, or skips it. It passes on what
// it gets.
func read(file []byte, got func(column, row int, text string)) error {
	footer, err := ReadFooter(object.InMemory(file), int64(len(file)))
	r, first := rand.New(rand.NewPCG(2, 2)), 0
	for g := 0; err == nil && g < len(footer.Groups); g++ {
		var names []string
		for _, f := range footer.Fields {
			if f.Unreadable == "" {
				names = append(names, f.Name)
			}
		}
		reader, err := footer.Open(object.InMemory(file), g, names, nil)
		if err != nil {
			return err
		}
		for n, _ := reader.Next(); n > 0 && first < 1<<16; n, _ = reader.Next() {
			for ask := range 2 * len(names) {
				share, rows := []float64{1, 0.5, 0.02, 0, 0}[r.IntN(5)], []int32(nil)
				for row := range int32(n) {
					if r.Float64() < share {
						rows = append(rows, row)
					}
				}
				if rows == nil {
					continue
				}
				v, err := reader.Column(ask/2, rows)
				if err != nil {
					return err
				}
				for i, row := range rows {
					if v.IsNull(i) {
						got(ask/2, first+int(row), testNull)
					} else {
						got(ask/2, first+int(row), string(v.AppendText(nil, i, types.Standard)))
					}
				}
			}
			first += n
		}
		reader.Close()
	}
	return err
}

var plainly = parquet.WithDictionaryDefault(false)

var layouts = map[string][]parquet.WriterProperty{
	"dictionary, snappy": {parquet.WithCompression(compress.Codecs.Snappy)},
	"plain, zstd":        {plainly, parquet.WithCompression(compress.Codecs.Zstd)},
	"small pages, gzip": {
		parquet.WithDataPageSize(300), parquet.WithBatchSize(130), parquet.WithCompression(compress.Codecs.Gzip),
	},
	"outgrown dictionary": {parquet.WithDictionaryPageSizeLimit(2000), parquet.WithBatchSize(300)},
	"version 2 pages, brotli": {
		parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Brotli),
	},
	"lengths as deltas": {plainly, parquet.WithEncodingFor("text", parquet.Encodings.DeltaLengthByteArray)},
	"deltas and boolean runs": {
		plainly,
		parquet.WithEncodingFor("i32", parquet.Encodings.DeltaBinaryPacked),
		parquet.WithEncodingFor("millis", parquet.Encodings.DeltaBinaryPacked),
		parquet.WithEncodingFor("text", parquet.Encodings.DeltaByteArray),
		parquet.WithEncodingFor("bool", parquet.Encodings.RLE),
	},
}

func TestReadsWhatArrowWrites(t *testing.T) {
	for name, options := range layouts {
		for _, nullShare := range []float64{0, 1e-9, 0.3, 1} {
			file, want := write(t, 9000, nullShare, options...)
			cells, wrong := 0, ""
			err := read(file, func(column, row int, text string) {
				cells++
				if text != want[column][row] {
					wrong = cmp.Or(wrong, fmt.Sprintf(
						"%s row %d is %s, want %s", testColumns[column].name, row, text, want[column][row],
					))
				}
			})
			if err != nil || wrong != "" || cells < 9000 {
				t.Errorf("%s, %g NULL: %d cells; %s %v", name, nullShare, cells, wrong, err)
			}
		}
	}
}

func TestLongValuesMakeSmallPagesAndASmallBudgetSmallGroups(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, []tabular.Field{{Name: "s", Type: types.Of(types.Text)}}, 1)
	w.Budget, w.Codec = 128<<20, compress.Codecs.Uncompressed
	row := vector.NewBatch([]types.Type{types.Of(types.Text)})
	for i := range 40 {
		row.Reset()
		row.AppendValues(types.Value{Str: strings.Repeat(fmt.Sprint(i%10), 600_000+i), Null: i%7 == 0})
		if err := w.Write(row); err != nil || w.Footprint() > 16<<20 {
			t.Fatalf("it holds %d bytes: %v", w.Footprint(), err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	footer, err := ReadFooter(object.InMemory(file.Bytes()), int64(file.Len()))
	if err != nil || footer.Rows != 40 {
		t.Fatal(footer, err)
	}
	var pages pageStream
	for pages.reset(bytes.NewReader(file.Bytes()), footer.Groups[0].chunks[0], readAhead); pages.remaining() > 0; {
		h, err := pages.header()
		if err != nil || h.size > 2*pageBytes {
			t.Fatalf("a page has %d bytes: %v", h.size, err)
		}
		pages.skip(h)
	}
}

func TestStatisticsAdmitEveryValue(t *testing.T) {
	file, want := write(t, 900, 0.1)
	footer, err := ReadFooter(object.InMemory(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	for i, field := range footer.Fields {
		for row, text := range want[i] {
			if value, _ := types.Parse(field.Type, text); text != testNull &&
				!footer.Admits(row/600, tabular.PruningPredicate{
					Field: field.Name, Outcome: function.Equal, Values: []types.Value{value},
				}) {
				t.Fatalf("%s = %s would be pruned", field.Name, text)
			}
		}
	}
	if footer.Admits(0, tabular.PruningPredicate{
		Field: "i32", Outcome: function.Less, Values: []types.Value{types.IntValue(-500)},
	}) {
		t.Error("nothing is pruned")
	}
}

func TestStatisticsOfAWriterKnownToErrAreNotUsed(t *testing.T) {
	impossible := tabular.PruningPredicate{
		Field: "decimal", Outcome: function.Greater, Values: []types.Value{{Bits: types.Pow10[29]}},
	}
	for writer, admitted := range map[string]bool{
		"parquet-cpp version 1.5.1":             true,
		"parquet-cpp-arrow version 14.0.0":      false,
		"DuckDB version v1.5.1 (build 7dbb2e6)": false,
	} {
		file, _ := write(t, 30, 0, parquet.WithCreatedBy(writer))
		footer, err := ReadFooter(object.InMemory(file), int64(len(file)))
		if err != nil || footer.Admits(0, impossible) != admitted {
			t.Errorf("%s: admitted is not %v, %v", writer, admitted, err)
		}
	}
}

func TestUnpackEveryWidth(t *testing.T) {
	packed := make([]byte, 1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(packed)
	for width := 1; width <= 32; width++ {
		for _, first := range []int{0, 3} {
			got := make([]int32, len(packed)*8/width-first)
			unpack(got, packed, first, width)
			for i, x := range got {
				var want uint32
				for bit := range width {
					at := (first+i)*width + bit
					want |= uint32(packed[at/8]>>(at%8)&1) << bit
				}
				if uint32(x) != want {
					t.Fatalf("width %d, value %d: got %d, want %d", width, first+i, x, want)
				}
			}
		}
	}
}

func ignore(int, int, string) {}

func TestDamageIsAnErrorNotAPanic(t *testing.T) {
	r, refused := rand.New(rand.NewPCG(3, 3)), 0
	for _, name := range []string{"outgrown dictionary", "deltas and boolean runs", "dictionary, snappy"} {
		file, _ := write(t, 150, 0.2, layouts[name]...)
		for range 400 {
			damaged := bytes.Clone(file)
			damaged[r.IntN(len(damaged))] = byte(r.Uint32())
			if read(damaged, ignore) != nil {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func FuzzRead(f *testing.F) {
	for _, options := range layouts {
		file, _ := write(f, 12, 0.2, options...)
		f.Add(file)
	}
	for _, name := range []string{"page_index", "bloom", "nested"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(_ *testing.T, file []byte) { _ = read(file, ignore) }) // any outcome but a panic will do
}
