package fileformat

import (
	"cmp"
	"context"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// Description is what is known of a file before any query reads its rows. It does not change.
type Description struct {
	Fields []tabular.Field
	// Stats has one for each field.
	Stats []tabular.FieldStats
	Rows  int64
	// A Parquet file has a Footer, and any other an InferredSchema.
	Footer         *parquet.Footer
	InferredSchema *cell.InferredSchema
}

// Footprint returns about how many bytes the description takes.
func (d *Description) Footprint() int64 {
	const fixed, perField, perPart = 1024, 384, 48
	bytes := int64(fixed + perField*len(d.Fields))
	if d.Footer != nil {
		return bytes + d.Footer.Footprint()
	}
	return bytes + perPart*int64(len(d.InferredSchema.Parts))
}

// Describe reads a Parquet file's footer, or all of any other file.
func (f Format) Describe(
	ctx context.Context, file object.File, size int64, o cell.Options,
) (_ *Description, err error) {
	defer sqlerr.Recover(&err)
	if f == Parquet {
		footer, err := parquet.ReadFooter(file, size)
		if err != nil {
			return nil, err
		}
		return &Description{Fields: footer.Fields, Stats: footer.Stats, Rows: footer.Rows, Footer: footer}, nil
	}
	inferred, err := textFormats[f].infer(ctx, file, size, o)
	if err != nil {
		return nil, err
	}
	return &Description{Fields: inferred.Fields, Stats: inferred.Stats, Rows: inferred.Rows, InferredSchema: inferred},
		nil
}

// Field returns the file's column of that name, or the field of a struct that has that path, or nil.
func (d *Description) Field(name string) *tabular.Field {
	for i := range d.Fields { // Fields are large, and a wide file has thousands, so none is copied.
		if d.Fields[i].Name == name {
			return &d.Fields[i]
		}
	}
	if d.Footer != nil {
		return d.Footer.Leaf(name)
	}
	return nil
}

// Restate returns a predicate in the terms of the file's statistics, if they can judge it. t is the type of its values.
func (d *Description) Restate(
	predicate tabular.PruningPredicate, t types.Type, renamed map[string]string,
) (tabular.PruningPredicate, bool) {
	predicate.Field = Rename(predicate.Field, renamed)
	own := d.Field(predicate.Field)
	if own == nil {
		return predicate, false
	}
	sameType := own.Type.Kind == t.Kind && own.Type.Scale == t.Scale && !own.Type.Free && !t.Free
	return predicate, sameType || (own.Type.Kind.IsInteger() && t.Kind.IsInteger())
}

// Rename returns a file's name for a column, or for a path within one.
func Rename(path string, renamed map[string]string) string {
	if own, ok := renamed[path]; ok {
		return own
	}
	column, _, _ := strings.Cut(path, tabular.PathSeparator)
	return cmp.Or(renamed[column], column) + path[len(column):]
}

// Mapped returns the description of a Parquet file as a table with these fields sees it.
func (d *Description) Mapped(fields []tabular.Field) *Description {
	var mappings []tabular.Mapping
	seen := map[string]bool{} // Several fields of a scan may be parts of one column.
	for _, f := range fields {
		if f.Mapping != nil && !seen[f.Mapping.Name] {
			mappings, seen[f.Mapping.Name] = append(mappings, *f.Mapping), true
		}
	}
	if mappings == nil {
		return d
	}
	footer := d.Footer.Mapped(mappings)
	return &Description{Fields: footer.Fields, Stats: footer.Stats, Rows: footer.Rows, Footer: footer}
}
