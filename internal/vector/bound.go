package vector

// This file bounds batches in bytes. Codes into a dictionary take little room, but whoever copies the rows spells each
// out.

// MaxBatchBytes is the most that the strings of a batch of several rows should take when they are copied.
const MaxBatchBytes = 4 << 20

// CopiedBytes returns at least the bytes that a copy of v's strings would take. The result is exact unless it is small.
func (v *Vector) CopiedBytes() int64 {
	if v.Dict == nil {
		return v.stringBytes()
	}
	longest := v.Dict.stringBytes()
	if v.Dict.Stamp != 0 {
		longest = v.Dict.longest
	}
	if most := longest * int64(v.Len); most <= MaxBatchBytes/16 {
		return most
	}
	if v.Dict.Children != nil {
		return v.bytesIn(0, v.Len)
	}
	bytes, offsets := int64(0), v.Dict.Offsets
	for _, code := range v.Codes {
		bytes += offsets[code+1] - offsets[code]
	}
	return bytes
}

// CopiedBytes is the sum of that of the columns.
func (b *Batch) CopiedBytes() (bytes int64) {
	for _, col := range b.Cols {
		bytes += col.CopiedBytes()
	}
	return bytes
}

// Bounded emits the batch in parts that each have at most MaxBatchBytes of strings, or one row.
func (b *Batch) Bounded(emit Emit) error {
	if b.Len <= 1 || b.CopiedBytes() <= MaxBatchBytes {
		return emit(b)
	}
	half := Blank(len(b.Cols))
	half.Slice(b, 0, b.Len/2)
	if err := half.Bounded(emit); err != nil {
		return err
	}
	half.Slice(b, b.Len/2, b.Len)
	return half.Bounded(emit)
}
