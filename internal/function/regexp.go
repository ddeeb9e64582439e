package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	for _, k := range matched {
		define("~", of(k, text), boolean, cannotFailIfConstant, tester(""))
		define("~*", of(k, text), boolean, cannotFailIfConstant, tester("i"))
	}
	define("regexp_like", of(text, text, text), boolean, 0, matching(2, "", matches)).optional(1)
	define("substring", of(text, text), text, 0, matching(-1, "", firstGroup))
	define("regexp_match", of(text, text, text), texts, 0, matching(2, "",
		func(r *row, re *regex.Regexp) (types.Value, error) {
			return groupsOf(r.str(0), re.First(r.str(0))), nil
		})).optional(1)
	define("regexp_matches", of(text, text, text), texts, Set, matching(2, "g", allGroups)).optional(1)
	define("regexp_split_to_array", of(text, text, text), texts, 0, matching(2, "", splitAtMatches)).optional(1)
	define("regexp_split_to_table", of(text, text, text), text, Set, matching(2, "", splitAtMatches)).optional(1)
	define("regexp_replace", of(text, text, text, text), text, 0, bindReplace).optional(1)
	define(
		"regexp_replace", of(text, text, text, int4, int4, text), text, 0, matching(5, "g", replaceMatches),
	).optional(2)
	define("regexp_count", of(text, text, int4, text), int4, 0, matching(3, "",
		func(r *row, re *regex.Regexp) (types.Value, error) {
			found, err := matchesFrom(re, r.str(0), r.intOr(2, 1))
			return types.IntValue(int64(len(found))), err
		})).optional(2)
	define("regexp_substr", of(text, text, int4, int4, text, int4), text, 0, matching(4, "",
		func(r *row, re *regex.Regexp) (types.Value, error) {
			position, err := nthMatch(r, re, r.intOr(5, 0))
			return groupAt(r.str(0), position), err
		})).optional(4)
	define(
		"regexp_instr", of(text, text, int4, int4, int4, text, int4), int4, 0, matching(5, "", matchPosition),
	).optional(5)
	define("similar_to_escape", of(text, text), text, 0, strict(func(r *row) (types.Value, error) {
		return similar(r.str(0), r.strOr(1, `\`))
	})).optional(1)
	define("substring", of(text, text, text), text, 0, strict(func(r *row) (v types.Value, err error) {
		r.values[1], err = similar(r.str(1), r.str(2))
		if err != nil {
			return types.Null, err
		}
		re, err := r.regexp("")
		if err != nil {
			return types.Null, err
		}
		return firstGroup(r, re)
	}))
}

// tester is matching for the operators, which need only tell whether there is a match.
//
//go:noinline
func tester(flags string) binder {
	return func(args []Arg, result types.Type) Kernel {
		if pattern := args[1].Const; pattern != nil && !pattern.Null && args[0].Const == nil {
			if re, err := regex.Compile(pattern.Str, flags, accountOf(args)); err == nil {
				holds := re.Tester()
				return rowwise(func(args vectors, i int) (uint8, error) {
					return truth(holds(vector.String(args[0].Bytes(i)))), nil
				})(args, result)
			}
		}
		return matching(-1, flags, matches)(args, result)
	}
}

// matching calls f with its second argument compiled. The flags are at a position among the arguments, or else are own.
// Where own is g, that flag is allowed.
func matching(position int, own string, f func(*row, *regex.Regexp) (types.Value, error)) binder {
	return strict(func(r *row) (types.Value, error) {
		flags := own
		if position >= 0 {
			flags = r.strOr(position, "")
			if own != "g" && strings.Contains(flags, "g") {
				return invalid(`this function does not support the "global" option`)
			}
		}
		re, err := r.regexp(flags)
		if err != nil {
			return types.Null, err
		}
		return f(r, re)
	})
}

func (r *row) regexp(flags string) (*regex.Regexp, error) {
	const kept = 100
	key := [2]string{r.str(1), flags}
	if r.lastRegexp != nil && key == r.lastPattern {
		return r.lastRegexp, nil
	}
	if re := r.regexps[key]; re != nil {
		return re, nil
	}
	if r.regexps == nil || len(r.regexps) == kept {
		r.regexps = map[[2]string]*regex.Regexp{}
	}
	source := strings.Clone(r.str(1))
	re, err := regex.Compile(source, flags, r.account)
	r.lastPattern, r.lastRegexp = [2]string{source, strings.Clone(flags)}, re
	r.regexps[r.lastPattern] = re
	return re, err
}

func matches(r *row, re *regex.Regexp) (types.Value, error) { return boolOf(re.Matches(r.str(0))) }

func groupAt(s string, position []int) types.Value {
	if position == nil || position[0] < 0 {
		return types.Null
	}
	return types.TextValue(s[position[0]:position[1]])
}

// captured returns the positions of a match's groups, or its own if it has none.
func captured(match []int) []int {
	if len(match) > 2 {
		return match[2:]
	}
	return match
}

func firstGroup(r *row, re *regex.Regexp) (types.Value, error) {
	return groupAt(r.str(0), captured(re.First(r.str(0)))), nil
}

func groupsOf(s string, match []int) types.Value {
	var array []byte
	for position := range slices.Chunk(captured(match), 2) {
		array = types.AppendElement(array, textType, groupAt(s, position))
	}
	return types.Value{Str: string(array), Null: match == nil}
}

// firstOrAll finds all matches if the flags at a position say so.
func firstOrAll(r *row, re *regex.Regexp, position int) [][]int {
	if strings.Contains(r.strOr(position, ""), "g") {
		return re.All(r.str(0), 0)
	} else if match := re.First(r.str(0)); match != nil {
		return [][]int{match}
	}
	return nil
}

func allGroups(r *row, re *regex.Regexp) (types.Value, error) {
	var rows []types.Value
	for _, match := range firstOrAll(r, re, 2) {
		rows = append(rows, groupsOf(r.str(0), match))
	}
	return arrayOf(textType, rows)
}

func splitAtMatches(r *row, re *regex.Regexp) (types.Value, error) {
	var parts []string
	s, start := r.str(0), 0
	for _, match := range re.All(s, 0) {
		if match[1] > start && match[0] < len(s) {
			parts, start = append(parts, s[start:match[0]]), match[1]
		}
	}
	return textsOf(append(parts, s[start:]))
}

// matchesFrom finds the matches that begin at character start or later.
func matchesFrom(re *regex.Regexp, s string, start int64) ([][]int, error) {
	if start < 1 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "start": %d`, start)
	} else if start > int64(utf8.RuneCountInString(s))+1 {
		return nil, nil
	}
	return re.All(s, len(firstRunes(s, start-1))), nil
}

func nthMatch(r *row, re *regex.Regexp, group int64) ([]int, error) {
	found, err := matchesFrom(re, r.str(0), r.intOr(2, 1))
	n := r.intOr(3, 1)
	if n < 1 || group < 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue,
			"the number of a match must be positive, and of a group not negative")
	}
	if group == 1 && re.Groups() == 0 {
		group = 0
	}
	if n > int64(len(found)) || group > int64(re.Groups()) {
		return nil, err
	}
	return found[n-1][2*group:], nil
}

func matchPosition(r *row, re *regex.Regexp) (types.Value, error) {
	position, err := nthMatch(r, re, r.intOr(6, 0))
	end := r.intOr(4, 0)
	if end != 0 && end != 1 {
		return invalid(`invalid value for parameter "endoption": %d`, end)
	} else if position == nil || position[0] < 0 {
		return types.IntValue(0), err
	}
	return intOf(utf8.RuneCountInString(r.str(0)[:position[end]]) + 1)
}
