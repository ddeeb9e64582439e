package session

import (
	"context"

	"github.com/zarrowdb/zarrow/internal/datarow"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage"
)

const maxPortals = 1000

// Portal is a statement with its parameters, and how far its rows have been taken. A cursor is one too.
type Portal struct {
	*Prepared
	Values []*plan.Expr
	// Formats holds the protocol's format codes for the columns, and is nil for text.
	Formats []int16
	// TakesMessages lets a query that starts now give its rows as the protocol's messages.
	// All must then be taken at once.
	TakesMessages bool

	name string
	// hold lets it outlast its transaction, if that commits.
	hold, committed bool
	// A cursor may be BINARY, and SCROLL.
	binary bool
	scroll *scroller

	result *Result
	// required is the privileges that its statement needed, which it needs again for each further part of its rows.
	required []storage.Requirement
	// taken counts the rows given. The next is at place in batch.
	taken       int64
	batch, view *vector.Batch
	next        int
}

// AddPortal keeps a portal until its transaction ends. The empty name may be used again.
func (s *Session) AddPortal(name string, p *Portal) error {
	if name != "" && s.portals[name] != nil {
		return sqlerr.New(sqlerr.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	s.ClosePortal(name, nil)
	if len(s.portals) >= maxPortals {
		return sqlerr.New(sqlerr.ProgramLimitExceeded,
			"a session can have at most %d open portals and cursors", maxPortals)
	}
	s.portals[name], p.name = p, name
	return nil
}

// Portal returns the open portal or cursor that has a name.
func (s *Session) Portal(name string) (*Portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	if err := s.admit(nil); err != nil { // the failure has closed it
		return nil, err
	}
	return nil, sqlerr.New(sqlerr.InvalidCursorName, `cursor "%s" does not exist`, name)
}

// ClosePortal drops one, if there is one. cause says why, if it is an error.
func (s *Session) ClosePortal(name string, cause error) {
	if p := s.portals[name]; p != nil {
		p.Close(cause)
	}
	delete(s.portals, name)
}

func (s *Session) closePortals(cause error, chosen func(*Portal) bool) {
	for name, p := range s.portals {
		if chosen(p) {
			s.ClosePortal(name, cause)
		}
	}
}

// Close stops the portal's statement if it is still running.
func (p *Portal) Close(cause error) {
	if p.result != nil {
		p.result.Close(cause)
	}
	if p.scroll != nil {
		p.scroll.kept.Close()
		p.scroll = nil
	}
}

// Start runs a portal's statement, unless it has been started, and returns its result, whose rows only Take may read.
func (s *Session) Start(ctx context.Context, p *Portal) (*Result, error) {
	if p.result != nil {
		s.noteStatement(p.Source.SQL)
		err := s.admit(p.Source.Statement)
		for i := 0; err == nil && i < len(p.required); i++ {
			err = s.store.Require(ctx, p.required[i])
		}
		return p.result, err
	}
	result, err := s.execute(ctx, p.Source, p.Values, p)
	if err != nil {
		return nil, err
	}
	p.result, p.view, p.required = result, vector.Blank(len(result.Fields)), s.store.Requirements()
	if result.IsMessages {
		p.view = vector.Blank(1)
	}
	return result, nil
}

// Take returns at most a positive number of rows, good until the next call, or nil at the end.
func (p *Portal) Take(ctx context.Context, most int64) (_ *vector.Batch, err error) {
	if p.scroll != nil {
		return nil, sqlerr.Unsupported("an Execute message for a SCROLL cursor").WithHint("Use FETCH.")
	}
	for p.batch == nil || p.next == p.batch.Len {
		p.batch, err = p.result.Next(ctx)
		if p.batch == nil || err != nil {
			p.batch = nil
			return nil, err
		}
		p.next = 0
	}
	p.view.Slice(p.batch, p.next, p.next+int(min(most, int64(p.batch.Len-p.next))))
	p.next, p.taken = p.next+p.view.Len, p.taken+int64(p.view.Len)
	return p.view, nil
}

// isBinary reports whether a column of the result may be sent in the binary format.
func (p *Portal) isBinary(column int) bool { return p.binary || p.isBoundBinary(column) }

func (p *Portal) isBoundBinary(column int) bool {
	return column < len(p.Formats) && p.Formats[column] != 0
}

// RowFormat says how the client wants the rows of a portal's result.
func (s *Session) RowFormat(p *Portal, fields []tabular.Field) datarow.Format {
	return datarow.NewFormat(fields, p.isBoundBinary, s.Locale(), s.Charset())
}
