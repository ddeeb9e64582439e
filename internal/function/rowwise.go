package function

import (
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// These adapters make kernels of functions on single values. They cost a call for each row,
// so the operators that dominate queries have loops of their own.
//
// Here and elsewhere a function that returns a kernel is not inlined, since the compiler would then inline nothing
// within the kernel.

//go:noinline
func unary[A, R vector.Fixed](f func(A) (R, error)) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) (err error) {
			dst := vector.Make[R](out, result, n)
			for i, a := range vector.Values[A](args[0]) {
				dst[i], err = f(a)
				if err != nil {
					return err
				}
			}
			return nil
		}
	}
}

//go:noinline
func binary[A, B, R vector.Fixed](f func(A, B) (R, error)) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) (err error) {
			dst, b := vector.Make[R](out, result, n), vector.Values[B](args[1])
			for i, a := range vector.Values[A](args[0]) {
				dst[i], err = f(a, b[i])
				if err != nil {
					return err
				}
			}
			return nil
		}
	}
}

// rowwise is for any arguments and a fixed-width result.
//
//go:noinline
func rowwise[R vector.Fixed](f func(args []*vector.Vector, i int) (R, error)) binder {
	return func(bound []Arg, result types.Type) Kernel {
		account, cost := accountOf(bound), constantBytes(bound)
		return func(out *vector.Vector, args []*vector.Vector, n int) (err error) {
			dst := vector.Make[R](out, result, n)
			for i := range dst {
				if cost > 0 {
					account.Work(cost)
				}
				dst[i], err = f(args, i)
				if err != nil {
					return err
				}
			}
			return nil
		}
	}
}

// appending is for a string result, which f appends to dst.
//
//go:noinline
func appending(f func(dst []byte, args []*vector.Vector, i int) ([]byte, error)) binder {
	return func(bound []Arg, result types.Type) Kernel {
		account, cost := accountOf(bound), constantBytes(bound)
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			out.Reset(result)
			for i := range n {
				if cost > 0 {
					account.Work(cost)
				}
				data, err := f(out.Data, args, i)
				if err == nil && len(data) > smallText {
					err = makeRoom(account, len(data), n)
				}
				if err != nil {
					return err
				}
				out.Data = data
				out.EndString()
			}
			return nil
		}
	}
}

// decimalwise is for a result that is a decimal.
//
//go:noinline
func decimalwise(f decimalFunc) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			out.Reset(result)
			for i := range n {
				x, ok, err := f(args, i)
				if err != nil {
					return err
				}
				if !ok || !x.Fits(result.Precision) {
					return overflowOf(result)
				}
				out.AppendWide(x)
			}
			return nil
		}
	}
}

// constantBytes returns the size of a call's constants, or 0 if they are small. A bound on a batch's bytes
// does not count them, though each row may read them all.
func constantBytes(args []Arg) (bytes int) {
	for _, arg := range args {
		if arg.Const != nil {
			bytes += len(arg.Const.Str)
		}
	}
	if bytes < meter.CostlyRow {
		return 0
	}
	return bytes
}

// overflowOf tells a limit that only the engine has from one that a type declares.
func overflowOf(t types.Type) error {
	if t.Precision == types.MaxPrecision {
		return types.ErrDecimalOverflow
	}
	return types.ErrNumericOverflow
}

// numberwise is for a result that is any numeric. A decimal is rounded to its type.
//
//go:noinline
func numberwise(f func(args vectors, i int) (number, error)) binder {
	return func(bound []Arg, result types.Type) Kernel {
		account := accountOf(bound)
		return func(out *vector.Vector, args vectors, n int) error {
			out.Reset(result)
			for i := range n {
				account.Work(meter.CostlyRow)
				x, err := f(args, i)
				if err != nil {
					return err
				}
				if result.Free {
					out.AppendNumber(x)
					continue
				}
				v, err := types.NumberValue(result, x)
				if err != nil {
					return err
				}
				out.AppendWide(v.Bits)
			}
			return nil
		}
	}
}

// swapped takes a binary function's arguments in the other order.
func swapped(bind binder) binder {
	return func(args []Arg, result types.Type) Kernel {
		kernel := bind([]Arg{args[1], args[0]}, result)
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			return kernel(out, []*vector.Vector{args[1], args[0]}, n)
		}
	}
}

func int4At(v *vector.Vector, i int) int { return int(vector.Values[int32](v)[i]) }

func truth(b bool) uint8 { return uint8(vector.Bit(b)) }
