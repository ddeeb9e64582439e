package function

import (
	"cmp"
	"math"
	"slices"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Kinds that only signatures have.
const (
	// Any takes a value as it is.
	Any types.Kind = 0x7f - iota
	// Element takes any value. All of a call's Element and Array arguments are cast to have one type of element.
	Element
)

// Array takes any array.
var Array = Element.Array()

// FindScalar returns the overload that PostgreSQL's rules pick for the arguments, or nil.
func FindScalar(name string, args []Arg) *Scalar { return nearest(scalars[name], args) }

// FindAggregate is FindScalar for aggregates.
func FindAggregate(name string, args []Arg) *Aggregate { return nearest(aggregates[name], args) }

// IsAggregate reports whether name is an aggregate's.
func IsAggregate(name string) bool { return aggregates[name] != nil }

// IsScalar reports whether name is a scalar function's.
func IsScalar(name string) bool { return scalars[name] != nil }

func nearest[F interface{ signature() *Signature }](overloads []F, args []Arg) F {
	var best F
	least := math.MaxInt
	for _, f := range overloads {
		if d, ok := f.signature().distance(args); ok && d < least {
			best, least = f, d
		}
		if least == 0 {
			break
		}
	}
	return best
}

// ElementType returns what Element stands for in a call, and whether the arguments agree on it.
func (s *Signature) ElementType(args []Arg) (element types.Type, ok bool) {
	for i, arg := range args {
		switch t := arg.Type; {
		case s.Param(i).Element() != Element || t.Kind == types.Unknown:
		case s.Param(i) == Array && !t.Kind.IsArray():
			return element, false
		default:
			if s.Param(i) == Array {
				t = t.Element()
			}
			element, ok = types.Common(element, t)
			if !ok {
				return element, false
			}
		}
	}
	nests := element.Kind.IsArray() && (s.Returns == Array || slices.Contains(s.Params, Array))
	return cmp.Or(element, types.Of(types.Text)), !nests
}

// distance ranks an overload: first by how many arguments need a cast, then by how natural the casts are.
func (s *Signature) distance(args []Arg) (int, bool) {
	if len(args) != len(s.Params) && (!s.Has(Variadic) || len(args) < len(s.Params)) {
		return 0, false
	}
	const cast = 1000
	total, polymorphic := 0, false
	for i, arg := range args {
		from, to := arg.Type.Kind, s.Param(i)
		polymorphic = polymorphic || to.Element() == Element
		switch {
		case from == to, s.Has(AnyWidth) && from.IsInteger() && to == types.Int8:
		case from == types.Unknown:
			total += guessDistance(to, args)
		case to == Any, to.Element() == Element:
			total++
		case !types.Implicit(from, to), to == types.Float4: // PostgreSQL mixes real with others as double precision
			return 0, false
		case from.IsNano():
			total += cast + int(to-from.InMicros())
		case s.Has(preferred):
			total += cast
		case to == types.Float8, to == types.Timestamptz, from > to:
			total += cast + 1
		default:
			total += cast + 1 + int(to-from)
		}
	}
	if polymorphic {
		_, ok := s.ElementType(args)
		return total, ok
	}
	return total, true
}

// guessDistance ranks a kind for an untyped literal: best the kind of another argument, then text.
func guessDistance(to types.Kind, args []Arg) int {
	const step = 20
	switch {
	case slices.ContainsFunc(args, func(a Arg) bool {
		return a.Type.Kind == to || (to == Array && a.Type.Kind.IsArray())
	}):
		return 0
	case to == types.Text:
		return step
	case to == types.Float8, to == types.Timestamptz:
		return 2 * step
	default:
		return 3 * step
	}
}
