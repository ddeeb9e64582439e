package plan

import (
	"crypto/sha256"
	"slices"
)

// This file lets a shuffled join of a table that has grown be computed as two: that of its old files, which an earlier
// query has left in the stage cache, and that of its new ones.

// Chain is a stage that scans files and some after it, by their ids. Each reads the one before, and is the only one to
// do so. What the last writes for all the files is what it would write for some, and what it would for the others.
type Chain []int

// Chains returns the longest chains among the stages that have fingerprints.
func (q *Query) Chains() (chains []Chain) {
	readers := make([][]*Stage, len(q.Stages))
	for _, s := range q.Stages {
		for _, input := range s.Inputs {
			readers[input.Stage] = append(readers[input.Stage], s)
		}
	}
	// A stage can be in a chain only if its copies' rows may come to its reader one copy after another.
	mayBeCopied := func(s *Stage) bool {
		return s.Fingerprint != "" && s.Partitioning.Order == nil && len(readers[s.ID]) == 1 &&
			readers[s.ID][0].readsOf(Input{s.ID, OwnPartitions}) == 1
	}
	for _, s := range q.Stages {
		if s.Base == "" || !mayBeCopied(s) {
			continue
		}
		chain := Chain{s.ID}
		for next := readers[s.ID][0]; mayBeCopied(next); s, next = next, readers[next.ID][0] {
			if s.Partitioning.Scheme != Hash || !isAdditive(next.Root, Input{s.ID, OwnPartitions}) {
				break
			}
			chain = append(chain, next.ID)
		}
		if len(chain) > 1 {
			chains = append(chains, chain)
		}
	}
	return chains
}

// isAdditive reports whether n reads an input, and gives for each of its rows what depends on none of the others.
func isAdditive(n Node, input Input) bool {
	switch n := n.(type) {
	case *Read:
		return n.Input == input
	case *Join:
		return (!n.Kind.TracksRight() && isAdditive(n.Left, input)) ||
			(n.MaySwap() && !n.Kind.Swapped().TracksRight() && isAdditive(n.Right, input))
	case *Aggregate:
		return n.Partial && isAdditive(n.Input, input)
	default:
		return n.Properties().RowByRow && isAdditive(n.Inputs()[0], input)
	}
}

// Key is the same for all chains that differ only in the files that they scan.
func (c Chain) Key(q *Query) [sha256.Size]byte {
	key := sha256.Sum256([]byte(q.Stages[c[0]].Base))
	for _, id := range c[1:] {
		key = sha256.Sum256(q.Stages[id].Canonical(string(key[:]), func(stage int) string {
			if slices.Contains(c, stage) {
				return ""
			}
			return q.Stages[stage].Fingerprint
		}))
	}
	return key
}

// Copying returns the query with a copy of a chain for each share of its scan, and the last stage of each copy. The
// chain's reader reads them all. The new query has no fingerprints yet.
func (q *Query) Copying(chain Chain, shares [][]Source) (*Query, []*Stage) {
	copied := *q
	copied.Stages, copied.Fallbacks = nil, map[int]Fallback{}
	copies := make([][]*Stage, len(q.Stages))
	for _, s := range q.Stages {
		if !slices.Contains(chain, s.ID) {
			copies[s.ID] = []*Stage{copied.add(s.reading(func(id int) []*Stage { return copies[id] }))}
			if fallback, ok := q.Fallbacks[s.ID]; ok {
				copied.Fallbacks[copies[s.ID][0].ID] = fallback
			}
			continue
		}
		for i, share := range shares {
			own := copied.add(s.reading(func(id int) []*Stage {
				if slices.Contains(chain, id) {
					return copies[id][i : i+1]
				}
				return copies[id]
			}))
			own.Rows *= float64(RowsIn(share)) / float64(max(RowsIn(q.Stages[chain[0]].Sources), 1))
			if s.ID == chain[0] {
				own.Sources = share
			}
			copies[s.ID] = append(copies[s.ID], own)
		}
	}
	return &copied, copies[chain[len(chain)-1]]
}

func (q *Query) add(s *Stage) *Stage {
	s.ID, s.Fingerprint, s.Base = len(q.Stages), "", ""
	q.Stages = append(q.Stages, s)
	return s
}

// RowsIn counts the rows in some tasks' splits.
func RowsIn(sources []Source) (rows int64) {
	for _, source := range sources {
		for _, split := range source.Splits {
			rows += split.Rows
		}
	}
	return rows
}

// reading returns a copy of the stage that reads others in place of each of its inputs. Only a Read can take several.
func (s *Stage) reading(inPlaceOf func(stage int) []*Stage) *Stage {
	replacements := func(input Input) (all []Input) {
		for _, other := range inPlaceOf(input.Stage) {
			all = append(all, Input{other.ID, input.Access})
		}
		return all
	}
	var redirect func(Node) Node
	redirect = func(n Node) Node {
		switch n := n.(type) {
		case *Read:
			union := &Union{Cols: n.Cols}
			for _, input := range replacements(n.Input) {
				union.Branches = append(union.Branches, &Read{Input: input, Cols: n.Cols, Order: n.Order})
			}
			if len(union.Branches) == 1 {
				return union.Branches[0]
			}
			return union
		case *Scan:
			scan := *n
			scan.RuntimeFilters = slices.Clone(n.RuntimeFilters)
			for i, filter := range n.RuntimeFilters {
				scan.RuntimeFilters[i].Input = replacements(filter.Input)[0]
			}
			return &scan
		default:
			return MapInputs(n, redirect)
		}
	}
	changed := *s
	changed.Root, changed.Inputs = redirect(s.Root), nil
	for _, input := range s.Inputs {
		changed.Inputs = append(changed.Inputs, replacements(input)...)
	}
	if s.Partitioning.Scheme == ByRange {
		changed.Partitioning.Sample = replacements(s.Partitioning.Sample)[0]
	}
	return &changed
}
