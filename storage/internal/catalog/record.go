package catalog

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Format is the version of the warehouse's layout and of the log's records. A newer one is refused.
const Format = 2

// Commit is all that one transaction does. It does not change once it is in the log.
type Commit struct {
	Change
	// Writes is by the tables' IDs.
	Writes   map[string]*tableformat.Write `json:"writes,omitempty"`
	Locks    []Lock                        `json:"locks,omitempty"`
	Counters map[string]Counter            `json:"counters,omitempty"`
	// These hold the IDs whose Marks of the same names it sets.
	Vacuumed []string `json:"vacuumed,omitempty"`
	Swept    []string `json:"swept,omitempty"`
}

// Lock is one that a transaction held when it committed.
type Lock struct {
	Table string `json:"table"`
	Mode  int    `json:"mode"`
}

// record is one file of the log. A checkpoint has one commit, which puts every entry, and the marks.
type record struct {
	Format int `json:"format"`
	// ID makes the file differ from every rival's.
	ID      string           `json:"id"`
	Commits []*Commit        `json:"commits"`
	Marks   map[string]Marks `json:"marks,omitempty"`
}

func newRecord(commits ...*Commit) *record {
	return &record{Format: Format, ID: uuid.NewString(), Commits: commits}
}

func (r *record) encode() []byte {
	data, _ := json.Marshal(r) // every part of it has a form
	return data
}

func decode(data []byte, position int64) (*record, error) {
	r := new(record)
	err := json.Unmarshal(data, r)
	switch {
	case r.Format > Format:
		const message = "it has format %d, and this version reads up to %d"
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, message, r.Format, Format).WithHint("Upgrade Zarrow.")
	case err == nil && r.Format == 1:
		r.Commits, err = migrateFormat1(data)
	}
	if err != nil {
		return nil, err
	}
	if len(r.Commits) == 0 || slices.ContainsFunc(r.Commits, isDamaged) {
		return nil, errors.New("it is not a record of the catalog")
	}
	for _, c := range r.Commits {
		for _, w := range c.Writes {
			w.Position = position
		}
	}
	return r, nil
}

func isDamaged(c *Commit) bool {
	if c == nil || slices.Contains(c.Put, nil) {
		return true
	}
	for _, w := range c.Writes {
		if w == nil || slices.Contains(w.Added, nil) || slices.Contains(w.Removed, nil) {
			return true
		}
	}
	return slices.ContainsFunc(c.Locks, func(l Lock) bool { return l.Mode < 1 || l.Mode > LockModes })
}

// applyTo returns the state after the record, which stands at a position.
func (r *record) applyTo(s *State, position int64) *State {
	for _, c := range r.Commits {
		s = s.after(position, c)
	}
	for id, marks := range r.Marks {
		s.marks.set(id, "", marks) // the state is still only ours
	}
	return s
}

// writeTo returns what the record does to a table, or nil. Only appends share a record, and they make one write.
func (r *record) writeTo(id string) (merged *tableformat.Write) {
	for _, c := range r.Commits {
		switch w := c.Writes[id]; {
		case w == nil:
		case merged == nil:
			merged = new(*w)
			merged.Added = slices.Clip(w.Added)
		default:
			merged.Added, merged.Blind = append(merged.Added, w.Added...), merged.Blind && w.Blind
		}
	}
	return merged
}

func checkpointOf(s *State) *record {
	r := newRecord(&Commit{Change: Change{Put: s.All()}})
	r.Marks = map[string]Marks{}
	for _, item := range s.marks.tree.Items() {
		r.Marks[item.first] = item.value
	}
	return r
}
