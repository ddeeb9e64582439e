package gateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// conn is one client. One goroutine serves it; others may only interrupt it.
type conn struct {
	*wire
	server      *Server
	isSuperuser bool
	secret      uint32 // with which its statements can be cancelled
	session     *session.Session
	end         context.CancelCauseFunc
	phase       atomic.Int32
	// reported holds what the client was last told of each of session.Reported.
	reported []string

	// sql is the text that the position of an error refers to.
	sql string
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
	// idle is the error for a client that misses its read deadline, if one is set.
	idle error
	// unwatch lets the running statement read from the client. lost is set if that has ended the connection.
	unwatch func()
	lost    error
}

func newConn(server *Server, socket net.Conn) *conn {
	return &conn{wire: newWire(socket), server: server}
}

func (c *conn) serve(ctx context.Context) {
	const lastWords = time.Second
	ctx, c.end = context.WithCancelCause(ctx)
	defer c.end(nil)
	raw := c.socket // which TLS will wrap
	defer func() { _ = c.socket.Close() }()
	defer context.AfterFunc(ctx, func() {
		_ = raw.SetReadDeadline(time.Now())
		_ = raw.SetWriteDeadline(time.Now().Add(lastWords))
	})()
	err := c.converse(ctx)
	c.server.leave(c)
	if c.session != nil {
		c.release()
		c.session.Close(ctx)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if c.idle != nil && errors.Is(err, os.ErrDeadlineExceeded) {
		err = c.idle
	}
	if errors.As(err, new(*sqlerr.Error)) {
		_ = raw.SetWriteDeadline(time.Now().Add(lastWords))
		c.sendError("FATAL", err)
		c.flush()
	}
}

// Terminate implements session.Client.
func (c *conn) Terminate(cause error) { c.end(cause) }

// converse returns what ended the connection.
func (c *conn) converse(ctx context.Context) (err error) {
	defer sqlerr.Recover(&err)
	if err := c.start(ctx); err != nil {
		return err
	}
	c.ready(ctx)
	for c.err == nil && ctx.Err() == nil {
		m, err := c.receive()
		if err == nil && c.idle != nil {
			c.idle, err = nil, c.socket.SetReadDeadline(time.Time{})
		}
		if err == nil {
			err = c.wake()
		}
		if err == nil {
			err = cmp.Or(c.handle(ctx, m), c.lost)
			c.release()
		}
		if err != nil {
			return err
		}
	}
	return c.err
}

// handle returns only an error that ends the connection.
func (c *conn) handle(ctx context.Context, m pgproto3.FrontendMessage) error {
	switch m := m.(type) {
	case *pgproto3.Terminate:
		return io.EOF
	case *pgproto3.Sync:
		c.ready(ctx)
	case *pgproto3.Flush:
		c.flush()
	case *pgproto3.Query:
		if !c.skipping {
			c.report(ctx, c.simpleQuery(ctx, m.String))
			if ctx.Err() == nil { // else a cut-off result would pass for whole
				c.ready(ctx)
			}
		}
	case *pgproto3.Parse, *pgproto3.Bind, *pgproto3.Describe, *pgproto3.Execute, *pgproto3.Close:
		if !c.skipping {
			c.skipping = c.report(ctx, c.extended(ctx, m))
		}
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail: // the protocol has these ignored outside COPY
	default:
		return sqlerr.New(sqlerr.ProtocolViolation, "unexpected message %T", m)
	}
	return nil
}

// report sends an error, if there is one, and fails the transaction. During shutdown that is left to serve.
func (c *conn) report(ctx context.Context, err error) (failed bool) {
	if err != nil && ctx.Err() == nil {
		c.session.Fail(ctx)
		c.sendError("ERROR", err)
		c.flush()
	}
	return err != nil
}

func (c *conn) sendError(severity string, err error) { c.send(c.response(severity, sqlerr.From(err))) }

// Notice implements session.Client. One about the state of the transaction is a warning.
func (c *conn) Notice(e *sqlerr.Error) {
	severity, level := "NOTICE", c.session.Settings()["client_min_messages"]
	if strings.HasPrefix(string(e.Code), "25") {
		severity = "WARNING"
	}
	if level != "error" && (level != "warning" || severity == "WARNING") {
		c.send((*pgproto3.NoticeResponse)(c.response(severity, e)))
	}
}

func (c *conn) response(severity string, e *sqlerr.Error) *pgproto3.ErrorResponse {
	// A message may quote data, and a zero byte in it would end its field.
	message := strings.ReplaceAll(strings.ToValidUTF8(e.Message, "\uFFFD"), "\x00", `\0`)
	m := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code), Message: message, Hint: e.Hint,
		Detail: e.Detail, TableName: e.Table, ConstraintName: e.Constraint,
	}
	for _, text := range []*string{&m.Message, &m.Hint, &m.Detail, &m.TableName, &m.ConstraintName} {
		*text = c.charset().Approximate(*text)
	}
	if e.Pos > 0 {
		m.Position = int32(utf8.RuneCountInString(c.sql[:min(int(e.Pos)-1, len(c.sql))]) + 1)
	}
	return m
}

// ready ends an implicit transaction, and tells the client that it may go on.
func (c *conn) ready(ctx context.Context) {
	c.skipping = false
	c.report(ctx, c.session.Sync(ctx))
	for i, name := range session.Reported {
		value := c.session.Settings()[name]
		if i == len(c.reported) {
			c.reported = append(c.reported, value)
		} else if c.reported[i] == value {
			continue
		}
		c.reported[i] = value
		c.send(&pgproto3.ParameterStatus{Name: name, Value: c.charset().Approximate(value)})
	}
	c.session.Rest()
	patience, late := c.session.Patience()
	c.send(&pgproto3.ReadyForQuery{TxStatus: byte(c.session.Status())})
	c.flush()
	if c.session.Status() == session.Idle {
		c.phase.Store(resting)
	}
	if patience > 0 {
		c.idle = late
		_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	}
}

// interruptible runs work that a cancel request, the statement timeout or the client's going away may stop.
func (c *conn) interruptible(ctx context.Context, work func(context.Context) error) error {
	ctx, stop := c.session.Interruptible(ctx)
	defer stop()
	c.watchClient()
	defer func() { c.unwatch() }()
	return work(ctx)
}

func (c *conn) watchClient() { c.unwatch = c.watch(func() { c.session.Interrupt(errGone) }) }

var errGone = sqlerr.New(sqlerr.QueryCanceled, "canceling statement because the client has gone")

func (c *conn) parse(ctx context.Context, sql string) (script session.Script, err error) {
	if !session.IsLong(sql) {
		return c.session.Parse(ctx, sql)
	}
	err = c.interruptible(ctx, func(ctx context.Context) error {
		script, err = c.session.Parse(ctx, sql)
		return err
	})
	return script, err
}

func (c *conn) simpleQuery(ctx context.Context, sql string) error {
	sql, err := c.decodeSQL(sql)
	if err != nil {
		return err
	}
	c.sql = sql
	c.session.ClosePortal("", nil)
	c.session.Forget("")
	script, err := c.parse(ctx, sql)
	defer script.Release()
	sources := script.Sources
	if err == nil && len(sources) == 0 {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	for i := 0; err == nil && i < len(sources); i++ {
		p := &session.Portal{Prepared: &session.Prepared{Source: sources[i], Text: sql}}
		err = c.interruptible(ctx, func(ctx context.Context) error {
			return c.execute(ctx, p, execution{simple: true, last: i == len(sources)-1})
		})
	}
	return err
}
