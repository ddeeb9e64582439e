package catalog

import "slices"

// State is a version of a catalog. It does not change. Versions share most of their memory,
// so that a change costs the same however many entries there are.
type State struct {
	position int64
	byID     index[*Entry]
	byName   index[*Entry]
	// dependents has the key of what is needed, and then the ID of the entry that needs it.
	dependents index[*Entry]
	marks      index[Marks]
}

// Marks are the positions in the log at which things last happened to a table, or 0.
type Marks struct {
	Written int64 `json:"written,omitempty"`
	// Vacuumed is where VACUUM announced that it would remove files, and Swept where some of those had never been
	// committed. The marks with the empty ID are the warehouse's, and speak of the folders of whole tables.
	Vacuumed int64 `json:"vacuumed,omitempty"`
	Swept    int64 `json:"swept,omitempty"`
	// Locked has a position for each mode of lock, at the mode's number less one.
	Locked [LockModes]int64 `json:"locked,omitzero"`
	// Counter is a sequence's state, under the key that its entry states.
	Counter Counter `json:"counter,omitzero"`
}

// LockModes is how many modes LOCK TABLE has. They count from 1, as in PostgreSQL.
const LockModes = 8

// Change is what a transaction does to the entries.
type Change struct {
	Put    []*Entry `json:"put,omitempty"`
	Delete []string `json:"delete,omitempty"`
}

// NewState returns a catalog with one schema.
func NewState(schema string) *State {
	s := &State{
		byID: newIndex[*Entry](), byName: newIndex[*Entry](), dependents: newIndex[*Entry](), marks: newIndex[Marks](),
	}
	return s.With(Change{Put: []*Entry{{ID: schema, Kind: Schema, Schema: schema}}})
}

// Position is the number of the last entry of the log that the state has.
func (s *State) Position() int64 { return s.position }

// With returns the state after a change.
func (s *State) With(c Change) *State {
	next := *s
	if len(c.Put)+len(c.Delete) == 0 {
		return &next
	}
	next.byID, next.byName, next.dependents = s.byID.copy(), s.byName.copy(), s.dependents.copy()
	for _, id := range c.Delete {
		next.remove(id)
	}
	for _, e := range c.Put { // all old names go first, since entries may trade them
		next.remove(e.ID)
	}
	for _, e := range c.Put {
		next.byID.set(e.ID, "", e)
		if e.Exists() {
			next.byName.set(e.Schema, e.Label(), e)
		}
		for _, key := range e.needs() {
			next.dependents.set(key, e.ID, e)
		}
	}
	return &next
}

func (s *State) remove(id string) {
	e := s.Get(id)
	if e == nil {
		return
	}
	s.byID.delete(id, "")
	if s.Find(e.Schema, e.Label()) == e {
		s.byName.delete(e.Schema, e.Label())
	}
	for _, key := range e.needs() {
		s.dependents.delete(key, id)
	}
}

// after returns the state after a commit at a position.
func (s *State) after(position int64, c *Commit) *State {
	next := s.With(c.Change)
	next.position, next.marks = position, s.marks.copy()
	mark := func(id string, change func(*Marks)) {
		marks := next.Marks(id)
		change(&marks)
		next.marks.set(id, "", marks)
	}
	for id := range c.Writes {
		mark(id, func(m *Marks) { m.Written = position })
	}
	for _, id := range c.Vacuumed {
		mark(id, func(m *Marks) { m.Vacuumed = position })
	}
	for _, id := range c.Swept {
		mark(id, func(m *Marks) { m.Swept = position })
	}
	for key, counter := range c.Counters {
		mark(key, func(m *Marks) { m.Counter = counter })
	}
	for _, lock := range c.Locks {
		mark(lock.Table, func(m *Marks) { m.Locked[lock.Mode-1] = position })
	}
	for _, id := range c.Delete {
		next.marks.delete(id, "")
	}
	return next
}

// Get returns the entry with an ID, or nil.
func (s *State) Get(id string) *Entry { return s.byID.get(id, "") }

// Find returns the entry with a Label, or with an empty name a schema, or with an empty schema a role, or nil.
func (s *State) Find(schema, name string) *Entry { return s.byName.get(schema, name) }

// Marks returns where in the log a table was last written and locked.
func (s *State) Marks(id string) Marks { return s.marks.get(id, "") }

// Named lists by name the entries that are not dropped.
func (s *State) Named() []*Entry { return s.byName.values() }

// Roles lists them by name.
func (s *State) Roles() []*Entry {
	return slices.DeleteFunc(s.byName.under("", ""), func(e *Entry) bool { return e.Kind != Role })
}

// Starting lists the entries of a schema whose labels start in some way.
func (s *State) Starting(schema, label string) []*Entry { return s.byName.under(schema, label) }

// All lists every entry.
func (s *State) All() []*Entry { return s.byID.values() }

// Dependents lists the entries that cannot exist without one, which need not be in this state.
func (s *State) Dependents(e *Entry) []*Entry { return s.dependents.under(e.key(), "") }
