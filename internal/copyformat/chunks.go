package copyformat

import (
	"bytes"
	"io"
	"runtime"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file parses text on all cores. One goroutine cuts it into chunks and passes on their rows in order.

// chunk is what has been made of about a megabyte of lines, once done is closed.
type chunk struct {
	done     chan struct{}
	bytes    int
	batches  []*vector.Batch
	rejected []Rejected
	hasEnded bool
	err      error
}

func (f *Format) parseChunk(c *chunk, data []byte, firstLine int64) {
	defer close(c.done)
	defer sqlerr.Recover(&c.err)
	d := f.newDecoder(func(b *vector.Batch) error {
		kept := vector.Blank(len(b.Cols))
		kept.Len = b.Len
		for i, v := range b.Cols { // The decoder goes on with the new vectors.
			kept.Cols[i], b.Cols[i] = v, vector.New(f.fields[i].Type)
		}
		c.batches = append(c.batches, kept)
		return nil
	})
	if f.Reject != nil {
		d.setAside = func(line Rejected) error {
			c.rejected = append(c.rejected, line)
			return nil
		}
	}
	d.line = firstLine - 1
	c.hasEnded, c.err = d.readLines(data, f.header && firstLine == 1)
}

func (f *Format) passOn(c *chunk, emit vector.Emit) error {
	<-c.done
	for _, line := range c.rejected {
		if err := f.Reject(line); err != nil {
			return err
		}
	}
	for _, b := range c.batches {
		if err := emit(b); err != nil {
			return err
		}
	}
	return c.err
}

func (f *Format) decodeChunks(in io.Reader, emit vector.Emit) error {
	const mostHeld = 16 << 20
	var waiting []*chunk
	defer func() {
		for _, c := range waiting {
			<-c.done
		}
	}()
	chunker := csv.Chunker{Dialect: f.dialect, Source: in, Line: 1}
	held := 0
	for {
		firstLine := chunker.Line
		data, readErr := chunker.Next(nil)
		if len(data) > 0 {
			c := &chunk{done: make(chan struct{}), bytes: len(data)}
			waiting = append(waiting, c)
			held += c.bytes
			go f.parseChunk(c, data, firstLine)
		}
		for len(waiting) > 0 && (len(data) == 0 || len(waiting) > runtime.NumCPU() || held > mostHeld) {
			oldest := waiting[0]
			waiting, held = waiting[1:], held-oldest.bytes
			if err := f.passOn(oldest, emit); err != nil {
				return err
			}
			if oldest.hasEnded {
				_, err := io.Copy(io.Discard, in)
				return err
			}
		}
		if len(data) == 0 {
			return readErr
		}
	}
}

// Cut passes on text in chunks of whole lines, for Parse, as far as its end marker.
func (f *Format) Cut(in io.Reader, take func(data []byte, firstLine, lines int64) error) error {
	chunker := csv.Chunker{Dialect: f.dialect, Source: in, Line: 1}
	for data := []byte(nil); ; {
		firstLine := chunker.Line
		var err error
		data, err = chunker.Next(data)
		if len(data) == 0 {
			return err
		}
		if err := take(data, firstLine, chunker.Line-firstLine); err != nil {
			return err
		}
		if f.hasEnd(data, firstLine) {
			_, err := io.Copy(io.Discard, in)
			return err
		}
	}
}

// hasEnd parses a chunk only if one of its lines starts as the end marker does. That may be within quotes.
func (f *Format) hasEnd(data []byte, firstLine int64) bool {
	if !bytes.HasPrefix(data, []byte(endMarker)) && !bytes.Contains(data, []byte("\n"+endMarker)) &&
		!bytes.Contains(data, []byte("\r"+endMarker)) {
		return false
	}
	c := &chunk{done: make(chan struct{})}
	f.parseChunk(c, data, firstLine)
	return c.hasEnded
}

// Parse returns the rows of one of Cut's chunks.
func (f *Format) Parse(data []byte, firstLine int64) ([]*vector.Batch, error) {
	c := &chunk{done: make(chan struct{})}
	f.parseChunk(c, data, firstLine)
	return c.batches, c.err
}
