package vector

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/types"
)

// SortBytesPerRow is the working memory of Sort.
const SortBytesPerRow = 36

// Sort returns the row numbers of b in the given order.
//
// It sorts on one 64-bit digit of the keys at a time, and goes on to the next digit only among ties,
// so most rows never need a comparison of values.
func Sort(b *Batch, order []SortKey) []int32 { return SortMetered(b, order, nil) }

// SortMetered is Sort for so many rows that it must be possible to cancel it.
func SortMetered(b *Batch, order []SortKey, account *meter.Account) []int32 {
	entries := make([]sortEntry, b.Len)
	for i := range entries {
		entries[i].row = int32(i)
	}
	s := sorter{batch: b, account: account}
	s.byKeys(entries, order)
	rows := make([]int32, b.Len)
	for i, e := range entries {
		rows[i] = e.row
	}
	return rows
}

type sortEntry struct {
	digit uint64
	row   int32
}

type sorter struct {
	batch   *Batch
	spare   []sortEntry
	account *meter.Account
}

func (s *sorter) byKeys(entries []sortEntry, order []SortKey) {
	if len(entries) < 2 || len(order) == 0 {
		return
	}
	if col := s.batch.Cols[order[0].Col]; col.Valid != nil {
		front := 0
		for i, e := range entries {
			if col.IsNull(int(e.row)) == order[0].NullsFirst {
				entries[i], entries[front] = entries[front], e
				front++
			}
		}
		nulls, values := entries[front:], entries[:front]
		if order[0].NullsFirst {
			nulls, values = values, nulls
		}
		s.byKeys(nulls, order[1:])
		entries = values
	}
	s.byDigit(entries, order, 0)
}

// byDigit sorts entries whose first key is not NULL and agrees in the digits before depth.
func (s *sorter) byDigit(entries []sortEntry, order []SortKey, depth int) {
	const deepest = 16 // past this many digits of a common prefix, comparing is cheaper than recursing
	col := s.batch.Cols[order[0].Col]
	isNumber := col.Layout == types.Bytes && col.Type.Kind == types.Numeric // which has one digit, of its leading part
	if depth == deepest || (isNumber && depth > 0) {
		slices.SortFunc(entries, func(a, b sortEntry) int {
			s.account.Work(deepest * digitBytes)
			return CompareRows(order, s.batch, int(a.row), s.batch, int(b.row))
		})
		return
	}
	flip := uint64(Bit(order[0].Desc)) * math.MaxUint64
	for i := range entries {
		entries[i].digit = col.digit(int(entries[i].row), depth) ^ flip
	}
	s.account.Work(len(entries))
	s.sortDigits(entries)
	for len(entries) > 0 {
		ties := 1
		for ties < len(entries) && entries[ties].digit == entries[0].digit {
			ties++
		}
		if ties > 1 && col.hasMoreDigits(entries[0].digit^flip, depth) {
			s.byDigit(entries[:ties], order, depth+1)
		} else {
			s.byKeys(entries[:ties], order[1:])
		}
		entries = entries[ties:]
	}
}

// A string's digit is seven of its bytes and then how many are left, counted up to eight.
const digitBytes = 7

func (v *Vector) digit(i, depth int) uint64 {
	switch {
	case v.Layout == types.Bytes && v.Type.Kind == types.Numeric:
		return v.Number(i).Rank()
	case v.Layout == types.Bytes:
		rest := v.Key(i)[depth*digitBytes:]
		var word [8]byte
		copy(word[:], rest)
		word[digitBytes] = byte(min(len(rest), digitBytes+1))
		return binary.BigEndian.Uint64(word[:])
	case depth == 1:
		return v.Wide(i).Lo
	default:
		return uint64(v.Rank(i)) ^ 1<<63
	}
}

func (v *Vector) hasMoreDigits(digit uint64, depth int) bool {
	if v.Layout == types.Bytes {
		return v.Type.Kind == types.Numeric || byte(digit) > digitBytes
	}
	return depth == 0 && v.Layout == types.I128 && v.Type.Kind == types.Numeric
}

// sortDigits is a radix sort that skips the bytes in which all digits agree.
func (s *sorter) sortDigits(entries []sortEntry) {
	const radixFrom = 128
	if len(entries) < radixFrom {
		slices.SortFunc(entries, func(a, b sortEntry) int { return cmp.Compare(a.digit, b.digit) })
		return
	}
	var varying uint64
	for _, e := range entries {
		varying |= e.digit ^ entries[0].digit
	}
	s.spare = Resize(s.spare, len(entries))
	from, to := entries, s.spare
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		s.account.Work(len(entries))
		var starts [256]int
		for _, e := range from {
			starts[byte(e.digit>>shift)]++
		}
		total := 0
		for i, n := range starts {
			starts[i], total = total, total+n
		}
		for _, e := range from {
			bucket := byte(e.digit >> shift)
			to[starts[bucket]] = e
			starts[bucket]++
		}
		from, to = to, from
	}
	copy(entries, from)
}
