package gateway

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Limits on one message, before and after the client has logged in.
const (
	maxLoginMessage = 10 << 10
	maxMessage      = 64 << 20
)

const flushAt = 64 << 10

// wire reads and writes a connection's messages. Writes are buffered, and the first that fails stops all later ones.
type wire struct {
	socket  net.Conn
	in      *bufio.Reader
	backend *pgproto3.Backend
	limit   int
	// memory, once the client has logged in, holds a long message while it is handled.
	memory *memory.Reservation
	out    []byte
	err    error
	// waited is the time spent in reads and writes, which is mostly that of waiting for the client.
	waited time.Duration
}

func newWire(socket net.Conn) *wire {
	w := &wire{socket: socket, in: bufio.NewReader(socket), limit: maxLoginMessage}
	w.backend = pgproto3.NewBackend(w, io.Discard)
	return w
}

// Next implements pgproto3.ChunkReader. The library's own would allocate whatever length a message claims.
func (w *wire) Next(n int) ([]byte, error) {
	const step = 1 << 20 // so that memory follows the bytes that really come
	if n > w.limit {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded,
			"a message of %s is over the limit of %s",
			memory.Size(n),
			memory.Size(w.limit),
		)
	}
	var chunk []byte
	for len(chunk) < n {
		start, more := len(chunk), min(n-len(chunk), step)
		if start > 0 && w.memory != nil {
			const copies = 3 // The buffer grows, and the message is decoded into strings.
			if err := w.memory.Insist(copies * int64(start+more)); err != nil {
				return nil, err
			}
		}
		chunk = slices.Grow(chunk, more)[:start+more]
		if _, err := io.ReadFull(w.in, chunk[start:]); err != nil {
			return nil, err
		}
	}
	return chunk, nil
}

// release frees what was reserved for the last message.
func (w *wire) release() {
	if w.memory != nil && w.memory.Bytes() > 0 {
		w.memory.Release()
	}
}

// receive returns a message that is good until the next call.
func (w *wire) receive() (m pgproto3.FrontendMessage, err error) {
	defer func() { // the library indexes past the end of some malformed messages
		if recover() != nil {
			err = sqlerr.New(sqlerr.ProtocolViolation, "invalid message format")
		}
	}()
	began := time.Now()
	m, err = w.backend.Receive()
	w.waited += time.Since(began)
	return m, protocolError(err)
}

// protocolError gives a SQLSTATE to an error that is the client's fault, and so worth sending.
func protocolError(err error) error {
	var network net.Error
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, &network) ||
		errors.As(err, new(*sqlerr.Error)) {
		return err
	}
	return sqlerr.New(sqlerr.ProtocolViolation, "%v", err)
}

func (w *wire) send(m pgproto3.BackendMessage) {
	if w.err == nil {
		w.out, w.err = m.Encode(w.out)
	}
	if len(w.out) >= flushAt {
		w.flush()
	}
}

// failure is the error that ends a statement whose rows cannot be sent.
func (w *wire) failure() error {
	if w.err != nil {
		return sqlerr.New(sqlerr.QueryCanceled, "cannot send to the client: %v", w.err)
	}
	return nil
}

// write sends bytes past the buffer, which must be empty.
func (w *wire) write(data []byte) {
	if w.err != nil || len(data) == 0 {
		return
	}
	began := time.Now()
	_, w.err = w.socket.Write(data)
	w.waited += time.Since(began)
}

func (w *wire) flush() {
	w.write(w.out)
	w.out = w.out[:0]
	if cap(w.out) > 4*flushAt {
		w.out = nil
	}
}

// watch calls gone if the client hangs up before stop is called. Nothing else may read meanwhile.
// It starts after a delay, so that quick statements do not pay for it.
func (w *wire) watch(gone func()) (stop func()) {
	const delay = 50 * time.Millisecond
	done := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(done)
		var err error
		for err == nil { // what the client sends ahead stays in the buffer
			_, err = w.in.Peek(w.in.Buffered() + 1)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
			gone()
		}
	})
	return sync.OnceFunc(func() {
		if !timer.Stop() {
			_ = w.socket.SetReadDeadline(time.Now())
			<-done
			_ = w.socket.SetReadDeadline(time.Time{})
		}
	})
}

// Waited implements session.Client.
func (w *wire) Waited() time.Duration { return w.waited }
