package function

import (
	"cmp"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// This file has the kernels that work on child vectors.

// unlessNested runs one kernel or the other, by the form of the first argument.
func unlessNested(nested, flat binder) binder {
	return func(bound []Arg, result types.Type) Kernel {
		onNested, onFlat := nested(bound, result), flat(bound, result)
		return func(out *vector.Vector, args vectors, n int) error {
			if args[0].IsNested() {
				return onNested(out, args, n)
			}
			return onFlat(out, args, n)
		}
	}
}

// memberwise makes a kernel that takes an object and a key, and converts the JSON of that member. That is empty if
// there is none.
func memberwise(convert func(l types.Locale, result types.Type, member string) (types.Value, error)) binder {
	nested := func(bound []Arg, result types.Type) Kernel {
		var member []byte
		return func(out *vector.Vector, args vectors, n int) error {
			out.Reset(result)
			for i := range n {
				member = member[:0]
				if values, row := args[0].Member(i, vector.String(args[1].Bytes(i))); values != nil {
					member = values.AppendJSON(member, row)
				}
				v, err := convert(bound[0].Locale, result, vector.String(member))
				if err != nil {
					return err
				}
				out.AppendFrom(&v)
			}
			return nil
		}
	}
	return unlessNested(nested, strict(func(r *row) (types.Value, error) {
		member, _ := jsonb.Member(r.str(0), r.str(1))
		return convert(r.locale, r.result, member)
	}))
}

// typedMember is Member's kernel. A struct's field that has the wanted type is passed on as it is.
func typedMember(bound []Arg, result types.Type) Kernel {
	byJSON := memberwise(types.FromJSON)(bound, result)
	return func(out *vector.Vector, args vectors, n int) error {
		structs := cmp.Or(args[0].Dict, args[0])
		if structs.Children == nil || n == 0 { // The planner always gives a constant name.
			return byJSON(out, args, n)
		}
		switch field := structs.Children.Field(vector.String(args[1].Bytes(0))); {
		case field == nil || field.Type != result || result.Kind.IsJSON() && !result.CanNest():
			return byJSON(out, args, n) // which makes NULL of jsonb's null
		case args[0].Dict != nil:
			out.Pick(field, args[0].Codes)
		default:
			out.Slice(field, 0, n)
		}
		return nil
	}
}
