package session

import (
	"context"

	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/parser"
)

// Script is the statements of one text. Its owner must Release it.
type Script struct {
	Sources []parser.Source
	// memory is nil for a short text.
	memory *memory.Reservation
}

// Release frees the memory that is reserved for the syntax trees.
func (s Script) Release() {
	if s.memory != nil {
		s.memory.Release()
	}
}

// IsLong reports whether parsing a text may take long enough to be worth interrupting.
func IsLong(sql string) bool { return len(sql) > 16<<10 }

// Parse reads statements in the session's dialect. A long text counts against the budget, shows among the
// queries meanwhile, and can be cancelled.
func (s *Session) Parse(ctx context.Context, sql string) (script Script, err error) {
	dialect := s.Dialect()
	if s.current["standard_conforming_strings"] == "off" && dialect == parser.Postgres && len(sql) <= parser.MaxLength {
		restated, err := parser.WithEscapes(sql)
		if err != nil {
			s.RecordRefusal(parser.Redact(sql), err)
			return script, err
		}
		sql = restated
	}
	if !IsLong(sql) || len(sql) > parser.MaxLength {
		script.Sources, err = parser.Parse(dialect, sql)
		if err != nil {
			s.RecordRefusal(parser.Redact(sql), err)
		}
		return script, err
	}
	recording := s.beginRecord(parser.Redact(sql), history.Parsing)
	script, err = s.parseLong(ctx, dialect, sql)
	if err != nil {
		recording.end(err)
	} else {
		recording.Forget()
	}
	return script, err
}

func (s *Session) parseLong(ctx context.Context, dialect parser.Dialect, sql string) (Script, error) {
	peak, kept := parser.Memory(dialect, sql)
	script := Script{memory: s.Reserve("parsing the statement")}
	if err := script.memory.Resize(peak); err != nil {
		return Script{}, err
	}
	// The grammar runs in C, which cannot be interrupted. If the statement is cancelled, it goes on alone.
	parsed := make(chan error)
	s.engine.parsing.Go(func() {
		var err error
		script.Sources, err = parser.Parse(dialect, sql)
		script.memory.TryResize(kept)
		if err != nil {
			script.Release()
		}
		select {
		case parsed <- err:
		case <-ctx.Done():
			script.Release()
		}
	})
	select {
	case err := <-parsed:
		return script, err
	case <-ctx.Done():
		return Script{}, context.Cause(ctx)
	}
}
