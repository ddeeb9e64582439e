package plan

import (
	"cmp"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Containment is a join's condition that looks for a value of one side within a value of the other.
type Containment struct {
	Whole, Part *Expr
	// IsPartOnRight says which side the part is from.
	IsPartOnRight bool
	// Pattern is set if the whole is a text. Otherwise both are jsonb, or it is an array and the part is an
	// element or another array.
	Pattern function.PatternKind
	AnyCase bool
	// NeedsOnlyOne is set if a single element of the part suffices.
	NeedsOnlyOne bool
}

// Sides returns its expression on each side.
func (c *Containment) Sides() (left, right *Expr) {
	if c.IsPartOnRight {
		return c.Whole, c.Part
	}
	return c.Part, c.Whole
}

// Separates reports whether one expression reads only the left side, and the other only the right.
func (n *Join) Separates(a, b *Expr) bool {
	x, y, left, right := Uses(a), Uses(b), n.Left.Output(), n.Right.Output()
	return !x.IsEmpty() && !y.IsEmpty() && ((x.Within(left) && y.Within(right)) || (x.Within(right) && y.Within(left)))
}

// containment returns nil if no condition is one.
func (n *Join) containment(conds []*Expr) *Containment {
	for _, cond := range conds {
		cond = withoutTry(cond)
		if cond.Op != OpCall || cond.IsVolatile() {
			continue
		}
		c := cmp.Or(asTextSearch(cond), asElementSearch(cond))
		if c != nil && n.Separates(c.Whole, c.Part) {
			c.IsPartOnRight = Uses(c.Part).Within(n.Right.Output())
			return c
		}
	}
	return nil
}

var textSearches = map[string]Containment{
	function.Like:  {Pattern: function.LikePattern},
	function.ILike: {Pattern: function.LikePattern, AnyCase: true},
	"~":            {Pattern: function.RegexpPattern},
	"~*":           {Pattern: function.RegexpPattern, AnyCase: true},
	"regexp_like":  {Pattern: function.RegexpPattern},
	"starts_with":  {Pattern: function.Prefix},
	"^@":           {Pattern: function.Prefix},
}

func asTextSearch(cond *Expr) *Containment {
	c, ok := textSearches[cond.Func]
	if found := foundPosition(cond); found != nil {
		c, ok, cond = Containment{Pattern: function.Substring}, true, found
	}
	isText := func(e *Expr) bool { return e.Type.Kind == types.Text || e.Type.Kind == types.Char }
	if !ok || len(cond.Args) != 2 || !isText(cond.Args[0]) || !isText(cond.Args[1]) {
		return nil
	}
	c.Whole, c.Part = cond.Args[0], cond.Args[1]
	return &c
}

// foundPosition returns the call within a comparison that holds only if that call has found its substring.
func foundPosition(cond *Expr) *Expr {
	outcome, isComparison := function.Comparisons[cond.Func]
	if !isComparison {
		return nil
	}
	call, limit := cond.Args[0], cond.Args[1]
	if call.Op == OpConst {
		call, limit, outcome = limit, call, outcome.Mirror()
	}
	isPosition := call.IsCall("position") || call.IsCall("strpos")
	if !isPosition || limit.Op != OpConst || !limit.Type.Kind.IsInteger() ||
		outcome.Holds(cmp.Compare(0, limit.Value.Int())) {
		return nil
	}
	return call
}

func asElementSearch(cond *Expr) *Containment {
	var c Containment
	switch args := cond.Args; {
	case cond.Func == function.AnyElement && args[0].Value.Str == "=" && args[1].Value.IsTrue():
		c.Whole, c.Part = args[3], args[2]
	case len(args) != 2 || !isContainer(args[0]) || !isContainer(args[1]):
		return nil
	case cond.Func == "@>", cond.Func == "&&" && args[0].Type.Kind.IsArray():
		c.Whole, c.Part, c.NeedsOnlyOne = args[0], args[1], cond.Func == "&&"
	case cond.Func == "<@":
		c.Whole, c.Part = args[1], args[0]
	default:
		return nil
	}
	if !sortAlike(c.Whole.Type.Element(), c.Part.Type.Element()) {
		return nil
	}
	return &c
}

func isContainer(e *Expr) bool { return e.Type.Kind.IsArray() || e.Type.Kind == types.JSONB }
