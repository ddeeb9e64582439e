package csv

import (
	"bytes"
	"io"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

const (
	firstBytes = 256
	chunkBytes = 1 << 20
	growth     = 16
	// MaxRecord is the most bytes in a record.
	MaxRecord = 64 << 20
)

// Chunker cuts a stream between records, and never at a line break within quotes.
type Chunker struct {
	Dialect
	Source io.Reader
	// Line is the number of the first line of the next chunk.
	Line int64

	rest  []byte
	ended bool
	// size is how much to read. It starts small, since a table may have many thousands of small files.
	size int
}

// Next returns about a megabyte of whole records, reusing buffer. It returns nothing at the end.
func (c *Chunker) Next(buffer []byte) ([]byte, error) {
	buffer, c.rest = append(buffer[:0], c.rest...), c.rest[:0]
	c.size = max(c.size, firstBytes)
	for !c.ended {
		filled := len(buffer)
		if filled > MaxRecord {
			return nil, sqlerr.New(sqlerr.ProgramLimitExceeded,
				"line %d: a row is longer than 64MB, or a quoted field is never closed",
				c.Line,
			)
		}
		buffer = vector.Resize(buffer, max(c.size, 2*filled))
		for filled < len(buffer) && !c.ended { // io.ReadFull would hide a stream that breaks off
			n, err := c.Source.Read(buffer[filled:])
			filled, c.ended = filled+n, err == io.EOF
			if err != nil && !c.ended {
				return nil, err
			}
		}
		buffer = buffer[:filled]
		if c.ended {
			break
		}
		if c.size < chunkBytes {
			c.size *= growth
			continue
		}
		if end := c.LastBoundary(buffer); end > 0 {
			buffer, c.rest = buffer[:end], append(c.rest, buffer[end:]...)
			break
		}
	}
	c.Line += Lines(buffer)
	return buffer, nil
}

// Ended reports whether the last chunk has been returned.
func (c *Chunker) Ended() bool { return c.ended }

// LastBoundary returns where the last record that is surely whole ends.
func (d Dialect) LastBoundary(data []byte) (end int) {
	data = bytes.TrimSuffix(data, []byte{'\r'}) // its LF may follow
	for at := 0; at < len(data); at++ {
		quote := len(data)
		if next := bytes.IndexByte(data[at:], d.Quote); next >= 0 && d.Quote != 0 {
			quote = at + next
		}
		for i := quote - 1; i >= at; i-- {
			if isLineEnd(data[i]) {
				end = i + 1
				break
			}
		}
		at = quote
		if quote < len(data) && d.startsField(data, quote) {
			at, _ = d.closingQuote(data, quote+1)
			if at < 0 {
				break
			}
		}
	}
	return end
}

func (d Dialect) startsField(data []byte, at int) bool {
	for d.Padded && at > 0 && data[at-1] == ' ' {
		at--
	}
	return at == 0 || data[at-1] == d.Delimiter || isLineEnd(data[at-1])
}
