package parquet

import (
	"maps"

	"github.com/apache/arrow/go/v17/parquet/compress"

	"github.com/zarrowdb/zarrow/internal/team"
)

// This file serves the tasks that share a small row group. Many writers give such a group one page for each column,
// which every task would have to decompress whole.

// SharedPages holds a row group's decompressed pages by their offsets. Nothing may change it.
type SharedPages map[int64][]byte

// sharable returns the columns whose pages could be shared.
func (r *Reader) sharable() (columns []*column) {
	for _, c := range r.columns {
		if c != nil && c.chunk.codec != compress.Codecs.Uncompressed {
			columns = append(columns, c)
		}
	}
	return columns
}

// Parts returns how many readers like this one its row group has.
func (r *Reader) Parts() int64 { return r.parts }

// SharedBytes returns about what DecompressAll would hold.
func (r *Reader) SharedBytes() (bytes int64) {
	for _, c := range r.sharable() {
		bytes += max(c.chunk.plainSize, 0)
	}
	return bytes
}

// DecompressAll has each member of a team take some of the reader's columns, for all the rows of its group.
func (r *Reader) DecompressAll(t *team.Team) SharedPages {
	columns := r.sharable()
	parts := make([]SharedPages, len(columns))
	t.Each(len(columns), func(i int) {
		var p pages
		p.reset(columns[i].stream.file, columns[i].leaf, columns[i].chunk)
		parts[i] = p.decompressAll()
	})
	all := SharedPages{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// decompressAll stops at a fault, and at more bytes than the footer has stated. A reader that comes so far meets
// either for itself.
func (p *pages) decompressAll() SharedPages {
	found := SharedPages{}
	for room := p.chunk.plainSize; p.stream.remaining() > 0; {
		h, err := p.stream.header()
		room -= int64(h.plainSize)
		if err != nil || room < 0 {
			break
		}
		levels, offset := h.repetitionBytes+h.levelBytes, p.stream.offset()
		if h.plainSize == levels || (h.kind != dataPage && h.kind != dictionaryPage && !h.compressed) {
			p.stream.skip(h)
			continue
		}
		page, err := p.inflate(new([]byte), h, levels)
		if err != nil {
			break
		}
		found[offset] = page
	}
	return found
}

// Use must come before the first batch.
func (r *Reader) Use(shared SharedPages) {
	for _, c := range r.sharable() {
		c.shared, c.stream.ahead = shared, headerAhead
	}
}
