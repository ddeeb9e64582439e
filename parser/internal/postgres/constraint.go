package postgres

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

// This file lowers columns, constraints and indexes.

func columnDef(n *pg.Node) ast.ColumnDef {
	c := n.GetColumnDef()
	refuseIf(c.Compression != "" || c.StorageName != "", "COMPRESSION or STORAGE on a column", at(c.Location))
	checkCollation(c.CollClause.GetCollname(), at(c.Location))
	def := ast.ColumnDef{Name: c.Colname, Type: typeName(c.TypeName)}
	for _, n := range c.Constraints {
		switch c := n.GetConstraint(); c.Contype {
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		case pg.ConstrType_CONSTR_NOTNULL:
			def.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			def.Default = defaultText(c.RawExpr)
		case pg.ConstrType_CONSTR_IDENTITY:
			setIdentity(&def, c)
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_DEFERRED:
			if def.Constraints == nil || def.Constraints[len(def.Constraints)-1].Type == ast.Check {
				panic(sqlerr.New(sqlerr.SyntaxError, "misplaced DEFERRABLE clause").At(at(c.Location).Pos()))
			}
			last := &def.Constraints[len(def.Constraints)-1]
			last.Deferrable, last.Deferred = true, last.Deferred || c.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED
		default:
			def.Constraints = append(def.Constraints, constraint(c, def.Name))
		}
	}
	return def
}

func checkCollation(name []*pg.Node, position ast.At) {
	refuseIf(name != nil &&
		!slices.Contains(byCodePoint, catalogName(name)), `the collation "`+catalogName(name)+`"`, position)
}

func setIdentity(def *ast.ColumnDef, c *pg.Constraint) {
	def.Identity = map[string]string{"a": "always", "d": "by default"}[c.GeneratedWhen]
	def.Sequence = sequenceOptions(c.Options)
}

var (
	constraintTypes = map[pg.ConstrType]string{
		pg.ConstrType_CONSTR_PRIMARY: ast.PrimaryKey,
		pg.ConstrType_CONSTR_UNIQUE:  ast.Unique,
		pg.ConstrType_CONSTR_CHECK:   ast.Check,
		pg.ConstrType_CONSTR_FOREIGN: ast.ForeignKey, pg.ConstrType_CONSTR_GENERATED: ast.Generation,
	}
	referentialActions = map[string]string{"r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}
)

// constraint lowers one of a table, or of the named column.
func constraint(c *pg.Constraint, column string) ast.Constraint {
	position := at(c.Location)
	refuseIf(constraintTypes[c.Contype] == "", "an exclusion constraint", position)
	describesIndex := c.Indexname != "" || c.Indexspace != "" || c.Options != nil
	refuseIf(describesIndex, "USING INDEX or WITH in a constraint", position)
	refuseIf(c.FkDelSetCols != nil, "a list of columns after ON DELETE", position)
	lowered := ast.Constraint{
		Type:       constraintTypes[c.Contype],
		Name:       c.Conname,
		SQL:        defaultText(c.RawExpr),
		Included:   each(c.Including, word),
		NullsEqual: c.NullsNotDistinct, Deferrable: c.Deferrable, Deferred: c.Initdeferred, NotValid: c.SkipValidation,
		Keys: each(append(c.Keys, c.FkAttrs...), func(n *pg.Node) ast.Key { return ast.Key{Column: word(n)} }),
	}
	if column != "" && lowered.Type != ast.Check {
		lowered.Keys = []ast.Key{{Column: column}}
	}
	if lowered.Type == ast.ForeignKey {
		lowered.References = name(c.Pktable)
		lowered.Referenced = each(c.PkAttrs, word)
		lowered.MatchFull = c.FkMatchtype == "f"
		lowered.OnDelete, lowered.OnUpdate = referentialActions[c.FkDelAction], referentialActions[c.FkUpdAction]
	}
	return lowered
}

func createIndex(s *pg.IndexStmt) ast.Statement {
	refuseIf(s.TableSpace != "", "TABLESPACE", 0)
	refuseIf(s.Options != nil, "an index with options", 0)
	lowered := &ast.CreateIndex{Table: name(s.Relation), IfNotExists: s.IfNotExists, Constraint: ast.Constraint{
		Type: ast.PlainIndex, Name: s.Idxname, Keys: each(s.IndexParams, indexKey), SQL: defaultText(s.WhereClause),
		Method: s.AccessMethod, NullsEqual: s.NullsNotDistinct,
		Included: each(s.IndexIncludingParams, func(n *pg.Node) string { return n.GetIndexElem().Name }),
	}}
	if s.Unique {
		lowered.Type = ast.UniqueIndex
	}
	return lowered
}

func indexKey(n *pg.Node) ast.Key {
	e := n.GetIndexElem()
	checkCollation(e.Collation, 0)
	key := ast.Key{Column: e.Name, SQL: defaultText(e.Expr)}
	if column := e.Expr.GetColumnRef(); len(column.GetFields()) == 1 {
		key = ast.Key{Column: word(column.Fields[0])}
	}
	if e.Opclass != nil {
		key.Options = " " + types.QuoteName(catalogName(e.Opclass))
	}
	isDescending := e.Ordering == pg.SortByDir_SORTBY_DESC
	if isDescending {
		key.Options += " DESC"
	}
	if isDescending && e.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_LAST {
		key.Options += " NULLS LAST"
	} else if !isDescending && e.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST {
		key.Options += " NULLS FIRST"
	}
	return key
}

func columnChange(n *pg.Node) ast.ColumnChange {
	cmd := n.GetAlterTableCmd()
	change := ast.ColumnChange{ColumnDef: ast.ColumnDef{Name: cmd.Name}, Optional: cmd.MissingOk}
	switch cmd.Subtype {
	case pg.AlterTableType_AT_AddConstraint:
		change.Op, change.Constraints = ast.AddConstraint, []ast.Constraint{constraint(cmd.Def.GetConstraint(), "")}
	case pg.AlterTableType_AT_DropConstraint:
		change.Op, change.Cascade = ast.DropConstraint, cmd.Behavior == pg.DropBehavior_DROP_CASCADE
	case pg.AlterTableType_AT_ValidateConstraint:
		change.Op = ast.ValidateConstraint
	case pg.AlterTableType_AT_AddIdentity:
		change.Op = ast.AddIdentity
		setIdentity(&change.ColumnDef, cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_DropIdentity:
		change.Op = ast.DropIdentity
	case pg.AlterTableType_AT_AddColumn:
		change.Op, change.ColumnDef = ast.AddColumn, columnDef(cmd.Def)
	case pg.AlterTableType_AT_DropColumn:
		change.Op, change.Cascade = ast.DropColumn, cmd.Behavior == pg.DropBehavior_DROP_CASCADE
	case pg.AlterTableType_AT_ColumnDefault:
		change.Op, change.Default = ast.SetDefault, defaultText(cmd.Def)
	case pg.AlterTableType_AT_SetNotNull, pg.AlterTableType_AT_DropNotNull:
		change.Op, change.NotNull = ast.SetNotNull, cmd.Subtype == pg.AlterTableType_AT_SetNotNull
	case pg.AlterTableType_AT_AlterColumnType:
		change.Op = ast.SetType
		change.Type = columnDef(cmd.Def).Type
		change.Using = expr(cmd.Def.GetColumnDef().RawDefault)
	default:
		inner := spaced(strings.TrimPrefix(cmd.Subtype.String(), "AT_"))
		refuseIf(
			true,
			"ALTER TABLE … "+
				strings.NewReplacer("TRIG", "TRIGGER", "REL OPTIONS", "(…)", "UN LOGGED", "UNLOGGED").Replace(inner),
			0,
		)
	}
	return change
}
