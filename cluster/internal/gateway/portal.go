package gateway

import (
	"context"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser/ast"
)

// portal is a statement with its parameters, and how far its rows have been sent.
type portal struct {
	*statement
	values  []*plan.Expr
	formats []int16 // nil means text
	// simple marks one of the simple protocol, whose rows have not been described.
	// The last of a message commits before it is reported complete.
	simple, last bool

	result *session.Result
	batch  *vector.Batch
	next   int
}

func (c *conn) closePortal(name string, cause error) {
	if p := c.portals[name]; p != nil && p.result != nil {
		p.result.Close(cause)
	}
	delete(c.portals, name)
}

func (c *conn) closePortals(cause error) {
	for name := range c.portals {
		c.closePortal(name, cause)
	}
}

// execute sends a portal's next rows: all of them, or at most limit if that is positive.
func (c *conn) execute(ctx context.Context, p *portal, limit int64) (err error) {
	if p.source.Statement == nil {
		c.send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	defer func() {
		if err != nil && p.result != nil {
			p.result.Close(err)
		}
	}()
	defer sqlerr.Recover(&err)
	if err = c.session.Admit(p.source.Statement); err == nil && p.result == nil {
		err = c.open(ctx, p)
	}
	if err != nil {
		return err
	}
	rows := newRowWriter(c, p.formats)
	for sent := int64(0); limit == 0 || sent < limit; sent, p.next = sent+1, p.next+1 {
		if p.batch == nil || p.next == p.batch.Len {
			if p.batch, err = p.result.Next(ctx); err != nil {
				return err
			}
			if p.next = 0; p.batch == nil {
				return c.complete(ctx, p, sent)
			}
		}
		if err := rows.write(p.batch, p.next); err != nil {
			return err
		}
	}
	c.send(&pgproto3.PortalSuspended{})
	return nil
}

func (c *conn) complete(ctx context.Context, p *portal, rows int64) error {
	if p.last {
		if err := c.session.Sync(ctx); err != nil {
			return err
		}
	}
	c.send(&pgproto3.CommandComplete{CommandTag: []byte(p.result.Tag(rows))})
	return nil
}

func (c *conn) open(ctx context.Context, p *portal) (err error) {
	if d, ok := p.source.Statement.(*ast.Deallocate); ok {
		tag, err := c.deallocate(d)
		p.result = session.Done(tag)
		return err
	}
	if p.result, err = c.session.Execute(ctx, p.source, p.values); err != nil {
		return err
	}
	switch fields := p.result.Fields; {
	case p.simple && fields != nil:
		c.send(rowDescription(fields, nil))
	case !slices.EqualFunc(fields, p.fields, func(a, b plan.Field) bool { return a.Name == b.Name && a.Type.Kind == b.Type.Kind }):
		return sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}
