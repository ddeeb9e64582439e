package function

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file holds the kernels for arrays whose elements are in a child vector. Those have one dimension, from 1.

// entriesOf returns the vector of a column's elements, and the range of those that a row has.
func entriesOf(arrays *vector.Vector, i int) (elements *vector.Vector, from, to int) {
	lists, row := arrays.Entry(i)
	from, to = lists.Children.Entries(row)
	return lists.Children.Vectors[0], from, to
}

func countEntries(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		counts := vector.Make[int32](out, result, n)
		for i := range counts {
			_, from, to := entriesOf(args[0], i)
			counts[i] = int32(to - from)
		}
		return nil
	}
}

// measureEntries gives NULL for an empty array, and for any dimension but the first.
func measureEntries(measure func(dimension) int) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args vectors, n int) error {
			measures, chosen := vector.Make[int32](out, result, n), vector.Values[int32](args[1])
			for i := range measures {
				_, from, to := entriesOf(args[0], i)
				measures[i] = int32(measure(dimension{Lower: 1, Length: to - from}))
				if from == to || chosen[i] != 1 {
					out.SetNull(i)
				}
			}
			return nil
		}
	}
}

// pickEntries is the kernel of a subscript.
func pickEntries(_ []Arg, result types.Type) Kernel {
	var entries, absent []int32
	return func(out *vector.Vector, args vectors, n int) error {
		var elements *vector.Vector
		entries, absent = vector.Resize(entries, n), absent[:0]
		for i, index := range vector.Values[int32](args[1])[:n] {
			var from, to int
			elements, from, to = entriesOf(args[0], i)
			entries[i] = int32(from) + index - 1
			if len(args) > 2 || index < 1 || int(index) > to-from {
				entries[i], absent = 0, append(absent, int32(i))
			}
		}
		if len(absent) == n { // There may be no element at all.
			out.Repeat(result, types.Null, n)
			return nil
		}
		out.Reset(result)
		out.AppendRows(elements, entries)
		for _, i := range absent {
			out.SetNull(int(i))
		}
		return nil
	}
}

// searchEntries is the kernel of array_position where no start is given.
func searchEntries(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, n int) error {
		positions := vector.Make[int32](out, result, n)
		for i := range positions {
			elements, from, to := entriesOf(args[0], i)
			at := from
			for at < to && !vector.Same(elements, at, args[1], i) {
				at++
			}
			positions[i] = int32(at - from + 1)
			if at == to || args[0].IsNull(i) {
				out.SetNull(i)
			}
		}
		return nil
	}
}

// bindJoin has a loop of its own for the usual call of array_to_string, which leaves out the NULLs among some texts.
func bindJoin(bound []Arg, result types.Type) Kernel {
	general, account := lenient(joinElements)(bound, result), accountOf(bound)
	return func(out *vector.Vector, args vectors, n int) error {
		if !args[0].IsNested() || len(args) > 2 || args[0].Type.Kind.Element() != text {
			return general(out, args, n)
		}
		out.Reset(result)
		for i := range n {
			elements, from, to := entriesOf(args[0], i)
			var separator []byte
			for at := from; at < to; at++ {
				if elements.IsNull(at) {
					continue
				}
				out.Data, separator = append(append(out.Data, separator...), elements.Bytes(at)...), args[1].Bytes(i)
				if len(out.Data) > smallText {
					if err := makeRoom(account, len(out.Data), n); err != nil {
						return err
					}
				}
			}
			out.EndString()
		}
		out.AddNulls(args[0])
		out.AddNulls(args[1])
		return nil
	}
}
