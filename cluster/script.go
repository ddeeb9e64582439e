package cluster

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/parser"
)

// Printer shows the result of each statement that returns rows.
type Printer interface {
	Begin(fields []plan.Field) error
	Rows(*vector.Batch) error
	End() error
}

// RunScript runs statements in one session, without the wire protocol, and stops at the first error.
// Each is read in the dialect that those before it have left. An error's position counts from the start of the script.
func (c *Coordinator) RunScript(ctx context.Context, script string, printer Printer) error {
	s, err := c.engine.NewSession(nil)
	if err != nil {
		return err
	}
	for offset := 0; offset < len(script); {
		text := script[offset:][:parser.FirstLength(s.Dialect(), script[offset:])]
		sources, err := s.Parse(text)
		for i := 0; err == nil && i < len(sources); i++ {
			err = runStatement(ctx, s, sources[i], printer)
		}
		if err != nil {
			return shifted(err, offset)
		}
		s.Sync()
		offset += len(text)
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
	ctx, stop := s.WithTimeout(ctx)
	defer stop()
	result, err := s.Execute(ctx, source, nil)
	if err != nil || result.Fields == nil {
		return err
	}
	defer func() { result.Close(err) }()
	b, err := result.Next(ctx) // before the heading, which a query that fails at once should not have
	if err == nil {
		err = printer.Begin(result.Fields)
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
