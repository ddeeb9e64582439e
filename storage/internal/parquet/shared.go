package parquet

import (
	"maps"
	"slices"

	"github.com/apache/arrow/go/v17/parquet/compress"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/team"
	"github.com/zarrowdb/zarrow/internal/vector"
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

// largePage is one that several members decompress together.
type largePage struct {
	offset    int64
	body      []byte
	plainSize int
	cache     *object.DecodedCache
}

// DecompressAll has each member of a team take some of the reader's columns, for all the rows of its group. If the
// group has enough readers, they then take each large page together, since most would otherwise wait for it.
func (r *Reader) DecompressAll(t *team.Team) SharedPages {
	const fewestForPieces = 4 // Finding the pieces is extra work.
	columns := r.sharable()
	parts, large := make([]SharedPages, len(columns)), make([][]largePage, len(columns))
	t.Each(len(columns), func(i int) {
		var p pages
		p.reset(columns[i].stream.file, columns[i].leaf, columns[i].chunk)
		parts[i], large[i] = p.decompressAll(r.parts >= fewestForPieces)
	})
	all := SharedPages{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	for _, page := range slices.Concat(large...) {
		plain := vector.Uncleared[byte](page.plainSize)
		if simd.DecodeSnappyInPieces(plain, page.body, 2*int(r.parts), t.Each) ||
			decompress(compress.Codecs.Snappy, plain, page.body) == nil {
			all[page.offset] = plain
			page.cache.Offer(page.offset, plain)
		}
	}
	return all
}

// isLarge picks out the pages that are slow to decompress. One that has hardly shrunk is mostly copied.
func (p *pages) isLarge(h header) bool {
	const least = 5 << 20
	return p.chunk.codec == compress.Codecs.Snappy && h.kind == dataPage && h.plainSize >= least &&
		h.size < h.plainSize/4*3 && p.cache.Get(p.stream.offset()) == nil
}

// decompressAll stops at a fault, and at more bytes than the footer has stated. A reader that comes so far meets
// either for itself.
func (p *pages) decompressAll(leavesLarge bool) (found SharedPages, large []largePage) {
	found = SharedPages{}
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
		if leavesLarge && p.isLarge(h) {
			body, err := p.stream.body(h)
			if err != nil {
				break
			}
			if p.stream.remaining() > 0 { // The stream will use its buffer again.
				body = slices.Clone(body)
			}
			large = append(large, largePage{offset, body, h.plainSize, p.cache})
			continue
		}
		page, err := p.inflate(new([]byte), h, levels)
		if err != nil {
			break
		}
		found[offset] = page
	}
	return found, large
}

// Use must come before the first batch.
func (r *Reader) Use(shared SharedPages) {
	for _, c := range r.sharable() {
		c.shared, c.stream.ahead = shared, headerAhead
	}
}
