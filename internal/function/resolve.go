package function

import (
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
)

// FindScalar returns the overload that PostgreSQL's rules pick for the arguments, or nil.
func FindScalar(name string, args []Arg) *Scalar { return nearest(scalars[name], args) }

// FindAggregate is FindScalar for aggregates.
func FindAggregate(name string, args []Arg) *Aggregate { return nearest(aggregates[name], args) }

// IsAggregate reports whether name is an aggregate's.
func IsAggregate(name string) bool { return aggregates[name] != nil }

// Implicit reports whether a value of kind from may stand, uncast, where to is wanted.
func Implicit(from, to types.Kind) bool {
	sameFamily := (from.IsNumber() && to.IsNumber()) || (from.IsInstant() && to.IsInstant())
	return from == to || from == types.Unknown || (sameFamily && from < to)
}

func nearest[F interface{ signature() *Signature }](overloads []F, args []Arg) F {
	var best F
	least := math.MaxInt
	for _, f := range overloads {
		if d, ok := f.signature().distance(args); ok && d < least {
			best, least = f, d
		}
	}
	return best
}

// distance ranks an overload: first by how many arguments need a cast, then by how natural the casts are.
func (s *Signature) distance(args []Arg) (int, bool) {
	if len(args) != len(s.Params) && (!s.Has(Variadic) || len(args) < len(s.Params)) {
		return 0, false
	}
	const cast = 1000
	total := 0
	for i, arg := range args {
		from, to := arg.Type.Kind, s.Param(i)
		switch {
		case from == to, s.Has(AnyWidth) && from.IsInteger() && to == types.Int8:
		case from == types.Unknown:
			total += guessDistance(to, args)
		case !Implicit(from, to), to == types.Float4: // PostgreSQL mixes real with others as double precision
			return 0, false
		case s.Has(preferred):
			total += cast
		case to == types.Float8, to == types.Timestamptz:
			total += cast + 1
		default:
			total += cast + 1 + int(to-from)
		}
	}
	return total, true
}

// guessDistance ranks a kind for an untyped literal: best the kind of another argument, then text.
func guessDistance(to types.Kind, args []Arg) int {
	const step = 20
	switch {
	case slices.ContainsFunc(args, func(a Arg) bool { return a.Type.Kind == to }):
		return 0
	case to == types.Text:
		return step
	case to == types.Float8, to == types.Timestamptz:
		return 2 * step
	default:
		return 3 * step
	}
}
