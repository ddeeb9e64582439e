package function

import (
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

func init() {
	for _, k := range of(types.Int2, int4, bigint) {
		for name, f := range map[string]func(a, b int64) int64{
			"bit_and": func(a, b int64) int64 { return a & b },
			"bit_or":  func(a, b int64) int64 { return a | b },
			"bit_xor": func(a, b int64) int64 { return a ^ b },
		} {
			defineAggregate(name, of(k), k, name, folding(func(a, b types.Int128) (types.Int128, error) {
				return types.Widen(f(int64(a.Lo), int64(b.Lo))), nil
			}))
		}
	}
}

// fold combines each group's values two at a time.
type fold struct {
	combine func(a, b types.Value) (types.Value, error)
	states  []types.Value
	results *vector.Vector
}

func folding(combine func(a, b types.Int128) (types.Int128, error)) func(types.Type) Accumulator {
	return foldingValues(func(a, b types.Value) (_ types.Value, err error) {
		a.Bits, err = combine(a.Bits, b.Bits)
		return a, err
	})
}

func foldingValues(combine func(a, b types.Value) (types.Value, error)) func(types.Type) Accumulator {
	return func(result types.Type) Accumulator { return &fold{combine: combine, results: vector.New(result)} }
}

func (f *fold) Add(arg *vector.Vector, groups Groups) (err error) {
	f.states = grow(f.states, groups.Count, types.Null)
	for i := 0; i < len(groups.Of) && err == nil; i++ {
		if state, v := &f.states[groups.Of[i]], arg.Value(i); state.Null {
			*state = v
		} else if !v.Null {
			*state, err = f.combine(*state, v)
		}
	}
	return err
}

func (f *fold) Result(out *vector.Vector, n int) error {
	f.results.Reset(f.results.Type)
	for _, v := range grow(f.states, n, types.Null) {
		f.results.AppendValue(v)
	}
	out.Slice(f.results, 0, n)
	f.states = f.states[:0]
	return nil
}

func (f *fold) Footprint() int64 { return int64(40*cap(f.states)) + f.results.Footprint() }

// stateStep returns a group's state, which starts empty, after one more value. It may change the state in place.
type stateStep func(state []byte, arg *vector.Vector, i int) []byte

// byteStates is an accumulator whose states, and results, are bytes.
type byteStates struct {
	step           stateStep
	states         [][]byte
	bytes, longest int
	results        vector.Vector
}

// defineStates defines an aggregate with such states, and the one that merges them.
func defineStates(name string, param types.Kind, add stateStep, merge func(state, other []byte) []byte) {
	merger := "merge " + name
	defineAggregate(name, of(param), bytea, merger, func(types.Type) Accumulator {
		return &byteStates{step: add}
	}).OrderSensitive = true
	defineAggregate(merger, of(bytea), bytea, merger, func(types.Type) Accumulator {
		return &byteStates{step: func(state []byte, arg *vector.Vector, i int) []byte {
			if len(state) == 0 {
				return append(state, arg.Bytes(i)...)
			}
			return merge(state, arg.Bytes(i))
		}}
	}).OrderSensitive = true
}

func (s *byteStates) reach(groups int) {
	s.states = append(s.states, make([][]byte, max(groups-len(s.states), 0))...)
}

func (s *byteStates) Add(arg *vector.Vector, groups Groups) error {
	s.reach(groups.Count)
	for i, g := range groups.Of {
		if before := cap(s.states[g]); !arg.IsNull(i) {
			s.states[g] = s.step(s.states[g], arg, i)
			s.bytes, s.longest = s.bytes+cap(s.states[g])-before, max(s.longest, len(s.states[g]))
		}
	}
	return nil
}

func (s *byteStates) Result(out *vector.Vector, n int) error {
	s.reach(n)
	s.results.Reset(types.Of(bytea))
	s.results.Reserve(n, s.bytes)
	for g, state := range s.states {
		s.results.AppendBytes(state)
		if state == nil {
			s.results.SetNull(g)
		}
	}
	out.Slice(&s.results, 0, n)
	if s.results.Footprint() > 1<<20 { // out holds it for as long as it is needed
		s.results = vector.Vector{}
	}
	clear(s.states)
	s.states, s.bytes, s.longest = s.states[:0], 0, 0
	return nil
}

// Footprint includes the copies that it takes to finish a long state, which no operator after this one would count.
func (s *byteStates) Footprint() int64 {
	const copies, negligible = 3, 64 << 20
	return int64(s.bytes+24*cap(s.states)+copies*max(s.longest-negligible, 0)) + s.results.Footprint()
}
