package gateway

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func copyFormats(binary bool, columns int) (overall byte, each []uint16) {
	return byte(vector.Bit(binary)), slices.Repeat([]uint16{uint16(vector.Bit(binary))}, columns)
}

// CopyIn implements session.Client.
func (c *conn) CopyIn(ctx context.Context, binary bool, columns int) io.Reader {
	c.unwatch() // reading will show whether the client has gone
	overall, each := copyFormats(binary, columns)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	c.flush()
	return &copyReader{conn: c, cancelled: func() error { return context.Cause(ctx) }}
}

type copyReader struct {
	conn      *conn
	cancelled func() error
	rest      []byte
	err       error
}

func (r *copyReader) Read(dst []byte) (int, error) {
	for len(r.rest) == 0 {
		r.err = cmp.Or(r.err, r.cancelled())
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.receive()
	}
	n := copy(dst, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (r *copyReader) receive() error {
	m, err := r.conn.receive()
	switch m := m.(type) {
	case *pgproto3.CopyData:
		r.rest = m.Data
	case *pgproto3.CopyDone:
		return io.EOF
	case *pgproto3.CopyFail:
		return sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case *pgproto3.Flush, *pgproto3.Sync:
	default: // the stream cannot be trusted from here on, and its end must not pass for the end of the data
		r.conn.lost = cmp.Or(err, error(sqlerr.New(sqlerr.ProtocolViolation, "unexpected message %T during COPY", m)))
		return sqlerr.New(sqlerr.ProtocolViolation, "the data broke off: %v", r.conn.lost)
	}
	return nil
}

// CopyOut implements session.Client.
func (c *conn) CopyOut(binary bool, columns int) io.WriteCloser {
	overall, each := copyFormats(binary, columns)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return copyWriter{c.wire}
}

type copyWriter struct{ *wire }

func (w copyWriter) Write(data []byte) (int, error) {
	w.send(&pgproto3.CopyData{Data: data})
	return len(data), w.failure()
}

func (w copyWriter) Close() error {
	w.send(&pgproto3.CopyDone{})
	return nil
}
