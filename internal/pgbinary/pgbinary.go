// Package pgbinary reads and writes values in PostgreSQL's binary format, as its protocol and COPY carry them.
package pgbinary

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// PostgreSQL counts time from 2000-01-01.
const (
	epochDays   = types.Year2000
	epochMicros = epochDays * types.MicrosPerDay
)

const jsonbVersion = 1

var order = binary.BigEndian

// AppendSized appends any value after its length.
func AppendSized(dst []byte, t types.Type, v types.Value) []byte {
	dst = order.AppendUint32(dst, math.MaxUint32)
	if start := len(dst); !v.Null {
		dst = Append(dst, t, v)
		order.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

// Append appends a value that is not NULL.
func Append(dst []byte, t types.Type, v types.Value) []byte {
	if isOID(t) {
		return order.AppendUint32(dst, uint32(v.Int()))
	} else if out, ok := types.Send(dst, t, v); ok {
		return out
	} else if t.Kind.IsRange() {
		return appendRange(dst, v.Range(t.Kind))
	} else if t.Kind.IsNano() {
		t, v = types.Of(t.Kind.InMicros()), types.IntValue(types.NanosToMicros(v.Int()))
	}
	switch t.Kind {
	case types.Bool:
		return append(dst, byte(v.Int()))
	case types.Int2:
		return order.AppendUint16(dst, uint16(v.Int()))
	case types.Int4:
		return order.AppendUint32(dst, uint32(v.Int()))
	case types.Int8, types.Time, types.Float8:
		return order.AppendUint64(dst, v.Bits.Lo)
	case types.Float4:
		return order.AppendUint32(dst, math.Float32bits(float32(v.Float())))
	case types.Numeric:
		return appendNumeric(dst, types.Standard.Text(t, v))
	case types.Date:
		return order.AppendUint32(dst, uint32(sinceEpoch(t.Kind, v.Int(), epochDays)))
	case types.Timestamp, types.Timestamptz:
		return order.AppendUint64(dst, uint64(sinceEpoch(t.Kind, v.Int(), epochMicros)))
	case types.Interval:
		span := types.UnpackSpan(v.Bits)
		return order.AppendUint32(
			order.AppendUint32(order.AppendUint64(dst, uint64(span.Micros)), uint32(span.Days)), uint32(span.Months),
		)
	case types.UUID:
		id := uuid.MustParse(v.Str)
		return append(dst, id[:]...)
	case types.JSONB:
		return append(append(dst, jsonbVersion), v.Str...)
	case types.Record:
		fields := slices.Collect(types.Attributes(v))
		dst = order.AppendUint32(dst, uint32(len(fields)))
		for _, a := range fields {
			dst = AppendSized(order.AppendUint32(dst, a.Type.OID()), a.Type, a.Value)
		}
		return dst
	}
	if t.Kind.IsArray() {
		return appendArray(dst, t, v)
	}
	return append(dst, v.Str...)
}

func malformed(t types.Type) error {
	return sqlerr.New(sqlerr.InvalidBinary, "incorrect binary data format for type %s", t.Kind)
}

// CheckText refuses what text cannot hold.
func CheckText(raw []byte) error {
	if !utf8.Valid(raw) || bytes.IndexByte(raw, 0) >= 0 {
		return sqlerr.New(sqlerr.InvalidByteSequence, `invalid byte sequence for encoding "UTF8"`)
	}
	return nil
}

// Parse undoes Append.
func Parse(t types.Type, raw []byte) (types.Value, error) {
	switch size, receive := int(t.Kind.WireSize()), types.Receiver(t.Kind); {
	case receive != nil:
		if v, ok := receive(t, raw); ok {
			return v, nil
		}
		return types.Null, malformed(t)
	case t.Kind.IsRange():
		return parseRange(t, raw)
	case t.Kind.IsNano():
		micros, err := Parse(types.Of(t.Kind.InMicros()), raw)
		nanos, ok := types.MicrosToNanos(micros.Int())
		if err == nil && !ok {
			err = types.ErrNanosRange
		}
		return types.IntValue(nanos), err
	case isOID(t) && len(raw) == 4:
		return types.IntValue(int64(order.Uint32(raw))), nil
	case size > 0 && len(raw) == size:
		return parseFixed(t.Kind, raw)
	case size > 0, t.Kind == types.JSONB && !bytes.HasPrefix(raw, []byte{jsonbVersion}):
		return types.Null, malformed(t)
	case t.Kind.IsArray():
		return parseArray(t, raw)
	case t.Kind == types.Bytea:
		return types.TextValue(string(raw)), nil
	case t.Kind == types.JSONB:
		raw = raw[1:]
	case t.Kind == types.Numeric:
		text, err := NumericText(raw)
		raw = []byte(text)
		if err != nil {
			return types.Null, err
		}
	}
	v, err := types.Parse(t, string(raw))
	return v, cmp.Or(CheckText(raw), err)
}

// sinceEpoch gives an infinite value as the greatest or the least integer.
func sinceEpoch(k types.Kind, n, epoch int64) int64 {
	if sign := types.InfiniteSign(k, n); sign != 0 {
		return n + min(sign, 0)
	}
	return n - epoch
}

func parseFixed(k types.Kind, raw []byte) (types.Value, error) {
	n := int64(int8(raw[0]))
	for _, b := range raw[1:min(len(raw), 8)] {
		n = n<<8 | int64(b)
	}
	within := func(lo, hi, epoch int64) (types.Value, error) {
		if end := types.Infinity(k); k.IsInstant() && (n == end || n == -end-1) {
			return types.IntValue(max(n, -end)), nil
		}
		if n < lo-epoch || n > hi-epoch {
			return types.Null, sqlerr.New(sqlerr.DatetimeOverflow, "%s out of range", k)
		}
		return types.IntValue(n + epoch), nil
	}
	switch k {
	case types.Bool:
		return types.BoolValue(n != 0), nil
	case types.Float4:
		return types.FloatValue(float64(math.Float32frombits(uint32(n)))), nil
	case types.Float8:
		return types.FloatValue(math.Float64frombits(uint64(n))), nil
	case types.Date:
		return within(types.MinDate, types.MaxDate, epochDays)
	case types.Timestamp, types.Timestamptz:
		return within(types.MinDate*types.MicrosPerDay, types.MaxDate*types.MicrosPerDay, epochMicros)
	case types.Time:
		return within(0, types.MicrosPerDay, 0)
	case types.Interval:
		packed, err := types.Span{
			Micros: n, Days: int64(int32(order.Uint32(raw[8:]))), Months: int64(int32(order.Uint32(raw[12:]))),
		}.Pack()
		return types.Value{Bits: packed}, err
	case types.UUID:
		return types.TextValue(uuid.UUID(raw).String()), nil
	default:
		return types.IntValue(n), nil
	}
}

func isOID(t types.Type) bool { return t.Kind == types.Int8 && t.Alias != 0 }
