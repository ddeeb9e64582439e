package namespace

import (
	"cmp"
	"context"
	"net/url"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// OpenPast returns a table as it was at a version or a time. Its columns may have been others,
// so a grant of some of today's does not suffice.
func (r *Resolver) OpenPast(ctx context.Context, name catalog.Name, options map[string]string) (*tabular.Table, error) {
	relation, err := r.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	at, err := TravelOf("time travel", options)
	if err := cmp.Or(err, r.RequireUsage(ctx, relation), r.Require(ctx, relation, authz.Select)); err != nil {
		return nil, err
	}
	if relation.Kind == catalog.Source {
		return r.openSource(ctx, relation, at)
	} else if relation.Kind != catalog.Table {
		return nil, errNoVersions(relation)
	}
	own, err := r.table(ctx, relation) // This brings its log up to date.
	if err != nil {
		return nil, err
	}
	if at == (tableformat.Travel{}) { // The statement is only being described.
		return own.Rows(ctx)
	}
	return own.Past(ctx, at)
}

// History lists the commits that a relation's log still has, the oldest first. It has none if it has no log.
func (r *Resolver) History(ctx context.Context, relation *catalog.Relation) ([]tableformat.Commit, error) {
	switch relation.Kind {
	case catalog.Table:
		own, err := r.table(ctx, relation)
		if err != nil {
			return nil, err
		}
		return own.History(ctx)
	case catalog.Source:
		pinned, err := r.discover(ctx, relation.Location)
		if err != nil || pinned.format == nil {
			return nil, err
		}
		return r.Transaction.History(ctx, pinned.format, relation.Location)
	default:
		return nil, nil
	}
}

// DataFiles lists the files that hold a relation's rows. Those of a table with no log have no count of rows.
func (r *Resolver) DataFiles(ctx context.Context, relation *catalog.Relation) (files []*tableformat.File, err error) {
	if relation.Kind == catalog.Table {
		own, err := r.table(ctx, relation)
		if err != nil {
			return nil, err
		}
		return own.Files(), nil
	}
	if relation.Kind != catalog.Source {
		return nil, nil
	}
	pinned, err := r.discover(ctx, relation.Location)
	if err == nil && pinned.format != nil {
		return r.Transaction.OutsideFiles(ctx, pinned.format, relation.Location)
	}
	if err != nil {
		return nil, err
	}
	plain, err := pinned.files.All(ctx)
	for _, f := range plain {
		name, _ := object.Inside(relation.Location, f.Path)
		files = append(files, &tableformat.File{URI: url.PathEscape(cmp.Or(name, f.Name())), Size: f.Size, Rows: -1})
	}
	return files, err
}
