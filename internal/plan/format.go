package plan

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// Format prints an expression much as SQL writes it.
func (c Columns) Format(e *Expr) string {
	switch e.Op {
	case OpColumn:
		return c[e.Col].Name
	case OpConst:
		return formatConst(e)
	case OpCast:
		return c.operand(e.Args[0]) + "::" + e.Type.String()
	case OpAnd:
		return c.condition(e.Args)
	case OpOr:
		return list(e.Args, " or ", c.term)
	case OpCase:
		var text strings.Builder
		for args := e.Args; len(args) > 1; args = args[2:] {
			fmt.Fprintf(&text, " when %s then %s", c.Format(args[0]), c.Format(args[1]))
		}
		return fmt.Sprintf("case%s else %s end", &text, c.Format(e.Args[len(e.Args)-1]))
	case OpLet:
		return "let(" + list(e.Args, ", ", c.Format) + ")"
	case OpSubject:
		return "it"
	case OpTry:
		return "try(" + c.Format(e.Args[0]) + ")"
	case OpCoalesce:
		return "coalesce(" + list(e.Args, ", ", c.Format) + ")"
	case OpIn:
		return c.operand(e.Args[0]) + " in (" + abridged(e.Args[1:], c.Format) + ")"
	default:
		return c.formatCall(e)
	}
}

func formatConst(e *Expr) string {
	if e.Value.Null {
		return "null"
	}
	if e.Type.Kind == types.Bool {
		return fmt.Sprint(e.Value.IsTrue())
	}
	text := string(types.AppendText(nil, e.Type, e.Value))
	if e.Type.Kind.IsNumber() {
		return text
	}
	return types.QuoteString(text)
}

func isOperator(e *Expr) bool {
	return e.Op == OpCall &&
		(!unicode.IsLetter(rune(e.Func[0])) || e.Func == function.Not || strings.HasPrefix(e.Func, "is "))
}

func (c Columns) formatCall(e *Expr) string {
	switch {
	case !isOperator(e):
		return e.Func + "(" + list(e.Args, ", ", c.Format) + ")"
	case e.Func == function.IsNull:
		return c.operand(e.Args[0]) + " is null"
	case len(e.Args) == 1:
		return e.Func + " " + c.operand(e.Args[0])
	case e.Func == function.Like:
		return list(e.Args, " like ", c.operand)
	default:
		return list(e.Args, " "+e.Func+" ", c.operand)
	}
}

func (c Columns) operand(e *Expr) string {
	if isOperator(e) || e.Op == OpIn {
		return "(" + c.Format(e) + ")"
	}
	return c.term(e)
}

func (c Columns) term(e *Expr) string {
	if e.Op == OpAnd || e.Op == OpOr {
		return "(" + c.Format(e) + ")"
	}
	return c.Format(e)
}

func (c Columns) condition(conds []*Expr) string { return list(conds, " and ", c.term) }

func (c Columns) name(id ColID) string { return c[id].Name }

func (c Columns) formatDef(d Def) string {
	if text := c.Format(d.Expr); text != c.name(d.ID) {
		return text + " as " + c.name(d.ID)
	}
	return c.name(d.ID)
}

// FormatCall prints an aggregate call.
func (c Columns) FormatCall(call AggCall) string {
	switch {
	case len(call.Args) == 0:
		return call.Func + "(*)"
	case call.Args[0].Op == OpColumn && call.Args[0].Col == call.ID:
		return "merge " + c.name(call.ID)
	case call.Distinct:
		return call.Func + "(distinct " + list(call.Args, ", ", c.Format) + ")"
	default:
		return call.Func + "(" + list(call.Args, ", ", c.Format) + ")"
	}
}

func (c Columns) formatOrder(o Order) string {
	text := c.name(o.Col)
	if o.Desc {
		text += " desc"
	}
	switch {
	case o.NullsFirst && !o.Desc:
		text += " nulls first"
	case o.Desc && !o.NullsFirst:
		text += " nulls last"
	}
	return text
}

func (c Columns) formatSortKeys(cols []ColID, keys []vector.SortKey) string {
	return list(keys, ", ", func(k vector.SortKey) string {
		return c.formatOrder(Order{cols[k.Col], k.Desc, k.NullsFirst})
	})
}

func list[T any](items []T, separator string, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, separator)
}

func abridged[T any](items []T, format func(T) string) string {
	const shown = 10
	if len(items) <= shown {
		return list(items, ", ", format)
	}
	return fmt.Sprintf("%s and %d more", list(items[:shown], ", ", format), len(items)-shown)
}
