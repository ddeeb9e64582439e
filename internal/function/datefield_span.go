package function

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file reads a constant field of intervals a batch at a time. The seconds between two timestamps are found so.

// epochOf returns an interval's microseconds, of which a year has those of 365¼ days.
func epochOf(s types.Span) int64 {
	return s.Months/12*(1461*types.MicrosPerDay/4) + (s.Months%12*30+s.Days)*types.MicrosPerDay + s.Micros
}

// hasEpoch reports whether those fit in a word. Only the longest intervals' do not, which would then change their sign.
func hasEpoch(packed types.Int128) bool {
	const long = 1 << 62
	return (packed.Hi > -long && packed.Hi < long) || (packed.Hi < 0) == (epochOf(types.UnpackSpan(packed)) < 0)
}

// unlessSpan has finish make the result of an interval's field, which it gets as a decimal.
func unlessSpan(finish, other binder) binder {
	return func(args []Arg, result types.Type) Kernel {
		if args[0].Const == nil || args[1].Type.Kind != interval || result.Free {
			return other(args, result)
		}
		f, err := findField(args[0].Const.Str, interval)
		if err != nil {
			return other(args, result)
		}
		decimal := types.Decimal(types.NarrowPrecision+vector.Bit(f.scale > 0), f.scale)
		finishing, digits := finish([]Arg{{Type: decimal}}, result), vectors{new(vector.Vector)}
		return func(out *vector.Vector, args vectors, n int) error {
			dst, p := vector.Make[int64](digits[0], decimal, n), parts{kind: interval}
			for i, packed := range vector.Values[types.Int128](args[1]) {
				p.span = types.UnpackSpan(packed)
				p.clock = p.span.Micros
				switch {
				case !f.isEpoch:
					dst[i] = f.read(p)
				case hasEpoch(packed):
					dst[i] = epochOf(p.span)
				default:
					return types.ErrIntervalRange
				}
			}
			return finishing(out, digits, n)
		}
	}
}

// inUnits makes floats of decimals that are held in words.
func inUnits(args []Arg, result types.Type) Kernel {
	unit := float64(types.Pow10[args[0].Type.Scale].Lo)
	return unary(func(digits int64) (float64, error) { return float64(digits) / unit, nil })(args, result)
}
