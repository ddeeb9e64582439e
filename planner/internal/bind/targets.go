package bind

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/planner/internal/logical"
)

func (s *selection) expandTargets() {
	targets := s.syntax.Targets
	if s.syntax.Values != nil || s.syntax.Set != nil {
		targets = []ast.Target{{Expr: &ast.Column{Star: true}}}
	}
	for _, t := range targets {
		if star, ok := t.Expr.(*ast.Column); ok && star.Star {
			if star.Table == "" && s.syntax.From == nil && s.syntax.Targets != nil {
				fail(star.Pos(), sqlerr.SyntaxError, "SELECT * with no tables specified is not valid")
			}
			s.expandStar(star, t.Edits)
			continue
		} else if t.Edits != nil {
			refuse(t.Expr.Pos(), "EXCLUDE or REPLACE after the fields of a value")
		}
		if all, ok := t.Expr.(*ast.FieldOf); ok && all.Name == "" {
			for _, c := range s.output.fieldsOf(all) {
				s.targets = append(s.targets, target{name: c.name, expr: c.expr})
			}
			continue
		}
		name := cmp.Or(t.Alias, columnName(t.Expr), "?column?")
		if call, ok := t.Expr.(*ast.Call); ok && len(targets) == 1 && s.syntax.From == nil && s.syntax.GroupBy == nil {
			if series, value := s.series(call, s.scope, name); series != nil {
				s.node, s.targets = &plan.Join{Left: series, Right: s.node}, []target{{name: name, expr: value}}
				continue
			}
		}
		s.targets = append(s.targets, target{name: name, source: t.Expr})
	}
	s.visible = len(s.targets)
	if s.visible > maxColumns {
		fail(0, sqlerr.ProgramLimitExceeded, "target lists can have at most %d entries", maxColumns)
	}
}

// columnName is the name that PostgreSQL gives an unnamed result column, or "".
func columnName(e ast.Expr) string {
	name, _ := nameAndStrength(e)
	return name
}

func nameAndStrength(e ast.Expr) (name string, strong bool) {
	orElse := func(inner ast.Expr, weak string) (string, bool) {
		if name, strong := nameAndStrength(inner); strong {
			return name, true
		}
		return weak, false
	}
	switch e := e.(type) {
	case *ast.Column:
		return cmp.Or(e.Name, e.Table), true
	case *ast.FieldOf:
		return e.Name, true
	case *ast.Subscript:
		return nameAndStrength(e.Expr)
	case *ast.Array:
		return "array", true
	case *ast.Row:
		return "row", true
	case *ast.Call:
		return e.Name[strings.LastIndexByte(e.Name, '.')+1:], true
	case *ast.Cast:
		return orElse(e.Expr, strings.TrimSuffix(e.Type, "[]"))
	case *ast.Case:
		if !e.Implied {
			return orElse(e.Else, "case")
		}
	case *ast.Subquery:
		q := e.Query
		for q.Set != nil {
			q = q.Set.Left
		}
		if e.Kind == ast.Scalar && len(q.Targets) > 0 {
			return cmp.Or(q.Targets[0].Alias, columnName(q.Targets[0].Expr)), true
		}
		name := map[ast.SubqueryKind]string{ast.Exists: "exists", ast.ArrayOf: "array"}[e.Kind]
		return name, name != ""
	}
	return "", false
}

// namedTarget finds the target that e means by its position or name, or gives -1.
func (s *selection) namedTarget(e ast.Expr, clause string) int {
	switch e := e.(type) {
	case *ast.Literal:
		position, err := strconv.Atoi(e.Text)
		if err != nil || e.Kind != ast.Number {
			fail(e.Pos(), sqlerr.SyntaxError, "non-integer constant in %s", clause)
		}
		if position < 1 || position > s.visible {
			fail(e.Pos(), sqlerr.InvalidColumnReference, "%s position %d is not in select list", clause, position)
		}
		return position - 1
	case *ast.Column:
		found := -1
		for i, t := range s.targets[:s.visible] {
			if e.Table != "" || matching([]column{{name: t.name}}, e) == nil {
				continue
			}
			if found >= 0 && (t.expr == nil || !t.expr.Equal(s.targets[found].expr)) {
				fail(e.Pos(), sqlerr.AmbiguousColumn, `%s "%s" is ambiguous`, clause, e.Name)
			}
			found = i
		}
		return found
	default:
		return -1
	}
}

// targetFor returns the target that holds e, and adds a hidden one if none does.
func (s *selection) targetFor(e ast.Expr, clause string) int {
	if i := s.namedTarget(e, clause); i >= 0 {
		return i
	}
	if _, isColumn := e.(*ast.Column); !isColumn && s.syntax.Set != nil {
		fail(e.Pos(), sqlerr.FeatureNotSupported,
			"invalid UNION/INTERSECT/EXCEPT ORDER BY clause: only result column names can be used",
		)
	}
	bound := s.output.expr(e)
	if i := s.targetIndex.Find(s.targets, target{expr: bound}, func(t target) bool {
		return t.expr.Equal(bound)
	}); i >= 0 {
		return i
	}
	if s.syntax.Distinct {
		fail(e.Pos(), sqlerr.InvalidColumnReference,
			"for SELECT DISTINCT, ORDER BY expressions must appear in select list",
		)
	}
	s.targets = append(s.targets, target{name: "?column?", expr: bound})
	return len(s.targets) - 1
}

// project computes the targets, and returns their columns.
func (s *selection) project() []plan.ColID {
	s.node = s.output.attach(s.node)
	p := logical.Projection{Columns: s.columns}
	ids := logical.Map(s.targets, func(t target) plan.ColID {
		if t.name == "?column?" {
			t.name = ""
		}
		if t.expr.Type.Kind == types.Unknown {
			t.expr = plan.Const(textType, t.expr.Value)
		}
		return s.own(&p, s.node, t.name, t.expr)
	})
	s.node = logical.Project(s.node, p.Defs)
	return ids
}

// own returns a column of input, or of p, that holds e. An outer query's column needs a copy in this one.
func (b *binder) own(p *logical.Projection, input plan.Node, name string, e *plan.Expr) (id plan.ColID) {
	if e.Op == plan.OpColumn && !input.Output().Has(e.Col) {
		p.Defs = append(p.Defs, b.columns.Define(cmp.Or(name, b.columns.Format(e)), e))
		id = p.Defs[len(p.Defs)-1].ID
	} else {
		id = p.Column(name, e)
	}
	b.noteShape(id, e)
	return id
}
