package function

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/types"
)

// Class is a kind of function that has no kernel here, since the planner or an operator computes it.
type Class string

// The classes.
const (
	Window Class = "window"
	// Special functions are syntax, or are made out of others, or are constant for a statement.
	Special Class = "special"
)

var planned = map[Class]map[string][]*Signature{Window: {}, Special: {}}

func declare(class Class, names string, params []types.Kind, returns types.Kind, traits Trait) {
	for name := range strings.FieldsSeq(names) {
		planned[class][name] = append(
			planned[class][name], &Signature{Name: name, Params: params, Returns: returns, Traits: traits},
		)
	}
}

// TaskNumber is the window function that tells which task has computed a row.
const TaskNumber = "task number"

func init() {
	planned[Window][TaskNumber] = []*Signature{{Name: TaskNumber, Returns: bigint}}
	declare(Window, "row_number rank dense_rank", nil, bigint, 0)
	declare(Window, "percent_rank cume_dist", nil, f8, 0)
	declare(Window, "ntile", of(int4), int4, 0)
	declare(Window, "first_value last_value lag lead", of(Element), Element, 0)
	declare(Window, "nth_value lag lead", of(Element, int4), Element, 0)
	declare(Window, "lag lead", of(Element, int4, Element), Element, 0)

	declare(Special, "coalesce", of(Element), Element, Variadic)
	declare(Special, "nullif", of(Element, Element), Element, 0)
	declare(Special, "grouping", of(Any), int4, Variadic)
	declare(Special, "age", of(types.Timestamptz), interval, 0)
	declare(Special, "now transaction_timestamp statement_timestamp current_timestamp", nil, types.Timestamptz, 0)
	declare(Special, "current_date", nil, date, 0)
	declare(Special, "localtimestamp", nil, types.Timestamp, 0)
	declare(Special, "current_time", nil, types.TimeTZ, 0)
	declare(Special, "localtime", nil, types.Time, 0)
	declare(Special, "current_user session_user current_database current_schema version", nil, text, 0)

	declare(Special, "pg_typeof", of(Any), text, 0)

	for k, returns := range map[types.Kind]types.Kind{
		types.Int2: num, int4: num, bigint: num, num: num, f8: f8, interval: interval,
	} {
		defineRecipe(Average, of(k), returns, Recipe{})
	}
}

// Average is a sum over a count, so that its partial results are ordinary columns.
const Average = "avg"

// FindWindow is FindScalar for window functions.
func FindWindow(name string, args []Arg) *Signature { return nearest(planned[Window][name], args) }

// IsWindow reports whether name is a window function's.
func IsWindow(name string) bool { return planned[Window][name] != nil }

// absent matches PostgreSQL's functions that are not here, which get another error than a misspelling.
var absent = regexp.MustCompile(`^(jsonb?_populate_.*|(plain|phrase|websearch_)?to_ts(query|vector)|ts_.*|setweight|` +
	`xml.*|xpath.*|(int[48]|num|date|ts|tstz)?multirange|range_.*|nextval|currval|setval|lastval|setseed|timeofday|` +
	`convert|to_ascii|inet_.*|point|box|circle|polygon|enum_.*|lo_.*|txid_.*|pg_.*)$`)

// IsAbsent reports whether PostgreSQL has a function of this name and Zarrow has none.
func IsAbsent(name string) bool { return absent.MatchString(name) && !slices.Contains(Names(), name) }
