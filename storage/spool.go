package storage

import (
	"context"
	"io"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Spool stores the text of a COPY in a file of its table's folder, and returns its rows as a table that tasks can
// scan. The file goes when the transaction ends.
func (w *Warehouse) Spool(
	ctx context.Context, target *Target, format *copyformat.Format, in io.Reader,
) (*tabular.Table, error) {
	file := &File{URI: tableformat.FilePrefix(target.Sink) + uuid.NewString() + ".copy"}
	out, err := tableformat.NewOutput(object.WithKeys(ctx, target.Keys), w.Files.Store, target.Folder, file)
	if err != nil {
		return nil, err
	}
	defer out.Abort()
	described := format.Describe()
	table := &tabular.Table{Name: target.Name, Fields: described.Fields, Stats: map[string]tabular.FieldStats{}}
	var chunks []scan.CopyText
	var rows []int64
	err = format.Cut(in, func(data []byte, firstLine, lines int64) error {
		span := object.Span{From: file.Size, To: file.Size + int64(len(data))}
		chunks = append(chunks, scan.CopyText{Table: target.Name, Format: described, Span: span, FirstLine: firstLine})
		rows, table.Rows, file.Size = append(rows, max(lines, 1)), table.Rows+lines, span.To
		if _, err := out.Write(data); err != nil {
			return err
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	target.Stage([]*File{file})
	table.RangeOf = func(tabular.Split, string) tabular.Range { return tabular.Range{} }
	table.Splits = func([]tabular.PruningPredicate) (splits []tabular.Split, _ error) {
		stored := object.Info{Path: object.Join(target.Folder, file.Name()), Size: file.Size}
		for i, chunk := range chunks {
			splits = append(splits, chunk.Split(stored, target.Keys, rows[i]))
			splits[i].Group = i
		}
		return splits, nil
	}
	return table, out.Commit()
}
