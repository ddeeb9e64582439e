package gateway

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/datarow"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// rowEncoder writes the rows of one batch. It is safe for concurrent use.
type rowEncoder struct {
	*datarow.Encoder
	batch *vector.Batch
}

// encode appends the rows from from up to to, and returns the next one. It stops early once out holds limit bytes.
func (e *rowEncoder) encode(out []byte, from, to, limit int) (_ []byte, next int, err error) {
	for next = from; next < to && len(out) < limit && err == nil; next++ {
		out, err = e.Append(out, e.batch, next)
	}
	return out, next, err
}

// sendMessages sends rows that tasks have encoded.
func (c *conn) sendMessages(b *vector.Batch) error {
	messages := b.Cols[0]
	c.flush()
	c.write(messages.Data[messages.Offsets[0]:messages.Offsets[b.Len]])
	return c.failure()
}

// rowPart is some of a batch's rows, of which those before next have been encoded.
type rowPart struct {
	data     []byte
	next, to int
}

// sendRows shares a large batch among the cores, since a cursor's large result spends its time here.
func (c *conn) sendRows(b *vector.Batch, encoder *datarow.Encoder) error {
	const leastValues, partBytes = 16 << 10, 1 << 20
	e := &rowEncoder{encoder, b}
	parts := make([]rowPart, min(b.Len*len(b.Cols)/leastValues, runtime.NumCPU(), b.Len))
	if len(parts) <= 1 {
		return c.sendRange(e, 0, b.Len)
	}
	var encoders errgroup.Group
	for i := range parts {
		part := &parts[i]
		part.next, part.to = i*b.Len/len(parts), (i+1)*b.Len/len(parts)
		if i == 0 { // This goroutine takes the first meanwhile.
			continue
		}
		encoders.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			buffer := make([]byte, 0, min(2*b.Size()/int64(len(parts)), partBytes))
			part.data, part.next, err = e.encode(buffer, part.next, part.to, partBytes)
			return err
		})
	}
	err := c.sendRange(e, 0, parts[0].to)
	if failure := encoders.Wait(); err == nil {
		err = failure
	}
	for i := 1; err == nil && i < len(parts); i++ {
		c.flush()
		c.write(parts[i].data)
		err = c.sendRange(e, parts[i].next, parts[i].to)
	}
	return err
}

// sendRange encodes rows straight into the connection's buffer.
func (c *conn) sendRange(e *rowEncoder, from, to int) (err error) {
	for from < to && c.err == nil {
		c.out, from, err = e.encode(c.out, from, to, flushAt)
		if err != nil {
			return err
		}
		if len(c.out) >= flushAt {
			c.flush()
		}
	}
	return c.failure()
}
