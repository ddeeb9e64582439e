package gateway

import (
	"context"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/parser"
)

func (c *conn) extended(ctx context.Context, m pgproto3.FrontendMessage) error {
	switch m := m.(type) {
	case *pgproto3.Parse:
		return c.interruptible(ctx, func(ctx context.Context) error { return c.prepare(ctx, m) })
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		return c.describe(m)
	case *pgproto3.Execute:
		p, err := c.session.Portal(m.Portal)
		if err != nil {
			return err
		}
		c.sql = p.Text
		return c.interruptible(ctx, func(ctx context.Context) error {
			return c.execute(ctx, p, execution{limit: int64(max(int32(m.MaxRows), 0))})
		})
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			c.session.Forget(m.Name)
		} else {
			c.session.ClosePortal(m.Name, nil)
		}
		c.send(&pgproto3.CloseComplete{})
	}
	return nil
}

func (c *conn) prepare(ctx context.Context, m *pgproto3.Parse) (err error) {
	m.Query, err = c.decodeSQL(m.Query)
	if err != nil {
		return err
	}
	c.sql = m.Query
	if m.Name == "" {
		c.session.Forget("")
	}
	script, err := c.session.Parse(ctx, m.Query)
	script.Release() // A prepared statement reserves for itself.
	if err != nil {
		return err
	}
	if err := c.keep(ctx, m, script.Sources); err != nil {
		c.session.RecordRefusal(parser.Redact(m.Query), err)
		return err
	}
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) keep(ctx context.Context, m *pgproto3.Parse, sources []parser.Source) error {
	if len(sources) > 1 {
		return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	p := &session.Prepared{Text: m.Query}
	if len(sources) == 1 {
		p.Source = sources[0]
	}
	declared, err := typesOf(m.ParameterOIDs)
	if err != nil {
		return err
	}
	return c.session.Prepare(ctx, m.Name, p, declared)
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.session.Prepared(m.PreparedStatement)
	if err != nil {
		return err
	}
	if len(m.Parameters) != len(s.Params) {
		return sqlerr.New(sqlerr.ProtocolViolation,
			`bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(m.Parameters),
			m.PreparedStatement,
			len(s.Params),
		)
	}
	p := &session.Portal{Prepared: s, Values: make([]*plan.Expr, len(s.Params))}
	formats, err := formatsFor(m.ParameterFormatCodes, len(s.Params))
	for i := 0; err == nil && i < len(s.Params); i++ {
		p.Values[i], err = c.decodeParam(s.Params[i], formats[i], m.Parameters[i])
	}
	if err == nil {
		p.Formats, err = formatsFor(m.ResultFormatCodes, len(s.Fields))
	}
	if err == nil {
		err = c.session.AddPortal(m.DestinationPortal, p)
	}
	if err == nil {
		c.send(&pgproto3.BindComplete{})
	} else {
		c.session.RecordRefusal(s.Source.SQL, err)
	}
	return err
}

func (c *conn) describe(m *pgproto3.Describe) error {
	if m.ObjectType != 'S' {
		p, err := c.session.Portal(m.Name)
		if err == nil {
			c.send(c.rowDescription(p.Fields, p.Formats))
		}
		return err
	}
	s, err := c.session.Prepared(m.Name)
	if err != nil {
		return err
	}
	params := new(pgproto3.ParameterDescription)
	for _, t := range s.Params {
		params.ParameterOIDs = append(params.ParameterOIDs, t.OID())
	}
	c.send(params)
	c.send(c.rowDescription(s.Fields, nil))
	return nil
}
