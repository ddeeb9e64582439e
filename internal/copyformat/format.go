// Package copyformat reads and writes rows as COPY has them: in text, CSV or binary.
package copyformat

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/charset"
	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// The names of the formats.
const (
	Text    = "text"
	CSV     = "csv"
	Binary  = "binary"
	Parquet = "parquet"
	// JSON has an object on each line.
	JSON = "json"
)

// Format is a COPY statement's options, for its columns.
type Format struct {
	Name string
	// Reject, if set, takes each line that cannot be read, which then does not fail Decode.
	Reject func(Rejected) error
	// Compression names the codec of a file that is written, or is empty for the format's usual one.
	Compression string
	// Charset is that of the data.
	Charset *charset.Charset

	fields  []tabular.Field
	locale  types.Locale
	dialect csv.Dialect
	null    string
	// With match, the header that is read must name the columns.
	header, match bool
	// forced holds the columns that each of the FORCE options names.
	forced  map[string][]bool
	options map[string][]string
	implied string
}

const binarySignature = "PGCOPY\n\377\r\n\000"

// New checks a statement's options. implied is the format if they name none.
func New(options map[string][]string, implied string, fields []tabular.Field, locale types.Locale) (*Format, error) {
	f := &Format{
		Name: implied, fields: fields, locale: locale, dialect: csv.Standard, header: implied == CSV,
		forced: map[string][]bool{}, options: options, implied: implied,
	}
	if stated := options["format"]; stated != nil {
		f.Name, f.header = strings.ToLower(stated[0]), false
	}
	if !slices.Contains([]string{Text, CSV, Binary, Parquet, JSON}, f.Name) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `COPY format "%s" not recognized`, f.Name)
	}
	if f.Name == Text {
		f.dialect, f.null = csv.Dialect{Delimiter: '\t'}, `\N`
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(options))) { // so that escape follows quote
		if err := f.set(name, options[name]); err != nil {
			return nil, err
		}
	}
	d := f.dialect
	if strings.ContainsAny(f.null, "\r\n"+string(d.Delimiter)) || d.Delimiter == d.Quote ||
		(f.Name == Text && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, d.Delimiter) >= 0) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue,
			"COPY delimiter, quote and null could be mistaken for one another or for data",
		)
	}
	return f, nil
}

// Description is a Format, without its Reject, as another process can be told it.
type Description struct {
	Options         map[string][]string
	Implied, Locale string
	Fields          []tabular.Field
}

// Describe returns what makes the same format again.
func (f *Format) Describe() Description {
	return Description{f.options, f.implied, f.locale.Name(), f.fields}
}

// Format undoes Describe.
func (d Description) Format() (*Format, error) {
	return New(d.Options, d.Implied, d.Fields, types.LocaleNamed(d.Locale))
}

func (f *Format) set(name string, values []string) (err error) {
	value := values[0]
	onlyCSV := name == "quote" || name == "escape" || strings.HasPrefix(name, "force_")
	if (onlyCSV && f.Name != CSV) ||
		(f.Name != CSV && f.Name != Text && (name == "delimiter" || name == "null" || name == "header")) {
		return sqlerr.Unsupported("the COPY option %s with the format %s", strings.ToUpper(name), f.Name)
	}
	switch name {
	case "format", "freeze": // rows are never anything but frozen
	case "compression":
		known := []string{"none", "gzip", "zstd"}
		if f.Name == Parquet {
			known = append(known, "snappy")
		}
		f.Compression = strings.Replace(strings.ToLower(value), "uncompressed", "none", 1)
		if !slices.Contains(known, f.Compression) {
			return sqlerr.Unsupported(
				"the compression %s with the format %s", value, f.Name,
			).WithHint("Use one of %s.", strings.Join(known, ", "))
		}
	case "delimiter":
		f.dialect.Delimiter, err = character(name, value)
	case "quote":
		f.dialect.Quote, err = character(name, value)
		f.dialect.Escape = f.dialect.Quote
	case "escape":
		f.dialect.Escape, err = character(name, value)
	case "null":
		f.null = value
	case "header":
		on, err := types.Parse(types.Of(types.Bool), value)
		f.match, f.header = value == "match", on.IsTrue() || value == "match"
		if !f.match {
			return err
		}
	case "encoding":
		name, err := charset.Canonical(value)
		f.Charset = charset.Named(name)
		if f.Charset != nil && f.Name == Parquet {
			return sqlerr.Unsupported("Parquet in the encoding %s", name)
		}
		return err
	case "force_quote", "force_not_null", "force_null":
		return f.force(name, values)
	default:
		return sqlerr.New(sqlerr.SyntaxError, `option "%s" not recognized`, name)
	}
	return err
}

func character(option, value string) (byte, error) {
	if len(value) != 1 || value == "\n" || value == "\r" {
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s must be a single one-byte character", option)
	}
	return value[0], nil
}

func (f *Format) force(option string, columns []string) error {
	all := columns[0] == "*"
	f.forced[option] = slices.Repeat([]bool{all}, len(f.fields))
	if all {
		return nil
	}
	for _, column := range columns {
		index, err := tabular.FindField(f.fields, "COPY", column)
		if err != nil {
			return err
		}
		f.forced[option][index] = true
	}
	return nil
}

func (f *Format) isForced(option string, column int) bool {
	return len(f.forced) > 0 && f.forced[option] != nil && f.forced[option][column]
}

// InUTF8 prepares data for decoding. Binary values are converted one by one, later.
func (f *Format) InUTF8(in io.Reader) io.Reader {
	if f.Name == Binary {
		return in
	}
	return f.Charset.NewReader(in)
}
