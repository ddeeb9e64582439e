package block

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/simd"
)

// ShuffleStore keeps copies of outputs where they outlive their workers.
//
// Each output is one object. It begins with a header, which has the sizes of the two parts that follow: a summary
// in JSON, and an index with an entry for each chunk. The chunks come next, each an Arrow IPC stream. An output's
// address holds a checksum of all that precedes the chunks, and the index holds one for each chunk.
type ShuffleStore struct{ Objects object.Store }

type header struct {
	Magic                [4]byte
	SummaryBytes, Chunks uint32
	// CRC covers the summary and the index.
	CRC uint32
}

var magic = [4]byte{'Z', 'S', 'H', '1'}

// summary lets a driver that never knew the output's query reuse it. Its hashes are not text.
type summary struct {
	Rows                      int64
	Fingerprint, Base, Splits []byte
	Run                       uint64
	Task, Tasks               int32
}

type indexEntry struct {
	Partition int32
	Size, CRC uint32
	// Offset counts from the first chunk.
	Offset, Length int64
}

// storedObject is what an address in the store stands for.
type storedObject struct {
	path string
	size int64
	crc  uint32
}

const storedPrefix = "store:"

// IsStored reports whether an address is in the shuffle store, and not a worker's.
func IsStored(address string) bool { return strings.HasPrefix(address, storedPrefix+"/") }

func (o storedObject) address() string {
	return fmt.Sprintf("%s/%d/%d/%s", storedPrefix, o.size, o.crc, o.path)
}

func parseAddress(address string) (o storedObject, err error) {
	const fields = 4
	parts := strings.SplitN(address, "/", fields)
	o.path = parts[len(parts)-1]
	_, err = fmt.Sscanf(address, storedPrefix+"/%d/%d/", &o.size, &o.crc)
	return o, err
}

// Save copies one of a store's outputs to a path, and returns its address there.
func (s ShuffleStore) Save(ctx context.Context, from *Store, id OutputID, label Label, path string) (string, error) {
	o, err := from.output(id)
	if err != nil {
		return "", err
	}
	front, stored, err := o.front(label)
	if err != nil {
		return "", err
	}
	stored.path = path
	file, err := s.Objects.Create(ctx, path)
	if err != nil {
		return "", object.Failure("write", path, err)
	}
	defer file.Abort()
	err = o.writeObject(ctx, file, front)
	if err == nil {
		err = file.Commit()
	}
	return stored.address(), object.Failure("write", path, err)
}

// front returns all of the output's object that precedes the chunks.
func (o *Output) front(label Label) ([]byte, storedObject, error) {
	entries := make([]indexEntry, len(o.chunks))
	var offset int64
	for i, p := range o.chunks {
		if p.batch != nil {
			stream, err := p.encode()
			if err != nil {
				return nil, storedObject{}, err
			}
			p.length, p.crc = stream.length(), stream.checksum()
		}
		entries[i] = indexEntry{Partition: p.partition, Size: p.size, CRC: p.crc, Offset: offset, Length: p.length}
		offset += p.length
	}
	// None of these encodings can fail for such types.
	text, _ := json.Marshal(summary{
		Rows: o.rows, Fingerprint: []byte(label.Fingerprint), Base: []byte(label.Base), Splits: []byte(label.Splits),
		Run: label.Run, Task: label.Task, Tasks: label.Tasks,
	})
	body, _ := binary.Append(text, binary.LittleEndian, entries)
	h := header{
		Magic: magic, SummaryBytes: uint32(len(text)), Chunks: uint32(len(entries)), CRC: simd.Checksum(0, body),
	}
	front, _ := binary.Append(nil, binary.LittleEndian, h)
	front = append(front, body...)
	return front, storedObject{size: int64(len(front)) + offset, crc: h.CRC}, nil
}

func (o *Output) writeObject(ctx context.Context, file io.Writer, front []byte) error {
	const bufferBytes = 256 << 10
	out := bufio.NewWriterSize(file, bufferBytes)
	_, _ = out.Write(front) // The buffer keeps its first error for Flush.
	for i := range o.chunks {
		chunk, err := o.outgoing(i)
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return err
		}
		for _, part := range chunk.parts {
			_, _ = out.Write(part)
		}
	}
	return out.Flush()
}

// openObject is an object whose index has been read.
type openObject struct {
	object.File
	storedObject
	summary []byte
	entries []indexEntry
	// start is the offset of the first chunk.
	start int64
}

func (s ShuffleStore) open(ctx context.Context, stored storedObject) (*openObject, error) {
	info := object.Info{Path: stored.path, Size: stored.size}
	if !object.IsLocal(info.Path) && stored.crc != 0 {
		info.Version = object.Immutable(stored.size, int64(stored.crc)) // The data cache then holds the index.
	}
	file, err := s.Objects.Open(ctx, info)
	if err != nil {
		return nil, err
	}
	o := &openObject{File: file, storedObject: stored}
	if err := o.readIndex(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return o, nil
}

// readIndex takes the header's word for the checksum if none is known.
func (o *openObject) readIndex() error {
	var h header
	headerBytes := int64(binary.Size(h))
	if err := binary.Read(io.NewSectionReader(o, 0, headerBytes), binary.LittleEndian, &h); err != nil {
		return err
	}
	o.start = headerBytes + int64(h.SummaryBytes) + int64(h.Chunks)*int64(binary.Size(indexEntry{}))
	if h.Magic != magic || o.start > o.size || (o.crc != 0 && o.crc != h.CRC) {
		return ErrChecksum
	}
	body := make([]byte, o.start-headerBytes)
	if _, err := o.ReadAt(body, headerBytes); err != nil {
		return err
	}
	if simd.Checksum(0, body) != h.CRC {
		return ErrChecksum
	}
	o.crc, o.summary = h.CRC, body[:h.SummaryBytes]
	o.entries = make([]indexEntry, h.Chunks)
	_, err := binary.Decode(body[h.SummaryBytes:], binary.LittleEndian, o.entries)
	return err
}

func (o *openObject) status(id OutputID) *Status {
	status := &Status{ID: id, Address: o.address()}
	for _, e := range o.entries {
		status.Partitions = append(status.Partitions, e.Partition)
		status.Sizes = append(status.Sizes, e.Size)
	}
	return status
}

// use calls read with the object at an address. A failure of the store as a whole is reported as errUnreachable.
func (s ShuffleStore) use(ctx context.Context, address string, read func(*openObject) error) error {
	stored, err := parseAddress(address)
	if err != nil {
		return err
	}
	o, err := s.open(ctx, stored)
	if err == nil {
		err = errors.Join(read(o), o.Close())
	}
	for _, ownFault := range []error{ErrChecksum, errMissing, fs.ErrNotExist, io.EOF, io.ErrUnexpectedEOF} {
		if err == nil || errors.Is(err, ownFault) {
			return err
		}
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}

// Fetch implements Source. It reads only the ranges that hold the chunks.
func (s ShuffleStore) Fetch(ctx context.Context, request Request, receive func(Delivery) error) error {
	return s.use(ctx, request.Address, func(o *openObject) error {
		spans := make([]object.Span, len(request.Chunks))
		for i, p := range request.Chunks {
			if int(p.Index) >= len(o.entries) {
				return errMissing
			}
			e := o.entries[p.Index]
			spans[i] = object.Span{From: o.start + e.Offset, To: o.start + e.Offset + e.Length}
		}
		if err := o.Prefetch(spans); err != nil {
			return err
		}
		for i, span := range spans {
			chunk := Encoded{Data: takeBuffer(int(span.To - span.From)), CRC: o.entries[request.Chunks[i].Index].CRC}
			if _, err := o.ReadAt(chunk.Data, span.From); err != nil {
				return err
			}
			if simd.Checksum(0, chunk.Data) != chunk.CRC {
				return ErrChecksum
			}
			if err := receive(Delivery{Encoded: chunk, Chunks: 1, WireBytes: int64(len(chunk.Data))}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Locate implements Source. Outputs that share an address in the store are the same one under several names.
func (s ShuffleStore) Locate(ctx context.Context, address string, outputs []OutputID, from, to int32) ([]Block, error) {
	var blocks []Block
	err := s.use(ctx, address, func(o *openObject) error {
		for _, id := range outputs {
			blocks = o.status(id).AppendBlocks(blocks, from, to)
		}
		return nil
	})
	if err != nil {
		return nil, Lost(outputs[0], address, err)
	}
	return blocks, nil
}

// Describe reads what an object holds. The status has no ID.
func (s ShuffleStore) Describe(ctx context.Context, file object.Info) (*Status, Label, error) {
	o, err := s.open(ctx, storedObject{path: file.Path, size: file.Size})
	if err != nil {
		return nil, Label{}, err
	}
	var about summary
	err = errors.Join(json.Unmarshal(o.summary, &about), o.Close())
	status := o.status(OutputID{})
	status.Rows = about.Rows
	return status, Label{
		Fingerprint: string(about.Fingerprint), Base: string(about.Base), Splits: string(about.Splits),
		Run: about.Run, Task: about.Task, Tasks: about.Tasks,
	}, err
}
