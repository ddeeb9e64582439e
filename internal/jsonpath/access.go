package jsonpath

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/numeric"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func constant(value string) expression {
	return func(_ scope, yield sink) error { return yield(value) }
}

func variable(name string) expression {
	return func(s scope, yield sink) error {
		if value, ok := jsonb.Member(s.variables, name); ok || s.variables == "" {
			return yield(cmp.Or(value, "null"))
		}
		return sqlerr.New(sqlerr.UndefinedObject, `could not find jsonpath variable "%s"`, name)
	}
}

// unwrapping applies a step to each element of an array, in lax mode.
func unwrapping(f step) step {
	return func(s scope, item string, yield sink) error {
		return s.unwrapped(item, func(item string) error { return f(s, item, yield) })
	}
}

func eachElement(array string, yield sink) error {
	for element := range jsonb.Elements(array) {
		if err := yield(element); err != nil {
			return err
		}
	}
	return nil
}

func eachMember(object string, yield sink) error {
	for _, value := range jsonb.Members(object) {
		if err := yield(value); err != nil {
			return err
		}
	}
	return nil
}

func member(key string) step {
	return func(s scope, item string, yield sink) error {
		if value, ok := jsonb.Member(item, key); ok {
			return yield(value)
		}
		return s.missing(sqlerr.JSONMemberNotFound, `JSON %s does not contain key "%s"`, jsonb.KindOf(item), key)
	}
}

func everyMember(s scope, item string, yield sink) error {
	if jsonb.KindOf(item) != jsonb.Object {
		return s.missing(sqlerr.JSONObjectNotFound,
			"jsonpath wildcard member accessor can only be applied to an object")
	}
	return eachMember(item, yield)
}

func everyElement(s scope, item string, yield sink) error {
	switch {
	case jsonb.KindOf(item) == jsonb.Array:
		return eachElement(item, yield)
	case s.lax:
		return yield(item)
	default:
		return s.missing(sqlerr.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	}
}

func elements(ranges [][2]expression) step {
	return func(s scope, item string, yield sink) error {
		all := []string{item}
		if jsonb.KindOf(item) == jsonb.Array {
			all = slices.Collect(jsonb.Elements(item))
		} else if !s.lax {
			return everyElement(s, item, yield) // which says what is wrong
		}
		s.last = len(all) - 1
		for _, bounds := range ranges {
			from, to, err := s.indexes(bounds)
			if err == nil && (from < 0 || from > to || to > s.last) {
				err = s.missing(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
			}
			for i := max(from, 0); err == nil && i <= min(to, s.last); i++ {
				err = yield(all[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

func (s scope) indexes(bounds [2]expression) (from, to int, err error) {
	var indexes [2]int
	for i, bound := range bounds {
		var items []string
		if err := bound(s, func(item string) error { items = append(items, item); return nil }); err != nil {
			return 0, 0, err
		}
		index, err := strconv.ParseFloat(append(items, "")[0], 64)
		if len(items) != 1 || err != nil || math.Abs(index) > math.MaxInt32 {
			return 0, 0, sqlerr.New(sqlerr.InvalidJSONSubscript,
				"jsonpath array subscript is not a single number within the range of an integer",
			)
		}
		indexes[i] = int(index)
	}
	return indexes[0], indexes[1], nil
}

// descend gives the item and all within it, from one level of nesting to another.
func descend(first, last int) step {
	var walk func(item string, level int, yield sink) error
	walk = func(item string, level int, yield sink) (err error) {
		if level >= first ||
			(first == lastLevel && last == lastLevel && level > 0 && jsonb.KindOf(item) < jsonb.Array) {
			err = yield(item)
		}
		if err != nil || level == last {
			return err
		}
		deeper := func(part string) error { return walk(part, level+1, yield) }
		if jsonb.KindOf(item) == jsonb.Array {
			return eachElement(item, deeper)
		}
		return eachMember(item, deeper)
	}
	return func(_ scope, item string, yield sink) error { return walk(item, 0, yield) }
}

func filter(test predicate) step {
	return unwrapping(func(s scope, item string, yield sink) error {
		s.current = item
		if result, err := test(s); result != yes {
			return err
		}
		return yield(item)
	})
}

var methods = map[string]step{
	"type": func(_ scope, item string, yield sink) error { return yield(jsonb.Quote(typeOf(item))) },
	"size": func(s scope, item string, yield sink) error {
		if jsonb.KindOf(item) == jsonb.Array {
			return yield(strconv.Itoa(len(slices.Collect(jsonb.Elements(item)))))
		} else if s.lax {
			return yield("1")
		}
		return s.missing(sqlerr.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	},
	"abs":     ofNumber("abs", numeric.Number.Abs),
	"floor":   rounding("floor", numeric.Floor),
	"ceiling": rounding("ceiling", numeric.Ceiling),
	"double":  unwrapping(toDouble),
}
