package flightsql

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/flight"
	protocol "github.com/apache/arrow/go/v17/arrow/flight/flightsql"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// commands answers Flight SQL's commands. Those that it lacks are refused as unimplemented.
type commands struct{ protocol.BaseServer }

func newCommands() *commands {
	s := &commands{protocol.BaseServer{Alloc: memory.DefaultAllocator}}
	// Each value is of the type that its key needs.
	_ = s.RegisterSqlInfo(protocol.SqlInfoFlightSqlServerName, "Zarrow")
	_ = s.RegisterSqlInfo(protocol.SqlInfoFlightSqlServerVersion, session.Defaults()["server_version"])
	_ = s.RegisterSqlInfo(protocol.SqlInfoFlightSqlServerArrowVersion, arrow.PkgVersion)
	_ = s.RegisterSqlInfo(protocol.SqlInfoFlightSqlServerReadOnly, false)
	_ = s.RegisterSqlInfo(protocol.SqlInfoFlightSqlServerSql, true)
	_ = s.RegisterSqlInfo(protocol.SqlInfoFlightSqlServerTransaction, int32(protocol.SqlTransactionTransaction))
	_ = s.RegisterSqlInfo(protocol.SqlInfoIdentifierQuoteChar, `"`)
	return s
}

func (*commands) GetFlightInfoStatement(
	ctx context.Context, command protocol.StatementQuery, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	c := clientOf(ctx)
	p, err := c.prepare(ctx, "", command.GetQuery())
	if err != nil {
		return nil, err
	}
	return c.offer(ctx, p, nil, descriptor)
}

func (*commands) GetSchemaStatement(
	ctx context.Context, command protocol.StatementQuery, _ *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	p, err := clientOf(ctx).prepare(ctx, "", command.GetQuery())
	return &flight.SchemaResult{Schema: flight.SerializeSchema(schemaOf(p.Fields), memory.DefaultAllocator)}, err
}

func (*commands) DoPutCommandStatementUpdate(ctx context.Context, command protocol.StatementUpdate) (int64, error) {
	c := clientOf(ctx)
	p, err := c.prepare(ctx, "", command.GetQuery())
	if err != nil {
		return 0, err
	}
	return c.update(ctx, p, once)
}

// once is the parameters of a statement that has none.
func once(yield func([]*plan.Expr, error) bool) { yield(nil, nil) }

func (*commands) CreatePreparedStatement(
	ctx context.Context, request protocol.ActionCreatePreparedStatementRequest,
) (result protocol.ActionCreatePreparedStatementResult, err error) {
	handle := rand.Text()
	p, err := clientOf(ctx).prepare(ctx, handle, request.GetQuery())
	var params []tabular.Field
	for i, t := range p.Params {
		params = append(params, tabular.Field{Name: fmt.Sprint("$", i+1), Type: t})
	}
	result.Handle, result.DatasetSchema, result.ParameterSchema = []byte(handle), schemaOf(p.Fields), schemaOf(params)
	return result, err
}

func (*commands) ClosePreparedStatement(
	ctx context.Context, request protocol.ActionClosePreparedStatementRequest,
) error {
	c, handle := clientOf(ctx), string(request.GetPreparedStatementHandle())
	c.session.Forget(handle)
	delete(c.bound, handle)
	return nil
}

func (*commands) DoPutPreparedStatementQuery(
	ctx context.Context, command protocol.PreparedStatementQuery, reader flight.MessageReader, _ flight.MetadataWriter,
) ([]byte, error) {
	c, handle := clientOf(ctx), string(command.GetPreparedStatementHandle())
	p, err := c.session.Prepared(handle)
	if err != nil {
		return nil, err
	}
	delete(c.bound, handle)
	for params, err := range parameters(reader, p.Params, c.session.Locale()) {
		if err == nil && c.bound[handle] != nil {
			err = sqlerr.Unsupported("a query with several rows of parameters")
		}
		if err != nil {
			delete(c.bound, handle)
			return nil, err
		}
		c.bound[handle] = params
	}
	return []byte(handle), nil
}

func (*commands) GetFlightInfoPreparedStatement(
	ctx context.Context, command protocol.PreparedStatementQuery, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	c, handle := clientOf(ctx), string(command.GetPreparedStatementHandle())
	p, err := c.session.Prepared(handle)
	if err != nil {
		return nil, err
	}
	return c.offer(ctx, p, c.bound[handle], descriptor)
}

func (*commands) GetSchemaPreparedStatement(
	ctx context.Context, command protocol.PreparedStatementQuery, _ *flight.FlightDescriptor,
) (*flight.SchemaResult, error) {
	p, err := clientOf(ctx).session.Prepared(string(command.GetPreparedStatementHandle()))
	if err != nil {
		return nil, err
	}
	return &flight.SchemaResult{Schema: flight.SerializeSchema(schemaOf(p.Fields), memory.DefaultAllocator)}, nil
}

func (*commands) DoPutPreparedStatementUpdate(
	ctx context.Context, command protocol.PreparedStatementUpdate, reader flight.MessageReader,
) (int64, error) {
	c := clientOf(ctx)
	p, err := c.session.Prepared(string(command.GetPreparedStatementHandle()))
	if err != nil {
		return 0, err
	}
	if len(p.Params) == 0 {
		return c.update(ctx, p, once)
	}
	return c.update(ctx, p, parameters(reader, p.Params, c.session.Locale()))
}

// BeginTransaction opens a block in the session. All of the connection's statements belong to it until it ends.
func (*commands) BeginTransaction(ctx context.Context, _ protocol.ActionBeginTransactionRequest) ([]byte, error) {
	c := clientOf(ctx)
	if c.session.Status() != session.Idle {
		return nil, sqlerr.New(sqlerr.ActiveTransaction, "there is already a transaction in progress")
	}
	_, err := c.ask(ctx, "begin")
	return []byte(rand.Text()), err
}

func (*commands) EndTransaction(ctx context.Context, request protocol.ActionEndTransactionRequest) error {
	c, sql := clientOf(ctx), "rollback"
	if request.GetAction() == protocol.EndTransactionCommit {
		sql = "commit"
	}
	hasFailed := c.session.Status() == session.Failed
	_, err := c.ask(ctx, sql)
	if err == nil && hasFailed && sql == "commit" {
		return sqlerr.New(sqlerr.InFailedTransaction,
			"the transaction was rolled back, since one of its statements had failed")
	}
	return err
}
