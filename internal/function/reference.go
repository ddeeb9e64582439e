package function

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Entry is an overload that SQL can call.
type Entry struct {
	*Signature
	Section string
	// WithinGroup marks an ordered-set aggregate.
	WithinGroup bool
}

// The sections of the reference.
const (
	Functions  = "Functions"
	Operators  = "Operators"
	Aggregates = "Aggregates"
	Windows    = "Window functions"
	Specials   = "Forms that the planner resolves"
)

// IsPrivate reports whether only the planner may call a function. Such a one trusts its arguments.
func IsPrivate(name string) bool { return strings.Contains(name, " ") || name == Not }

// Entries lists every overload that SQL can call, in the order of the reference.
func Entries() (all []Entry) {
	for name, overloads := range scalars {
		for _, f := range overloads {
			entry := Entry{Signature: new(f.Signature), Section: Operators}
			entry.Name = name
			if unicode.IsLetter(rune(name[0])) {
				entry.Section = Functions
			}
			all = append(all, entry)
		}
	}
	for _, f := range slices.Concat(slices.Collect(maps.Values(aggregates))...) {
		all = append(all, Entry{&f.Signature, Aggregates, f.Recipe != nil && f.Recipe.WithinGroup})
	}
	for class, section := range map[Class]string{Window: Windows, Special: Specials} {
		for _, f := range slices.Concat(slices.Collect(maps.Values(planned[class]))...) {
			all = append(all, Entry{Signature: f, Section: section})
		}
	}
	all = slices.DeleteFunc(all, func(e Entry) bool {
		// Clients know those as timestamps.
		return IsPrivate(e.Name) || slices.ContainsFunc(e.Params, types.Kind.IsNano)
	})
	slices.SortFunc(all, func(a, b Entry) int {
		return cmp.Or(
			strings.Compare(a.Section, b.Section), strings.Compare(a.Name, b.Name), slices.Compare(a.Params, b.Params),
		)
	})
	return all
}

// Names lists those of all functions.
var Names = sync.OnceValue(func() (names []string) {
	for _, e := range Entries() {
		if e.Section != Operators {
			names = append(names, e.Name)
		}
	}
	return slices.Compact(names)
})

func kindName(k types.Kind) string {
	switch {
	case k == Any:
		return "any"
	case k == Element:
		return "T"
	case k.IsArray():
		return kindName(k.Element()) + "[]"
	default:
		return k.Short()
	}
}

// Form writes the overload's parameters and result.
func (e Entry) Form() string {
	var params []string
	for _, k := range e.Params {
		params = append(params, kindName(k))
	}
	if e.Has(Variadic) && params != nil {
		params = append(params, "…")
	}
	form := "(" + strings.Join(params, ", ") + ")"
	if last := len(params) - 1; e.WithinGroup {
		form = fmt.Sprintf("(%s) within group (order by %s)", strings.Join(params[:last], ", "), params[last])
	}
	if e.Has(Set) {
		return form + " → setof " + kindName(e.Returns)
	}
	return form + " → " + kindName(e.Returns)
}

// IsSetReturning reports whether any function of a name gives rows.
func IsSetReturning(name string) bool {
	return slices.ContainsFunc(scalars[name], func(f *Scalar) bool { return f.Has(Set) })
}
