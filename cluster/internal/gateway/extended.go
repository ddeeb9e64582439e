package gateway

import (
	"context"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/parser/ast"
)

// statement is a prepared statement. It is planned anew for each execution, with its parameters as constants.
type statement struct {
	sql    string
	source parser.Source // has no Statement if the text was empty
	fields []plan.Field
	params []types.Kind
	oids   []uint32
}

func (c *conn) extended(ctx context.Context, m pgproto3.FrontendMessage) error {
	switch m := m.(type) {
	case *pgproto3.Parse:
		return c.interruptible(ctx, func(ctx context.Context) error { return c.prepare(ctx, m) })
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		return c.describe(m)
	case *pgproto3.Execute:
		p, err := c.portal(m.Portal)
		if err != nil {
			return err
		}
		return c.interruptible(ctx, func(ctx context.Context) error { return c.execute(ctx, p, int64(max(int32(m.MaxRows), 0))) })
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			delete(c.statements, m.Name)
		} else {
			c.closePortal(m.Name, nil)
		}
		c.send(&pgproto3.CloseComplete{})
	}
	return nil
}

func (c *conn) statement(name string) (*statement, error) {
	s := c.statements[name]
	if s == nil {
		return nil, sqlerr.New(sqlerr.InvalidStatementName, `prepared statement "%s" does not exist`, name)
	}
	c.sql = s.sql
	return s, nil
}

func (c *conn) portal(name string) (*portal, error) {
	p := c.portals[name]
	if p == nil {
		return nil, sqlerr.New(sqlerr.InvalidCursorName, `portal "%s" does not exist`, name)
	}
	c.sql = p.sql
	return p, nil
}

func (c *conn) prepare(ctx context.Context, m *pgproto3.Parse) error {
	if m.Name != "" && c.statements[m.Name] != nil {
		return sqlerr.New(sqlerr.DuplicateStatement, `prepared statement "%s" already exists`, m.Name)
	}
	delete(c.statements, m.Name)
	c.sql = m.Query
	sources, err := c.session.Parse(m.Query)
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		return sqlerr.New(sqlerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	s := &statement{sql: m.Query}
	if s.params, err = kindsOf(m.ParameterOIDs); err == nil && len(sources) == 1 {
		s.source = sources[0]
		s.fields, s.params, err = c.session.Describe(ctx, s.source.Statement, s.params)
	}
	if err != nil {
		return err
	}
	for i, kind := range s.params {
		if s.oids = append(s.oids, kind.OID()); i < len(m.ParameterOIDs) && kindByOID[m.ParameterOIDs[i]] != types.Unknown {
			s.oids[i] = m.ParameterOIDs[i]
		}
	}
	c.statements[m.Name] = s
	c.send(&pgproto3.ParseComplete{})
	return nil
}

func (c *conn) bind(m *pgproto3.Bind) error {
	s, err := c.statement(m.PreparedStatement)
	switch {
	case err != nil:
		return err
	case m.DestinationPortal != "" && c.portals[m.DestinationPortal] != nil:
		return sqlerr.New(sqlerr.DuplicateCursor, `portal "%s" already exists`, m.DestinationPortal)
	case len(m.Parameters) != len(s.params):
		return sqlerr.New(sqlerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(m.Parameters), m.PreparedStatement, len(s.params))
	}
	p := &portal{statement: s, values: make([]*plan.Expr, len(s.params))}
	formats, err := spreadFormats(m.ParameterFormatCodes, len(s.params))
	for i := 0; err == nil && i < len(s.params); i++ {
		p.values[i], err = c.decodeParam(s.params[i], formats[i], m.Parameters[i])
	}
	if err == nil {
		p.formats, err = spreadFormats(m.ResultFormatCodes, len(s.fields))
	}
	if err != nil {
		return err
	}
	c.closePortal(m.DestinationPortal, nil)
	c.portals[m.DestinationPortal] = p
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(m *pgproto3.Describe) error {
	if m.ObjectType == 'S' {
		s, err := c.statement(m.Name)
		if err == nil {
			c.send(&pgproto3.ParameterDescription{ParameterOIDs: s.oids})
			c.send(rowDescription(s.fields, nil))
		}
		return err
	}
	p, err := c.portal(m.Name)
	if err == nil {
		c.send(rowDescription(p.fields, p.formats))
	}
	return err
}

func (c *conn) deallocate(d *ast.Deallocate) (tag string, err error) {
	if d.Name == "" {
		clear(c.statements)
		return "DEALLOCATE ALL", nil
	}
	_, err = c.statement(d.Name)
	delete(c.statements, d.Name)
	return "DEALLOCATE", err
}
