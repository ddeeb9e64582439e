package tests

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

func TestWhatOtherWritersMake(t *testing.T) {
	folder, err := filepath.Abs("testdata/writers")
	must(t, err)
	conn := connect(t, serve(t, "--data", folder).DSN())
	expect(t, conn, "select * from int96", "1969-12-31 23:59:59.999999\n2024-02-29 12:00:00.25\nNULL")
	expect(t, conn,
		"select * from read_parquet('integer_*.parquet')",
		"-1.25 | -0.001\n99999.99 | 123456789012.345\nNULL | NULL",
	)
	expect(t, conn,
		"select count(*), count(d) from split_lz4 where r * 4 * 1000003::float8 = n and coalesce(d * 2, r) = r",
		"300 | 257",
	)
	for _, table := range []string{"orders", "read_delta('orders')"} {
		expect(t, conn,
			"select id, city, note from "+table+" order by id",
			"2 | a/b | NULL\n3 | NULL | NULL\n4 | a/b | late",
		)
		expect(t, conn, "select count(*) from "+table+" where city = 'a/b'", "2")
	}
	expectError(t, conn, "insert into orders values (5)", "42809")
}

func compressed(t *testing.T, suffix, text string) string {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&out)
	var err error
	if suffix == ".zst" {
		w, err = zstd.NewWriter(&out)
		must(t, err)
	}
	_, err = io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestTextFilesHoweverTheyAreSaved(t *testing.T) {
	const first, second = `{"name": "Zoë", "day": "2024-01-31", "n": 1}`,
		`{"n": null, "day": "2024-02-01", "name": "a\tb"}`
	const lines, table = first + "\n" + second + "\n", "name,day,n\nZoë,2024-01-31,1\na\tb,2024-02-01,\n"
	wide := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	files := map[string]string{
		"lines.jsonl":         lines,
		"array.json":          "[\n  " + first + ",\n  " + second + "\n]",
		"spaced.json":         "\uFEFF" + first + "\r\n\r\n" + second,
		"wide_lines.jsonl":    wide(lines),
		"gzip_lines.jsonl.gz": compressed(t, ".gz", lines),
		"zstd_lines.json.zst": compressed(t, ".zst", lines),
		"wide.csv":            wide(table),
		"gzip.csv.gz":         compressed(t, ".gz", table),
		"zstd.csv.zst":        compressed(t, ".zst", table),
	}
	conn := connect(t, serve(t, "--data", lake(t, files)).DSN())
	const summary, want = "select name, day + 1, n + 1 from ", "Zoë | 2024-02-01 | 2\na\tb | 2024-02-02 | NULL"
	for file := range files {
		name, _, _ := strings.Cut(file, ".")
		expect(t, conn, summary+`"`+name+`"`, want)
	}
	expect(t, conn, summary+"read_json('arr*.json')", want)
	expect(t, conn, "select count(*) from read_json('*_lines.*')", "6")
	expect(t, conn, "select n || '!' from read_json('lines.jsonl', types => 'n numeric(3,1)') where n > 0", "1.0!")
}

func TestBytesThatAreNotUTF8NameTheOption(t *testing.T) {
	conn := connect(t,
		serve(t, "--data", lake(t, map[string]string{
			"a.csv": "name,n\nZo\xeb,1\n", "b.json": "{\"name\": \"Zo\xeb\"}",
		})).DSN(),
	)
	for _, call := range []string{"read_csv('a.csv'", "read_json('b.json'"} {
		expectError(t, conn, "select * from "+call+")", "22021", "encoding", "line ")
		expect(t, conn, "select name from "+call+", encoding => 'latin1')", "Zoë")
	}
}
