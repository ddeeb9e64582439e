// Package fileformat lists the kinds of data file, and gives them one interface.
package fileformat

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/csvfile"
	"github.com/zarrowdb/zarrow/storage/internal/jsonfile"
)

// Format is a kind of data file.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	CSV     Format = "csv"
	JSON    Format = "json"
)

// All lists them.
var All = []Format{Parquet, CSV, JSON}

var formatBySuffix = map[string]Format{
	".parquet": Parquet, ".csv": CSV, ".tsv": CSV, ".json": JSON, ".jsonl": JSON, ".ndjson": JSON,
}

// SplitName returns a file's name without its suffixes, and the format that they stand for, if any.
func SplitName(name string) (stem string, format Format) {
	stem = name
	if suffix := strings.ToLower(path.Ext(stem)); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, suffix) {
		stem = stem[:len(stem)-len(suffix)]
	}
	suffix := path.Ext(stem)
	format = formatBySuffix[strings.ToLower(suffix)]
	if format == "" {
		return name, ""
	}
	return stem[:len(stem)-len(suffix)], format
}

// Of returns the format that a file's name stands for, if any.
func Of(name string) Format {
	_, format := SplitName(name)
	return format
}

// Reader reads a part of one file a batch at a time.
type Reader interface {
	Next() (int, error)
	Column(i int, rows []int32) (*vector.Vector, error)
	Footprint() int64
	Close()
}

// textFormat is a format whose schema must be inferred.
type textFormat struct {
	infer func(context.Context, object.File, int64, cell.Options) (*cell.InferredSchema, error)
	open  textOpener[Reader]
	// options lists those that the format takes.
	options []string
}

// textOpener starts reading some fields of a part of a file whose schema has been inferred.
type textOpener[R Reader] func(object.File, int64, cell.Layout, cell.Part, []tabular.Field) (R, error)

func opener[R Reader](open textOpener[R]) textOpener[Reader] {
	return func(
		file object.File, size int64, layout cell.Layout, part cell.Part, fields []tabular.Field,
	) (Reader, error) {
		return open(file, size, layout, part, fields)
	}
}

var textFormats = map[Format]textFormat{
	CSV: {
		csvfile.InferSchema,
		opener(csvfile.Open),
		strings.Fields("all_text date_order decimal delimiter encoding escape fill keep header null quote skip types"),
	},
	JSON: {jsonfile.InferSchema, opener(jsonfile.Open), strings.Fields("all_text date_order encoding types")},
}

// OpenText starts reading a part of a file that is not Parquet.
func (f Format) OpenText(
	file object.File, size int64, layout cell.Layout, part cell.Part, fields []tabular.Field,
) (Reader, error) {
	return textFormats[f].open(file, size, layout, part, fields)
}
