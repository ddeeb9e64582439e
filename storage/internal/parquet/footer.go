// Package parquet reads and writes Parquet files. Pages are decoded into reused buffers, and only for the rows that are
// wanted.
package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/metadata"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// Footer is what a file says of itself. It does not change, and is safe for concurrent use.
type Footer struct {
	Fields []tabular.Field
	// Stats has one for each field.
	Stats  []tabular.FieldStats
	Rows   int64
	Groups []Group

	size   int64
	shapes map[string]*shape // the readable fields
	// hasFinerLeaves is set if some leaf may hold more digits of a second than its type.
	hasFinerLeaves bool
}

// Group is a row group.
type Group struct {
	// First is the number of its first row within the file.
	First, Rows int64
	chunks      []chunk // by leaf number
}

// chunk is one column of one row group.
type chunk struct {
	offset, size, plainSize int64
	codec                   compress.Compression
	values                  tabular.Range
	allNull, noNulls        bool // as far as is known
	// These are zero where the file lacks them.
	pageRanges, pageLocations section
	bloom                     int64
	// exact is the second part of its values, if they have one.
	exact *chunk
}

type section struct{ offset, size int64 }

// chunkMetadata is a chunk as the footer has it.
type chunkMetadata struct {
	chunk
	entries, dictionary, nulls, distinct int64
	min, max, signedMin, signedMax, file []byte
	described                            bool
}

type groupMetadata struct {
	rows   int64
	chunks []chunkMetadata
}

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
)

var errFooter = errors.New("damaged footer")

// ReadFooter reads the footer of a file of the given size.
func ReadFooter(file object.File, size int64) (*Footer, error) {
	raw, err := footerBytes(file, size)
	if err != nil {
		return nil, err
	}
	var elements []*element
	var groups []groupMetadata
	var writer []byte
	written := notes{}
	t := &thrift{data: raw}
	t.read(targets{
		2: func() { elements = append(elements, readElement(t)) },
		4: func() { groups = append(groups, readGroup(t)) },
		5: func() {
			var key, value []byte
			t.read(targets{1: &key, 2: &value})
			written[string(key)] = value
		},
		6: &writer,
	})
	if t.failed {
		return nil, errFooter
	}
	f := &Footer{size: size}
	leaves, err := f.readSchema(elements, metadata.NewAppVersion(string(writer)), written)
	f.Stats = make([]tabular.FieldStats, len(f.Fields))
	if err == nil && len(groups) > 0 {
		err = countDistinct(file, &groups[0])
	}
	for i := 0; err == nil && i < len(groups); i++ {
		err = f.addGroup(groups[i], leaves)
		if err != nil {
			err = fmt.Errorf("row group %d: %w", i, err)
		}
	}
	return f, err
}

func footerBytes(file object.File, size int64) ([]byte, error) {
	const usualFooter = 64 << 10
	errNoMarker := errors.New("it is truncated or not Parquet: it does not end with the marker PAR1")
	var trailer [trailerSize]byte
	if size < trailerSize+int64(len(magic)) {
		return nil, errNoMarker
	}
	if err := file.Prefetch([]object.Span{{From: max(size-usualFooter, 0), To: size}}); err != nil {
		return nil, err
	}
	if _, err := file.ReadAt(trailer[:], size-trailerSize); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(trailer[:]))
	switch marker := string(trailer[4:]); {
	case marker == encryptedMagic:
		return nil, sqlerr.Unsupported("encrypted Parquet")
	case marker != magic:
		return nil, errNoMarker
	case length > size-trailerSize-int64(len(magic)):
		return nil, errors.New("it is truncated: its footer is longer than the file")
	}
	raw := make([]byte, length)
	_, err := file.ReadAt(raw, size-trailerSize-length)
	return raw, err
}

func readGroup(t *thrift) (g groupMetadata) {
	var c chunkMetadata
	var codec int

	statistics := targets{1: &c.signedMax, 2: &c.signedMin, 3: &c.nulls, 4: &c.distinct, 5: &c.max, 6: &c.min}
	column := targets{
		4:  &codec,
		5:  &c.entries,
		6:  &c.plainSize,
		7:  &c.size,
		9:  &c.offset,
		11: &c.dictionary,
		12: func() { t.read(statistics) },
		14: &c.bloom,
	}
	outer := targets{
		1: &c.file, 3: func() { c.described = true; t.read(column) },
		4: &c.pageLocations.offset, 5: &c.pageLocations.size, 6: &c.pageRanges.offset, 7: &c.pageRanges.size,
		extensionField: func() {
			c.exact = new(chunk)
			t.read(targets{1: &c.exact.offset, 2: &c.exact.size, 3: &c.exact.plainSize})
		},
	}
	t.read(targets{3: &g.rows, 1: func() {
		c = chunkMetadata{nulls: -1} // unless it says
		t.read(outer)
		if c.dictionary > 0 && (c.dictionary < c.offset || c.offset == 0) {
			c.offset = c.dictionary
		}
		c.codec = compress.Compression(codec)
		if c.exact != nil {
			c.exact.codec = c.codec
		}
		g.chunks = append(g.chunks, c)
	}})
	return g
}

func (f *Footer) holds(c *chunk) bool {
	return c.offset >= 0 && c.size >= 0 && c.offset <= f.size-c.size
}

func (f *Footer) addGroup(raw groupMetadata, leaves []*leaf) error {
	if len(raw.chunks) != len(leaves) || raw.rows < 0 || raw.rows > math.MaxInt64-f.Rows {
		return errFooter
	}
	group := Group{First: f.Rows, Rows: raw.rows}
	for i, l := range leaves {
		c := &raw.chunks[i]
		if !c.described || len(c.file) > 0 {
			return sqlerr.Unsupported(`a column that is encrypted or in another file, such as "%s",`, l.name)
		}
		if !f.holds(&c.chunk) || (c.exact != nil && !f.holds(c.exact)) || (l.repeated == 0 && c.entries != raw.rows) {
			return fmt.Errorf(`column "%s" lies outside the file or has the wrong number of values`, l.name)
		}
		// The older pair of fields was compared as signed bytes, which is right only for signed numbers.
		c.values = l.decodeRange(c.min, c.max)
		if !c.values.Known && l.signed {
			c.values = l.decodeRange(c.signedMin, c.signedMax)
		}
		c.allNull, c.noNulls = c.nulls == raw.rows, c.nulls == 0
		group.chunks = append(group.chunks, c.chunk)
	}
	for i, field := range f.Fields {
		s := f.shapes[field.Name]
		if s == nil {
			continue
		}
		if l := s.flat(); l != nil && !l.marked {
			c := &raw.chunks[l.number]
			stats := tabular.FieldStats{
				Range: c.values,
				Nulls: float64(max(c.nulls, 0)) / float64(max(raw.rows, 1)),
				Width: l.width(c.chunk, raw.rows),
			}
			stats.Distinct = cmp.Or(float64(c.distinct), min(f.Stats[i].Distinct, float64(raw.rows)))
			f.Stats[i] = f.Stats[i].Merge(l.typ, f.Rows, stats, raw.rows)
		}
	}
	f.Groups, f.Rows = append(f.Groups, group), f.Rows+group.Rows
	return nil
}

// Footprint returns about how many bytes the description of the row groups takes.
func (f *Footer) Footprint() (bytes int64) {
	const perChunk, perField = 192, 512
	for _, g := range f.Groups {
		for _, c := range g.chunks {
			bytes += perChunk + int64(len(c.values.Min.Str)+len(c.values.Max.Str))
		}
	}
	return bytes + perField*int64(len(f.Fields))
}
