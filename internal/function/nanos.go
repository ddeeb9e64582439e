package function

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// nanosCast converts a timestamp in nanoseconds, or converts to one, by way of the usual timestamp.
func nanosCast(from, to types.Type, locale types.Locale) binder {
	micros := types.Of(from.Kind.InMicros())
	step := unary(func(n int64) (int64, error) {
		return types.NanosToMicros(n), nil
	})
	if !from.Kind.IsNano() {
		micros, step = types.Of(to.Kind.InMicros()), unary(toNanos)
		return inSeries(castBinder(from, micros, locale), micros, step)
	}
	if to.Kind.IsNano() { // The two differ by whole seconds.
		shift := timeCast(micros.Kind, to.Kind.InMicros(), locale.Zone)
		return withSameNanos(inSeries(inSeries(step, micros, shift), types.Of(to.Kind.InMicros()), unary(toNanos)))
	}
	return inSeries(step, micros, castBinder(micros, to, locale))
}

func toNanos(micros int64) (int64, error) {
	nanos, ok := types.MicrosToNanos(micros)
	if !ok {
		return 0, types.ErrNanosRange
	}
	return nanos, nil
}

// withSameNanos gives each result the last three digits of its argument.
func withSameNanos(convert binder) binder {
	return func(bound []Arg, result types.Type) Kernel {
		kernel := convert(bound, result)
		return func(out *vector.Vector, args vectors, n int) error {
			err := kernel(out, args, n)
			for i := 0; err == nil && i < n; i++ {
				nanos := vector.Values[int64](args[0])[i]
				vector.Values[int64](out)[i] += nanos - types.FloorDiv(nanos, types.NanosPerMicro)*types.NanosPerMicro
			}
			return err
		}
	}
}
