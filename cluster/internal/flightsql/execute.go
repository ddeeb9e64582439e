package flightsql

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/ast"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
)

// This file runs statements in a client's session.

const (
	ticketPrefix = "zarrow:"
	maxTickets   = 16
	// maxHeld is the most bytes that a statement other than a query may return, since its rows wait in memory.
	maxHeld = 16 << 20
)

// ticket is a result that a client may fetch once.
type ticket struct {
	name   string
	schema *arrow.Schema
	// produce passes on records that are good only during the call.
	produce func(ctx context.Context, emit func(arrow.Record) error) error
}

func (c *client) announce(descriptor *flight.FlightDescriptor, t ticket) *flight.FlightInfo {
	t.name = ticketPrefix + rand.Text()
	c.tickets = append(c.tickets[max(len(c.tickets)+1-maxTickets, 0):], t)
	return &flight.FlightInfo{
		FlightDescriptor: descriptor, Schema: flight.SerializeSchema(t.schema, memory.DefaultAllocator),
		Endpoint:     []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: []byte(t.name)}}},
		TotalRecords: -1, TotalBytes: -1,
	}
}

// held returns a ticket for records that are at hand.
func held(schema *arrow.Schema, records ...arrow.Record) ticket {
	return ticket{schema: schema, produce: func(_ context.Context, emit func(arrow.Record) error) error {
		for _, record := range records {
			if err := emit(record); err != nil {
				return err
			}
		}
		return nil
	}}
}

func (c *client) redeem(name string, stream flight.FlightService_DoGetServer) error {
	i := slices.IndexFunc(c.tickets, func(t ticket) bool { return t.name == name })
	if i < 0 {
		return status.Error(codes.NotFound, "a ticket is good once, on the connection that got it")
	}
	t := c.tickets[i]
	c.tickets = slices.Delete(c.tickets, i, i+1)
	writer := flight.NewRecordWriter(stream, ipc.WithSchema(t.schema))
	err := t.produce(stream.Context(), func(record arrow.Record) error {
		defer func(began time.Time) { c.waited += time.Since(began) }(time.Now())
		return writer.Write(record)
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// step runs work as one exchange with the client, which ends its transaction unless a block is open.
func (c *client) step(ctx context.Context, work func(context.Context) error) error {
	statement, stop := c.session.Interruptible(ctx)
	defer stop()
	err := work(statement)
	ctx = context.WithoutCancel(ctx)
	if err != nil {
		c.session.Fail(ctx)
	}
	return cmp.Or(err, c.session.Sync(ctx))
}

// prepare keeps a statement under a name, or with none until the next.
func (c *client) prepare(ctx context.Context, name, sql string) (*session.Prepared, error) {
	p := &session.Prepared{Text: sql}
	return p, c.step(ctx, func(ctx context.Context) error {
		script, err := c.session.Parse(ctx, sql)
		script.Release() // A prepared statement reserves for itself.
		if err != nil {
			return err
		}
		if len(script.Sources) == 1 {
			p.Source = script.Sources[0]
			err = c.session.Prepare(ctx, name, p, nil)
		} else {
			err = sqlerr.New(sqlerr.SyntaxError, "Flight SQL takes exactly one statement at a time")
		}
		if err != nil {
			c.session.RecordRefusal(parser.Redact(sql), err)
		}
		return err
	})
}

// run passes on a statement's rows, and returns how many rows it has given or changed.
func (c *client) run(
	ctx context.Context, p *session.Prepared, params []*plan.Expr, emit vector.Emit,
) (rows int64, err error) {
	if len(params) != len(p.Params) {
		return 0, sqlerr.New(sqlerr.ProtocolViolation,
			"the statement has %d parameters, and %d are bound", len(p.Params), len(params))
	}
	portal := &session.Portal{Prepared: p, Values: params}
	defer func() { portal.Close(err) }()
	result, err := c.session.Start(ctx, portal)
	if err != nil {
		return 0, err
	}
	if !schemaOf(result.Fields).Equal(schemaOf(p.Fields)) {
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")
	}
	defer result.AbortWith(ctx)() // Sending may wait for a client that does not read.
	for {
		b, err := portal.Take(ctx, math.MaxInt64)
		if b == nil {
			words := strings.Fields(result.Tag(rows))
			rows, _ = strconv.ParseInt(words[len(words)-1], 10, 64) // A tag with no count gives 0.
			return rows, err
		}
		rows += int64(b.Len)
		if err := emit(b); err != nil {
			return 0, err
		}
	}
}

// update runs a statement once for each row of parameters, in one transaction.
func (c *client) update(
	ctx context.Context, p *session.Prepared, each iter.Seq2[[]*plan.Expr, error],
) (total int64, err error) {
	err = c.step(ctx, func(ctx context.Context) error {
		for params, err := range each {
			var rows int64
			if err == nil {
				rows, err = c.run(ctx, p, params, func(*vector.Batch) error { return nil })
			}
			if err != nil {
				return err
			}
			total += rows
		}
		return nil
	})
	return total, err
}

// offer announces a statement's result. A query runs when that is fetched. Any other statement runs now, since a
// client that wants no rows need never fetch them.
func (c *client) offer(
	ctx context.Context, p *session.Prepared, params []*plan.Expr, descriptor *flight.FlightDescriptor,
) (*flight.FlightInfo, error) {
	schema := schemaOf(p.Fields)
	produce := func(ctx context.Context, emit func(arrow.Record) error) error {
		return c.step(ctx, func(ctx context.Context) error {
			_, err := c.run(ctx, p, params, func(b *vector.Batch) error {
				return eachRecord(schema, b, c.session.Locale(), emit)
			})
			return err
		})
	}
	if _, isQuery := p.Source.Statement.(*ast.Select); isQuery {
		return c.announce(descriptor, ticket{schema: schema, produce: produce}), nil
	}
	var records []arrow.Record
	var size int64
	err := produce(ctx, func(record arrow.Record) error {
		records = append(records, record)
		size += sizeOf(record)
		if size > maxHeld {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "over Flight SQL only a SELECT can return more than 16MB")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.announce(descriptor, held(schema, records...)), nil
}

// ask runs a statement of the server's own, and returns its rows as text.
func (c *client) ask(ctx context.Context, sql string, params ...string) (rows [][]string, err error) {
	p, err := c.prepare(ctx, "", sql)
	if err != nil {
		return nil, err
	}
	var values []*plan.Expr
	for _, text := range params {
		values = append(values, plan.Const(types.Of(types.Text), types.TextValue(text)))
	}
	err = c.step(ctx, func(ctx context.Context) error {
		_, err := c.run(ctx, p, values, func(b *vector.Batch) error {
			for i := range b.Len {
				var row []string
				for _, v := range b.Cols {
					row = append(row, string(v.AppendText(nil, i, types.Standard)))
				}
				rows = append(rows, row)
			}
			return nil
		})
		return err
	})
	return rows, err
}
