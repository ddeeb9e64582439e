package bind

import (
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser/ast"
)

func (b *binder) now() *plan.Expr {
	return plan.Const(types.Of(types.Timestamptz), types.IntValue(b.session.Now().UnixMicro()))
}

func (b *binder) today() *plan.Expr { return b.coerce(b.now(), types.Of(types.Date), 0) }

// sessionFunction binds the functions that are constant for a statement, so that every task sees one value.
func (b *binder) sessionFunction(call *ast.Call, args []*plan.Expr) *plan.Expr {
	setting := func(name string) string {
		value, err := b.session.Setting(name)
		check(call.Pos(), err)
		return value
	}
	if call.Name == "current_setting" && len(args) == 1 {
		name := b.typed(args[0])
		if isVariable(name) {
			refuse(call.Pos(), "current_setting of a name that is not a constant")
		} else if name.Value.Null {
			return null(textType)
		}
		return text(setting(name.Value.Str))
	}
	if len(args) > 0 {
		return nil
	}
	switch call.Name {
	case "now", "current_timestamp", "transaction_timestamp":
		return b.now()
	case "statement_timestamp":
		return plan.Const(types.Of(types.Timestamptz), types.IntValue(b.began.UnixMicro()))
	case "localtimestamp":
		return b.coerce(b.now(), types.Of(types.Timestamp), 0)
	case "localtime":
		return b.coerce(b.now(), types.Of(types.Time), 0)
	case "current_date":
		return b.today()
	case "current_user", "session_user", "current_role", "user":
		return text(setting("session_authorization"))
	case "current_database", "current_catalog":
		return text("zarrow")
	case "current_schema":
		schemas, err := b.session.Schemas()
		if check(call.Pos(), err); len(schemas) == 0 {
			return null(textType)
		}
		return text(schemas[0])
	case "version":
		return text("PostgreSQL " + setting("server_version"))
	default:
		return nil
	}
}
