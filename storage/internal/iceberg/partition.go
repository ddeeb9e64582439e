package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/murmur3"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file prunes manifests and files by their partitions.

type partitionSpec struct {
	ID     int64            `json:"spec-id"`
	Fields []partitionField `json:"fields"`
}

type partitionField struct {
	Source    int32  `json:"source-id"`
	Transform string `json:"transform"`
	ID        int32  `json:"field-id"`
	Name      string `json:"name"`
}

func (v *version) spec(id int64) []partitionField {
	if i := slices.IndexFunc(v.Specs, func(s partitionSpec) bool { return s.ID == id }); i >= 0 {
		return v.Specs[i].Fields
	}
	return nil
}

// mayMatch reports whether partitions whose values lie within some bounds may hold a row that a scan wants.
func (v *version) mayMatch(spec int64, values []bounds, wanted []tabular.PruningPredicate) bool {
	for i, p := range v.spec(spec) {
		for _, b := range wanted {
			column := v.column(b.Field)
			if i < len(values) && column != nil && column.Mapping.ID == p.Source && !b.OrNull &&
				!p.admits(b, column.Type, values[i]) {
				return false
			}
		}
	}
	return true
}

// admits is true for a transform that it does not know.
func (p partitionField) admits(b tabular.PruningPredicate, t types.Type, values bounds) bool {
	name, width := p.transform()
	numbers := decodeRange(types.Of(types.Int8), values.lower, values.upper)
	switch {
	case name == "identity":
		return b.Admits(t, decodeRange(t, values.lower, values.upper))
	case name == "bucket" && width > 0 && numbers.Known && b.Test == nil && b.Outcome == function.Equal:
		return slices.ContainsFunc(b.Values, func(value types.Value) bool {
			hash, ok := hashOf(t, value)
			bucket := int64(hash&math.MaxInt32) % width
			return !ok || (numbers.Min.Int() <= bucket && bucket <= numbers.Max.Int())
		})
	case name == "truncate" && t.Kind == types.Text:
		r := decodeRange(t, values.lower, values.upper)
		r.Max.Str += "\xff"
		return b.Admits(t, r)
	case name == "truncate" && t.Kind.IsInteger() && numbers.Min.Int() >= 0 && numbers.Max.Int() < math.MaxInt32-width:
		numbers.Max = types.IntValue(numbers.Max.Int() + width - 1)
		return b.Admits(t, numbers)
	default:
		return b.Admits(t, periods(name, t, numbers))
	}
}

// periods returns the dates or timestamps within a range of years, months, days or hours since 1970.
func periods(unit string, t types.Type, numbers tabular.Range) tabular.Range {
	const secondsPerDay, farthest = 24 * 60 * 60, 1 << 22
	start := map[string]func(n int) time.Time{
		"year":  func(n int) time.Time { return time.Date(1970+n, 1, 1, 0, 0, 0, 0, time.UTC) },
		"month": func(n int) time.Time { return time.Date(1970, time.Month(1+n), 1, 0, 0, 0, 0, time.UTC) },
		"day":   func(n int) time.Time { return time.Date(1970, 1, 1+n, 0, 0, 0, 0, time.UTC) },
		"hour":  func(n int) time.Time { return time.Date(1970, 1, 1, n, 0, 0, 0, time.UTC) },
	}[unit]
	// Old writers rounded the times before 1970 the wrong way.
	if start == nil || !numbers.Known || numbers.Min.Int() < 1 || numbers.Max.Int() > farthest {
		return tabular.Range{}
	}
	from, until := start(int(numbers.Min.Int())), start(int(numbers.Max.Int())+1)
	switch {
	case t.Kind == types.Date:
		return tabular.Range{
			Known: true,
			Min:   types.IntValue(from.Unix() / secondsPerDay),
			Max:   types.IntValue((until.Unix() - 1) / secondsPerDay),
		}
	case (t.Kind == types.Timestamp || t.Kind == types.Timestamptz) && until.Year() < 100_000:
		return tabular.Range{
			Known: true, Min: types.IntValue(from.UnixMicro()), Max: types.IntValue(until.UnixMicro() - 1),
		}
	default:
		return tabular.Range{}
	}
}

// hashOf returns the hash by which a value is put in a bucket.
func hashOf(t types.Type, v types.Value) (_ uint32, ok bool) {
	switch k := t.Kind; {
	case k == types.Text, k == types.Bytea, k == types.UUID:
		return murmur3.StringSum32(v.Str), true
	case k.IsInteger(), k.IsInstant(), k == types.Time:
		return murmur3.Sum32(binary.LittleEndian.AppendUint64(nil, uint64(v.Int()))), true
	case t.IsDecimal():
		return murmur3.Sum32(encodeValue(t, v)), true
	default:
		return 0, false
	}
}

// identityText returns, in SQL's text form, the value of a partition whose transform is the identity.
func identityText(t types.Type, raw []byte) (_ *string, ok bool) {
	value, ok := decodeValue(t, raw)
	switch {
	case raw == nil:
		return nil, true
	case t.Kind == types.Bool:
		return new(strconv.FormatBool(value.IsTrue())), ok
	case t.Kind.IsFloat() && len(raw) == 4:
		return new(fmt.Sprint(float64(math.Float32frombits(binary.LittleEndian.Uint32(raw))))), true
	case t.Kind.IsFloat() && len(raw) == 8:
		return new(fmt.Sprint(math.Float64frombits(binary.LittleEndian.Uint64(raw)))), true
	case !ok:
		return nil, false
	default:
		return new(types.Standard.Text(t, value)), true
	}
}

// transform returns the transform's name, and its argument if it has one.
func (p partitionField) transform() (name string, width int64) {
	name, argument, _ := strings.Cut(strings.TrimSuffix(p.Transform, "]"), "[")
	width, _ = strconv.ParseInt(argument, 10, 64)
	return name, width
}
