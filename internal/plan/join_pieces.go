package plan

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// impliedByPieces returns what holds where two arrays or two texts compare in some way, which are put together from
// both sides.
func (n *Join) impliedByPieces(a *Expr, outcome function.Outcome, b *Expr) *Expr {
	switch {
	case a.IsCall(function.MakeArray) && b.IsCall(function.MakeArray):
		return impliedByElements(a.Args, outcome, b.Args)
	case outcome == function.Equal && a.Type.Kind == types.Text && b.Type.Kind == types.Text:
		return n.impliedByEqualTexts(a, b)
	default:
		return True
	}
}

func impliedByElements(a []*Expr, outcome function.Outcome, b []*Expr) *Expr {
	var all []*Expr
	for i := 0; i < min(len(a), len(b)) && SortAlike(a[i].Type, b[i].Type); i++ {
		switch {
		case outcome == function.Equal:
			all = append(all, Predicate(function.NotDistinct, a[i], b[i]))
		case outcome&function.Greater == 0: // The first elements decide, unless they tie.
			return atMostOrNull(a[0], b[0])
		case outcome&function.Less == 0:
			return atMostOrNull(b[0], a[0])
		}
	}
	return allOf(all)
}

func (n *Join) impliedByEqualTexts(a, b *Expr) *Expr {
	// Of the beginnings of two equal texts, one begins the other. So it is with their ends.
	first, second := pieces(a), pieces(b)
	for range 2 {
		if x, y := n.beginning(first), n.beginning(second); x != nil && y != nil && n.Separates(x, y) {
			return Or(Predicate("starts_with", x, y), Predicate("starts_with", y, x))
		}
		first, second = reversed(first), reversed(second)
	}
	return True
}

func textCall(name string, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: types.Of(types.Text), Func: name, Args: args}
}

// pieces returns the texts that make up e where that is not NULL.
func pieces(e *Expr) (all []*Expr) {
	switch {
	case e.IsCall("concat"):
		for _, arg := range e.Args {
			all = append(all, textCall("concat", arg))
		}
		return all
	case e.IsCall("||"):
		for _, arg := range e.Args {
			all = append(all, pieces(arg)...)
		}
		return all
	default:
		return []*Expr{e}
	}
}

// reversed returns the pieces of a text that is read backwards.
func reversed(pieces []*Expr) (all []*Expr) {
	for _, piece := range slices.Backward(pieces) {
		all = append(all, textCall("reverse", piece))
	}
	return all
}

// beginning joins as many of the first pieces as read only one side. It returns nil if those are none.
func (n *Join) beginning(pieces []*Expr) (text *Expr) {
	for _, piece := range pieces {
		if text != nil {
			piece = textCall("||", text, piece)
		}
		if n.Mixes(piece) {
			break
		}
		text = piece
	}
	return text
}
