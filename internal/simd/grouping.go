package simd

import "math/bits"

// Gather sets dst[i] to src[rows[i]]. dst may be rows itself.
func Gather[T Word](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i := gatherFast(dst, src, rows); i < len(rows); i++ {
		dst[i] = src[rows[i]]
	}
}

// MarkRunEnds sets the bit of each value that differs from the next. It leaves the other bits as they are.
func MarkRunEnds[T Word](ends []uint64, values []T) {
	ends = ends[:(len(values)+63)/64]
	for i := markRunEndsFast(ends, values); i+1 < len(values); i++ {
		if values[i] != values[i+1] {
			ends[i/64] |= 1 << (i % 64)
		}
	}
}

// SelectBits fills out with the indexes of the set bits that are less than its length, and returns them.
func SelectBits(out []int32, set []uint64) []int32 {
	n, done := selectBitsFast(out, set[:(len(out)+63)/64])
	for i := done; i < len(out); i++ {
		out[n] = int32(i)
		n += int(set[i/64] >> (i % 64) & 1)
	}
	return out[:n]
}

// RunSlack is the spare capacity that makes RepeatRuns quick.
const RunSlack = 8

// RepeatRuns fills dst with the values of src, in order. It goes on to the next after each place whose bit is set.
func RepeatRuns(dst, src []int32, ends []uint64) {
	runs := 0
	for _, word := range ends[:(len(dst)+63)/64] {
		runs += bits.OnesCount64(word)
	}
	var done, taken int
	if runs+RunSlack <= cap(src) {
		done, taken = repeatRunsFast(dst, src, ends)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = src[taken]
		taken += int(ends[i/64] >> (i % 64) & 1)
	}
}

// Search is a batch of look-ups in a hash table with linear probing. A slot of the table holds a tag above a number
// plus one, or 0. There are at least four slots, a power of two, and always some empty ones.
type Search struct {
	// Cursors holds each row's tag, above the slot at which it goes on.
	Cursors []uint64
	// IDs gets the number in each row's slot, or -1 for an empty one.
	IDs []int32
	// Found gets the rows that came to a slot with their tag, and Fresh those that took an empty one.
	// Both have room for all rows.
	Found, Fresh []int32
}

// Step moves each of some rows to the next slot that is empty or has its tag. Unless next is negative, a row takes an
// empty slot, with the numbers from next on.
func (s *Search) Step(slots []uint64, rows []int32, next int32) {
	s.Found, s.Fresh = s.Found[:len(rows)], s.Fresh[:len(rows)]
	if stepFast(s, slots, rows, next) {
		return
	}
	found, fresh, mask := s.Found[:0], s.Fresh[:0], uint32(len(slots)-1)
	for _, row := range rows {
		tag, bucket := s.Cursors[row]>>32, uint32(s.Cursors[row])&mask
		for slots[bucket] != 0 && slots[bucket]>>32 != tag {
			bucket = (bucket + 1) & mask
		}
		if slots[bucket] != 0 {
			found = append(found, row)
		} else if next >= 0 {
			next++
			slots[bucket], fresh = tag<<32|uint64(next), append(fresh, row)
		}
		s.IDs[row], s.Cursors[row] = int32(slots[bucket])-1, tag<<32|uint64(bucket+1)
	}
	s.Found, s.Fresh = found, fresh
}
