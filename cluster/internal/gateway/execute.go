package gateway

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// execution says how a portal is to be run.
type execution struct {
	// limit is the most rows to send, if it is positive.
	limit int64
	// simple marks the simple protocol, whose rows have not been described. The last statement of its message commits
	// before it is reported complete.
	simple, last bool
}

// execute sends a portal's next rows.
func (c *conn) execute(ctx context.Context, p *session.Portal, e execution) (err error) {
	if p.Source.Statement == nil {
		c.send(&pgproto3.EmptyQueryResponse{})
		return nil
	}
	defer func() {
		if err != nil {
			p.Close(err)
		}
	}()
	defer sqlerr.Recover(&err)
	p.TakesMessages = e.limit <= 0
	result, err := c.session.Start(ctx, p)
	// A write that ends its transaction commits before anything is sent, since running it again may change all that.
	if err == nil && c.session.MayRunAgain() && (e.last || (!e.simple && c.nextIsSync())) {
		err = c.session.Land(ctx)
	}
	if err == nil {
		err = c.announce(p, result, e.simple)
	}
	if err != nil {
		return err
	}
	if e.simple { // The session does not know this portal.
		defer func() { p.Close(err) }()
	}
	defer result.AbortWith(ctx)() // Sending may wait for a client that does not read.
	send := c.sender(p, result)
	for sent, limit := int64(0), cmp.Or(e.limit, math.MaxInt64); sent < limit; {
		b, err := p.Take(ctx, limit-sent)
		if b != nil {
			sent, err = sent+int64(b.Len), send(b)
		} else if err == nil {
			return c.complete(ctx, result.Tag(sent), e)
		}
		if err != nil {
			return err
		}
	}
	c.send(&pgproto3.PortalSuspended{})
	return nil
}

// sender returns what sends a batch of a portal's result.
func (c *conn) sender(p *session.Portal, result *session.Result) vector.Emit {
	if result.IsMessages {
		return c.sendMessages
	}
	encoder := c.session.RowFormat(p, result.Fields).NewEncoder()
	return func(b *vector.Batch) error { return c.sendRows(b, encoder) }
}

// announce describes a result in the simple protocol. In the extended one it checks that the result is as it was
// described.
func (c *conn) announce(p *session.Portal, result *session.Result, simple bool) error {
	alike := func(a, b tabular.Field) bool {
		return a.Name == b.Name && (a.Type.Kind == b.Type.Kind || a.Type.OID() == b.Type.OID())
	}
	switch {
	case simple && result.Fields != nil:
		p.Formats = slices.Repeat([]int16{int16(vector.Bit(result.Binary))}, len(result.Fields))
		c.send(c.rowDescription(result.Fields, p.Formats))
	case !slices.EqualFunc(result.Fields, p.Fields, alike):
		return sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")
	}
	return checkFormats(result.Fields, p.Formats)
}

func (c *conn) complete(ctx context.Context, tag string, e execution) error {
	if e.last {
		if err := c.session.Sync(ctx); err != nil {
			return err
		}
	}
	c.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	return nil
}

// nextIsSync waits for the client's next message. It must send one before it can expect an answer.
func (c *conn) nextIsSync() bool {
	c.unwatch()
	next, err := c.in.Peek(1)
	isSync := err == nil && next[0] == 'S'
	c.watchClient()
	return isSync
}
