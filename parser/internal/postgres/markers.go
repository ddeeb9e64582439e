package postgres

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser/internal/ported"
)

// This file parses what package ported has restated, and turns its markers into syntax.

// parseRestated returns a tree, or an error, whose positions are in the text as it was typed.
func parseRestated(text *ported.Text) (*pg.ParseResult, error) {
	tree, err := pg.Parse(text.SQL)
	if err != nil {
		failure := sqlerr.From(syntaxError(text.SQL, err))
		if failure.Pos > 0 {
			failure.Pos = sqlerr.Pos(text.Typed(int(failure.Pos)-1) + 1)
		}
		return nil, failure
	}
	for _, raw := range tree.Stmts {
		start := text.Typed(int(raw.StmtLocation))
		if raw.StmtLen > 0 {
			raw.StmtLen = int32(text.Typed(int(raw.StmtLocation+raw.StmtLen)) - start)
		}
		raw.StmtLocation = int32(start)
	}
	relocate(tree.ProtoReflect(), text)
	return tree, nil
}

func relocate(m protoreflect.Message, text *ported.Text) {
	m.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Name() == "location" && field.Kind() == protoreflect.Int32Kind:
			m.Set(field, protoreflect.ValueOfInt32(int32(text.Typed(int(value.Int())))))
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				relocate(value.List().Get(i).Message(), text)
			}
		default:
			relocate(value.Message(), text)
		}
		return true
	})
}

// marker returns e if it is a call of one, and otherwise nil.
func marker(e ast.Expr, name string) *ast.Call {
	if call, ok := e.(*ast.Call); ok && call.Name == name {
		return call
	}
	return nil
}

func takeSelectMarkers(q *ast.Select) {
	isQualify := func(w *ast.Window) bool { return w.Name == ported.Qualify && len(w.Partition) == 1 }
	if i := slices.IndexFunc(q.Windows, isQualify); i >= 0 {
		q.Qualify = q.Windows[i].Partition[0]
		q.Windows = slices.Delete(q.Windows, i, i+1)
	}
	if len(q.GroupBy) == 1 && marker(q.GroupBy[0], ported.AllColumns) != nil {
		q.GroupBy, q.GroupByAll = nil, true
	}
	kept := q.Targets[:0]
	for _, t := range q.Targets {
		if exclude := marker(t.Expr, ported.Exclude); exclude != nil && len(kept) > 0 {
			for _, name := range exclude.Args {
				editStar(&kept[len(kept)-1], name, nil)
			}
		} else if replace := marker(t.Expr, ported.Replace); replace != nil && len(kept) > 0 {
			for pair := range slices.Chunk(replace.Args, 2) {
				editStar(&kept[len(kept)-1], pair[len(pair)-1], pair[0])
			}
		} else {
			kept = append(kept, t)
		}
	}
	q.Targets = kept
	if q.Set != nil {
		right := q.Set.Right
		for right.Set != nil {
			right = right.Set.Left
		}
		q.Set.ByName = len(right.Targets) > 0 && marker(right.Targets[0].Expr, ported.ByName) != nil
		if q.Set.ByName {
			right.Targets = right.Targets[1:]
		}
	}
}

func editStar(star *ast.Target, name, value ast.Expr) {
	column, ok := name.(*ast.Column)
	if !ok || column.Star || name == value {
		panic(sqlerr.New(sqlerr.SyntaxError, "EXCLUDE takes columns, and REPLACE takes value AS column").At(name.Pos()))
	}
	star.Edits = append(star.Edits, ast.StarEdit{Column: column, Value: value})
}

func takeCallMarkers(call *ast.Call) ast.Expr {
	if marker(call.Filter, ported.IgnoreNulls) != nil {
		call.Filter, call.IgnoreNulls = nil, true
	}
	if call.Name == ported.TryCast && len(call.Args) == 1 {
		if cast, ok := call.Args[0].(*ast.Cast); ok {
			cast.Try = true
			return cast
		}
	}
	return call
}

func takeJoinMarker(j *ast.Join) ast.Table {
	if f, ok := j.Right.(*ast.TableFunction); ok {
		call, _ := f.Calls[0].(*ast.Call)
		switch cmp.Or(call, new(ast.Call)).Name {
		case ported.Summarize:
			return &ast.Summary{Table: j.Left}
		case ported.Pivot, ported.Unpivot, ported.UnpivotAndNull:
			return takePivot(j.Left, call, f.Alias)
		}
	}
	if and, ok := j.On.(*ast.Operator); ok && and.Name == ast.And && marker(and.Args[0], ported.AsOfJoin) != nil {
		and.Args[0], j.AsOf = &ast.Literal{At: and.At, Kind: ast.Boolean, Text: "true"}, true
	}
	return j
}

func takeTableMarker(f *ast.TableFunction) ast.Table {
	if call := marker(f.Calls[0], ported.AsOf); call != nil && len(call.Args) == 2 {
		name, isName := call.Args[0].(*ast.Column)
		if at, ok := call.Args[1].(*ast.NamedArg); ok && isName {
			return &ast.Named{Schema: name.Table, Name: name.Name, Alias: f.Alias, Pos: name.Pos(), AsOf: at}
		}
	}
	return f
}

func takePivot(table ast.Table, call *ast.Call, alias ast.Alias) *ast.Pivot {
	p := &ast.Pivot{At: call.At, Table: table, Alias: alias}
	p.IsInverse, p.KeepsNulls = call.Name != ported.Pivot, call.Name == ported.UnpivotAndNull
	list := &p.Values
	for _, arg := range call.Args {
		column, label := marker(arg, ported.For), marker(arg, ported.Label)
		switch {
		case column != nil && len(column.Args) == 1:
			p.For, list = column.Args[0], &p.In
		case label != nil && len(label.Args) == 1 && len(*list) > 0:
			(*list)[len(*list)-1].Alias = labelOf(label.Args[0])
		default:
			*list = append(*list, ast.Target{Expr: arg})
		}
	}
	if p.For == nil || p.Values == nil || p.In == nil {
		panic(sqlerr.New(sqlerr.SyntaxError, "PIVOT and UNPIVOT take (value FOR column IN (list))").At(call.Pos()))
	}
	return p
}

func labelOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Column:
		return e.Name
	case *ast.Literal:
		return e.Text
	default:
		panic(sqlerr.New(sqlerr.SyntaxError, "a name must follow AS").At(e.Pos()))
	}
}
