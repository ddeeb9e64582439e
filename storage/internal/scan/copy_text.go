package scan

import (
	"io"
	"slices"

	"github.com/zarrowdb/zarrow/internal/copyformat"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// CopyText is a chunk of what COPY has been sent, within a file that holds it until tasks have parsed it.
type CopyText struct {
	// Table names the table in errors.
	Table  string
	Format copyformat.Description
	object.Span
	FirstLine int64
}

// Split returns the split that reads the chunk, which has about so many rows. keys are as in a tabular.Sink.
func (c CopyText) Split(file object.Info, keys string, rows int64) tabular.Split {
	return tabular.Split{Path: file.Path, Size: file.Size, Rows: rows, Detail: detail{Copy: &c, Keys: keys}.encode()}
}

// copyReader parses its chunk when it is first asked for rows.
type copyReader struct {
	*CopyText
	file     object.File
	ordinals []int
	isParsed bool
	// batches starts with the current one.
	batches []*vector.Batch
	picked  []vector.Vector
}

func (r *Reader) openCopyText(d detail, fields []tabular.Field) error {
	read, err := r.choose(d, fields, func(string) bool { return true })
	c := &copyReader{CopyText: d.Copy, file: r.file, picked: make([]vector.Vector, len(read))}
	for _, f := range read {
		isNamed := func(own tabular.Field) bool { return own.Name == f.Name }
		c.ordinals = append(c.ordinals, slices.IndexFunc(c.Format.Fields, isNamed))
	}
	r.part = c
	if err != nil {
		return err
	}
	return r.file.Prefetch([]object.Span{c.Span})
}

// copyError marks an error in the text, which must not name the file that holds it for the moment.
type copyError struct{ error }

func (c *copyReader) parse() error {
	data := make([]byte, c.To-c.From)
	if _, err := io.ReadFull(io.NewSectionReader(c.file, c.From, int64(len(data))), data); err != nil {
		return err
	}
	format, err := c.Format.Format()
	if err == nil {
		c.batches, err = format.Parse(data, c.FirstLine)
	}
	if err != nil {
		return copyError{sqlerr.In(err, "COPY %s", c.Table)}
	}
	return nil
}

func (c *copyReader) Next() (int, error) {
	if !c.isParsed {
		c.isParsed = true
		if err := c.parse(); err != nil {
			return 0, err
		}
	} else if len(c.batches) > 0 {
		c.batches = c.batches[1:]
	}
	if len(c.batches) == 0 {
		return 0, nil
	}
	return c.batches[0].Len, nil
}

func (c *copyReader) Column(i int, rows []int32) (*vector.Vector, error) {
	all := c.batches[0].Cols[c.ordinals[i]]
	if len(rows) == all.Len {
		return all, nil
	}
	c.picked[i].Pick(all, rows)
	return &c.picked[i], nil
}

// Footprint allows for values that take several times the room of their text.
func (c *copyReader) Footprint() int64 {
	const copies = 8
	return copies * (c.To - c.From)
}

func (*copyReader) Close() {}
