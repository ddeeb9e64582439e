package parquet

import (
	"errors"
	"hash/crc32"
	"io"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Limits on one page, far above what writers produce, so that a damaged header cannot claim all memory.
const (
	maxHeaderBytes = 16 << 20
	maxPageBytes   = 1 << 30
	maxPageRows    = 1 << 25
)

// readAhead is how much of a chunk is read at a time. It takes the usual chunk whole, and a row group of any size fits
// in memory.
const readAhead = 4 << 20

// headerAhead is how much is read at a time where the cache may have the pages, so that only their headers are needed.
const headerAhead = 1 << 10

// pageStream gives a chunk's pages as they are stored. After each header, call either body or skip.
type pageStream struct {
	file io.ReaderAt
	// unread is the part of buffer that comes next. The rest of the chunk lies in the file from at up to end.
	buffer, unread []byte
	at, end        int64
	ahead          int
	// following, unless it is empty, is where the stream goes on after end.
	following object.Span
}

func (s *pageStream) reset(file io.ReaderAt, c chunk, ahead int) {
	*s = pageStream{file: file, buffer: s.buffer, at: c.offset, end: c.offset + c.size, ahead: ahead}
}

func (s *pageStream) remaining() int64 { return int64(len(s.unread)) + s.end - s.at }

func (s *pageStream) offset() int64 { return s.at - int64(len(s.unread)) }

// fill makes unread hold n bytes, or all that remain.
func (s *pageStream) fill(n int) error {
	kept := len(s.unread)
	if kept >= n || s.at == s.end {
		return nil
	}
	s.buffer = vector.Resize(s.buffer[:0], int(min(int64(max(n, s.ahead)), s.remaining())))
	copy(s.buffer, s.unread)
	read, err := s.file.ReadAt(s.buffer[kept:], s.at)
	s.unread, s.at = s.buffer[:kept+read], s.at+int64(read)
	return err
}

// header spoils the last body.
func (s *pageStream) header() (header, error) {
	if s.remaining() == 0 && s.following.To > 0 {
		s.at, s.end, s.following = s.following.From, s.following.To, object.Span{}
	}
	h, rest, err := readHeader(s.unread)
	for err != nil && s.at < s.end && len(s.unread) < maxHeaderBytes { // nothing tells a header's length but reading it
		if err := s.fill(2*len(s.unread) + 1); err != nil {
			return h, err
		}
		h, rest, err = readHeader(s.unread)
	}
	s.unread = rest
	switch {
	case err != nil:
		return h, err
	case int64(h.size) > s.remaining() || h.repetitionBytes+h.levelBytes > min(h.size, h.plainSize):
		return h, errHeader
	case h.plainSize > maxPageBytes || h.values > maxPageRows:
		return h, sqlerr.New(sqlerr.ProgramLimitExceeded, "a page claims more than 1GB or %d values", maxPageRows)
	}
	return h, nil
}

func (s *pageStream) body(h header) ([]byte, error) {
	if err := s.fill(h.size); err != nil {
		return nil, err
	}
	body := s.unread[:h.size]
	s.unread = s.unread[h.size:]
	if h.hasCRC && crc32.ChecksumIEEE(body) != h.crc {
		return nil, errors.New("damaged page: it fails its checksum")
	}
	return body, nil
}

func (s *pageStream) skip(h header) {
	held := min(h.size, len(s.unread))
	s.unread, s.at = s.unread[held:], s.at+int64(h.size-held)
}
