package hashtable

import (
	"bytes"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file compares keys with those whose slots they have found.

// verify returns the rows whose key is not the one that they found.
func (t *Table) verify(s *Scratch, keys *vector.Batch, rows []int32) []int32 {
	s.differs = vector.Resize(s.differs, len(rows))
	differs := s.differs
	clear(differs)
	for c, key := range keys.Cols {
		stored := t.Keys.Cols[c]
		alike, nullable := key.Layout == stored.Layout, key.Valid != nil || stored.Valid != nil
		switch {
		case nullable && alike && (key.Layout == types.I32 || key.Layout == types.I64 || key.IsPlain()):
			compareNullable(differs, key, stored, rows, s.search.IDs)
		case alike && key.Layout == types.I32:
			compareWords(differs, vector.Values[int32](key), vector.Values[int32](stored), rows, s.search.IDs)
		case alike && key.Layout == types.I64:
			compareWords(differs, vector.Values[int64](key), vector.Values[int64](stored), rows, s.search.IDs)
		case alike && key.IsPlain():
			s.compareStrings(key, stored, rows)
		default:
			for i, row := range rows {
				differs[i] |= uint8(vector.Bit(!vector.Same(key, int(row), stored, int(s.search.IDs[row]))))
			}
		}
	}
	s.miss = s.miss[:0]
	if bytes.IndexByte(differs, 1) < 0 {
		return s.miss
	}
	for i, differ := range differs {
		if differ != 0 {
			s.miss = append(s.miss, rows[i])
		}
	}
	return s.miss
}

func compareWords[T vector.Word](differs []uint8, keys, stored []T, rows, ids []int32) {
	for i, row := range rows {
		if keys[row] != stored[ids[row]] {
			differs[i] = 1
		}
	}
}

// compareStrings first touches a few rows' stored strings, so that a large table's cache misses overlap.
func (s *Scratch) compareStrings(key, stored *vector.Vector, rows []int32) {
	const atOnce, cached = 128, 256 << 10
	data, offsets, ids, differs := stored.Data, stored.Offsets, s.search.IDs, s.differs
	if stored.Dict != nil {
		for i, row := range rows {
			differs[i] |= uint8(vector.Bit(!bytes.Equal(key.Bytes(int(row)), stored.Bytes(int(ids[row])))))
		}
		return
	}
	var bounds [atOnce][2]int64
	for some := range slices.Chunk(rows, atOnce) {
		for i, row := range some {
			bounds[i] = [2]int64(offsets[ids[row]:])
		}
		if last := int64(len(data) - 1); last > cached {
			var touched byte
			for _, b := range bounds[:len(some)] {
				touched |= data[min(b[0], last)] | data[min(b[1], last)]
			}
			s.touched = uint64(touched)
		}
		for i, row := range some {
			differs[i] |= uint8(vector.Bit(!bytes.Equal(key.Bytes(int(row)), data[bounds[i][0]:bounds[i][1]])))
		}
		differs = differs[len(some):]
	}
}

func compareNullable(differs []uint8, key, stored *vector.Vector, rows, ids []int32) {
	if key.Layout == types.I32 {
		compareNullableWords(differs, key, stored, vector.Values[int32](key), vector.Values[int32](stored), rows, ids)
		return
	}
	if key.Layout == types.I64 {
		compareNullableWords(differs, key, stored, vector.Values[int64](key), vector.Values[int64](stored), rows, ids)
		return
	}
	for i, row := range rows {
		a, b := int(row), int(ids[row])
		switch aNull, bNull := key.IsNull(a), stored.IsNull(b); {
		case aNull || bNull:
			differs[i] |= uint8(vector.Bit(aNull != bNull))
		default:
			differs[i] |= uint8(vector.Bit(!bytes.Equal(key.Bytes(a), stored.Bytes(b))))
		}
	}
}

func compareNullableWords[T vector.Word](
	differs []uint8, key, stored *vector.Vector, x, y []T, rows, ids []int32,
) {
	for i, row := range rows {
		id := ids[row]
		xNull, yNull := vector.Bit(key.IsNull(int(row))), vector.Bit(stored.IsNull(int(id)))
		differs[i] |= uint8(xNull ^ yNull | vector.Bit(x[row] != y[id])&^xNull)
	}
}
