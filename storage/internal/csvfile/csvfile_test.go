package csvfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

// read returns a file's columns and rows as text, and the number of its parts.
func read(ctx context.Context, file string, o cell.Options) (lines []string, parts int, err error) {
	s, err := InferSchema(ctx, object.InMemory([]byte(file)), int64(len(file)), o)
	if err != nil {
		return nil, 0, err
	}
	var heading []string
	for i, f := range s.Fields {
		s.Fields[i].Type = cmp.Or(f.Type, types.Of(types.Text))
		heading = append(heading, f.Name+":"+s.Fields[i].Type.Kind.Short())
	}
	lines = []string{strings.Join(heading, " ")}
	for _, part := range s.Parts {
		r, err := Open(object.InMemory([]byte(file)), int64(len(file)), s.Layout, part, s.Fields)
		for n := 1; err == nil && n > 0; {
			n, err = r.Next()
			if n > 0 {
				lines, err = appendRows(lines, r, len(s.Fields), n)
			}
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%w: %w", errLate, err)
		}
		r.Close()
	}
	return lines, len(s.Parts), nil
}

var errLate = errors.New("schema inference passed, and reading failed")

func appendRows(lines []string, r *Reader, columns, n int) ([]string, error) {
	rows := make([]string, n)
	for c := range columns {
		v, err := r.Column(c, vector.Identity(n))
		if err != nil {
			return nil, err
		}
		for i := range n {
			rows[i] += "|"
			if !v.IsNull(i) {
				rows[i] += types.Standard.Text(v.Type, v.Value(i))
			}
		}
	}
	return append(lines, rows...), nil
}

const clean = "name,day,amount\nZoë,2024-01-31,1234.5\n\"a\nb\",2024-02-01,\n"

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text) // a buffer takes it all
	_ = w.Close()
	return out.String()
}

var sameAsClean = map[string]string{
	"clean":                  clean,
	"BOM and CRLF":           "\uFEFFname,day,amount\r\nZoë,2024-01-31,1234.5\r\n\"a\nb\",2024-02-01,\r\n",
	"tabs":                   strings.ReplaceAll(clean, ",", "\t"),
	"gzip":                   gzipped(clean),
	"empty rows":             "\n" + strings.Replace(clean, "5\n", "5\n,,\n\n", 1),
	"title":                  "Sales for 2024\n\n" + clean,
	"grouped headings":       "Who,,\n" + clean,
	"one blank heading":      "Who,,What\n" + clean,
	"headings of two levels": ",When,\nWho,,What\n" + clean,
	"NA and thousands":       "name,day,amount\nZoë,\"Jan 31, 2024\",\"1,234.5\"\n\"a\nb\",1 February 2024,NA",
	"continental":            "name;day;amount\nZoë;31.01.2024;1.234,5\n\"a\nb\";01.02.2024;\n",
	"month first":            "name,day,amount\nZoë,1/31/2024,1234.5\n\"a\nb\",2/1/2024,\n",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	check := func(name, file, want string, o cell.Options) {
		if lines, _, err := read(t.Context(), file, o); err != nil || strings.Join(lines, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", name, lines, err, want)
		}
	}
	const want = "name:text day:date amount:numeric |Zoë|2024-01-31|1234.5 |a\nb|2024-02-01|"
	for name, file := range sameAsClean {
		check(name, file, want, cell.Options{})
	}
	check("latin", strings.Replace(clean, "ë", "\xeb", 1), want, cell.Options{Encoding: "windows-1252"})
	const ambiguous = "zip,day,year\n00123,03/04/2024,1/2/06\n"
	check("ambiguous", ambiguous, "zip:text day:text year:text |00123|03/04/2024|1/2/06", cell.Options{})
	check("settled", ambiguous, "zip:text day:date year:text |00123|2024-04-03|1/2/06", cell.Options{DateOrder: "dmy"})
	check("names", "a,,a\n1,2,3\n", "a:int8 column2:int8 a_2:int8 |1|2|3", cell.Options{})
	check("groups up to the last column", "Who,,,What\na,b,c,d\nx,y,1,2\n", "a:text b:text c:int8 d:int8 |x|y|1|2",
		cell.Options{})
	check("blank names", "a,,,d\nx,y,1,2\n", "a:text column2:text column3:int8 d:int8 |x|y|1|2", cell.Options{})
	check("a blank name over units", "a,,c\nm,kg,s\n1,2,3\n", "a:int8 column2:int8 c:int8 |1|2|3", cell.Options{})
	for _, units := range []string{",,-", "-,-,-", ",,[-]", " , , - "} {
		check("no unit", "a,b,c\n"+units+"\nx,y,3\nz,w,4\n", "a:text b:text c:int8 |x|y|3 |z|w|4", cell.Options{})
	}
	check("a missing value", "a,b\nm,-\nz,4\n", "a:text b:text |m|- |z|4", cell.Options{})
	check("an index", ",a,b\nx,y,1\nz,w,2\n", "column1:text a:text b:int8 |x|y|1 |z|w|2", cell.Options{})
	check("no header", "1,x\n2,y\n", "column1:int8 column2:text |1|x |2|y", cell.Options{})
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for file, want := range map[string]string{
		"a,b\n1,2\n3,4\n5\n": "line 4, column 2",
		"a,b\n1,2\n3,\"x\n":  "line 3, column 2",
		"a,b\n1,Zo\xeb\n":    "option encoding",
		"":                   "empty",
	} {
		if _, _, err := read(t.Context(), file, cell.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", file, err, want)
		}
	}
}

func TestALargeFileIsSplitBetweenRowsAndTypedByAllOfThem(t *testing.T) {
	const rows = 40_000
	note := strings.Repeat("1,2\n", 100)
	lines, parts, err := read(
		t.Context(), "n,note\n"+strings.Repeat(`7,"`+note+"\"\n", rows)+"late,x\n", cell.Options{},
	)
	if err != nil || parts < 2 || len(lines) != rows+2 ||
		!slices.Equal(slices.Compact(lines), []string{"n:text note:text", "|7|" + note, "|late|x"}) {
		t.Errorf("%d lines in %d parts, %v", len(lines), parts, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range sameAsClean {
		f.Add(file)
	}
	f.Add("0 0AR/aRA") // which looks like a time with a zone
	f.Fuzz(func(t *testing.T, file string) {
		_, _, err := read(t.Context(), file, cell.Options{})
		if errors.Is(err, errLate) || (err != nil && strings.Contains(err.Error(), "internal error")) {
			t.Error(err)
		}
	})
}
