package authz

import (
	"testing"

	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

func role(name string, memberOf ...string) *catalog.Entry {
	return &catalog.Entry{ID: name + "#1", Kind: catalog.Role, Name: name, Account: catalog.Account{MemberOf: memberOf}}
}

func put(s *catalog.State, entries ...*catalog.Entry) *catalog.State {
	return s.With(catalog.Change{Put: entries})
}

var (
	table = &catalog.Entry{
		ID: "t", Kind: catalog.Table, Schema: catalog.Public, Name: "t", Grants: catalog.Grants{"team#1": "r"},
		Columns: []catalog.Column{{ID: 1, Name: "a", Grants: catalog.Grants{"bob#1": "r"}}, {ID: 2, Name: "b"}},
	}
	relation = &catalog.Relation{Name: catalog.Name{Name: "t"}, Kind: catalog.Table, Entry: table}
	snapshot = put(catalog.NewState(catalog.Public), table, role("team"), role("ann", "team#1"), role("bob"))
)

func TestPrivilegesComeThroughGroupsAndColumns(t *testing.T) {
	a := In(snapshot)
	for i, c := range []struct {
		role   string
		p      Privileges
		column int32
		want   bool
	}{
		{"ann", Select, WholeObject, true}, {"ann", Select, 2, true}, {"ann", Insert, WholeObject, false},
		{"bob", Select, WholeObject, false},
		{"bob", Select, AnyColumn, true},
		{"bob", Select, 1, true},
		{"bob", Select, 2, false},
		{"nobody", Select, AnyColumn, false}, {Administrator, Ownership, WholeObject, true},
	} {
		if a.AllowsColumn(c.role, relation, c.p, c.column) != c.want {
			t.Errorf("case %d: %+v", i, c)
		}
	}
}

func TestOthersChangesCountAtOnceAndBeforeOnesOwn(t *testing.T) {
	commented, revoked := *table, *table
	commented.Comment, revoked.Grants = "ours", catalog.Grants{}
	reading := Requirement{Role: "ann#1", Object: *relation, Privilege: Select}
	if err := Merged(snapshot, put(snapshot, &commented), snapshot).Check(reading); err != nil {
		t.Error(err)
	}
	namesake := role("ann", "team#1")
	namesake.ID = "ann#2"
	for name, newest := range map[string]*catalog.State{
		"revoked":  put(snapshot, &revoked),
		"removed":  put(snapshot, role("ann")),
		"replaced": snapshot.With(catalog.Change{Delete: []string{"ann#1"}, Put: []*catalog.Entry{namesake}}),
		"dropped":  snapshot.With(catalog.Change{Delete: []string{"t"}}),
	} {
		if Merged(snapshot, put(snapshot, &commented), newest).Check(reading) == nil {
			t.Errorf("%s: the role may still read", name)
		}
	}
}
