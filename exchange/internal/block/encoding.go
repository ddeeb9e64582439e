package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Encoded is a piece as it lies on disk and crosses the network: an Arrow IPC stream and its checksum.
type Encoded struct {
	Data []byte
	CRC  uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrChecksum reports a piece that has changed since it was encoded.
var ErrChecksum = errors.New("a block fails its checksum")

// Encode writes a batch that was built by appending.
func Encode(b *vector.Batch) (Encoded, error) {
	const framing = 256 // a generous guess for each column
	record := b.Record()
	buffer := bytes.NewBuffer(make([]byte, 0, int(b.Size())+framing*(len(b.Cols)+1)))
	w := ipc.NewWriter(buffer, ipc.WithSchema(record.Schema()))
	if err := errors.Join(w.Write(record), w.Close()); err != nil {
		return Encoded{}, err
	}
	return Encoded{Data: buffer.Bytes(), CRC: crc32.Checksum(buffer.Bytes(), castagnoli)}, nil
}

// Verify checks the checksum.
func (e Encoded) Verify() error {
	if crc32.Checksum(e.Data, castagnoli) != e.CRC {
		return ErrChecksum
	}
	return nil
}

// Decode verifies the piece and returns a view of it.
func (e Encoded) Decode(columns []types.Type) (*vector.Batch, error) {
	if err := e.Verify(); err != nil {
		return nil, err
	}
	r, err := ipc.NewReaderFromMessageReader(&messages{e.Data})
	if err != nil {
		return nil, err
	}
	record, err := r.Read()
	if err != nil {
		return nil, err
	}
	return vector.FromRecord(record, columns)
}

// messages reads an IPC stream in place, where Arrow's own reader would copy each body.
type messages struct{ data []byte }

func (m *messages) Message() (*ipc.Message, error) {
	const prefix = 8 // a marker, then the length of the metadata
	if len(m.data) <= prefix {
		return nil, io.EOF
	}
	end := prefix + int(binary.LittleEndian.Uint32(m.data[4:]))
	meta := memory.NewBufferBytes(m.data[prefix:end])
	body := m.data[end:][:ipc.NewMessage(meta, memory.NewBufferBytes(nil)).BodyLen()]
	m.data = m.data[end+len(body):]
	return ipc.NewMessage(meta, memory.NewBufferBytes(body)), nil
}

func (*messages) Retain()  {}
func (*messages) Release() {}
