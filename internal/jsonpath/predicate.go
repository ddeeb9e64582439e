package jsonpath

import (
	"strings"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/regex"
)

// doubt makes a mismatch an unknown result.
func doubt(err error) (truth, error) {
	if IsMismatch(err) {
		err = nil
	}
	return unknown, err
}

func connect(a, b predicate, decisive truth) predicate {
	return func(s scope) (truth, error) {
		left, err := a(s)
		if err != nil || left == decisive {
			return left, err
		}
		right, err := b(s)
		if decisive == yes {
			return max(left, right), err
		}
		return min(left, right), err
	}
}

func mapTruth(test predicate, f func(truth) truth) predicate {
	return func(s scope) (truth, error) {
		result, err := test(s)
		if err != nil {
			return unknown, err
		}
		return f(result), nil
	}
}

func exists(e expression) predicate {
	return func(s scope) (truth, error) {
		found, err := search(s.lax, func(yield sink) error { return e(s, yield) })
		if err != nil {
			return doubt(err)
		}
		return truthOf(found), nil
	}
}

// anyPair holds if some item of each side passes. In strict mode, a pair that cannot be tested leaves it unknown.
func anyPair(left, right expression, test func(a, b string) truth) predicate {
	return func(s scope) (result truth, _ error) {
		lefts, rights, err := s.collectBoth(left, right)
		if err != nil {
			return doubt(err)
		}
		for _, a := range lefts {
			for _, b := range rights {
				if err := s.visit(); err != nil {
					return unknown, err
				}
				one, err := s.testPair(a, b, test)
				if err != nil {
					return unknown, err
				}
				result = max(result, one)
				if (one == yes && s.lax) || (one == unknown && !s.lax) {
					return one, nil
				}
			}
		}
		return result, nil
	}
}

// comparisons says of each operator whether it holds for less, equal and greater.
var comparisons = map[string][]truth{
	"==": {no, yes, no}, "!=": {yes, no, yes}, "<>": {yes, no, yes}, "<": {yes, no, no}, "<=": {yes, yes, no},
	">": {no, no, yes}, ">=": {no, yes, yes},
}

func comparing(holds []truth) func(a, b string) truth {
	return func(a, b string) truth {
		switch kind, other := jsonb.KindOf(a), jsonb.KindOf(b); {
		// Which differs from all else, and is neither less nor greater.
		case kind != other && min(kind, other) == jsonb.Null:
			return min(holds[0], holds[2])
		case kind != other || kind >= jsonb.Array:
			return unknown
		case kind == jsonb.Number:
			return holds[1+numberOf(a).Cmp(numberOf(b))]
		default:
			return holds[1+strings.Compare(jsonb.Text(a), jsonb.Text(b))]
		}
	}
}

func startsWith(whole, start string) truth {
	if jsonb.KindOf(whole) != jsonb.String || jsonb.KindOf(start) != jsonb.String {
		return unknown
	}
	return truthOf(strings.HasPrefix(jsonb.Text(whole), jsonb.Text(start)))
}

func matching(re *regex.Regexp) func(item, _ string) truth {
	return func(item, _ string) truth {
		if jsonb.KindOf(item) != jsonb.String {
			return unknown
		}
		return truthOf(re.Matches(jsonb.Text(item)))
	}
}
