package bind

import (
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/types"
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
	case "current_time":
		return b.coerce(b.now(), types.Of(types.TimeTZ), 0)
	case "current_date":
		return b.today()
	case "current_user", "current_role", "user":
		if role := setting("role"); role != "none" {
			return objectName(role)
		}
		return objectName(setting("session_authorization"))
	case "session_user":
		return objectName(setting("session_authorization"))
	case "current_database", "current_catalog":
		return objectName("zarrow")
	case "current_schema":
		schemas, err := b.session.Schemas()
		check(call.Pos(), err)
		if len(schemas) == 0 {
			return null(types.Name.Type())
		}
		return objectName(schemas[0])
	case "version":
		return text("PostgreSQL " + setting("server_version"))
	default:
		return nil
	}
}

func objectName(name string) *plan.Expr { return plan.Const(types.Name.Type(), types.TextValue(name)) }
