package scan

import (
	"cmp"
	"context"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// EachBatch reads all of a table in this goroutine. It serves for small tables, which are not worth a query.
func (f *Files) EachBatch(ctx context.Context, table *tabular.Table, emit vector.Emit) error {
	splits, err := table.Splits(nil)
	if err != nil {
		return err
	}
	b := &vector.Batch{Cols: make([]*vector.Vector, len(table.Fields))}
	for _, split := range splits {
		r, err := f.Open(ctx, split, table.Fields, nil)
		if err != nil {
			return err
		}
		err = r.each(ctx, b, emit)
		if err := cmp.Or(r.Close(), err); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) each(ctx context.Context, b *vector.Batch, emit vector.Emit) (err error) {
	for ctx.Err() == nil {
		b.Len, err = r.Next()
		if b.Len == 0 || err != nil {
			return err
		}
		for i := range b.Cols {
			b.Cols[i], err = r.Column(i, vector.Identity(b.Len))
			if err != nil {
				return err
			}
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
