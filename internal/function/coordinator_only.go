package function

import "github.com/zarrowdb/zarrow/internal/types"

// CoordinatorOnly makes an overload that is not in the table, since it is a closure over one statement's session.
// Only the process that made it can run it, perhaps on several goroutines. The strings that it is given are good only
// during the call.
func CoordinatorOnly(
	name string,
	params []types.Kind,
	result types.Type,
	traits Trait,
	f func(values []types.Value, args []Arg) (types.Value, error),
) *Scalar {
	adapt := strict
	if traits&SeesNulls != 0 {
		adapt = lenient
	}
	return &Scalar{
		Signature: Signature{Name: name, Params: params, Returns: result.Kind, Traits: traits, result: func(
			[]Arg,
		) (types.Type, error) {
			return result, nil
		}},
		bind: adapt(func(r *row) (types.Value, error) { return f(r.values, r.args) }),
	}
}

// Choose is FindScalar for coordinator-only overloads.
func Choose(overloads []*Scalar, args []Arg) *Scalar { return nearest(overloads, args) }

// The coordinator-only functions behind the casts between text and a type such as regclass. Each takes a value or an
// array, and that type's Alias.
const (
	ObjectByName = "object by name"
	NameOfObject = "name of object"
)
