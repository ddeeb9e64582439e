package parquet

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var (
	errShortPage = errors.New("damaged page: it ends before its last value")
	errTimeRange = sqlerr.New(sqlerr.DatetimeOverflow, "a date or timestamp is out of range")
)

// decodePlain resets out to n plainly encoded values. out may be a view of data.
func (l *leaf) decodePlain(out *vector.Vector, data []byte, n int) error {
	if l.onlyNull {
		out.Reset(l.typ)
		for range n {
			out.AppendValue(types.Null)
		}
		return nil
	}
	err := l.decodeStored(out, data, n)
	if err == nil && l.julian && l.typ.Kind == types.Date {
		fromJulian(vector.Values[int32](out), 1)
	} else if err == nil && l.julian {
		fromJulian(vector.Values[int64](out), types.MicrosPerDay)
	}
	return err
}

func (l *leaf) decodeStored(out *vector.Vector, data []byte, n int) error {
	switch {
	case l.physical == parquet.Types.ByteArray:
		return l.decodeByteArrays(out, data, n)
	case l.physical == parquet.Types.Boolean:
		if len(data) < (n+7)/8 {
			return errShortPage
		}
		values := vector.Make[uint8](out, l.typ, n)
		for i := range values {
			values[i] = data[i/8] >> (i % 8) & 1
		}
		return nil
	case len(data) < n*l.size:
		return errShortPage
	}
	data = data[:n*l.size]
	switch l.physical {
	case parquet.Types.Int32:
		return l.decodeInt32s(out, data)
	case parquet.Types.Int64:
		return l.decodeInt64s(out, data)
	case parquet.Types.Int96:
		return l.decodeInt96s(out, data)
	case parquet.Types.Double:
		out.Wrap(l.typ, types.F64, data)
	case parquet.Types.Float:
		values := vector.Make[float64](out, l.typ, n)
		for i, bits := range vector.View[int32](data) {
			values[i] = float64(math.Float32frombits(uint32(bits)))
		}
	default:
		if l.typ.IsDecimal() && decodeNarrowDecimals(vector.Make[int64](out, l.typ, n), data, l.size) {
			return nil
		}
		out.Reset(l.typ)
		for i := range n {
			if err := l.appendBytes(out, data[i*l.size:][:l.size]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *leaf) decodeInt32s(out *vector.Vector, data []byte) error {
	stored := vector.View[int32](data)
	if l.typ.Layout() == types.I32 {
		out.Wrap(l.typ, types.I32, data)
		if l.typ.Kind == types.Date {
			return checkRange(types.Date, stored, types.MinDate, types.MaxDate)
		}
		return nil
	}
	values := vector.Make[int64](out, l.typ, len(stored))
	mask := int64(-1)
	if l.unsigned {
		mask = math.MaxUint32
	}
	for i, x := range stored[:len(values)] {
		values[i] = int64(x) & mask
	}
	if l.typ.Kind != types.Time {
		return nil
	}
	for i := range values {
		values[i] *= 1000
	}
	return checkRange(types.Time, values, 0, types.MicrosPerDay)
}

func checkRange[T vector.Word](k types.Kind, values []T, lo, hi int64) error {
	if len(values) == 0 {
		return nil
	}
	if least, greatest := simd.Extent(values); lo <= int64(least) && int64(greatest) <= hi {
		return nil
	}
	for _, x := range values {
		if (int64(x) < lo || int64(x) > hi) && types.InfiniteSign(k, int64(x)) == 0 {
			return errTimeRange
		}
	}
	return nil
}

// decodeInt64s may convert data in place.
func (l *leaf) decodeInt64s(out *vector.Vector, data []byte) error {
	const first, last = types.MinDate * types.MicrosPerDay, (types.MaxDate+1)*types.MicrosPerDay - 1
	stored := vector.View[int64](data)
	if l.typ.Kind == types.Interval {
		return l.decodeDurations(out, stored)
	}
	if l.unsigned {
		out.Reset(l.typ)
		for _, x := range stored {
			out.AppendWide(types.Int128{Lo: uint64(x)})
		}
		return nil
	}
	out.Wrap(l.typ, types.I64, data)
	switch {
	case !l.typ.Kind.IsInstant() && l.typ.Kind != types.Time:
		return nil
	case l.unit == unitMillis:
		err := checkRange(l.typ.Kind, stored, first/1000, last/1000)
		for i, x := range stored {
			if types.InfiniteSign(l.typ.Kind, x) == 0 {
				stored[i] *= 1000
			}
		}
		return err
	case l.unit == unitNanos:
		for i, x := range stored {
			micros, err := l.micros(x)
			if err != nil {
				return err
			}
			stored[i] = micros
		}
	}
	if l.typ.Kind == types.Time {
		return checkRange(types.Time, stored, 0, types.MicrosPerDay)
	}
	return checkRange(l.typ.Kind, stored, first, last)
}

// decodeInt96s reads nanoseconds of the day followed by a Julian day number.
func (l *leaf) decodeInt96s(out *vector.Vector, data []byte) error {
	values := vector.Make[int64](out, l.typ, len(data)/l.size)
	for i := range values {
		raw := data[i*l.size:]
		nanos, days := int64(binary.LittleEndian.Uint64(raw)), int64(binary.LittleEndian.Uint32(raw[8:]))+types.MinDate
		if days > types.MaxDate {
			return errTimeRange
		}
		micros, err := l.micros(nanos)
		if err != nil {
			return err
		}
		values[i] = days*types.MicrosPerDay + micros
	}
	return nil
}

func (l *leaf) decodeByteArrays(out *vector.Vector, data []byte, n int) error {
	if len(data) < 4*n {
		return errShortPage
	}
	out.Reset(l.typ)
	if l.typ.Kind != types.Numeric {
		return decodeStrings(out, data, n)
	}
	strings := vector.New(types.Of(types.Bytea))
	err := decodeStrings(strings, data, n)
	for i := 0; err == nil && i < n; i++ {
		err = l.appendBytes(out, strings.Bytes(i))
	}
	return err
}

// decodeStrings fills an empty vector with strings that each follow their length.
func decodeStrings(out *vector.Vector, data []byte, n int) error {
	const stride = 16
	text, offsets := vector.Resize(out.Data, len(data)+stride), vector.Resize(out.Offsets, n+1)
	end := 0
	for i := range n {
		if len(data) < 4 {
			return errShortPage
		}
		length := int(binary.LittleEndian.Uint32(data))
		data = data[4:]
		if length > len(data) {
			return errShortPage
		}
		if length <= stride && len(data) >= stride { // one move of a fixed size beats a call to copy
			*(*[stride]byte)(text[end:]) = [stride]byte(data)
		} else {
			copy(text[end:], data[:length])
		}
		data, end = data[length:], end+length
		offsets[i+1] = int64(end)
	}
	out.Data, out.Offsets, out.Len = text[:end], offsets, n
	return nil
}

// appendBytes adds a value that is stored as bytes.
func (l *leaf) appendBytes(out *vector.Vector, raw []byte) error {
	word := func(i int) int64 { return int64(binary.LittleEndian.Uint32(raw[4*i:])) }
	switch l.typ.Kind {
	case types.Numeric:
		return l.appendDecimal(out, raw)
	case types.UUID:
		out.AppendValue(types.TextValue(uuid.UUID(raw).String()))
	case types.Float4:
		out.AppendValue(types.FloatValue(halfFloat(binary.LittleEndian.Uint16(raw))))
	case types.Interval:
		span, err := types.Span{Months: word(0), Days: word(1), Micros: 1000 * word(2)}.Pack()
		out.AppendValue(types.Value{Bits: span})
		return err
	default:
		out.AppendBytes(raw)
	}
	return nil
}

func halfFloat(half uint16) float64 {
	sign, exponent, fraction := 1-2*float64(half>>15), int(half>>10&0x1f), float64(half&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	default:
		return math.NaN()
	}
}

// decodeNarrowDecimals reads big-endian integers of one size, and reports false if any needs more than 64 bits.
func decodeNarrowDecimals(dst []int64, data []byte, size int) bool {
	const word = 8
	if size < 1 || size > 2*word || len(data) < word {
		return false
	}
	if size <= word {
		shift, whole := uint(8*(word-size))&63, min((len(data)-word)/size+1, len(dst))
		for i := range dst[:whole] {
			dst[i] = int64(binary.BigEndian.Uint64(data[i*size:])) >> shift
		}
		for i := whole; i < len(dst); i++ { // a word from these would pass the end
			dst[i] = int64(binary.BigEndian.Uint64(data[len(data)-word:])<<(8*(i*size+word-len(data)))) >> shift
		}
		return true
	}
	var wide int64
	for i := range dst {
		dst[i] = int64(binary.BigEndian.Uint64(data[(i+1)*size-word:]))
		wide |= int64(binary.BigEndian.Uint64(data[i*size:]))>>(8*(2*word-size)) ^ dst[i]>>63
	}
	return wide == 0
}

// appendDecimal reads big-endian two's complement.
func (l *leaf) appendDecimal(out *vector.Vector, raw []byte) error {
	if l.typ.Free {
		l.appendWideDecimal(out, raw)
		return nil
	}
	var x types.Int128
	if len(raw) > 0 {
		x = types.Widen(int64(int8(raw[0])) >> 7)
	}
	for _, b := range raw {
		if x.Hi<<8>>8 != x.Hi {
			return types.ErrNumericOverflow
		}
		x = types.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(b)}
	}
	if !x.IsNarrow() && !x.Fits(l.typ.Precision) {
		return types.ErrNumericOverflow
	}
	out.AppendWide(x)
	return nil
}
