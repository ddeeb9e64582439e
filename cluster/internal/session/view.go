package session

import (
	"context"
	"slices"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/pgcatalog"
	"github.com/zarrowdb/zarrow/cluster/internal/systable"
	"github.com/zarrowdb/zarrow/internal/function"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage"
)

// view is the session as the planner sees it, for one statement.
type view struct {
	*Session
	ctx context.Context //nolint:containedctx // the statement's
	// reads notes what each name was found to mean.
	reads map[storage.Name]*storage.Relation
}

func (s *Session) view(ctx context.Context) view {
	return view{s, ctx, map[storage.Name]*storage.Relation{}}
}

func (v view) Table(schema, name string) (*tabular.Table, error) {
	written := storage.Name{Schema: schema, Name: name}
	r, err := v.store.Find(v.ctx, written)
	if r == nil || err != nil {
		return nil, err
	}
	v.reads[written] = r
	table, err := v.store.Open(v.ctx, r)
	if err == nil {
		table.OID = pgcatalog.OID(r)
	}
	return table, err
}

func (v view) Files(format string, patterns []string, options map[string]string) (*tabular.Table, error) {
	return v.store.ReadFiles(v.ctx, storage.Format(format), patterns, options)
}

func (v view) Schemas() ([]string, error) { return v.store.Schemas(v.ctx) }

func (v view) Setting(name string) (string, error) { return v.current.get(name) }

func (v view) CheckFiles() error { return v.store.RequireMember(v.ctx, v.Role(), storage.ReadFiles) }

func (v view) Functions(name string) ([]*function.Scalar, error) {
	return v.pgCatalog(v.ctx).Functions(v.ctx, name)
}

func (v view) Now() time.Time { return v.began }

// SearchPath implements storage.Session.
func (s *Session) SearchPath() []string {
	path := types.SplitNames(s.current["search_path"])
	if i := slices.Index(path, "$user"); i >= 0 && s.Role() != storage.Administrator { // whose name is a system schema's
		path[i] = s.Role()
	}
	return path
}

// SystemTable implements storage.Session.
func (s *Session) SystemTable(ctx context.Context, schema, name string) (*tabular.Table, error) {
	switch {
	case pgcatalog.Has(schema, name):
		return s.pgCatalog(ctx).Table(ctx, schema, name), nil
	case schema != "zarrow":
		return nil, nil
	case name != "tables":
		seesAll := s.store.RequireMember(ctx, s.Role(), storage.Administrator) == nil
		return s.engine.Driver.SystemTable(name, driver.Viewer{Role: s.Role(), SeesAll: seesAll}), nil
	}
	all, err := s.store.List(ctx)
	access, _ := s.store.Access(ctx) // it fails only if List has
	type relation = *storage.Relation
	return systable.New(name, slices.DeleteFunc(all, func(r relation) bool { return r.Kind == storage.Schema || !access.Allows(s.Role(), r, storage.Select) }),
		systable.Text("schema", func(r relation) string { return r.Schema }),
		systable.Text("name", func(r relation) string { return r.Name.Name }),
		systable.Text("kind", func(r relation) string { return string(r.Kind) }),
		systable.Text("location", func(r relation) string { return r.Location }),
		systable.Text("comment", func(r relation) string { return r.Comment("") })), err
}

func (v view) TableNames(schema string) (names []string) {
	all, _ := v.store.List(v.ctx) // they serve only for a hint
	for _, r := range all {
		if r.Schema == schema || (schema == "" && slices.Contains(v.SearchPath(), r.Schema)) {
			names = append(names, r.Name.Name)
		}
	}
	return names
}
