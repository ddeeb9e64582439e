package scan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

var numbered = []tabular.Field{{Name: "n", Type: bigint}}

type countingStore struct {
	object.Store
	opened atomic.Int64
}

func (s *countingStore) Open(ctx context.Context, info object.Info) (object.File, error) {
	s.opened.Add(1)
	return s.Store.Open(ctx, info)
}

// loggedFile stores a file whose rows hold their own numbers, and returns it as a table whose log counts so many.
func loggedFile(t *testing.T, groups []int, logged int64) (*countingStore, *FileSet) {
	var data bytes.Buffer
	w, rows := parquet.NewWriter(&data, numbered, 1), int64(0)
	for _, size := range groups {
		b := vector.NewBatch([]types.Type{bigint})
		for range size {
			b.AppendValues(types.IntValue(rows))
			rows++
		}
		check(t, errors.Join(w.Write(b), w.Flush()))
	}
	store := &countingStore{Store: objecttest.NewMemory()}
	check(t, errors.Join(w.Close(), store.PutIfAbsent(t.Context(), "/f", data.Bytes())))
	info, err := store.Stat(t.Context(), "/f")
	check(t, err)
	all := tabular.Range{Known: true, Min: types.IntValue(0), Max: types.IntValue(rows - 1)}
	s := &FileSet{
		Table: &tabular.Table{Fields: numbered}, Files: NewFiles(store, 1<<20), Guard: object.AllowAll, Declared: true,
		Members: []*File{{
			Info: info, Format: fileformat.Parquet, Live: logged,
			Range: func(tabular.Field) tabular.Range { return all },
		}},
	}
	s.Finish(t.Context())
	return store, s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readInOrder checks that the splits give a file's rows from its first on, with their positions, and counts them.
func readInOrder(
	t *testing.T, s *FileSet, splits []tabular.Split, predicates ...tabular.PruningPredicate,
) (next int64) {
	for _, split := range splits {
		r, err := s.Files.Open(t.Context(), split, []tabular.Field{numbered[0], tabular.PositionField}, predicates)
		check(t, err)
		err = r.each(t.Context(), &vector.Batch{Cols: make([]*vector.Vector, 2)}, func(b *vector.Batch) error {
			for i := range b.Len {
				if n, position := b.Cols[0].Peek(i).Int(), b.Cols[1].Peek(i).Int(); n != next || position != next {
					return fmt.Errorf("row %d came at position %d, in place of %d", n, position, next)
				}
				next++
			}
			return nil
		})
		check(t, errors.Join(err, r.Close()))
	}
	return next
}

func TestTheSplitsOfALargeUnopenedFileGiveEachRowOnce(t *testing.T) {
	const rows = 700_001
	for _, groups := range [][]int{
		{rows}, {1, rows - 2, 1}, {100_000, 100_000, 100_000, 100_000, 100_000, 100_000, 100_001},
		{300_000, 1, 400_000},
	} {
		for _, logged := range []int64{rows, rows - 250_000, 3 * rows, 1} {
			store, s := loggedFile(t, groups, logged)
			splits, err := s.UnopenedSplits(nil, tabular.Skips{HasLimit: true})
			check(t, err)
			if store.opened.Load() > 0 || int64(len(splits))*partRows("/f") < logged {
				t.Errorf("%d rows took %d openings, for %d splits", logged, store.opened.Load(), len(splits))
			}
			if got := readInOrder(t, s, splits); got != rows {
				t.Errorf("groups %v, logged as %d rows, gave %d", groups, logged, got)
			}
		}
	}
}

func TestARuntimeFilterSparesALargeFileItsFooter(t *testing.T) {
	const rows = 400_000
	store, s := loggedFile(t, []int{rows / 2, rows / 2}, rows)
	splits, err := s.UnopenedSplits(nil, tabular.Skips{Filtered: numbered})
	check(t, err)
	atMost := func(n int64) tabular.PruningPredicate {
		return tabular.PruningPredicate{
			Field: "n", Outcome: function.Less | function.Equal, Values: []types.Value{types.IntValue(n)},
		}
	}
	if got := readInOrder(t, s, splits, atMost(-1)); got > 0 || store.opened.Load() > 0 {
		t.Errorf("a filter that refutes the file read %d rows, and opened it %d times", got, store.opened.Load())
	}
	if got := readInOrder(t, s, splits, atMost(5)); got != rows/2 {
		t.Errorf("a filter that admits the first row group read %d rows", got)
	}
}
