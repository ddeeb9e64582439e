package catalog

// This file holds what defines the objects beside tables, views and roles.

// RuleType is a kind of index or constraint.
type RuleType string

// The types. The first four are those of an Index.
const (
	PrimaryKey  RuleType = "primary key"
	Unique      RuleType = "unique"
	UniqueIndex RuleType = "unique index"
	PlainIndex  RuleType = "index"
	ForeignKey  RuleType = "foreign key"
	Check       RuleType = "check"
	// Generation gives the one column in Keys its values.
	Generation RuleType = "generated"
)

// Rule is an index or a constraint of the table that its entry is Of.
type Rule struct {
	Type RuleType `json:"type"`
	Keys []Key    `json:"keys,omitempty"`
	// SQL is a check's condition, a generated column's expression, or what a partial index covers.
	// In it, and in a key's, columns have their present names.
	SQL string `json:"sql,omitempty"`
	// NullsEqual lets a unique key have NULL only once.
	NullsEqual bool `json:"nullsEqual,omitempty"`
	// Method and Included change no result, and are kept to be shown.
	Method   string  `json:"method,omitempty"`
	Included []int32 `json:"included,omitempty"`

	// A foreign key's entry Uses the index of the key that it refers to. Referenced has those columns' IDs.
	Referenced []int32 `json:"referenced,omitempty"`
	// The actions are as SQL spells them, and empty for NO ACTION.
	OnDelete  string `json:"onDelete,omitempty"`
	OnUpdate  string `json:"onUpdate,omitempty"`
	MatchFull bool   `json:"matchFull,omitempty"`

	Deferrable bool `json:"deferrable,omitempty"`
	Deferred   bool `json:"deferred,omitempty"`
	// NotValid is set while the rows that were there before the constraint have not been checked.
	NotValid bool `json:"notValid,omitempty"`
}

// Key is a column, by its ID, or else an expression.
type Key struct {
	Column int32  `json:"column,omitempty"`
	SQL    string `json:"sql,omitempty"`
	// Options is what follows it in an index's definition, such as DESC.
	Options string `json:"options,omitempty"`
}

// IsUnique reports whether no two rows may have the same keys.
func (r *Rule) IsUnique() bool {
	return r.Type == PrimaryKey || r.Type == Unique || r.Type == UniqueIndex
}

// Columns returns the IDs of the keys, with 0 for an expression.
func (r *Rule) Columns() []int32 {
	ids := make([]int32, len(r.Keys))
	for i, k := range r.Keys {
		ids[i] = k.Column
	}
	return ids
}

// Series defines a sequence.
type Series struct {
	// Type is the type of the sequence's values, as SQL names it.
	Type      string `json:"type"`
	Start     int64  `json:"start"`
	Increment int64  `json:"increment"`
	Min       int64  `json:"min"`
	Max       int64  `json:"max"`
	Cache     int64  `json:"cache"`
	Cycle     bool   `json:"cycle,omitempty"`
	// Counter is the key of its Marks, and First is its value until those have one. A restart takes a new key,
	// and so can be rolled back, although counting cannot.
	Counter string `json:"counter"`
	First   int64  `json:"first"`
	// Column is the ID of the column that owns it. Identity is "always" or "by default" if that is an identity column.
	Column   int32  `json:"column,omitempty"`
	Identity string `json:"identity,omitempty"`
}

// Counter is how far a sequence's values have been given to coordinators.
type Counter struct {
	Last int64 `json:"last"`
	// IsCalled is false if Last is still to be given.
	IsCalled bool `json:"called,omitempty"`
	// Epoch changes when the counter is set, which voids the values that coordinators hold. It is 0 before the first
	// use.
	Epoch int64 `json:"epoch"`
}

// Link is a server's way to another catalog. A schema that Uses a server has only a Namespace there.
type Link struct {
	Format  string            `json:"format,omitempty"`
	Options map[string]string `json:"options,omitempty"`
	// Mappings holds each role's secrets, by its ID.
	Mappings  map[string]map[string]string `json:"mappings,omitempty"`
	Namespace string                       `json:"namespace,omitempty"`
}
