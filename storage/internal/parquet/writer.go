package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A row group ends at whichever of these it reaches first.
const (
	groupRows      = 60 * vector.BatchSize
	mostGroupBytes = 64 << 20
)

// Writer writes one file. It belongs to one goroutine.
type Writer struct {
	// Summaries describe each field's values so far, and are whole after Close.
	Summaries  []Summary
	Rows, Size int64
	// Nearest gives the type that other engines see. A table format that has fewer than Parquet sets its own.
	Nearest func(types.Type) types.Type
	// Codec is one of WrittenCodecs. It may be changed before the first row.
	Codec compress.Compression
	// Budget, if positive, is the memory that the writer shares with others. A small one makes row groups smaller.
	Budget int64

	out io.Writer
	// fields has the types of the nearest values, from the first row group on. A struct or a map keeps its own, since
	// its leaves are split one by one.
	fields   []tabular.Field
	pending  *vector.Batch
	parallel int
	groups   []record
}

// Summary is what is known of some values.
type Summary struct {
	Range tabular.Range
	Nulls int64
}

// StoredType returns the type in which the values of t must be given to a Writer.
func StoredType(t types.Type) types.Type {
	switch k := t.Kind; {
	case t.Shape != "", k == types.Numeric:
		return t
	case k.IsArray():
		return StoredType(t.Element()).Array()
	case k.IsNumber(), k.IsInstant(), k.IsNano(),
		slices.Contains([]types.Kind{types.Bool, types.Bytea, types.Time, types.UUID}, k):
		return types.Of(k)
	default:
		return types.Of(types.Text)
	}
}

// NewWriter starts a file whose fields have stored types. A Free numeric that has no Precision gets the
// scale that suits its values. It encodes as many columns at once as parallel says.
func NewWriter(out io.Writer, fields []tabular.Field, parallel int) *Writer {
	w := &Writer{
		Summaries: make([]Summary, len(fields)), Codec: compress.Codecs.Snappy, Nearest: nearestInFile,
		out: out, fields: slices.Clone(fields), pending: vector.Blank(len(fields)), parallel: parallel,
	}
	for i, f := range fields {
		w.pending.Cols[i].Reset(f.Type)
	}
	return w
}

// Footprint returns the bytes held, and those that encoding them will take.
func (w *Writer) Footprint() int64 { return w.pending.Footprint() + w.pending.Size() }

func (w *Writer) groupBytes() int64 {
	const shareOfBudget, least = 32, 4 << 20
	if w.Budget <= 0 {
		return mostGroupBytes
	}
	return min(max(w.Budget/shareOfBudget, least), mostGroupBytes)
}

// Write adds rows.
func (w *Writer) Write(b *vector.Batch) error {
	w.pending.Append(b)
	if w.pending.Len < groupRows && w.pending.Size() < w.groupBytes() {
		return nil
	}
	return w.Flush()
}

func (w *Writer) write(data []byte) error {
	if w.Size == 0 {
		data = append([]byte(magic), data...)
	}
	w.Size += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

// Flush ends the row group.
func (w *Writer) Flush() error { return w.flush(false) }

func (w *Writer) flush(isLast bool) error {
	for i, f := range w.fields {
		if f.Type.Free && f.Type.Precision == 0 {
			f.Type.Precision, f.Type.Scale = types.MaxPrecision, uint8(fittingScale(w.pending.Cols[i], isLast))
			f.Type.Length = 0
		}
		if f.Type.Shape == "" {
			w.fields[i].Type = w.Nearest(f.Type)
		}
	}
	if w.pending.Len == 0 {
		return nil
	}
	var group rowGroup
	for first := 0; first < len(w.fields); first += 4 * w.parallel {
		if err := w.writeColumns(&group, first, min(first+4*w.parallel, len(w.fields))); err != nil {
			return err
		}
	}
	w.groups = append(w.groups, record{1: group.chunks, 2: group.plainSize, 3: int64(w.pending.Len)})
	w.Rows += int64(w.pending.Len)
	w.pending.Reset()
	return nil
}

type rowGroup struct {
	chunks    []record
	plainSize int64
}

// writeColumns encodes the fields from one up to another together, and writes them in order.
func (w *Writer) writeColumns(group *rowGroup, from, to int) (err error) {
	nearest, exact := make([]*vector.Vector, to-from), make([]*vector.Vector, to-from)
	for i, f := range w.fields[from:to] {
		if f.Type.Shape == "" {
			nearest[i], exact[i] = split(w.pending.Cols[from+i].Flat(new(vector.Vector)), f.Type)
		}
	}
	for i, e := range w.encode(nearest) {
		if f := w.fields[from+i]; f.Type.Shape != "" {
			err = cmp.Or(err, w.writeNested(group, e, f, w.pending.Cols[from+i]))
		} else {
			w.summarize(from+i, e.Summary)
			err = cmp.Or(err, w.writeFlat(group, e, f, exact[i]))
		}
		e.recycle()
	}
	return err
}

func (w *Writer) writeChunk(group *rowGroup, e *encoder, path []string) error {
	group.chunks, group.plainSize = append(group.chunks, e.describe(path, w.offset())), group.plainSize+e.plainSize
	return w.write(e.out)
}

// writeFlat writes what e has encoded, and then the second part of those values if they have one.
func (w *Writer) writeFlat(group *rowGroup, e *encoder, f tabular.Field, exact *vector.Vector) error {
	path := []string{f.Mapping.WrittenName(f.Name)}
	if f.Type.Kind.IsArray() {
		path = append(path, "list", "element")
	}
	if err := w.writeChunk(group, e, path); err != nil || exact == nil {
		return err
	}
	e.encode(exact)
	return w.writeExact(group, e)
}

// writeExact writes what e has encoded as the second part of the last chunk.
func (w *Writer) writeExact(group *rowGroup, e *encoder) error {
	group.chunks[len(group.chunks)-1][extensionField] = record{1: w.offset(), 2: int64(len(e.out)), 3: e.plainSize}
	return w.write(e.out)
}

func (w *Writer) writeNested(group *rowGroup, e *encoder, f tabular.Field, v *vector.Vector) error {
	s := w.newFieldShredder(f, new([]record))
	for i := range v.Len {
		if err := s.addRow(v, i, 0); err != nil {
			return sqlerr.In(err, `column "%s"`, f.Name)
		}
	}
	for _, l := range s.leaves {
		if err := w.writeLeaf(group, e, l); err != nil {
			return sqlerr.In(err, `column "%s"`, f.Name)
		}
	}
	return nil
}

func (w *Writer) writeLeaf(group *rowGroup, e *encoder, l *entries) error {
	nearest, exact, err := l.split()
	if err != nil {
		return err
	}
	e.encodeLeaf(nearest)
	if err := w.writeChunk(group, e, l.path); err != nil || exact == nil {
		return err
	}
	e.encodeLeaf(exact)
	return w.writeExact(group, e)
}

// offset returns where the next bytes go.
func (w *Writer) offset() int64 { return max(w.Size, int64(len(magic))) }

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// recycle leaves an encoder with large buffers to the collector, since nothing reserves for the pool.
func (e *encoder) recycle() {
	const mostKept = 8 << 20
	e.values, e.view = nil, vector.Vector{}
	if int64(cap(e.out)+cap(e.page))+e.present.Footprint() <= mostKept {
		encoders.Put(e)
	}
}

func (w *Writer) encode(columns []*vector.Vector) []*encoder {
	var group errgroup.Group
	group.SetLimit(w.parallel)
	done := make([]*encoder, len(columns))
	for i, v := range columns {
		done[i], _ = encoders.Get().(*encoder)
		done[i].codec = w.Codec
		switch {
		case v == nil:
		case w.parallel == 1:
			done[i].encode(v)
		default:
			group.Go(func() error { done[i].encode(v); return nil })
		}
	}
	_ = group.Wait() // none fails
	return done
}

func (w *Writer) summarize(field int, group Summary) {
	all := &w.Summaries[field]
	if all.Nulls == w.Rows {
		all.Range = group.Range
	} else if group.Nulls < int64(w.pending.Len) {
		all.Range = all.Range.Union(w.fields[field].Type, group.Range)
	}
	all.Nulls += group.Nulls
}

// Close writes the footer.
func (w *Writer) Close() error {
	if err := w.flush(true); err != nil {
		return err
	}
	schema, orders := []record{{4: "schema", 5: len(w.fields)}}, []record(nil)
	for i, f := range w.fields {
		first := len(schema)
		for range w.newFieldShredder(f, &schema).leaves {
			orders = append(orders, record{1: record{}})
		}
		if f.Mapping != nil {
			identify(schema[first:], f.Type.Nested(), f.Mapping)
		}
		if w.pending.Cols[i].Type != f.Type {
			schema[len(schema)-1][extensionField] = true
		}
	}
	footer := record{
		1: 1, 2: schema, 3: w.Rows, 4: w.groups, 6: "zarrow version 1.0.0 (build 1)", 7: orders,
	}.appendTo(nil)
	return w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
}

func physicalType(t types.Type) parquet.Type {
	const int32Precision = 9
	switch layout := t.Layout(); {
	case t.Kind == types.Bool:
		return parquet.Types.Boolean
	case t.Kind == types.Float4:
		return parquet.Types.Float
	case t.Kind == types.Float8:
		return parquet.Types.Double
	case layout == types.I32 || (t.Kind == types.Numeric && t.Precision <= int32Precision):
		return parquet.Types.Int32
	case layout == types.I64:
		return parquet.Types.Int64
	case layout == types.I128 || t.Kind == types.UUID:
		return parquet.Types.FixedLenByteArray
	default:
		return parquet.Types.ByteArray
	}
}

func leafElement(name string, t types.Type) record {
	e := record{1: int(physicalType(t)), 3: optional, 4: name}
	if physicalType(t) == parquet.Types.FixedLenByteArray {
		e[2] = 16
	}
	utc := t.Kind.InMicros() == types.Timestamptz
	clock := record{1: utc, 2: record{unitMicros: record{}}}
	switch t.Kind {
	case types.Int2:
		return annotate(e, annotation{logical: logicalInteger, bits: 16, signed: true}, record{1: int8(16), 2: true})
	case types.Numeric:
		e[7], e[8] = int(t.Scale), int(t.Precision)
		return annotate(e, annotation{logical: logicalDecimal}, record{1: e[7], 2: e[8]})
	case types.Time:
		return annotate(e, annotation{logical: logicalTime, unit: unitMicros}, clock)
	case types.TimestampNano, types.TimestamptzNano:
		clock[2] = record{unitNanos: record{}}
		return annotate(e, annotation{logical: logicalTimestamp, unit: unitNanos, utc: utc}, clock)
	case types.Timestamp, types.Timestamptz:
		return annotate(e, annotation{logical: logicalTimestamp, unit: unitMicros, utc: utc}, clock)
	}
	if logical := map[types.Kind]int{
		types.Text: logicalString, types.Date: logicalDate, types.UUID: logicalUUID,
	}[t.Kind]; logical != 0 {
		return annotate(e, annotation{logical: logical}, record{})
	}
	return e
}

// annotate gives an element a logical type, and the older annotation that means the same if there is one.
func annotate(e record, a annotation, parameters record) record {
	if converted := slices.Index(convertedTypes, a); converted >= 0 {
		e[6] = converted
	}
	e[10] = record{a.logical: parameters}
	return e
}

// identify gives the elements of one field their ids, and returns the elements that follow those.
func identify(elements []record, n types.Nested, m *tabular.Mapping) []record {
	const fieldID = 9
	if m != nil && m.ID != 0 {
		elements[0][fieldID] = int(m.ID)
	}
	elements = elements[1:]
	if n.Form == types.List || n.Form == types.Map { // The repeated group has no id.
		elements = elements[1:]
	}
	for i, part := range n.Parts {
		elements = identify(elements, part, m.Part(i))
	}
	return elements
}
