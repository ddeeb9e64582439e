package function

import (
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/regex"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func matchesToReplace(r *row, re *regex.Regexp) ([][]int, error) {
	if !r.has(3) || r.typ(3).Kind == text {
		return firstOrAll(r, re, 3), nil
	}
	found, err := matchesFrom(re, r.str(0), r.int(3))
	switch n := int(r.intOr(4, 1)); {
	case n < 0:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "n": %d`, n)
	case n == 0:
		return found, err
	default:
		return found[min(n-1, len(found)):min(n, len(found))], err
	}
}

func replaceMatches(r *row, re *regex.Regexp) (types.Value, error) {
	s, start, out := r.str(0), 0, r.buffer[:0]
	found, err := matchesToReplace(r, re)
	for _, match := range found {
		out, start = appendReplacement(append(out, s[start:match[0]]...), r.str(2), s, match), match[1]
		if len(out) > maxText() {
			return types.Null, textTooLong()
		}
	}
	r.buffer = append(out, s[start:]...) //nolint:gocritic // out is r.buffer, grown
	return types.TextValue(vector.String(r.buffer)), err
}

// appendReplacement appends a template in which \& stands for a match in s, and \1 to \9 for its groups.
func appendReplacement(dst []byte, template, s string, match []int) []byte {
	for i := 0; i < len(template) && (len(dst) <= smallText || len(dst) <= maxText()); i++ {
		group := -1
		if template[i] == '\\' && i+1 < len(template) {
			switch next := template[i+1]; {
			case next == '&':
				group = 0
			case '1' <= next && next <= '9':
				group = int(next - '0')
			}
			i += vector.Bit(group >= 0 || template[i+1] == '\\')
		}
		if group < 0 {
			dst = append(dst, template[i])
		} else if 2*group < len(match) && match[2*group] >= 0 {
			dst = append(dst, s[match[2*group]:match[2*group+1]]...)
		}
	}
	return dst
}

// ReplacesQuickly reports whether regexp_replace with a constant pattern and no flags costs less than looking up an
// earlier result.
func ReplacesQuickly(pattern string) bool {
	re, err := regex.Compile(pattern, "", nil)
	return err == nil && re.IsQuick()
}

// bindReplace has a loop of its own for the usual call, which has constants for the first match and its replacement.
func bindReplace(args []Arg, result types.Type) Kernel {
	pattern, template, account := args[1].Const, args[2].Const, accountOf(args)
	if len(args) > 3 || pattern == nil || pattern.Null || template == nil {
		return matching(3, "g", replaceMatches)(args, result)
	}
	re, err := regex.Compile(pattern.Str, "", account)
	if err != nil {
		return matching(3, "g", replaceMatches)(args, result)
	}
	cost := meter.CostlyRow + constantBytes(args)
	return func(out *vector.Vector, args vectors, n int) error {
		out.Reset(result)
		for i := range n {
			account.Work(cost)
			s, data := vector.String(args[0].Bytes(i)), out.Data
			if match := re.First(s); match != nil {
				data, s = appendReplacement(appendSome(data, s[:match[0]]), template.Str, s, match), s[match[1]:]
			}
			out.Data = appendSome(data, s)
			out.EndString()
			if len(out.Data) > smallText {
				if err := makeRoom(account, len(out.Data), n); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// appendSome spares the call that append makes even for an empty string.
func appendSome(dst []byte, s string) []byte {
	if s == "" {
		return dst
	}
	return append(dst, s...)
}
