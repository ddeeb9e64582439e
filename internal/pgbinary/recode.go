package pgbinary

import (
	"cmp"
	"math"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Recode returns a value's bytes with each text in them converted, as between character sets.
func Recode(t types.Type, raw []byte, convert func([]byte) ([]byte, error)) ([]byte, error) {
	const word = 4
	r := &reader{container: t, rest: raw}
	var out []byte
	switch k := t.Kind; {
	case k.IsString(), k.IsJSON(), k == types.Enum, k == types.Unknown:
		return convert(raw)
	case k.IsArray():
		dimensions := min(max(r.word(), 0), types.MaxDimensions)
		r.rest = raw
		out = append(out, r.take(word*(3+2*dimensions))...)
	case k == types.Record:
		out = append(out, r.take(word)...)
	default:
		return raw, nil
	}
	for part := t.Element(); len(r.rest) > 0 && r.err == nil; {
		if t.Kind == types.Record {
			oid := r.take(word)
			part, _ = types.ByOID(order.Uint32(oid))
			out = append(out, oid...)
		}
		size := r.word()
		if size < 0 {
			out = order.AppendUint32(out, math.MaxUint32)
			continue
		}
		value, err := Recode(part, r.take(size), convert)
		out, r.err = append(order.AppendUint32(out, uint32(len(value))), value...), cmp.Or(r.err, err)
	}
	return out, r.err
}
