package session

import (
	"context"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Result is a statement's rows, if it has any. Its owner must Close it.
type Result struct {
	// Fields is nil if the statement returns no rows.
	Fields []tabular.Field
	// Binary marks the rows of a BINARY cursor.
	Binary bool
	// IsMessages is set if its batches have one column, which holds the protocol's message for each row.
	IsMessages bool
	// tag is the command tag, which if counted is followed by the number of rows.
	tag     string
	counted bool
	// Any of these may be nil.
	next  rowSource
	close func()
	abort func(cause error)

	// isWrite marks a statement whose outcome is that of its commit.
	isWrite   bool
	recording *recording
}

// rowSource returns more rows, good until the next call, or nil at the end.
type rowSource func(context.Context) (*vector.Batch, error)

// done is the result of a statement that returns no rows.
func done(tag string) *Result { return &Result{tag: tag} }

// once gives rows that are all at hand.
func once(b *vector.Batch) rowSource {
	return func(context.Context) (rows *vector.Batch, _ error) {
		rows, b = b, nil
		return rows, nil
	}
}

func textFields(names ...string) []tabular.Field {
	fields := make([]tabular.Field, len(names))
	for i, name := range names {
		fields[i] = tabular.Field{Name: name, Type: types.Of(types.Text)}
	}
	return fields
}

func textResult(tag string, fields []tabular.Field, rows [][]string) *Result {
	b := &vector.Batch{Len: len(rows)}
	for i, field := range fields {
		b.Cols = append(b.Cols, vector.New(field.Type))
		for _, row := range rows {
			b.Cols[i].AppendValue(types.TextValue(row[i]))
		}
	}
	return &Result{Fields: fields, tag: tag, next: once(b)}
}

// Next returns more rows, good until the next call, or nil at the end.
func (r *Result) Next(ctx context.Context) (b *vector.Batch, err error) {
	if r.next != nil {
		b, err = r.next(ctx)
	}
	switch {
	case r.recording == nil:
	case b == nil || err != nil:
		r.finish(err)
	default:
		r.recording.rows += int64(b.Len)
	}
	return b, err
}

func (r *Result) finish(cause error) {
	if r.recording != nil {
		r.recording.finish(cause)
		r.recording = nil
	}
}

// Tag returns the command tag of a statement that has sent that many rows.
func (r *Result) Tag(rows int64) string {
	if r.counted {
		return r.tag + " " + strconv.FormatInt(rows, 10)
	}
	return r.tag
}

// Close stops the statement if it is still running. cause says why, if it is an error.
func (r *Result) Close(cause error) {
	if r.close != nil {
		r.close()
	}
	r.finish(cause)
}

// AbortWith stops the statement's work as soon as ctx ends, even while its rows are not being taken, until stop is
// called.
func (r *Result) AbortWith(ctx context.Context) (stop func() bool) {
	if r.abort == nil {
		return func() bool { return false }
	}
	return context.AfterFunc(ctx, func() { r.abort(context.Cause(ctx)) })
}
