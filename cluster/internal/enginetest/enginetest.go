// Package enginetest gives tests an engine with one worker, all in their process.
package enginetest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
	"github.com/zarrowdb/zarrow/storage/storagetest"
)

// Config describes an engine. Its zero value has two cores and no data folder.
type Config struct {
	Data   []string
	Cores  int
	Memory int64
	// Intercept, if set, stands between the driver and the worker.
	Intercept func(worker.Connector) worker.Connector
}

// New returns an engine that closes with the test.
func New(t testing.TB, config Config) *session.Engine {
	t.Helper()
	files := storage.NewFiles(object.NewStore(nil), 256<<20)
	places := storage.Places{Data: config.Data, Warehouse: t.TempDir()}
	warehouse, err := storage.Open(t.Context(), storage.Config{
		Places: places, Files: files, IsSystem: session.IsSystemTable,
	})
	storagetest.Must(t, err)
	t.Cleanup(warehouse.Close)
	budget := cmp.Or(config.Memory, 256<<20)
	newWorker := func() *worker.Worker {
		w, err := worker.New(worker.Config{
			Cores: cmp.Or(config.Cores, 2), Memory: budget, Process: memory.NewPool(budget), Scratch: t.TempDir(),
			Files: files,
		})
		storagetest.Must(t, err)
		t.Cleanup(func() { storagetest.Must(t, w.Close()) })
		return w
	}
	own, other := newWorker(), newWorker()
	own.Node.ReadDirectly(other.Node)
	connect := worker.Connector(other.Connect)
	if config.Intercept != nil {
		connect = config.Intercept(connect)
	}
	d := driver.New(driver.Config{Own: own, Connect: connect, History: history.Open(history.Config{})})
	t.Cleanup(d.Close)
	state := other.State()
	d.Update(&pb.Membership{
		Leader: new(pb.Leadership), Workers: []*pb.Worker{state}, Grants: map[string]int32{state.Id: state.Cores},
	})
	return &session.Engine{Driver: d, Warehouse: warehouse, Defaults: session.Defaults()}
}

// Client is the administrator's session, with what a test needs of a client.
type Client struct {
	*session.Session
	Notices []string
	t       testing.TB
}

// listener is a Client as its session sees it. It takes no part in COPY.
type listener struct {
	session.Client
	notices *[]string
}

func (l listener) Notice(e *sqlerr.Error) { *l.notices = append(*l.notices, e.Message) }
func (listener) Waited() time.Duration    { return 0 }

// Connect returns a session that closes with the test.
func Connect(t testing.TB, engine *session.Engine) *Client {
	t.Helper()
	c := &Client{t: t}
	var err error
	c.Session, err = engine.NewSession(
		t.Context(), listener{notices: &c.Notices}, session.Login{User: storage.Administrator},
	)
	storagetest.Must(t, err)
	t.Cleanup(func() { c.Close(context.Background()) })
	return c
}

// Ask runs statements as one message of a client. It returns the last one's values with spaces between, or its tag if
// it has no columns, or the SQLSTATE of an error.
func (c *Client) Ask(sql string) string { return c.run(sql, read) }

// Send runs a statement and encodes its rows as a gateway does, but drops them.
func (c *Client) Send(sql string) {
	c.run(sql, func(ctx context.Context, result *session.Result) (string, error) {
		encoder := c.RowFormat(new(session.Portal), result.Fields).NewEncoder()
		var message []byte
		for {
			b, err := result.Next(ctx)
			for row := 0; b != nil && row < b.Len && err == nil; row++ {
				message, err = encoder.Append(message[:0], b, row)
			}
			if b == nil || err != nil {
				return "", err
			}
		}
	})
}

func (c *Client) run(sql string, read func(context.Context, *session.Result) (string, error)) (answer string) {
	ctx := c.t.Context()
	script, err := c.Parse(ctx, sql)
	defer script.Release()
	for i := 0; err == nil && i < len(script.Sources); i++ {
		var result *session.Result
		result, err = c.Execute(ctx, script.Sources[i])
		if err == nil {
			answer, err = read(ctx, result)
			result.Close(err)
		}
	}
	if err != nil {
		c.Fail(ctx)
	}
	if err := cmp.Or(err, c.Sync(ctx)); err != nil {
		return string(sqlerr.From(err).Code)
	}
	return answer
}

func read(ctx context.Context, result *session.Result) (string, error) {
	if result.Fields == nil {
		return result.Tag(0), nil
	}
	var values []string
	for {
		b, err := result.Next(ctx)
		if b == nil {
			return strings.Join(values, " "), err
		}
		for row := range b.Len {
			for _, v := range b.Cols {
				text := "NULL"
				if !v.IsNull(row) {
					text = string(v.AppendText(nil, row, types.Standard))
				}
				values = append(values, text)
			}
		}
	}
}

// Expect takes pairs of statements and what Ask must give for them.
func (c *Client) Expect(steps ...string) {
	c.t.Helper()
	for step := range slices.Chunk(steps, 2) {
		if got := c.Ask(step[0]); got != step[1] {
			c.t.Errorf("%s: got %s, want %s", step[0], got, step[1])
		}
	}
}
