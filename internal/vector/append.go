package vector

import (
	"encoding/binary"
	"slices"

	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/types"
)

// AppendBytes adds one string.
func (v *Vector) AppendBytes(s []byte) {
	v.Data = append(v.Data, s...)
	v.EndString()
}

// EndString adds, as one string, the bytes appended to Data since the last one.
func (v *Vector) EndString() {
	v.Offsets = append(v.Offsets, int64(len(v.Data)))
	v.addRows(1)
}

// AppendWide adds one numeric, and widens v if it must.
func (v *Vector) AppendWide(x types.Int128) {
	if v.Layout == types.I64 && x.IsNarrow() {
		v.Data = binary.NativeEndian.AppendUint64(v.Data, x.Lo)
		v.addRows(1)
		return
	}
	v.widen()
	Extend[types.Int128](v, 1)[0] = x
}

// AppendNumber adds one value to a Free numeric.
func (v *Vector) AppendNumber(n numeric.Number) {
	v.Data = n.Encode(v.Data)
	v.EndString()
}

// AppendShort is AppendNumber for a short value.
func (v *Vector) AppendShort(n numeric.Short) {
	v.Data = n.Encode(v.Data)
	v.EndString()
}

// AppendValue adds one value. It is for constants and results, not for inner loops.
func (v *Vector) AppendValue(x types.Value) { v.AppendFrom(&x) }

// AppendFrom is AppendValue without a copy of the Value.
func (v *Vector) AppendFrom(x *types.Value) {
	switch v.Layout {
	case types.U8:
		v.Data = append(v.Data, uint8(x.Bits.Lo))
		v.addRows(1)
	case types.I32:
		v.Data = binary.NativeEndian.AppendUint32(v.Data, uint32(x.Bits.Lo))
		v.addRows(1)
	case types.F64:
		v.Data = binary.NativeEndian.AppendUint64(v.Data, x.Bits.Lo)
		v.addRows(1)
	case types.Bytes:
		if v.Children != nil && x.Null {
			v.appendNestedNull()
			break
		}
		if v.Children != nil {
			v.flatten()
		}
		v.Data = append(v.Data, x.Str...)
		v.EndString()
	default:
		v.AppendWide(x.Bits)
	}
	if x.Null {
		v.SetNull(v.Len - 1)
	}
}

// Repeat resets v to n copies of x. Copies of a string share its bytes.
func (v *Vector) Repeat(t types.Type, x types.Value, n int) {
	one := New(t)
	one.AppendValue(x)
	one.Seal()
	v.Pick(one, make([]int32, n))
}

func (v *Vector) widen() {
	if v.Layout == types.I128 {
		return
	}
	v.Data, v.Layout = resizeBytes(v.Data, 16*v.Len), types.I128
	narrow, wide := View[int64](v.Data), View[types.Int128](v.Data)
	for i := v.Len - 1; i >= 0; i-- {
		wide[i] = types.Widen(narrow[i])
	}
}

// Append copies all of src to the end of v.
func (v *Vector) Append(src *Vector) {
	if src.Layout != v.Layout || src.Dict != nil || src.Children != nil || v.Children != nil {
		v.AppendRows(src, Identity(src.Len))
		return
	}
	start := v.Len
	if v.Layout == types.Bytes {
		shift := int64(len(v.Data)) - src.Offsets[0]
		v.Data = AppendDoubling(v.Data, src.Data[src.Offsets[0]:src.Offsets[src.Len]])
		v.Offsets = Resize(v.Offsets, start+src.Len+1)
		for i, end := range src.Offsets[1:] {
			v.Offsets[start+1+i] = end + shift
		}
	} else {
		v.Data = AppendDoubling(v.Data, src.Data)
	}
	v.addRows(src.Len)
	v.copyNulls(start, src, 0, src.Len)
}

// AppendDoubling is append with faster growth: append adds only a quarter to a large slice.
func AppendDoubling(dst, src []byte) []byte {
	end := len(dst)
	dst = resizeBytes(dst, end+len(src))
	copy(dst[end:], src)
	return dst
}

// AppendRows copies the given rows of src to the end of v.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	start := v.Len
	switch {
	case src.Layout == types.Bytes:
		v.appendStrings(src, rows)
	case src.Layout == types.U8:
		Gather(Extend[uint8](v, len(rows)), src.Data, rows)
	case src.Layout == types.I32:
		Gather(Extend[int32](v, len(rows)), Values[int32](src), rows)
	case src.Layout == types.I128:
		v.widen()
		Gather(Extend[types.Int128](v, len(rows)), Values[types.Int128](src), rows)
	case v.Layout == types.I128:
		for _, row := range rows {
			v.AppendWide(src.Wide(int(row)))
		}
	default:
		Gather(Extend[int64](v, len(rows)), Values[int64](src), rows)
	}
	v.pickNulls(start, src, rows)
}

// Gather sets dst[i] to src[rows[i]].
func Gather[T Fixed](dst, src []T, rows []int32) {
	const few = 48
	dst = dst[:len(rows)]
	switch size := sizeOf[T](); {
	case len(rows) >= few && size == 4:
		simd.Gather(View[int32](Raw(dst)), View[int32](Raw(src)), rows)
	case len(rows) >= few && size == 8:
		simd.Gather(View[int64](Raw(dst)), View[int64](Raw(src)), rows)
	default:
		for i, row := range rows {
			dst[i] = src[row]
		}
	}
}

func (v *Vector) appendStrings(src *Vector, rows []int32) {
	if v.Children != nil || src.IsNested() {
		v.appendNested(src, rows)
		return
	}
	if src.Dict == nil {
		v.appendEntries(src, rows)
		return
	}
	var buffer [128]int32
	for some := range slices.Chunk(rows, len(buffer)) {
		codes := buffer[:len(some)]
		Gather(codes, src.Codes, some)
		v.appendEntries(src.Dict, codes)
	}
}

// appendEntries copies strings from a vector that has no dictionary.
func (v *Vector) appendEntries(src *Vector, rows []int32) {
	const stride = 32
	from, starts := src.Data, src.Offsets
	v.Offsets = Resize(v.Offsets, v.Len+len(rows)+1)
	ends := v.Offsets[v.Len+1:][:len(rows)]
	at := v.Offsets[v.Len]
	end := at
	for i, row := range rows {
		end += starts[row+1] - starts[row]
		ends[i] = end
	}
	data := resizeBytes(v.Data, int(end)+stride)
	for i, row := range rows {
		// One move of a fixed size beats a call to copy.
		rest, length := from[starts[row]:], ends[i]-at
		if length <= stride && len(rest) >= stride {
			*(*[stride]byte)(data[at:]) = [stride]byte(rest)
		} else {
			copy(data[at:], rest[:length])
		}
		at += length
	}
	v.Data = data[:end]
	v.addRows(len(rows))
}

// Pick resets v to the given rows of src. Strings are not copied, so v is good only as long as src is.
func (v *Vector) Pick(src *Vector, rows []int32) {
	switch {
	case src.Dict != nil:
		Gather(v.MakeCodes(src.Dict, len(rows)), src.Codes, rows)
		v.pickNulls(0, src, rows)
	case src.Layout == types.Bytes:
		copy(v.MakeCodes(src, len(rows)), rows)
		v.pickNulls(0, src, rows)
	default:
		v.Reset(src.Type)
		v.AppendRows(src, rows)
	}
}

// Slice makes v a view of the rows of src from from up to to.
func (v *Vector) Slice(src *Vector, from, to int) {
	*v = Vector{
		Type: src.Type, Layout: src.Layout, Len: to - from, Dict: src.Dict, borrowed: true, validBuffer: v.validBuffer,
	}
	switch width := src.Layout.Width(); {
	case src.Dict != nil:
		v.Codes = src.Codes[from:to]
	case src.Children != nil:
		v.Children = src.Children.slice(from, to)
	case width == 0:
		v.Data, v.Offsets = src.Data, src.Offsets[from:to+1]
	default:
		v.Data = src.Data[from*width : to*width]
	}
	v.copyNulls(0, src, from, to)
}

func (v *Vector) pickNulls(start int, src *Vector, rows []int32) {
	if src.Valid != nil {
		v.PickNulls(start, src.Valid, 0, rows)
	}
}

// PickNulls makes row start+i NULL where bit offset+rows[i] of valid is clear.
func (v *Vector) PickNulls(start int, valid Bitmap, offset int, rows []int32) {
	if IsIdentity(rows, len(rows)) {
		v.copyNulls(start, &Vector{Valid: valid}, offset, offset+len(rows))
		return
	}
	for ; len(rows) > 0; start, rows = start+64, rows[min(len(rows), 64):] {
		v.setNulls(start, valid.clearedAt(offset, rows[:min(len(rows), 64)]))
	}
}

// setNulls makes NULL the rows from start on whose bits are set.
func (v *Vector) setNulls(start int, nulls uint64) {
	if nulls == 0 {
		return
	}
	if v.Valid == nil {
		v.growValid()
	}
	word, shift := uint(start)/64, uint(start)%64
	v.Valid[word] &^= nulls << shift
	if nulls>>(64-shift) != 0 {
		v.Valid[word+1] &^= nulls >> (64 - shift)
	}
}

func (v *Vector) copyNulls(start int, src *Vector, from, to int) {
	for at := from; at < to && src.Valid != nil; at += 64 {
		v.setNulls(start+at-from, ^src.Valid.WordAt(at)&(1<<min(to-at, 64)-1))
	}
}

// Reserve makes room for rows more values, of which strings have the given bytes in all.
func (v *Vector) Reserve(rows, stringBytes int) {
	if v.Layout == types.Bytes {
		v.Offsets = Resize(v.Offsets, len(v.Offsets)+rows)[:len(v.Offsets)]
	} else {
		stringBytes = rows * v.Layout.Width()
	}
	v.Data = resizeBytes(v.Data, len(v.Data)+stringBytes)[:len(v.Data)]
}
