package plan

import "slices"

// This file says how a stage may be changed once the sizes of its inputs are known, and changes it.

// Vital returns the inputs without whose rows the stage writes none, by their indexes.
func (s *Stage) Vital() (indexes []int) {
	var visit func(Node)
	visit = func(n Node) {
		switch n := n.(type) {
		case *Read:
			indexes = append(indexes, slices.Index(s.Inputs, n.Input))
		case *Scan:
			for _, runtimeFilter := range n.RuntimeFilters {
				indexes = append(indexes, slices.Index(s.Inputs, runtimeFilter.Input))
			}
		case *Join:
			if !n.Kind.KeepsUnmatchedRight() {
				visit(n.Left)
			}
			if !n.Kind.KeepsUnmatchedLeft() {
				visit(n.Right)
			}
		case *Aggregate:
			if len(n.Keys) > 0 || n.Partial { // the final one makes the row for no input
				visit(n.Input)
			}
		case *Filter, *Project, *Sort, *Limit, *Unnest, *Window:
			visit(n.Inputs()[0])
		}
	}
	visit(s.Root)
	return indexes
}

// Divisible returns the index of the input whose rows pass through the stage each on its own, so that any task may take
// any of them if it has the matching partitions of the other inputs. It returns -1 if there is none.
func (s *Stage) Divisible() int {
	for n := s.Root; n != nil; n = n.Inputs()[0] {
		switch n := n.(type) {
		case *Read:
			if n.Input.Access != OwnPartitions || n.Order != nil || s.readsOf(n.Input) > 1 {
				return -1
			}
			return slices.Index(s.Inputs, n.Input)
		case *Join:
			if n.Kind.TracksRight() {
				return -1
			}
		case *Aggregate:
			if !n.Partial {
				return -1
			}
		case *Limit:
			if n.Per != nil {
				return -1
			}
		case *Sort:
		default:
			if !n.Properties().RowByRow {
				return -1
			}
		}
	}
	return -1
}

func (s *Stage) readsOf(input Input) (count int) {
	Walk(s.Root, func(n Node) {
		if read, ok := n.(*Read); ok && read.Input == input {
			count++
		}
	})
	return count
}

// ShuffledJoin returns a join that reads both its sides straight from hash exchanges, and their indexes among the
// inputs. The join is nil if there is none.
func (s *Stage) ShuffledJoin() (join *Join, left, right int) {
	index := func(n Node) int {
		if read, ok := n.(*Read); ok && read.Input.Access == OwnPartitions && s.readsOf(read.Input) == 1 {
			return slices.Index(s.Inputs, read.Input)
		}
		return -1
	}
	if s.Root == nil {
		return nil, 0, 0
	}
	Walk(s.Root, func(n Node) {
		if j, ok := n.(*Join); ok && len(j.Keys) > 0 && index(j.Left) >= 0 && index(j.Right) >= 0 {
			join, left, right = j, index(j.Left), index(j.Right)
		}
	})
	return join, left, right
}

// Swap returns the join with its sides exchanged, which MaySwap must allow.
func (n *Join) Swap() *Join {
	j := *n
	j.Kind = n.Kind.Swapped()
	j.Left, j.Right, j.Keys = n.Right, n.Left, nil
	for _, k := range n.Keys {
		j.Keys = append(j.Keys, JoinKey{Left: k.Right, Right: k.Left, NullsMatch: k.NullsMatch})
	}
	return &j
}

// Replacing returns a copy of the stage with one operator in place of another.
func (s *Stage) Replacing(old, replacement Node) *Stage {
	var replace func(Node) Node
	replace = func(n Node) Node {
		if n == old {
			return replacement
		}
		return MapInputs(n, replace)
	}
	changed := *s
	changed.Root = replace(s.Root)
	return &changed
}

// Broadcasting returns a copy of the stage in which each task joins all of the right side to the left rows of one map.
func (s *Stage) Broadcasting(join *Join) *Stage {
	inputs, sides := slices.Clone(s.Inputs), join.Inputs()
	for i, access := range []Access{WholeMap, Everything} {
		side, _ := sides[i].(*Read)
		index := slices.Index(inputs, side.Input)
		inputs[index].Access = access
		sides[i] = &Read{Input: inputs[index], Cols: side.Cols}
	}
	changed := s.Replacing(join, join.WithInputs(sides...))
	changed.Inputs = inputs
	return changed
}

// MayStopEarly reports whether the stage may need only the first of its scan's rows, for a limit or a top-N.
func (s *Stage) MayStopEarly() (stops bool) {
	Walk(s.Root, func(n Node) {
		_, isLimit := n.(*Limit)
		scan, isScan := n.(*Scan)
		_, isSorted := n.(*Sort)
		stops = (stops && !isSorted) || isLimit || (isScan && scan.Top != nil)
	})
	return stops
}

// KeylessBuilds returns, for each join that broadcasts its build side since it has no keys, the indexes of that side's
// inputs.
func (s *Stage) KeylessBuilds() (builds [][]int) {
	Walk(s.Root, func(n Node) {
		join, ok := n.(*Join)
		if !ok || len(join.Keys) > 0 {
			return
		}
		var inputs []int
		Walk(join.Right, func(n Node) {
			if read, ok := n.(*Read); ok && read.Input.Access == Everything {
				inputs = append(inputs, slices.Index(s.Inputs, read.Input))
			}
		})
		if inputs != nil {
			builds = append(builds, inputs)
		}
	})
	return builds
}
