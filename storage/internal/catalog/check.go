package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// This file decides whether a change still fits the catalog when its transaction commits.

// Check says what is wrong with making a change that was prepared for an earlier state, or returns "".
// isBuiltIn picks out the roles that have no entry.
func (s *State) Check(base *State, c Change, isBuiltIn func(id string) bool) string {
	if len(c.Put)+len(c.Delete) == 0 {
		return ""
	}
	next := s.With(c)
	for _, id := range c.Delete {
		if fault := s.checkRemoval(base.Get(id), next); fault != "" {
			return fault
		}
	}
	for _, e := range c.Put {
		before := base.Get(e.ID)
		if s.Get(e.ID) != before {
			return "changed " + describe(e)
		}
		var fault string
		if e.Exists() {
			fault = s.checkEntry(before, e, next, isBuiltIn)
		} else {
			fault = s.checkRemoval(before, next)
		}
		if fault != "" {
			return fault
		}
	}
	return ""
}

func (s *State) checkRemoval(e *Entry, next *State) string {
	switch {
	case e == nil:
		return ""
	case s.Get(e.ID) != e:
		return "changed " + describe(e)
	case e.Kind == Schema && next.Find(e.Schema, "") != nil:
		// It has been made again, and so only what others have put in the old one is left without a schema.
		isOthers := func(d *Entry) bool { return s.Get(d.ID) == d }
		if slices.ContainsFunc(next.Dependents(e), isOthers) {
			return "made something in " + describe(e)
		}
	case len(next.Dependents(e)) > 0:
		return "made something that depends on " + describe(e)
	}
	return ""
}

func (s *State) checkEntry(before, e *Entry, next *State, isBuiltIn func(string) bool) string {
	if rival := s.Find(e.Schema, e.Label()); rival != nil && rival.ID != e.ID && next.Get(rival.ID) == rival {
		return "took the name of " + describe(e)
	}
	if e.isInSchema() && next.Find(e.Schema, "") == nil {
		return "dropped the schema of " + describe(e)
	}
	// A role that was dropped earlier may still be named in old grants, where it does no harm.
	stale := cmp.Or(before, &noEntry).roles()
	for _, id := range e.roles() {
		if next.Get(id) == nil && !isBuiltIn(id) && !slices.Contains(stale, id) {
			return "dropped a role that is named in " + describe(e)
		}
	}
	for _, id := range e.references() {
		if !next.Get(id).Exists() {
			return "dropped something that is read by " + describe(e)
		}
	}
	if next.IsInCycle(e) {
		return "closed a cycle through " + describe(e)
	}
	return ""
}

// roles lists the IDs of those that an entry names.
func (e *Entry) roles() []string {
	ids := slices.AppendSeq(slices.Clone(e.MemberOf), maps.Keys(e.Grants))
	for _, grants := range e.Others {
		ids = slices.AppendSeq(ids, maps.Keys(grants))
	}
	for _, c := range e.Columns {
		ids = slices.AppendSeq(ids, maps.Keys(c.Grants))
	}
	if e.Owner != "" {
		ids = append(ids, e.Owner)
	}
	return ids
}

// IsInCycle reports whether a role is a member of itself, or a view reads itself, by way of any others.
func (s *State) IsInCycle(e *Entry) bool {
	seen := map[string]bool{}
	for queue := []*Entry{e}; len(queue) > 0; queue = queue[1:] {
		ids := slices.Clone(queue[0].MemberOf)
		for _, r := range queue[0].Reads {
			ids = append(ids, r.ID)
		}
		for _, id := range ids {
			if id == e.ID {
				return true
			}
			if next := s.Get(id); next != nil && !seen[id] {
				seen[id] = true
				queue = append(queue, next)
			}
		}
	}
	return false
}

func describe(e *Entry) string { return fmt.Sprintf(`%s "%s"`, e.Noun(), cmp.Or(e.Name, e.Schema)) }
