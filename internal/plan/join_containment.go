package plan

import (
	"cmp"
	"slices"

	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/types"
)

// Containment is a join's condition that looks for a value of one side within a value of the other.
type Containment struct {
	Whole, Part *Expr
	// IsPartOnRight says which side the part is from.
	IsPartOnRight bool
	// Pattern is set if the whole is a text, and the part may then be an array of patterns. Otherwise the whole is
	// jsonb and the part is jsonb, a key or an array of keys, or the whole is an array and the part is an element or
	// another array.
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

// containment returns nil if no condition is one.
func (n *Join) containment(conds []*Expr) *Containment {
	for _, cond := range conds {
		cond = withoutTry(cond)
		if cond.Op != OpCall || cond.IsVolatile() {
			continue
		}
		for _, c := range append(asConcatenation(cond), asTextSearch(cond), asElementSearch(cond)) {
			if c != nil && n.Separates(c.Whole, c.Part) {
				c.IsPartOnRight = Uses(c.Part).Within(n.Right.Output())
				return c
			}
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

// textFinders are the functions that give 0 or NULL where a text does not have what they look for.
var textFinders = map[string]Containment{
	"position":      {Pattern: function.Substring},
	"strpos":        {Pattern: function.Substring},
	"regexp_count":  {Pattern: function.RegexpPattern},
	"regexp_instr":  {Pattern: function.RegexpPattern},
	"regexp_match":  {Pattern: function.RegexpPattern},
	"regexp_substr": {Pattern: function.RegexpPattern},
	"substring":     {Pattern: function.RegexpPattern},
}

func asTextSearch(cond *Expr) *Containment {
	c, ok := textSearches[cond.Func]
	args := cond.Args
	switch found := successfulCall(cond); {
	case found != nil:
		c, ok = textFinders[found.Func]
		args = found.Args
	case cond.Func == function.AnyElement && args[1].Value.IsTrue():
		c, ok = textSearches[args[0].Value.Str]
		args = args[2:]
	case cond.Func == "regexp_like" && len(args) == 3 && args[2].Value.Str == "i":
		c.AnyCase, args = true, args[:2]
	}
	if !ok || len(args) != 2 || !args[0].Type.Kind.IsString() || !args[1].Type.Kind.Element().IsString() {
		return nil
	}
	c.Whole, c.Part = args[0], args[1]
	return &c
}

// asConcatenation reads "whole = a || b" as a search for each of the texts that are put together.
func asConcatenation(cond *Expr) (each []*Containment) {
	var add func(whole, part *Expr, kind function.PatternKind)
	add = func(whole, part *Expr, kind function.PatternKind) {
		if !part.IsCall("||") || part.Type.Kind != types.Text {
			return
		}
		for _, operand := range part.Args {
			each = append(each, &Containment{Whole: whole, Part: operand, Pattern: kind})
			add(whole, operand, kind)
			kind = function.Substring
		}
	}
	if cond.IsCall("=") {
		add(cond.Args[0], cond.Args[1], function.Prefix)
		add(cond.Args[1], cond.Args[0], function.Prefix)
	}
	return each
}

// successfulCall returns the call within a condition that holds only if that call gives neither NULL nor 0.
func successfulCall(cond *Expr) *Expr {
	if cond.IsCall(function.Not) && cond.Args[0].IsCall(function.IsNull) {
		if call := cond.Args[0].Args[0]; call.Op == OpCall && !call.Type.Kind.IsInteger() {
			return call
		}
	}
	outcome, isComparison := function.Comparisons[cond.Func]
	if !isComparison {
		return nil
	}
	call, limit := cond.Args[0], cond.Args[1]
	if call.Op == OpConst {
		call, limit, outcome = limit, call, outcome.Mirror()
	}
	if call.Op != OpCall || limit.Op != OpConst || !limit.Type.Kind.IsInteger() ||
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
	case slices.Contains([]string{"?", "?|", "?&", "jsonb_exists"}, cond.Func):
		return &Containment{Whole: args[0], Part: args[1], NeedsOnlyOne: cond.Func == "?|"}
	case len(args) != 2 || !isContainer(args[0]) || !isContainer(args[1]):
		return nil
	case cond.Func == "@>", cond.Func == "&&" && args[0].Type.Kind.IsArray():
		c.Whole, c.Part, c.NeedsOnlyOne = args[0], args[1], cond.Func == "&&"
	case cond.Func == "<@":
		c.Whole, c.Part = args[1], args[0]
	default:
		return nil
	}
	if !SortAlike(c.Whole.Type.Element(), c.Part.Type.Element()) {
		return nil
	}
	return &c
}

func isContainer(e *Expr) bool { return e.Type.Kind.IsArray() || e.Type.Kind == types.JSONB }
