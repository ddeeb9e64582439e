package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// notes are the keys and values in a footer, in which writers say what Parquet's own types cannot.
type notes map[string][]byte

// durations finds the leaves that Arrow has stored as bare integers, and returns their units by their numbers.
func (n notes) durations(elements []*element) map[int]int {
	isBare := func(e *element) bool { return parquet.Type(e.physical) == parquet.Types.Int64 && e.logical == 0 }
	if n["ARROW:schema"] == nil || !slices.ContainsFunc(elements, isBare) {
		return nil
	}
	raw, err := base64.StdEncoding.AppendDecode(nil, n["ARROW:schema"])
	const lengthAt = 4
	if err != nil || len(raw) < 2*lengthAt || int(binary.LittleEndian.Uint32(raw[lengthAt:])) > len(raw) {
		return nil
	}
	reader, err := ipc.NewReader(bytes.NewReader(raw))
	if err != nil { // It has a type that is newer than the library.
		return nil
	}
	defer reader.Release()
	units := map[int]int{}
	for i, t := range arrowLeaves(arrow.StructOf(reader.Schema().Fields()...)) {
		if duration, ok := t.(*arrow.DurationType); ok {
			units[i] = [...]int{unitSeconds, unitMillis, unitMicros, unitNanos}[duration.Unit]
		}
	}
	return units
}

func arrowLeaves(t arrow.DataType) (leaves []arrow.DataType) {
	nested, ok := t.(arrow.NestedType)
	if !ok {
		return []arrow.DataType{t}
	}
	for _, f := range nested.Fields() {
		leaves = append(leaves, arrowLeaves(f.Type)...)
	}
	return leaves
}

// isJulian follows Spark, which changed calendars in version 3.0, and for INT96 in 3.1, and can still write the old
// way.
func (n notes) isJulian(l *leaf) bool {
	version, key, changed := string(n["org.apache.spark.version"]), "legacyDateTime", "3.0"
	if l.physical == parquet.Types.Int96 {
		key, changed = "legacyINT96", "3.1"
	}
	_, isLegacy := n["org.apache.spark."+key]
	return l.typ.Kind.IsInstant() && version != "" && (isLegacy || version < changed)
}

// isVariant knows the variants that Spark wrote before Parquet had a type for them.
func (n notes) isVariant(s *shape) bool {
	return bytes.Contains(
		n["org.apache.spark.sql.parquet.row.metadata"], []byte(`"name":`+jsonb.Quote(s.name)+`,"type":"variant"`),
	)
}

// fromJulian moves each day before the reform of 1582 to the one that has its name in the Gregorian calendar.
func fromJulian[T vector.Word](values []T, perDay int64) {
	// The calendars agree in the third century. From there the Julian one gains three days in four centuries.
	const reform, marchOfYear0, century = -141427, -719470, 36525
	for i, x := range values {
		if day := types.FloorDiv(int64(x), perDay); types.MinDate <= day && day < reform {
			centuries := types.FloorDiv(day-marchOfYear0, century)
			values[i] -= T((centuries - types.FloorDiv(centuries, 4) - 2) * perDay)
		}
	}
}

func (l *leaf) decodeDurations(out *vector.Vector, stored []int64) error {
	factor := map[int]int64{unitSeconds: types.MicrosPerSecond, unitMillis: 1000, unitMicros: 1, unitNanos: 1}[l.unit]
	packed := vector.Make[types.Int128](out, l.typ, len(stored))
	for i, x := range stored {
		var err error
		if l.unit == unitNanos {
			x, err = l.micros(x)
		}
		if err != nil {
			return err
		}
		packed[i], err = (types.Span{Micros: x * factor}).Pack()
		if err != nil || x*factor/factor != x {
			return types.ErrIntervalRange
		}
	}
	return nil
}
