package gateway

import (
	"encoding/binary"
	"math"
	"runtime"

	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// rowEncoder writes DataRow messages. It is safe for concurrent use.
type rowEncoder struct {
	batch   *vector.Batch
	fields  []tabular.Field
	formats []int16
	locale  types.Locale
}

// encode appends the rows from from up to to, and returns the next one. It stops early once out holds limit bytes.
func (e *rowEncoder) encode(out []byte, from, to, limit int) (_ []byte, next int, _ error) {
	order := binary.BigEndian
	for next = from; next < to && len(out) < limit; next++ {
		head := len(out)
		out = order.AppendUint16(append(out, 'D', 0, 0, 0, 0), uint16(len(e.batch.Cols)))
		for i, v := range e.batch.Cols {
			out = order.AppendUint32(out, math.MaxUint32)
			start := len(out)
			switch {
			case v.IsNull(next):
				continue
			case e.formats == nil || e.formats[i] == pgtype.TextFormatCode || v.Type.Kind == types.Text:
				out = v.AppendText(out, next, e.locale)
			default:
				out = pgbinary.Append(out, e.fields[i].Type, v.Peek(next))
			}
			order.PutUint32(out[start-4:], uint32(len(out)-start))
		}
		if len(out)-head > math.MaxInt32/2 {
			return out[:head], next, sqlerr.New(sqlerr.ProgramLimitExceeded, "a row is larger than 1GB")
		}
		order.PutUint32(out[head+1:], uint32(len(out)-head-1))
	}
	return out, next, nil
}

// rowPart is some of a batch's rows, of which those before next have been encoded.
type rowPart struct {
	data     []byte
	next, to int
}

// sendRows shares a large batch among the cores, since a large result spends its time here.
func (c *conn) sendRows(b *vector.Batch, fields []tabular.Field, formats []int16) error {
	const leastValues, partBytes = 16 << 10, 1 << 20
	e := &rowEncoder{batch: b, fields: fields, formats: formats, locale: c.session.Locale()}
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
