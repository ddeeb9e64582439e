// Package bind resolves a syntax tree's names and types, and gives a tree of operators.
//
// It reports bad SQL by panicking with a *sqlerr.Error, which the planner recovers.
package bind

import (
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

// Session is what a query can see of the session that sent it.
type Session interface {
	// Table returns a table, or nil if there is none of that name. schema may be empty.
	Table(schema, name string) (*tabular.Table, error)
	// PastTable returns a table as it was. The one option is a version or a timestamp.
	PastTable(schema, name string, options map[string]string) (*tabular.Table, error)
	// CanRead reports whether there is a function such as read_csv for a format.
	CanRead(format string) bool
	// Files returns the table that a function such as read_csv makes.
	Files(format string, patterns []string, options map[string]string) (*tabular.Table, error)
	// TableNames lists those that a name in a schema, which may be empty, could have meant.
	TableNames(schema string) []string
	// Schemas lists those on the search path that exist.
	Schemas() ([]string, error)
	// Setting returns a setting as SHOW does.
	Setting(name string) (string, error)
	// Functions returns the coordinator-only overloads of a name, if there are any.
	Functions(name string) ([]*function.Scalar, error)
	// Routines returns the functions of a name that are written in SQL, and Enum the type of one, or no type.
	// They look for a bare name on a path, or if that is nil on the session's.
	Routines(name string, path []string) ([]*tabular.Routine, error)
	Enum(name string, path []string) (types.Type, error)
	// CheckFiles refuses the file functions if the session's role may not use them.
	CheckFiles() error
	// Now returns when the transaction began.
	Now() time.Time
	// Budget returns what planning is charged to.
	Budget() *logical.Budget
}

// Limits on one statement. The first also stops the few rewrites that repeat an operand from growing exponentially.
const (
	maxExpressions = 2_000_000
	maxRelations   = 2000
	maxColumns     = 1664
	maxParams      = 65535
)

// names is how the text being bound finds its tables.
type names struct {
	find       func(schema, name string) (*tabular.Table, error)
	checkFiles func() error
	tables     map[[2]string]*tabular.Table // so that a query sees one version of each
	// path is where its functions and types are, or nil for the session's.
	path []string
	// isView is set for a text whose columns were settled when it was stored, so that * need give no more than those.
	isView bool
}

type binder struct {
	names
	session Session
	budget  *logical.Budget
	// views holds the large views that have been bound, by their schemas and names.
	views   map[[2]string]*cte
	columns *plan.Columns
	// localeName is the locale as a plan holds it.
	locale     types.Locale
	localeName string
	began      time.Time
	// given is the statement's Rows.
	given *tabular.Table
	// overriding is the statement's OVERRIDING clause, and explicit holds the generated columns that it gives values.
	overriding ast.Overriding
	explicit   []string
	// inlined counts the functions whose bodies are being bound.
	inlined int
	// stated holds the columns whose types a table or a cast spells out.
	stated  map[plan.ColID]bool
	origins map[plan.ColID]tabular.Origin
	// shapes holds the fields of the columns that are records, where those are known.
	shapes map[plan.ColID][]plan.ColumnInfo
	// These are set once a volatile function has been bound, and a coordinator-only one that is not folded.
	volatile, coordinatorOnly bool
	// hiddenBy names the first view that hides rows from the session's role.
	hiddenBy string
	// offered holds the columns of the subqueries in FROM, CTEs and views.
	offered plan.ColSet
	// collected holds the states of ordered-set aggregates, and ranking has those narrowed.
	collected plan.ColSet
	ranking   bool
	// unbounded is set once a decimal has overflowed. The result must keep the types that its client has been told.
	unbounded bool
	promised  []tabular.Field

	// params holds the parameters' values. While describing, they are NULLs of the types known so far.
	params     []*plan.Expr
	describing bool
	untyped    map[*plan.Expr]int // uses of a parameter whose kind is still open

	// enclosing holds the clauses whose subqueries are being bound, the innermost last.
	enclosing []*clause

	// positions holds where column references and literals stand, for errors found later.
	positions              map[*plan.Expr]sqlerr.Pos
	expressions, relations int
}

func namesOf(session Session) names {
	return names{find: session.Table, checkFiles: session.CheckFiles, tables: map[[2]string]*tabular.Table{}}
}

func newBinder(session Session, params []*plan.Expr) *binder {
	locale := types.LocaleOf(func(name string) string {
		value, _ := session.Setting(name) // Every session has those.
		return value
	})
	return &binder{
		names:  namesOf(session),
		locale: locale, localeName: locale.Name(), began: time.Now(),
		stated:  map[plan.ColID]bool{},
		origins: map[plan.ColID]tabular.Origin{},
		shapes:  map[plan.ColID][]plan.ColumnInfo{},
		session: session, columns: &plan.Columns{{}}, params: params, // column 0 stands for none
		budget: session.Budget(), views: map[[2]string]*cte{},
		untyped: map[*plan.Expr]int{}, positions: map[*plan.Expr]sqlerr.Pos{},
	}
}

// Bind binds a query for the given parameter values.
func Bind(s Statement, session Session, params []*plan.Expr) *logical.Query {
	return newBinder(session, params).bind(s)
}

// BindRanking is Bind for a query with more rows than its percentiles and modes could collect.
func BindRanking(s Statement, session Session, params []*plan.Expr) *logical.Query {
	b := newBinder(session, params)
	b.ranking = true
	return b.bind(s)
}

// Describe binds a query without values, and infers the types of the parameters not declared.
// If the statement has several parts, the query is that of the last.
func Describe(s Statement, session Session, declared []types.Type) (*logical.Query, []types.Type) {
	b := newBinder(session, logical.Map(declared, null))
	b.describing = true
	bound := b.bind(s)
	for ; s.Then != nil; s = *s.Then {
		bound = b.bind(*s.Then)
	}
	params := logical.Map(b.params, func(p *plan.Expr) types.Type { return p.Type })
	if i := slices.Index(params, types.Type{}); i >= 0 {
		fail(0, sqlerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	return bound, params
}

func (b *binder) bind(s Statement) *logical.Query {
	b.unbounded, b.promised = s.Overflowed != nil, s.Overflowed
	r, shown := b.statement(s), logical.Projection{Columns: b.columns}
	q := &logical.Query{Columns: b.columns, Budget: b.budget}
	for i, c := range r.columns {
		e := c.expr
		if s.IsBinary == nil || !s.IsBinary(i) {
			e = b.shown(e)
		}
		if b.promised != nil {
			e = logical.Cast(e, b.promised[i].Type)
		} else if mayOverflow(e.Type) && !b.stated[c.expr.Col] {
			e = logical.Cast(e, types.Of(e.Type.Kind))
		}
		q.Output = append(q.Output, shown.Column(c.name, e))
		q.Fields = append(q.Fields, tabular.Field{
			Name: c.name, Type: e.Type, Computed: !b.stated[c.expr.Col], From: b.origins[c.expr.Col],
		})
	}
	q.Root, q.CoordinatorOnly, q.Collected = logical.Project(r.node, shown.Defs), b.coordinatorOnly, b.collected
	q.HiddenBy = b.hiddenBy
	q.Offer(b.offered)
	return q
}

func (b *binder) offer(r relation) relation {
	b.offered = b.offered.Union(plan.SetOf(r.ids()...))
	return r
}

func (b *binder) param(p *ast.Param) *plan.Expr {
	for b.describing && len(b.params) < p.Number && p.Number <= maxParams {
		b.params = append(b.params, null(types.Type{}))
	}
	if p.Number < 1 || p.Number > len(b.params) {
		fail(p.Pos(), sqlerr.UndefinedParameter, "there is no parameter $%d", p.Number)
	}
	e := new(*b.params[p.Number-1])
	if e.Type.Kind == types.Unknown {
		b.untyped[e] = p.Number - 1
		// It was sent as an object's name.
	} else if alias := e.Type.Alias; alias.IsNamed() && e.Type.Kind.Element() == types.Text {
		e.Type.Alias = 0
		return b.translate(function.ObjectByName, e, alias, types.Int8, p.Pos())
	}
	return e
}

// spend counts one more of something that a statement may have only so many of.
func spend(count *int, limit int, things string) {
	*count++
	if *count > limit {
		fail(0, sqlerr.StatementTooComplex, "statement has more than %d %s", limit, things)
	}
}

func null(t types.Type) *plan.Expr { return plan.Const(t, types.Null) }

func bigint(n int64) *plan.Expr { return plan.Const(types.Of(types.Int8), types.IntValue(n)) }

func integer(n int32) *plan.Expr { return plan.Const(types.Of(types.Int4), types.IntValue(int64(n))) }

func boolean(b bool) *plan.Expr { return plan.Const(plan.Boolean, types.BoolValue(b)) }

func fail(pos sqlerr.Pos, code sqlerr.Code, format string, args ...any) {
	panic(sqlerr.New(code, format, args...).At(pos))
}

func refuse(pos sqlerr.Pos, format string, args ...any) {
	panic(sqlerr.Unsupported(format, args...).At(pos))
}

func check(pos sqlerr.Pos, err error) {
	if err != nil {
		panic(sqlerr.From(err).At(pos))
	}
}
