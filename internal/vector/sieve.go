package vector

import "github.com/zarrowdb/zarrow/internal/types"

// RowSieve finds the rows that are not after some other row in an order. It compares a column at a time.
type RowSieve struct {
	rows []int32
	// signs says for each of rows whether it is before the other row, or so far ties with it.
	signs []int8
}

// Pass returns the rows of b that come before row j of other, and if withTies is set those that tie with it.
// The batches have the keys at the same places. The result is good until the next call.
func (s *RowSieve) Pass(order []SortKey, b, other *Batch, j int, withTies bool) []int32 {
	s.rows = NotAfter(s.rows, order[0], b.Cols[order[0].Col], other.Cols[order[0].Col], j)
	s.signs = Resize(s.signs, len(s.rows))
	clear(s.signs)
	for i, key := range order {
		limit := int8(Bit(withTies || i+1 < len(order)))
		switch v, bound := b.Cols[key.Col], other.Cols[key.Col]; {
		case !v.Type.IsWord() || v.Valid != nil || bound.IsNull(j):
			s.narrow(limit, func(row int32) int { return key.compare(v, int(row), bound, j) })
		case v.Layout == types.I32:
			narrowWords(s, limit, Values[int32](v), int32(bound.Rank(j)), key.Desc)
		default:
			narrowWords(s, limit, Values[int64](v), bound.Rank(j), key.Desc)
		}
	}
	return s.rows
}

// narrow breaks ties, and keeps the rows whose sign is then less than limit.
func (s *RowSieve) narrow(limit int8, compare func(row int32) int) {
	n := 0
	for i, row := range s.rows {
		sign := s.signs[i]
		if sign == 0 {
			sign = int8(compare(row))
		}
		s.rows[n], s.signs[n] = row, sign
		n += Bit(sign < limit)
	}
	s.rows, s.signs = s.rows[:n], s.signs[:n]
}

// narrowWords is narrow with no calls and no branches.
func narrowWords[T Word](s *RowSieve, limit int8, values []T, bound T, desc bool) {
	rows, signs, direction, n := s.rows, s.signs[:len(s.rows)], int8(Direction(desc)), 0
	for i, row := range rows {
		sign := int8(Bit(values[row] > bound)-Bit(values[row] < bound))*direction | signs[i]
		rows[n], signs[n] = row, sign
		n += Bit(sign < limit)
	}
	s.rows, s.signs = rows[:n], signs[:n]
}
