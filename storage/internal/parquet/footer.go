// Package parquet reads the flat columns of Parquet files. Arrow's library parses footers; pages are decoded here,
// into reused buffers and only for the rows that are wanted.
package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/apache/arrow/go/v17/parquet/metadata"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Footer is what a file says of itself. It does not change, and is safe for concurrent use.
type Footer struct {
	Fields []plan.Field
	Stats  map[string]plan.FieldStats
	Rows   int64
	Groups []Group
	leaves map[string]*leaf // the readable fields
}

// Group is a row group.
type Group struct {
	Rows   int64
	chunks []chunk // by leaf number
}

// chunk is one column of one row group.
type chunk struct {
	offset, size, plainSize int64
	codec                   compress.Compression
	values                  plan.Range
	allNull                 bool
}

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8
)

// ReadFooter reads the footer of a file of the given size.
func ReadFooter(file io.ReaderAt, size int64) (footer *Footer, err error) {
	defer func() { // the library panics on some damaged footers
		if cause := recover(); cause != nil {
			err = fmt.Errorf("damaged footer: %v", cause)
		}
	}()
	raw, err := footerBytes(file, size)
	if err != nil {
		return nil, err
	}
	meta, err := metadata.NewFileMetaData(raw, nil)
	if err != nil {
		return nil, fmt.Errorf("damaged footer: %w", err)
	}
	f := &Footer{Stats: map[string]plan.FieldStats{}}
	if f.Fields, f.leaves, err = readSchema(meta.Schema); err != nil {
		return nil, err
	}
	for _, l := range f.leaves { // some old writers compared strings and decimals wrongly
		column := meta.Schema.Column(l.number)
		l.rangesHold = meta.WriterVersion().HasCorrectStatistics(l.physical, column.LogicalType(), metadata.EncodedStatistics{}, column.SortOrder())
	}
	for i := range meta.RowGroups {
		if err := f.addGroup(file, meta, i, size); err != nil {
			return nil, fmt.Errorf("row group %d: %w", i, err)
		}
	}
	return f, nil
}

func footerBytes(file io.ReaderAt, size int64) ([]byte, error) {
	errNoMarker := errors.New("it is truncated or not Parquet: it does not end with the marker PAR1")
	var trailer [trailerSize]byte
	if size < trailerSize+int64(len(magic)) {
		return nil, errNoMarker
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

func (f *Footer) addGroup(file io.ReaderAt, meta *metadata.FileMetaData, number int, fileSize int64) error {
	raw := meta.RowGroups[number]
	group := Group{Rows: raw.NumRows, chunks: make([]chunk, len(raw.Columns))}
	for name, l := range f.leaves {
		column := raw.Columns[l.number]
		if column.MetaData == nil || column.GetFilePath() != "" {
			return sqlerr.Unsupported(`a column that is encrypted or in another file, such as "%s",`, name)
		}
		m := column.MetaData
		c := chunk{offset: m.DataPageOffset, size: m.TotalCompressedSize, plainSize: m.TotalUncompressedSize, codec: compress.Compression(m.Codec)}
		if at := m.GetDictionaryPageOffset(); at > 0 && (at < c.offset || c.offset == 0) {
			c.offset = at
		}
		if c.offset < 0 || c.size < 0 || c.offset > fileSize-c.size || group.Rows < 0 || m.NumValues != group.Rows {
			return fmt.Errorf(`column "%s" lies outside the file or has the wrong number of values`, name)
		}
		var stats plan.FieldStats
		if s := m.Statistics; s != nil {
			// The older pair of fields was compared as signed bytes, which is right only for signed numbers.
			if c.values = l.decodeRange(s.MinValue, s.MaxValue); !c.values.Known && l.signed {
				c.values = l.decodeRange(s.Min, s.Max)
			}
			c.allNull = s.GetNullCount() == group.Rows
			stats = plan.FieldStats{Range: c.values, Distinct: float64(s.GetDistinctCount()), Nulls: float64(s.GetNullCount()) / float64(max(group.Rows, 1))}
		}
		if number < sampledGroups {
			stats.Distinct = cmp.Or(stats.Distinct, c.dictionaryLength(file))
		} else {
			stats.Distinct = cmp.Or(stats.Distinct, min(f.Stats[name].Distinct, float64(group.Rows)))
		}
		stats.Width = l.width(c, group.Rows)
		group.chunks[l.number], f.Stats[name] = c, f.Stats[name].Merge(l.typ, f.Rows, stats, group.Rows)
	}
	f.Groups, f.Rows = append(f.Groups, group), f.Rows+group.Rows
	return nil
}
