package cluster

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// Printer shows the result of each statement that returns rows.
type Printer interface {
	Begin(fields []tabular.Field, locale types.Locale) error
	Rows(*vector.Batch) error
	End() error
}

// Terminal is where a script's results go, and what STDIN and STDOUT mean to its COPY statements.
type Terminal struct {
	Printer
	In  io.Reader
	Out io.Writer
	// Done, if set, is told the tag of each statement that returns no rows.
	Done func(tag string)
}

// scriptClient is a Terminal as a session sees it.
type scriptClient struct {
	in io.Reader
	*bufio.Writer
	end func(error)
}

func (c scriptClient) Terminate(cause error) { c.end(cause) }

func (scriptClient) Waited() time.Duration { return 0 }

func (c scriptClient) CopyIn(context.Context, bool, int) io.Reader { return c.in }
func (c scriptClient) CopyOut(bool, int) io.WriteCloser            { return c }
func (c scriptClient) Close() error                                { return c.Flush() }
func (scriptClient) Notice(e *sqlerr.Error)                        { slog.Info(e.Message) }

// Shell is a session of the administrator's, without the wire protocol. Its owner must Close it.
type Shell struct {
	session  *session.Session
	driver   *driver.Driver
	terminal Terminal
}

// NewShell starts a session that runs scripts and prints to a terminal.
func (c *Coordinator) NewShell(ctx context.Context, terminal Terminal) (*Shell, error) {
	s := &Shell{driver: c.engine.Driver, terminal: terminal}
	var err error
	client := scriptClient{terminal.In, bufio.NewWriter(terminal.Out), func(cause error) { s.session.Interrupt(cause) }}
	s.session, err = c.engine.NewSession(ctx, client, session.Login{User: storage.Administrator})
	return s, err
}

// Close rolls back what is not committed.
func (s *Shell) Close(ctx context.Context) { s.session.Close(ctx) }

// IsComplete reports whether a text ends with the semicolon of a statement.
func (s *Shell) IsComplete(text string) bool {
	text = strings.TrimSpace(text) + "\n"
	for n := 0; n < len(text); n = parser.FirstLength(s.session.Dialect(), text) {
		text = text[n:]
	}
	return text == "\n" || (strings.HasPrefix(strings.TrimSpace(text), "--") && strings.Count(text, "\n") == 1)
}

// SetPrinter changes how results are shown.
func (s *Shell) SetPrinter(printer Printer) { s.terminal.Printer = printer }

// Names returns the names of the schemas and tables, and of the columns of the tables that a text mentions.
// It runs no statement, so it cannot fail a transaction.
func (s *Shell) Names(ctx context.Context, text string) []string { return s.session.Names(ctx, text) }

// Progress returns the share of the running query that is done. Any goroutine may call it.
func (s *Shell) Progress() (share float64, running bool) {
	for _, r := range s.driver.History(history.Viewer{SeesAll: true}, 0).Running {
		return r.Progress(), true
	}
	return 0, false
}

// Run runs statements, and stops at the first error.
// Each is read in the dialect that those before it have left. An error's position counts from the start of the script.
func (s *Shell) Run(ctx context.Context, script string) error {
	for offset := 0; offset < len(script); {
		text := script[offset:][:parser.FirstLength(s.session.Dialect(), script[offset:])]
		parsed, err := s.session.Parse(ctx, text)
		for i := 0; err == nil && i < len(parsed.Sources); i++ {
			err = runStatement(ctx, s.session, parsed.Sources[i], s.terminal)
		}
		parsed.Release()
		if err != nil {
			s.session.Fail(ctx)
		}
		err = cmp.Or(err, s.session.Sync(ctx))
		if err != nil {
			return shifted(err, offset)
		}
		offset += len(text)
	}
	return nil
}

// RunScript runs statements in a Shell of their own.
func (c *Coordinator) RunScript(ctx context.Context, script string, terminal Terminal) error {
	s, err := c.NewShell(ctx, terminal)
	if err != nil {
		return err
	}
	defer s.Close(ctx)
	err = s.Run(ctx, script)
	if err == nil && s.session.Status() != session.Idle && s.session.HasChanges() {
		return sqlerr.New(sqlerr.ActiveTransaction,
			"the script ends without COMMIT, so its last transaction was rolled back")
	}
	return err
}

func shifted(err error, offset int) error {
	placed := *sqlerr.From(err)
	if placed.Pos == 0 {
		return err
	}
	placed.Pos += sqlerr.Pos(offset)
	return &placed
}

func runStatement(ctx context.Context, s *session.Session, source parser.Source, printer Terminal) (err error) {
	ctx, stop := s.Interruptible(ctx)
	defer stop()
	result, err := s.Execute(ctx, source)
	if err != nil {
		return err
	}
	defer func() { result.Close(err) }()
	err = s.Land(ctx)
	if err != nil || result.Fields == nil {
		if err == nil && printer.Done != nil {
			printer.Done(result.Tag(0))
		}
		return err
	}
	b, err := result.Next(ctx) // before the heading, which a query that fails at once should not have
	if err == nil {
		err = printer.Begin(result.Fields, s.Locale())
	}
	for err == nil && b != nil {
		err = printer.Rows(b)
		if err == nil {
			b, err = result.Next(ctx)
		}
	}
	if err != nil {
		return err
	}
	return printer.End()
}
