package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/internal/object"
)

// list returns the segments, the newest first.
func (l *Log) list(ctx context.Context) (segments []segment, err error) {
	if l.config.Folder == "" {
		return nil, nil
	}
	files, err := l.config.Store.List(ctx, l.config.Folder)
	if err != nil && !object.IsAbsent(err) {
		return nil, err
	}
	for _, file := range files {
		s, ok := parseSegment(file)
		if ok {
			segments = append(segments, s)
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return b.LastStart.Compare(a.LastStart) })
	return segments, nil
}

func (l *Log) read(ctx context.Context, path string, withDetails bool) ([]*Statement, error) {
	statements, isCached := l.decoded.Get(path)
	if isCached && !withDetails {
		return statements, nil
	}
	data, _, err := l.config.Store.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	statements, err = decodeSegment(data, withDetails)
	if err != nil {
		return nil, fmt.Errorf(`"%s" is damaged: %w`, path, err)
	}
	if !withDetails {
		var size int64
		for _, s := range statements {
			size += s.Size()
		}
		l.decoded.Put(path, statements, size)
	}
	return statements, nil
}

// Reader shows one viewer the history, together with the statements that are running.
type Reader struct {
	Log    *Log
	Viewer Viewer
	// Running must have been taken before the reader is used, so that a statement that ends meanwhile is not missed.
	Running []*Statement
	// Gap says why some stored statements could not be read, if that is so. The others are given all the same.
	Gap error
}

// Scan calls visit once for each statement, in no order. It passes over the segments whose span is not wanted.
func (r *Reader) Scan(ctx context.Context, isWanted func(Span) bool, visit func(*Statement) error) error {
	return r.scan(ctx, false, isWanted, visit)
}

func (r *Reader) scan(
	ctx context.Context, withDetails bool, isWanted func(Span) bool, visit func(*Statement) error,
) error {
	l := r.Log
	seen := idSet{}
	offer := func(statements []*Statement) error {
		for _, s := range statements {
			hasExpired := l.config.Folder != "" && s.HasEnded() && time.Since(s.Ended) > l.config.Retention
			shown := r.Viewer.View(s)
			if shown == nil || hasExpired || !seen.add(s.ID) {
				continue
			}
			if err := visit(shown); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	}
	l.mu.Lock()
	unsaved := l.unsaved
	l.mu.Unlock()
	if err := offer(unsaved); err != nil {
		return err
	}
	tried := map[string]bool{}
	for mustList := true; mustList; {
		mustList = false
		segments, err := l.list(ctx)
		if err != nil {
			r.Gap = err
		}
		for _, s := range segments {
			if tried[s.Path] || !isWanted(s.Span) {
				continue
			}
			tried[s.Path] = true
			statements, err := l.read(ctx, s.Path, withDetails)
			if object.IsAbsent(err) { // It has been merged into another.
				mustList = true
			} else if err != nil {
				r.Gap = err
			}
			if err := offer(statements); err != nil {
				return err
			}
		}
	}
	return offer(r.Running)
}

// All returns the statements in the wanted spans by their ids. It tells reserve how many bytes they take so far.
func (r *Reader) All(ctx context.Context, isWanted func(Span) bool, reserve func(int64) error) ([]*Statement, error) {
	var all []*Statement
	var size int64
	err := r.Scan(ctx, isWanted, func(s *Statement) error {
		all = append(all, s)
		size += s.Size()
		return reserve(size)
	})
	slices.SortFunc(all, byID)
	return all, err
}

// Find returns a statement with its details, or nil if the viewer sees none with the id.
func (r *Reader) Find(ctx context.Context, id int64) (found *Statement, err error) {
	mayHold := func(span Span) bool { return found == nil && span.MinID <= id && id <= span.MaxID }
	err = r.scan(ctx, true, mayHold, func(s *Statement) error {
		if s.ID == id {
			found = s
		}
		return nil
	})
	return found, err
}

// idSet has a bit for each id, since ids come in runs.
type idSet map[int64]uint64

// add reports whether the id is new.
func (s idSet) add(id int64) bool {
	word, bit := s[id/64], uint64(1)<<(id%64)
	s[id/64] = word | bit
	return word&bit == 0
}
