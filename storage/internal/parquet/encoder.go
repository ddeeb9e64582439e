package parquet

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A page ends at about whichever of these it reaches first.
const (
	pageEntries = 12 * vector.BatchSize
	pageBytes   = 1 << 20
)

// encoder makes one column chunk. Its buffers serve one after another.
type encoder struct {
	codec compress.Compression
	Summary
	out                            []byte
	plainSize, entries, dataOffset int64

	// Levels are empty for a flat column with no NULLs. values holds the values that are not NULL.
	definitions, repetitions []int32
	defined, repeated        int32
	values                   *vector.Vector
	dictionary               dictionary
	coded                    bool

	present, view vector.Vector
	rows          []int32
	page, packed  []byte
}

func (e *encoder) encode(v *vector.Vector) {
	e.flatten(v)
	e.encodeEntries()
	if v.Type.Kind.IsArray() {
		e.Range = tabular.Range{}
	}
}

// encodeLeaf takes a leaf of a nested field.
func (e *encoder) encodeLeaf(l *entries) {
	e.definitions, e.repetitions, e.defined, e.repeated = l.definitions, l.repetitions, l.defined, l.repeated
	e.values, e.entries, e.Nulls = l.values, int64(len(l.definitions)), int64(len(l.definitions)-l.values.Len)
	if l.repeated == 0 {
		e.repetitions = nil
	}
	e.encodeEntries()
}

func (e *encoder) encodeEntries() {
	e.out, e.plainSize = e.out[:0], 0
	distinct := e.values
	e.coded = e.dictionary.build(e.values)
	if e.coded {
		distinct = &e.dictionary.values
		e.page = appendPlain(e.page[:0], distinct)
		e.addPage(record{1: dictionaryPage, 7: record{1: distinct.Len, 2: encodingPlain}})
	}
	e.dataOffset, e.Range = int64(len(e.out)), rangeOf(distinct)
	for from, value := 0, 0; from < int(e.entries); {
		to := min(from+e.entriesOfPage(value), int(e.entries))
		for to < len(e.repetitions) && e.repetitions[to] > 0 {
			to++
		}
		value, from = e.addDataPage(from, to, value), to
	}
}

// entriesOfPage returns how many to take for a page that starts at a value. Those that are NULL only make it smaller.
func (e *encoder) entriesOfPage(first int) int {
	if e.coded || e.values.Layout != types.Bytes {
		return pageEntries
	}
	ends := e.values.Offsets[first+1:]
	fitting, _ := slices.BinarySearch(ends, e.values.Offsets[first]+pageBytes)
	if fitting == len(ends) {
		return pageEntries
	}
	return min(fitting+1, pageEntries)
}

func (e *encoder) flatten(v *vector.Vector) {
	e.definitions, e.repetitions, e.rows = e.definitions[:0], e.repetitions[:0], e.rows[:0]
	e.values, e.defined, e.repeated, e.entries = v, 1, 1, int64(v.Len)
	e.present.Reset(v.Type.Element())
	if v.Type.Kind.IsArray() {
		e.flattenArrays(v)
	} else if v.Valid != nil {
		for i := range v.Len {
			e.definitions = append(e.definitions, int32(vector.Bit(!v.IsNull(i))))
			if !v.IsNull(i) {
				e.rows = append(e.rows, int32(i))
			}
		}
		e.present.AppendRows(v, e.rows)
		e.values = &e.present
	}
	e.Nulls = e.entries - int64(e.values.Len)
}

func (e *encoder) flattenArrays(v *vector.Vector) {
	const absent, empty, null, present = 0, 1, 2, 3
	add := func(repetition, definition int) {
		e.repetitions, e.definitions = append(e.repetitions, int32(repetition)),
			append(e.definitions, int32(definition))
	}
	for i := range v.Len {
		array, repetition := v.Peek(i), 0
		for element := range types.Elements(e.present.Type, array) {
			if element.Null {
				add(repetition, null)
			} else {
				add(repetition, present)
				e.present.AppendValue(element)
			}
			repetition = 1
		}
		if array.Null {
			add(0, absent)
		} else if repetition == 0 {
			add(0, empty)
		}
	}
	e.values, e.defined, e.entries = &e.present, present, int64(len(e.definitions))
}

// addDataPage takes the entries from from up to to, whose values start at first, and returns where those end.
func (e *encoder) addDataPage(from, to, first int) (last int) {
	addLevels := func(levels []byte) {
		e.page, e.packed = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(levels))), levels...), levels
	}
	e.page, last = e.page[:0], first
	if len(e.repetitions) > 0 {
		addLevels(appendPacked(e.packed[:0], e.repetitions[from:to], bits.Len32(uint32(e.repeated))))
	}
	if len(e.definitions) == 0 {
		addLevels(append(binary.AppendUvarint(e.packed[:0], uint64(to-from)<<1), 1))
		last += to - from
	} else {
		addLevels(appendPacked(e.packed[:0], e.definitions[from:to], bits.Len32(uint32(e.defined))))
		for _, level := range e.definitions[from:to] {
			last += vector.Bit(level == e.defined)
		}
	}
	encoding := encodingPlain
	if e.coded {
		width := bits.Len(uint(e.dictionary.values.Len-1) | 1)
		e.page = appendPacked(append(e.page, byte(width)), e.dictionary.codes[first:last], width)
		encoding = encodingDictionary
	} else {
		e.view.Slice(e.values, first, last)
		e.page = appendPlain(e.page, &e.view)
	}
	e.addPage(record{1: dataPage, 5: record{1: to - from, 2: encoding, 3: encodingRLE, 4: encodingRLE}})
	return last
}

func (e *encoder) addPage(head record) {
	e.packed = pack(e.codec, e.packed, e.page)
	head[2], head[3], head[4] = len(e.page), len(e.packed), int(int32(crc32.ChecksumIEEE(e.packed)))
	start := len(e.out)
	e.out = head.appendTo(e.out)
	e.plainSize += int64(len(e.out) - start + len(e.page))
	e.out = vector.AppendDoubling(e.out, e.packed)
}

// appendPacked appends values as one bit-packed run.
func appendPacked(dst []byte, values []int32, width int) []byte {
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	at, end := len(dst), len(dst)+groups*width
	dst = vector.Resize(dst, end+8)
	var word uint64
	var filled uint
	for _, x := range values {
		word |= uint64(x) << (filled & 63)
		filled += uint(width)
		if filled >= 32 {
			binary.LittleEndian.PutUint32(dst[at:], uint32(word))
			word, filled, at = word>>32, filled-32, at+4
		}
	}
	clear(dst[at:])
	binary.LittleEndian.PutUint32(dst[at:], uint32(word))
	return dst[:end]
}

// appendPlain takes a vector with no NULLs.
func appendPlain(dst []byte, v *vector.Vector) []byte {
	switch physical := physicalType(v.Type); {
	case physical == parquet.Types.Boolean:
		for i, b := range v.Data {
			if i%8 == 0 {
				dst = append(dst, 0)
			}
			dst[len(dst)-1] |= b << (i % 8)
		}
	case physical == parquet.Types.ByteArray:
		for i := range v.Len {
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(v.Bytes(i)))), v.Bytes(i)...)
		}
	case physical != parquet.Types.FixedLenByteArray && physical.ByteSize() == v.Layout.Width():
		dst = append(dst, v.Data...)
	default:
		for i := range v.Len {
			dst = appendConverted(dst, physical, v.Type, v.Peek(i))
		}
	}
	return dst
}

// appendConverted appends a fixed-width value that is stored otherwise than a vector holds it.
func appendConverted(dst []byte, physical parquet.Type, t types.Type, v types.Value) []byte {
	switch {
	case t.Kind == types.UUID:
		id := uuid.MustParse(v.Str)
		return append(dst, id[:]...)
	case physical == parquet.Types.Float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case physical == parquet.Types.FixedLenByteArray:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Bits.Hi)), v.Bits.Lo)
	default:
		return binary.LittleEndian.AppendUint64(dst, v.Bits.Lo)[:len(dst)+physical.ByteSize()]
	}
}

func rangeOf(v *vector.Vector) tabular.Range {
	const longest = 256
	var lo, hi int
	switch {
	case v.Len == 0:
		return tabular.Range{}
	case v.Layout == types.I32:
		lo, hi = extremes(vector.Values[int32](v))
	case v.Layout == types.I64:
		lo, hi = extremes(vector.Values[int64](v))
	default:
		for i := range v.Len {
			if vector.Compare(v, i, v, lo) < 0 {
				lo = i
			} else if vector.Compare(v, i, v, hi) > 0 {
				hi = i
			}
		}
	}
	r := tabular.Range{Known: true, Min: v.Value(lo), Max: v.Value(hi)}
	if len(r.Min.Str) > longest || len(r.Max.Str) > longest || (v.Layout == types.F64 && math.IsNaN(r.Max.Float())) {
		return tabular.Range{}
	}
	if v.Layout == types.F64 { // the format has a range enclose both zeros
		r.Min, r.Max = types.FloatValue(-(0 - r.Min.Float())), types.FloatValue(cmp.Or(r.Max.Float(), 0))
	}
	return r
}

func extremes[T vector.Word](values []T) (lo, hi int) {
	return slices.Index(values, slices.Min(values)), slices.Index(values, slices.Max(values))
}

// describe returns the footer's entry for the chunk.
func (e *encoder) describe(path []string, offset int64) record {
	t, stats := e.values.Type, record{3: e.Nulls}
	if e.Range.Known {
		stats[5], stats[6] = statistic(t, e.Range.Max), statistic(t, e.Range.Min)
	}
	column := record{
		1: int(physicalType(t)), 2: []int{encodingPlain, encodingRLE}, 3: path, 4: int(e.codec),
		5: e.entries, 6: e.plainSize, 7: int64(len(e.out)), 9: offset + e.dataOffset, 12: stats,
	}
	if e.coded {
		column[2] = []int{encodingPlain, encodingRLE, encodingDictionary}
		column[11] = offset
		stats[4] = int64(e.dictionary.values.Len)
	}
	return record{2: int64(0), 3: column}
}

func statistic(t types.Type, v types.Value) string {
	if physicalType(t) == parquet.Types.ByteArray {
		return v.Str
	}
	one := vector.New(t)
	one.AppendValue(v)
	return string(appendPlain(nil, one))
}
