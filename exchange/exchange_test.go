package exchange

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var schema = Schema{
	Columns: []types.Type{types.Of(types.Int8), types.Of(types.Text)}, Order: []vector.SortKey{{Col: 0, Desc: true}},
}

func write(t *testing.T, n *Node, m Manager, task int, p Partitioner) *Status {
	t.Helper()
	r := rand.New(rand.NewPCG(uint64(task), 0))
	status, err := n.NewTask(40_000, Quota{}).Write(OutputID{Task: int32(task)}, m, schema, p,
		func(emit vector.Emit) error {
			b := vector.NewBatch(schema.Columns)
			for range 10_000 {
				key := r.Int64N(5000)
				b.AppendValues(types.IntValue(key), types.Value{Str: fmt.Sprint(key), Null: key%7 == 0})
			}
			return b.Chunks(emit)
		})
	if err != nil {
		t.Fatal(err)
	}
	return status
}

// keys emits into a list of keys, and checks that each row is whole.
func keys(t *testing.T, list *[]int64) vector.Emit {
	return func(b *vector.Batch) error {
		for i, key := range vector.Values[int64](b.Cols[0]) {
			if text := b.Cols[1].Value(i); text.Null != (key%7 == 0) || (!text.Null && text.Str != fmt.Sprint(key)) {
				t.Fatalf("key %d has %+v", key, text)
			}
			*list = append(*list, key)
		}
		return nil
	}
}

func isDescending(list []int64) bool {
	return slices.IsSortedFunc(list, func(a, b int64) int { return int(b - a) })
}

func TestManagersKeepRowsAndOrderInMemoryAndOnDisk(t *testing.T) {
	for _, name := range []string{"hash", "sort"} {
		for _, budget := range []int64{1 << 30, 1 << 10} {
			pool, scratch := memory.NewPool(budget), t.TempDir()
			n := NewNode("here", scratch, pool, memory.NewPool(1<<40), nil, nil)
			m, _ := Lookup(name)
			outputs := []*Status{write(t, n, m, 0, ByHash([]int{0}, 3)), write(t, n, m, 1, ByHash([]int{0}, 3))}
			if files, _ := os.ReadDir(scratch); len(files) != 2*vector.Bit(budget < 1<<30) ||
				slices.Max(outputs[0].Sizes) > 40_000/5 {
				t.Errorf(
					"%s, budget %d: %d files, chunks up to %d bytes",
					name,
					budget,
					len(files),
					slices.Max(outputs[0].Sizes),
				)
			}
			home, rows := map[int64]int32{}, 0
			for p := range int32(3) {
				var got []int64
				blocks := outputs[1].AppendBlocks(outputs[0].AppendBlocks(nil, p, p+1), p, p+1)
				err := m.Read(t.Context(), n.NewTask(1<<20, Quota{}), schema, blocks, keys(t, &got))
				if err != nil || !isDescending(got) {
					t.Errorf("%s, budget %d: partition %d is not in order, %v", name, budget, p, err)
				}
				for _, key := range got {
					if other, seen := home[key]; seen && other != p {
						t.Fatalf("key %d is in two partitions", key)
					}
					home[key], rows = p, rows+1
				}
			}
			n.Remove(QueryID{})
			if files, _ := os.ReadDir(scratch); rows != 20_000 || len(files) > 0 || pool.Used() != 0 {
				t.Errorf(
					"%s, budget %d: %d rows, leaving %d files and %d bytes",
					name,
					budget,
					rows,
					len(files),
					pool.Used(),
				)
			}
		}
	}
}

func TestOnlyTheSortManagerSortsOnTheMapSide(t *testing.T) {
	for name, sorted := range map[string]bool{"HASH": false, "Sort": true} {
		n := NewNode("here", t.TempDir(), memory.NewPool(1<<30), memory.NewPool(1<<40), nil, nil)
		m, _ := Lookup(name)
		var got []int64
		err := n.NewTask(1<<20, Quota{}).Fetch(
			t.Context(), write(t, n, m, 0, Single{}).AppendBlocks(nil, 0, 1), schema.Columns, keys(t, &got),
		)
		if err != nil || isDescending(got) != sorted {
			t.Errorf("%s: sorted is %v, %v", name, !sorted, err)
		}
	}
}

func TestRangesFollowOneAnotherAndAreEven(t *testing.T) {
	n := NewNode("here", t.TempDir(), memory.NewPool(1<<30), memory.NewPool(1<<40), nil, nil)
	sample := vector.NewBatch(schema.Columns)
	err := n.NewTask(1<<20, Quota{}).Fetch(t.Context(), write(t, n,
		InOrder, 0, Sampling(10)).AppendBlocks(nil, 1, 2), schema.Columns, func(b *vector.Batch) error {
		sample.Append(b)
		return nil
	})
	output := write(t, n, InOrder, 1, ByRange(schema.Order, Bounds(sample, schema.Order, 4)))
	var all []int64
	for p := range int32(4) {
		before := len(all)
		err = errors.Join(err, InOrder.Read(
			t.Context(), n.NewTask(1<<20, Quota{}), schema, output.AppendBlocks(nil, p, p+1), keys(t, &all),
		))
		if size := len(all) - before; size < 2000 || size > 3000 {
			t.Errorf("range %d has %d of 10000 rows", p, size)
		}
	}
	if err != nil || !isDescending(all) {
		t.Errorf("the ranges overlap, %v", err)
	}
}

func TestABlockDamagedOnDiskIsLostNotRead(t *testing.T) {
	scratch := t.TempDir()
	n := NewNode("here", scratch, memory.NewPool(1), memory.NewPool(1<<40), nil, nil)
	blocks := write(t, n, InOrder, 0, Single{}).AppendBlocks(nil, 0, 1)
	paths, _ := filepath.Glob(scratch + "/*")
	data, _ := os.ReadFile(paths[0])
	data[len(data)/2] ^= 1
	if err := os.WriteFile(paths[0], data, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := n.NewTask(1<<20, Quota{}).Fetch(
		t.Context(), blocks, schema.Columns, keys(t, new([]int64)),
	); !errors.As(err, new(*FetchError)) {
		t.Errorf("got %v", err)
	}
}

func TestMergeOrdersRunsThatEndAtDifferentTimes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	schema := Schema{Columns: []types.Type{types.Of(types.Int8)}, Order: []vector.SortKey{{}}}
	for range 50 {
		var want, got []int64
		runs := make([]Run, 1+random.IntN(6))
		for i := range runs {
			next := random.Int64N(5000)
			for range random.IntN(3) {
				chunk := vector.NewBatch(schema.Columns)
				for range random.IntN(3 * vector.BatchSize) {
					next += random.Int64N(3)
					want = append(want, next)
					chunk.AppendValues(types.IntValue(next))
				}
				runs[i] = append(runs[i], func() (*vector.Batch, error) { return chunk, nil })
			}
		}
		err := Merge(schema, runs, func(b *vector.Batch) error {
			got = append(got, vector.Values[int64](b.Cols[0])...)
			return nil
		})
		slices.Sort(want)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%d rows of %d, sorted: %v, error: %v", len(got), len(want), slices.IsSorted(got), err)
		}
	}
}

func TestAWideShufflesSmallChunksShareABatch(t *testing.T) {
	const partitions = 200
	for _, budget := range []int64{1 << 30, 300 << 10} { // The second has no room to gather the rows.
		pool := memory.NewPool(budget)
		n := NewNode("here", t.TempDir(), pool, memory.NewPool(1<<40), nil, nil)
		output := write(t, n, InOrder, 0, ByHash([]int{0}, partitions))
		const rowBytes = 8 + 8 + 4
		if budget == 1<<30 && pool.Used() > 10_000*rowBytes*5/4 {
			t.Errorf("the blocks take %d bytes", pool.Used())
		}
		home, rows := map[int64]int32{}, 0
		for p := range int32(partitions) {
			var got []int64
			blocks := output.AppendBlocks(nil, p, p+1)
			if err := n.NewTask(1<<20, Quota{}).Fetch(t.Context(), blocks, schema.Columns, keys(t, &got)); err != nil {
				t.Fatal(err)
			}
			for _, key := range got {
				if first, isKnown := home[key]; isKnown && first != p {
					t.Fatalf("key %d is in two partitions", key)
				}
				home[key] = p
			}
			rows += len(got)
		}
		if rows != 10_000 {
			t.Errorf("budget %d: %d rows", budget, rows)
		}
	}
}

func TestAReducerGetsSmallChunksAsFullerBatches(t *testing.T) {
	n := NewNode("here", t.TempDir(), memory.NewPool(1<<30), memory.NewPool(1<<40), nil, nil)
	blocks := write(t, n, InOrder, 0, ByHash([]int{0}, 200)).AppendBlocks(nil, 0, 200)
	var got []int64
	batches, check := 0, keys(t, &got)
	err := InOrder.Read(t.Context(), n.NewTask(1<<20, Quota{}), Schema{Columns: schema.Columns}, blocks,
		func(b *vector.Batch) error {
			batches++
			return check(b)
		})
	if err != nil || len(got) != 10_000 || batches > 10 {
		t.Errorf("%d rows in %d batches, %v", len(got), batches, err)
	}
}

func TestRowsThatAreExpectedFitTheirFirstBuffers(t *testing.T) {
	const rows = 33_000 // which is just past a doubling
	pool, columns := memory.NewPool(1<<30), []types.Type{types.Of(types.Int8)}
	task := NewNode("here", t.TempDir(), pool, memory.NewPool(1<<40), nil, nil).NewTask(1<<30, Quota{})
	task.ExpectedRows = rows
	_, err := task.Write(OutputID{}, InOrder, Schema{Columns: columns}, Single{}, func(emit vector.Emit) error {
		b := vector.NewBatch(columns)
		for i := range int64(rows) {
			b.AppendValues(types.IntValue(i))
		}
		return b.Chunks(emit)
	})
	if err != nil || pool.Used() > 8*rows*5/4 {
		t.Errorf("the block takes %d bytes, %v", pool.Used(), err)
	}
}

func TestAFullBudgetDoesNotMakeAChunkOfEveryFewRows(t *testing.T) {
	const budget, rows, partitions, fewestRowsEach = 16 << 20, 400_000, 128, 150
	pool := memory.NewPool(budget)
	pool.Reserve("other work").TryResize(budget)
	task := NewNode("here", t.TempDir(), pool, memory.NewPool(1<<40), nil, nil).NewTask(48<<20, Quota{})
	task.ExpectedRows = rows
	numbers := Schema{Columns: schema.Columns[:1]}
	status, err := task.Write(OutputID{}, InOrder, numbers, ByHash([]int{0}, partitions), func(emit vector.Emit) error {
		b := vector.NewBatch(numbers.Columns)
		for i := range int64(rows) {
			b.AppendValues(types.IntValue(i))
		}
		return b.Chunks(emit)
	})
	if err != nil {
		t.Fatal(err)
	}
	if status.Rows != rows || len(status.Sizes) > rows/fewestRowsEach {
		t.Errorf("%d rows lie in %d chunks", status.Rows, len(status.Sizes))
	}
}
