package parquet

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/parquet"
	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A row group ends at whichever of these it reaches first.
const (
	groupRows  = 60 * vector.BatchSize
	groupBytes = 64 << 20
)

// Writer writes one file. It belongs to one goroutine.
type Writer struct {
	// Summaries describe each field's values so far, and are whole after Close.
	Summaries  []Summary
	Rows, Size int64

	out io.Writer
	// fields has the nearest decimal in the place of a Free numeric, from the first row group on.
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
	switch k := t.Kind.Element(); {
	case t.Kind.IsArray():
		return StoredType(t.Element()).Array()
	case k == types.Numeric:
		return t
	case k == types.Interval || (k >= types.Char && k != types.UUID):
		return types.Of(types.Text)
	default:
		return types.Of(k)
	}
}

// NewWriter starts a file whose fields have stored types. A Free numeric that has no Precision gets the
// scale that suits its values. It encodes as many columns at once as parallel says.
func NewWriter(out io.Writer, fields []tabular.Field, parallel int) *Writer {
	w := &Writer{out: out, fields: slices.Clone(fields), Summaries: make([]Summary, len(fields)), pending: vector.Blank(len(fields)), parallel: parallel}
	for i, f := range fields {
		w.pending.Cols[i].Reset(f.Type)
	}
	return w
}

// Footprint returns the bytes held.
func (w *Writer) Footprint() int64 { return w.pending.Footprint() }

// Write adds rows.
func (w *Writer) Write(b *vector.Batch) error {
	if w.pending.Append(b); w.pending.Len < groupRows && w.pending.Size() < groupBytes {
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
		if f.Type.Free {
			w.fields[i].Type = NearestDecimal(f.Type)
		}
	}
	if w.pending.Len == 0 {
		return nil
	}
	var columns []record
	var plainSize int64
	for first := 0; first < len(w.fields); first += 4 * w.parallel {
		vectors := slices.Clone(w.pending.Cols[first:min(first+4*w.parallel, len(w.fields))])
		exact := make([]*vector.Vector, len(vectors))
		for i, v := range vectors {
			if v.Type.Free {
				vectors[i], exact[i] = splitNumbers(v, w.fields[first+i].Type)
			}
		}
		for i, e := range w.encode(vectors) {
			column := e.describe(w.fields[first+i], w.offset())
			columns, plainSize = append(columns, column), plainSize+e.plainSize
			w.summarize(first+i, e.Summary)
			if err := w.write(e.out); err != nil {
				return err
			}
			if exact[i] != nil {
				e.encode(exact[i])
				column[extensionField] = record{1: w.offset(), 2: int64(len(e.out)), 3: e.plainSize}
				if err := w.write(e.out); err != nil {
					return err
				}
			}
			encoders.Put(e)
		}
	}
	w.groups = append(w.groups, record{1: columns, 2: plainSize, 3: int64(w.pending.Len)})
	w.Rows += int64(w.pending.Len)
	w.pending.Reset()
	return nil
}

// offset returns where the next bytes go.
func (w *Writer) offset() int64 { return max(w.Size, int64(len(magic))) }

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func (w *Writer) encode(columns []*vector.Vector) []*encoder {
	var group errgroup.Group
	group.SetLimit(w.parallel)
	done := make([]*encoder, len(columns))
	for i, v := range columns {
		if done[i], _ = encoders.Get().(*encoder); w.parallel == 1 {
			done[i].encode(v)
			continue
		}
		group.Go(func() error { done[i].encode(v); return nil })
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
		name := f.Name
		if f.Type.Kind.IsArray() {
			list := annotate(record{3: optional, 4: name, 5: 1}, annotation{logical: logicalList}, record{})
			schema, name = append(schema, list, record{3: repeated, 4: "list", 5: 1}), "element"
		}
		leaf := leafElement(name, f.Type.Element())
		if w.pending.Cols[i].Type.Free {
			leaf[extensionField] = true
		}
		schema, orders = append(schema, leaf), append(orders, record{1: record{}})
	}
	footer := record{1: 1, 2: schema, 3: w.Rows, 4: w.groups, 6: "zarrow version 1.0.0 (build 1)", 7: orders}.appendTo(nil)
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
	utc := t.Kind == types.Timestamptz
	clock := record{1: utc, 2: record{unitMicros: record{}}}
	switch t.Kind {
	case types.Int2:
		return annotate(e, annotation{logical: logicalInteger, bits: 16, signed: true}, record{1: int8(16), 2: true})
	case types.Numeric:
		e[7], e[8] = int(t.Scale), int(t.Precision)
		return annotate(e, annotation{logical: logicalDecimal}, record{1: e[7], 2: e[8]})
	case types.Time:
		return annotate(e, annotation{logical: logicalTime, unit: unitMicros}, clock)
	case types.Timestamp, types.Timestamptz:
		return annotate(e, annotation{logical: logicalTimestamp, unit: unitMicros, utc: utc}, clock)
	}
	if logical := map[types.Kind]int{types.Text: logicalString, types.Date: logicalDate, types.UUID: logicalUUID}[t.Kind]; logical != 0 {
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
