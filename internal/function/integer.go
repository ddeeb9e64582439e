package function

import (
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var errDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

func outOfRange(k types.Kind) error {
	return sqlerr.New(sqlerr.NumericOutOfRange, "%s out of range", k)
}

func init() {
	defineIntegers[int32](types.Int2)
	defineIntegers[int32](types.Int4)
	defineIntegers[int64](types.Int8)
}

func defineIntegers[T vector.Word](k types.Kind) {
	lowest, _ := types.IntRange(k)
	negate := func(a T) (T, error) {
		if int64(a) == lowest {
			return 0, outOfRange(k)
		}
		return -a, nil
	}
	define("+", of(k, k), k, 0, wordArithmetic(addWords[T]))
	define("-", of(k, k), k, 0, wordArithmetic(subtractWords[T]))
	define("*", of(k, k), k, 0, wordArithmetic(multiplyWords[T]))
	define("/", of(k, k), k, 0, binary(func(a, b T) (T, error) {
		switch b {
		case 0:
			return 0, errDivisionByZero
		case -1:
			return negate(a)
		}
		return a / b, nil
	}))
	for _, name := range []string{"%", "mod"} {
		define(name, of(k, k), k, 0, binary(func(a, b T) (T, error) {
			if b == 0 {
				return 0, errDivisionByZero
			}
			return a % b, nil
		}))
	}
	define("-", of(k), k, 0, unary(negate))
	define("+", of(k), k, CannotFail, relabel)
	define("abs", of(k), k, 0, unary(func(a T) (T, error) {
		if size := max(a, -a); size >= 0 && k != types.Int2 {
			return size, nil
		} else if a >= 0 {
			return a, nil
		}
		return negate(a)
	}))
}

// wordLoop fills dst from a and b, and reports whether no result overflowed.
type wordLoop[T vector.Word] func(dst, a, b []T) bool

//go:noinline
func wordArithmetic[T vector.Word](loop wordLoop[T]) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args []*vector.Vector, n int) error {
			dst := vector.Make[T](out, result, n)
			ok := loop(dst, vector.Values[T](args[0]), vector.Values[T](args[1]))
			if !ok || (result.Kind == types.Int2 && !within(dst, types.Int2)) {
				return outOfRange(result.Kind)
			}
			return nil
		}
	}
}

func within[T vector.Word](values []T, k types.Kind) bool {
	lo, hi := types.IntRange(k)
	for _, x := range values {
		if int64(x) < lo || int64(x) > hi {
			return false
		}
	}
	return true
}

func addWords[T vector.Word](dst, a, b []T) bool {
	var overflow T
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		x, y := a[i], b[i]
		sum := x + y
		overflow |= (x ^ sum) & (y ^ sum)
		dst[i] = sum
	}
	return overflow >= 0
}

func subtractWords[T vector.Word](dst, a, b []T) bool {
	var overflow T
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		x, y := a[i], b[i]
		difference := x - y
		overflow |= (x ^ y) & (x ^ difference)
		dst[i] = difference
	}
	return overflow >= 0
}

func multiplyWords[T vector.Word](dst, a, b []T) bool {
	var bitsA, bitsB T
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		x, y := a[i], b[i]
		bitsA, bitsB = bitsA|x, bitsB|y
		dst[i] = x * y
	}
	// If no factor is negative, and the largest are short enough, no product needs a look of its own.
	if length := bits.Len64(uint64(bitsA)) + bits.Len64(uint64(bitsB)); length < 63 && T(int64(1)<<length) > 0 {
		return true
	}
	for i, product := range dst {
		if exact, _ := types.Widen(int64(a[i])).Mul(types.Widen(int64(b[i]))); exact != types.Widen(int64(product)) {
			return false
		}
	}
	return true
}
