package cluster

import (
	"bufio"
	"context"
	"io"
	"log/slog"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// Printer shows the result of each statement that returns rows.
type Printer interface {
	Begin(fields []plan.Field, zone types.Zone) error
	Rows(*vector.Batch) error
	End() error
}

// Terminal is where a script's results go, and what STDIN and STDOUT mean to its COPY statements.
type Terminal struct {
	Printer
	In  io.Reader
	Out io.Writer
}

// scriptClient is a Terminal as a session sees it.
type scriptClient struct {
	in io.Reader
	*bufio.Writer
	end context.CancelCauseFunc
}

func (c scriptClient) Terminate(cause error) { c.end(cause) }

func (c scriptClient) CopyIn(context.Context, bool, int) io.Reader { return c.in }
func (c scriptClient) CopyOut(bool, int) io.WriteCloser            { return c }
func (c scriptClient) Close() error                                { return c.Flush() }
func (scriptClient) Notice(e *sqlerr.Error)                        { slog.Info(e.Message) }

// RunScript runs statements in one session, without the wire protocol, and stops at the first error.
// Each is read in the dialect that those before it have left. An error's position counts from the start of the script.
func (c *Coordinator) RunScript(ctx context.Context, script string, terminal Terminal) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	s, err := c.engine.NewSession(ctx, scriptClient{terminal.In, bufio.NewWriter(terminal.Out), end}, session.Login{User: storage.Administrator})
	if err != nil {
		return err
	}
	defer s.Close(ctx)
	for offset := 0; offset < len(script); {
		text := script[offset:][:parser.FirstLength(s.Dialect(), script[offset:])]
		sources, err := s.Parse(text)
		for i := 0; err == nil && i < len(sources); i++ {
			err = runStatement(ctx, s, sources[i], terminal)
		}
		if err == nil {
			err = s.Sync(ctx)
		}
		if err != nil {
			return shifted(err, offset)
		}
		offset += len(text)
	}
	if s.Status() != session.Idle && s.HasChanges() {
		return sqlerr.New(sqlerr.ActiveTransaction, "the script ends without COMMIT, so its last transaction was rolled back")
	}
	return nil
}

func shifted(err error, offset int) error {
	placed := *sqlerr.From(err)
	if placed.Pos == 0 {
		return err
	}
	placed.Pos += sqlerr.Pos(offset)
	return &placed
}

func runStatement(ctx context.Context, s *session.Session, source parser.Source, printer Printer) (err error) {
	ctx, stop := s.Interruptible(ctx)
	defer stop()
	result, err := s.Execute(ctx, source, nil)
	if err != nil || result.Fields == nil {
		return err
	}
	defer func() { result.Close(err) }()
	b, err := result.Next(ctx) // before the heading, which a query that fails at once should not have
	if err == nil {
		err = printer.Begin(result.Fields, s.Zone())
	}
	for err == nil && b != nil {
		if err = printer.Rows(b); err == nil {
			b, err = result.Next(ctx)
		}
	}
	if err != nil {
		return err
	}
	return printer.End()
}
