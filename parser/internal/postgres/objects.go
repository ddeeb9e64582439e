package postgres

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file lowers the statements that define sequences, types, functions and the ways to other catalogs.

func objectDefinition(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_IndexStmt:
		return createIndex(s.IndexStmt)
	case *pg.Node_CreateSeqStmt:
		c := s.CreateSeqStmt
		return &ast.DefineSequence{
			Name: name(c.Sequence), Create: true, Optional: c.IfNotExists, Options: sequenceOptions(c.Options),
		}
	case *pg.Node_AlterSeqStmt:
		a := s.AlterSeqStmt
		return &ast.DefineSequence{Name: name(a.Sequence), Optional: a.MissingOk, Options: sequenceOptions(a.Options)}
	case *pg.Node_CreateEnumStmt:
		return &ast.CreateEnum{Name: dottedName(s.CreateEnumStmt.TypeName), Labels: each(s.CreateEnumStmt.Vals, word)}
	case *pg.Node_AlterEnumStmt:
		return addLabel(s.AlterEnumStmt)
	case *pg.Node_CreateFunctionStmt:
		return createFunction(s.CreateFunctionStmt)
	case *pg.Node_RefreshMatViewStmt: // Readers never wait for it, so it is always concurrent.
		return &ast.Refresh{Name: name(s.RefreshMatViewStmt.Relation), NoData: s.RefreshMatViewStmt.SkipData}
	case *pg.Node_ConstraintsSetStmt:
		names := each(s.ConstraintsSetStmt.Constraints, func(n *pg.Node) ast.Name { return name(n.GetRangeVar()) })
		return &ast.SetConstraints{Names: names, Deferred: s.ConstraintsSetStmt.Deferred}
	default:
		return foreignDefinition(n)
	}
}

func sequenceOptions(options []*pg.Node) (o ast.SequenceOptions) {
	for _, n := range options {
		switch option := n.GetDefElem(); option.Defname {
		case "as":
			o.Type = new(typeName(option.Arg.GetTypeName()))
		case "start":
			o.Start = bigint(option)
		case "increment":
			o.Increment = bigint(option)
		case "cache":
			o.Cache = bigint(option)
		case "minvalue":
			o.Min = &ast.OptionalNumber{Value: bigint(option)}
		case "maxvalue":
			o.Max = &ast.OptionalNumber{Value: bigint(option)}
		case "restart":
			o.Restart = &ast.OptionalNumber{Value: bigint(option)}
		case "cycle":
			o.Cycle = new(option.Arg.GetBoolean().GetBoolval())
		case "sequence_name":
			o.Name = objectName(option.Arg)
		case "owned_by":
			o.OwnedBy = new(ast.ColumnName)
			if parts := option.Arg.GetList().Items; len(parts) > 1 {
				o.OwnedBy = &ast.ColumnName{Table: dottedName(parts[:len(parts)-1]), Column: word(parts[len(parts)-1])}
			}
		default:
			refuseIf(true, "this option of a sequence", at(option.Location))
		}
	}
	return o
}

// bigint returns nil for an option that has no value.
func bigint(option *pg.DefElem) *int64 {
	if option.Arg == nil {
		return nil
	}
	v, err := types.Parse(types.Of(types.Int8), cmp.Or(option.Arg.GetFloat().GetFval(), optionValues(option.Arg)[0]))
	if err != nil {
		panic(sqlerr.From(err).At(at(option.Location).Pos()))
	}
	return new(v.Int())
}

func addLabel(a *pg.AlterEnumStmt) ast.Statement {
	refuseIf(a.OldVal != "", "renaming an enum's label, which its tables' files hold,", 0)
	lowered := &ast.AddLabel{
		Name: dottedName(a.TypeName), Label: a.NewVal, After: a.NewValIsAfter, IfNotExists: a.SkipIfNewValExists,
	}
	if a.NewValNeighbor != "" {
		lowered.Neighbor = &a.NewValNeighbor
	}
	return lowered
}

func functionName(f *pg.ObjectWithArgs) ast.Name {
	lowered := dottedName(f.Objname)
	if !f.ArgsUnspecified {
		lowered.Name += "\x00"
	}
	for _, n := range f.Objargs {
		lowered.Name += typeName(n.GetTypeName()).Name + "\x00"
	}
	return lowered
}

func createFunction(s *pg.CreateFunctionStmt) ast.Statement {
	refuseIf(s.IsProcedure, "CREATE PROCEDURE", 0)
	r := tabular.Routine{IsSet: s.ReturnType.GetSetof(), Volatility: "volatile"}
	for _, n := range s.Parameters {
		p := n.GetFunctionParameter()
		refuseIf(p.ArgType.PctType, "%TYPE", at(p.ArgType.Location))
		lowered := tabular.Parameter{Name: p.Name, Type: typeName(p.ArgType).Name, Default: defaultText(p.Defexpr)}
		switch p.Mode {
		case pg.FunctionParameterMode_FUNC_PARAM_IN, pg.FunctionParameterMode_FUNC_PARAM_DEFAULT:
			r.Params = append(r.Params, lowered)
		case pg.FunctionParameterMode_FUNC_PARAM_OUT, pg.FunctionParameterMode_FUNC_PARAM_TABLE:
			r.Results = append(r.Results, lowered)
		default:
			refuseIf(true, "an INOUT or VARIADIC parameter", at(p.ArgType.Location))
		}
	}
	if r.Results == nil && s.ReturnType != nil {
		r.Results = []tabular.Parameter{{Type: typeName(s.ReturnType).Name}}
	}
	functionOptions(&r, s)
	if r.Results == nil || r.Body == "" {
		panic(sqlerr.New(sqlerr.InvalidFunctionDefinition, "a function needs a result type and a body"))
	}
	return &ast.CreateFunction{Name: dottedName(s.Funcname), Routine: r, Replace: s.Replace}
}

func functionOptions(r *tabular.Routine, s *pg.CreateFunctionStmt) {
	for _, n := range s.Options {
		switch option := n.GetDefElem(); option.Defname {
		case "as":
			r.Body = optionValues(option.Arg)[0]
		case "language":
			refuseIf(
				!strings.EqualFold(word(option.Arg), "sql"),
				"a function in the language "+word(option.Arg),
				at(option.Location),
			)
		case "volatility":
			r.Volatility = word(option.Arg)
		case "strict":
			r.IsStrict = option.Arg.GetBoolean().GetBoolval()
		case "parallel", "cost", "rows", "leakproof": // These only guide PostgreSQL's planner. Ours sees the body.
		default:
			isUsual := option.Defname == "security" && !option.Arg.GetBoolean().GetBoolval()
			refuseIf(!isUsual, "SECURITY DEFINER, SET, WINDOW, TRANSFORM or SUPPORT in a function", at(option.Location))
		}
	}
	if returned := s.SqlBody.GetReturnStmt(); returned != nil {
		r.Body = "SELECT " + defaultText(returned.Returnval)
	} else if s.SqlBody != nil {
		r.Body = strings.Join(each(s.SqlBody.GetList().Items[0].GetList().GetItems(), deparse), "; ")
	}
}

func foreignDefinition(n *pg.Node) ast.Statement {
	switch s := n.Node.(type) {
	case *pg.Node_CreateForeignServerStmt:
		c := s.CreateForeignServerStmt
		refuseIf(c.Servertype != "" || c.Version != "", "TYPE or VERSION of a server", 0)
		lowered := &ast.CreateServer{
			Name: c.Servername, Wrapper: c.Fdwname, IfNotExists: c.IfNotExists, Options: map[string]string{},
		}
		for name, value := range genericOptions(c.Options) {
			lowered.Options[name] = *value
		}
		return lowered
	case *pg.Node_CreateUserMappingStmt:
		c := s.CreateUserMappingStmt
		return &ast.DefineMapping{
			Verb:     "CREATE",
			Server:   c.Servername,
			Role:     roleName(c.User),
			Options:  genericOptions(c.Options),
			Optional: c.IfNotExists,
		}
	case *pg.Node_AlterUserMappingStmt:
		a := s.AlterUserMappingStmt
		return &ast.DefineMapping{
			Verb: "ALTER", Server: a.Servername, Role: roleName(a.User), Options: genericOptions(a.Options),
		}
	case *pg.Node_DropUserMappingStmt:
		d := s.DropUserMappingStmt
		return &ast.DefineMapping{Verb: "DROP", Server: d.Servername, Role: roleName(d.User), Optional: d.MissingOk}
	case *pg.Node_ImportForeignSchemaStmt:
		i := s.ImportForeignSchemaStmt
		refuseIf(i.TableList != nil || i.Options != nil, "LIMIT TO, EXCEPT or OPTIONS in IMPORT FOREIGN SCHEMA", 0)
		return &ast.ImportSchema{Server: i.ServerName, Namespace: i.RemoteSchema, Schema: i.LocalSchema}
	default:
		panic(unsupported(n))
	}
}

// genericOptions takes a name with hyphens, as Iceberg's own are, for the same as one with underscores.
func genericOptions(options []*pg.Node) map[string]*string {
	all := map[string]*string{}
	for _, n := range options {
		option := n.GetDefElem()
		name := strings.ReplaceAll(option.Defname, "-", "_")
		all[name] = nil
		if option.Arg != nil {
			all[name] = new(word(option.Arg))
		}
	}
	return all
}
