package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// snapshot implements tableformat.Snapshot.
type snapshot struct {
	version, position, lastOutsideRewrite int64
	// owner is the Owner of the tableformat.Place at which the log was opened.
	owner string

	protocol   *protocol
	metadata   *metadata
	fields     []tabular.Field
	files      []*tableformat.File
	tombstones []*tombstone
	// progress holds how far other programs have written, from their txn actions.
	progress          []*progress
	checks, generated []tabular.Rule
	// foreignColumn names one whose type cannot be written, if there is one.
	foreignColumn string
}

func (s *snapshot) Version() int64             { return s.version }
func (s *snapshot) Position() int64            { return s.position }
func (s *snapshot) LastOutsideRewrite() int64  { return s.lastOutsideRewrite }
func (s *snapshot) Fields() []tabular.Field    { return s.fields }
func (s *snapshot) Files() []*tableformat.File { return s.files }

// own undoes the interface. A log is only ever given its own snapshots.
func own(s tableformat.Snapshot) *snapshot {
	concrete, _ := s.(*snapshot)
	return concrete
}

// replay applies commits. Its snapshots share their lists, so that one more file costs the same however many there are.
type replay struct {
	state snapshot
	// indexes finds a file in the state by its key.
	indexes map[string]int
	// holed is set while the files are no snapshot's, and may have gaps.
	holed bool
	// schema is the metadata that the state's fields came from.
	schema *metadata
}

func newReplay(owner string) *replay { return resume(&snapshot{version: -1, owner: owner}) }

// resume starts a replay that goes on from a snapshot, and leaves it as it is.
func resume(s *snapshot) *replay {
	r := &replay{state: *s, indexes: make(map[string]int, len(s.files)), schema: s.metadata}
	r.state.files, r.state.tombstones = slices.Clip(s.files), slices.Clip(s.tombstones)
	r.state.progress = slices.Clip(s.progress)
	for i, f := range s.files {
		r.indexes[f.Key()] = i
	}
	return r
}

// next applies the commit that follows, and returns what it has changed.
func (r *replay) next(c commit) (tableformat.Change, error) {
	published := c.own(r.state.owner)
	if published.Previous > r.state.position {
		return tableformat.Change{}, errOverwritten(r.state.version+1, published.Previous)
	}
	r.state.version++
	change := tableformat.Change{Operation: c.info().Operation, Blind: c.info().Blind, Rearranges: true}
	for _, a := range c {
		switch {
		case a.Metadata != nil || a.Protocol != nil:
			r.schema = nil // The protocol decides too whether columns are mapped.
			change.Definition, change.Rearranges = json.RawMessage("{}"), false
		case a.Add != nil:
			change.Rearranges = change.Rearranges && !a.Add.DataChange
		case a.Remove != nil:
			change.Rearranges = change.Rearranges && !a.Remove.DataChange
		}
		r.apply(a, &change)
	}
	if published.Position == 0 && len(change.Removed) > 0 {
		r.state.lastOutsideRewrite = r.state.version
	}
	return change, nil
}

func errOverwritten(version, position int64) error {
	const message = "another engine has overwritten a commit before version %d of the Delta log, " +
		"and so the table lacks entry %d of the warehouse's log"
	return sqlerr.New(sqlerr.DataCorrupted, message, version, position).
		WithHint("Every writer must create log files conditionally. The manual's page on tables says how to recover.")
}

// apply applies one action, and notes in a change which files that adds and removes.
func (r *replay) apply(a action, change *tableformat.Change) {
	s := &r.state
	s.protocol, s.metadata = cmp.Or(a.Protocol, s.protocol), cmp.Or(a.Metadata, s.metadata)
	if a.Remove != nil {
		if removed := r.forget(a.Remove.key()); removed != nil {
			change.Removed = append(change.Removed, removed)
		}
		s.tombstones = append(s.tombstones, a.Remove)
	}
	if a.Add != nil {
		f := a.Add.file()
		if r.forget(f.Key()) == nil {
			change.Added = append(change.Added, f)
		}
		r.indexes[f.Key()] = len(s.files)
		s.files = append(s.files, f)
	}
	switch {
	case a.Progress == nil:
	case a.Progress.App == ownApp+s.owner:
		s.position = a.Progress.Version
	default:
		s.progress = append(s.progress, a.Progress)
	}
}

// forget takes a file out of the state and returns it, or nil if it is not there.
func (r *replay) forget(key string) *tableformat.File {
	i, known := r.indexes[key]
	if !known {
		return nil
	}
	if !r.holed {
		r.state.files, r.holed = slices.Clone(r.state.files), true
	}
	f := r.state.files[i]
	r.state.files[i] = nil
	delete(r.indexes, key)
	return f
}

func (r *replay) snapshot() (*snapshot, error) {
	if r.state.version < 0 {
		return &snapshot{version: -1, owner: r.state.owner}, nil
	}
	if r.state.protocol == nil || r.state.metadata == nil {
		return nil, errors.New("damaged Delta log: it has no protocol or no schema")
	}
	if r.holed {
		r.state.files = slices.DeleteFunc(r.state.files, func(f *tableformat.File) bool { return f == nil })
		r.holed = false
		for i, f := range r.state.files {
			r.indexes[f.Key()] = i
		}
	}
	if r.schema != r.state.metadata {
		if err := r.state.readSchema(); err != nil {
			return nil, err
		}
		r.schema = r.state.metadata
	}
	s := r.state
	s.files = slices.Clip(s.files)
	return &s, s.checkReadable()
}
