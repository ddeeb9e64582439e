package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/function"
)

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join. The planner reasons with those up to Mark; the rest arise when it swaps a join's sides.
const (
	Inner JoinKind = iota
	Left
	Full
	Semi // each left row that has a match
	Anti // each left row that has none
	Mark // each left row, with a column that says whether it has a match
	Right
	RightSemi
	RightAnti
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "full", "semi", "anti", "mark", "right", "right semi", "right anti"}[k]
}

// Swapped returns the kind that gives the same rows with the sides swapped. A mark join has none.
func (k JoinKind) Swapped() JoinKind {
	return [...]JoinKind{Inner, Right, Full, RightSemi, RightAnti, Mark, Left, Semi, Anti}[k]
}

// KeepsUnmatchedLeft reports whether a left row with no match affects the result.
func (k JoinKind) KeepsUnmatchedLeft() bool { return k == Left || k == Full || k == Anti || k == Mark }

// KeepsUnmatchedRight reports whether a right row with no match affects the result.
func (k JoinKind) KeepsUnmatchedRight() bool { return k == Right || k == Full || k == RightAnti }

// TracksLeft reports whether the join must know which left rows matched.
func (k JoinKind) TracksLeft() bool { return k.KeepsUnmatchedLeft() || k == Semi }

// TracksRight reports whether the join must know which right rows matched, so that one task must see all their
// partners.
func (k JoinKind) TracksRight() bool { return k.KeepsUnmatchedRight() || k == RightSemi }

// ShowsLeft reports whether the left side's columns are in the result.
func (k JoinKind) ShowsLeft() bool { return k != RightSemi && k != RightAnti }

// ShowsRight reports whether the right side's columns are in the result.
func (k JoinKind) ShowsRight() bool { return k != Semi && k != Anti && k != Mark }

// Join pairs the rows for which all Keys agree and all Conds are true. Workers build a table of the right side.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	Conds       []*Expr
	// Mark is a mark join's column. With a Test, it is the OR of Test over the matches, and so may be NULL.
	Mark ColID
	Test *Expr
	// Lateral lets Right read Left's columns. The planner rewrites all such joins away.
	Lateral bool
	// If Keep is not 0, only so many partners of each left row are wanted, the first in the order Nearest.
	// Its first key stands for the value that the search sorts by, and names a column of that. The join may give more.
	// Any condition that the search does not serve must read only the left side.
	Nearest []Order
	Keep    int64
	// Best takes the place of those where no sorted search gives that order.
	Best *Best
	// If NullOnly is not 0, only those rows of a left join are wanted in which that column of the right side is NULL.
	// The join may give more.
	NullOnly ColID

	output outputCache
}

// Best says that only the first Count partners of each left row are wanted, in the order of an expression such as
// their distance. The join may give more.
type Best struct {
	By               *Expr
	Desc, NullsFirst bool
	Count            int64
	// WithTies is set if those that tie with the last are wanted too, since other keys decide among them.
	WithTies bool
}

// MaySwap reports whether the join would give the rows that are wanted with its sides exchanged.
func (n *Join) MaySwap() bool {
	return n.Kind != Mark && n.PartnersWanted() == 0 && n.NullOnly == 0
}

// PartnersWanted returns how many of each left row's partners are wanted, or 0 for all.
func (n *Join) PartnersWanted() int64 {
	if n.Best != nil {
		return n.Best.Count
	}
	return n.Keep
}

// Compares reports whether a column is an operand of a comparison among the conditions, and so is NULL in no pair.
func (n *Join) Compares(id ColID) bool {
	return slices.ContainsFunc(n.AllConds(), func(cond *Expr) bool {
		isIt := func(arg *Expr) bool { return arg.Op == OpColumn && arg.Col == id }
		return cond.Op == OpCall && function.Comparisons[cond.Func] != 0 && slices.ContainsFunc(cond.Args, isIt)
	})
}

// JoinKey is an equality between the sides of a join.
type JoinKey struct {
	Left, Right *Expr
	NullsMatch  bool
}

// Cond returns the key as a condition.
func (k JoinKey) Cond() *Expr {
	if k.NullsMatch {
		return Predicate(function.NotDistinct, k.Left, k.Right)
	}
	return Predicate("=", k.Left, k.Right)
}

// AllConds returns the keys, as conditions, and then Conds.
func (n *Join) AllConds() []*Expr {
	var conds []*Expr
	for _, key := range n.Keys {
		conds = append(conds, key.Cond())
	}
	return append(conds, n.Conds...)
}

// KeyExprs returns the keys' left and right sides.
func (n *Join) KeyExprs() (left, right []*Expr) {
	for _, key := range n.Keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	return left, right
}

// SplitKeys sorts conditions into the equalities between two sets of columns and the rest.
func SplitKeys(conds []*Expr, left, right ColSet) (keys []JoinKey, rest []*Expr) {
	for _, cond := range conds {
		if key, ok := asKey(cond, left, right); ok {
			keys = append(keys, key)
		} else {
			rest = append(rest, cond)
		}
	}
	return keys, rest
}

func asKey(cond *Expr, left, right ColSet) (JoinKey, bool) {
	if (!cond.IsCall("=") && !cond.IsCall(function.NotDistinct)) || cond.IsVolatile() {
		return JoinKey{}, false
	}
	for i := range 2 {
		a, b := cond.Args[i], cond.Args[1-i]
		if x, y := Uses(a), Uses(b); !x.IsEmpty() && !y.IsEmpty() && x.Within(left) && y.Within(right) {
			return JoinKey{Left: a, Right: b, NullsMatch: cond.Func != "="}, true
		}
	}
	return JoinKey{}, false
}

// Separates reports whether one expression reads only the left side, and the other only the right.
func (n *Join) Separates(a, b *Expr) bool {
	x, y, left, right := Uses(a), Uses(b), n.Left.Output(), n.Right.Output()
	return !x.IsEmpty() && !y.IsEmpty() && ((x.Within(left) && y.Within(right)) || (x.Within(right) && y.Within(left)))
}

// Mixes reports whether an expression reads both sides.
func (n *Join) Mixes(e *Expr) bool {
	uses := Uses(e)
	return uses.Meets(n.Left.Output()) && uses.Meets(n.Right.Output())
}

func (n *Join) Inputs() []Node       { return []Node{n.Left, n.Right} }
func (n *Join) Uses() ColSet         { return Uses(n.Exprs()...).Union(OrderedBy(n.Nearest)) }
func (*Join) Properties() Properties { return OrderFree }

func (n *Join) WithInputs(in ...Node) Node {
	join := *n
	join.Left, join.Right = in[0], in[1]
	return &join
}

func (n *Join) Exprs() []*Expr {
	exprs := slices.Clone(n.Conds)
	for _, key := range n.Keys {
		exprs = append(exprs, key.Left, key.Right)
	}
	if n.Test != nil {
		exprs = append(exprs, n.Test)
	}
	if n.Best != nil {
		exprs = append(exprs, n.Best.By)
	}
	return exprs
}

func (n *Join) MapExprs(f func(*Expr) *Expr) Node {
	join := *n
	join.Conds = mapAll(n.Conds, f)
	join.Keys = mapAll(n.Keys, func(key JoinKey) JoinKey {
		return JoinKey{Left: f(key.Left), Right: f(key.Right), NullsMatch: key.NullsMatch}
	})
	if n.Test != nil {
		join.Test = f(n.Test)
	}
	if n.Best != nil {
		join.Best = new(*n.Best)
		join.Best.By = f(n.Best.By)
	}
	return &join
}

func (n *Join) Output() ColSet {
	return n.output.get(outputKey{left: n.Left, right: n.Right, kind: n.Kind, last: n.Mark}, func() ColSet {
		switch {
		case n.Kind == Mark:
			return n.Left.Output().Union(SetOf(n.Mark))
		case !n.Kind.ShowsRight():
			return n.Left.Output()
		case !n.Kind.ShowsLeft():
			return n.Right.Output()
		default:
			return n.Left.Output().Union(n.Right.Output())
		}
	})
}

func (n *Join) Describe(c Columns) string {
	method, conds := "Hash", n.AllConds()
	switch search := n.Search(); {
	case n.Keep > 0:
		method = "As-of"
	case n.Best != nil:
		method = "Nearest"
	case len(n.Keys) > 0, search.Alternatives != nil && search.Alternatives[0].Keys != nil:
	case search.Sorted != nil, search.Alternatives != nil:
		method = "Range"
	case search.Containment != nil:
		method = "Containment"
	case n.SearchByDifference().Sorted != nil:
		method = "Range"
	case len(n.Tested()) > 0:
		method = "Adaptive"
	default:
		method = "Loop"
	}
	if n.Test != nil {
		conds = append(slices.Clip(conds), n.Test)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s join%s", method, n.Kind, labelled(" on ", c.condition(conds))))
}
