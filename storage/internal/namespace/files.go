package namespace

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/storage/internal/authz"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/listing"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
	"github.com/zarrowdb/zarrow/storage/internal/transaction"
)

// This file opens files that are no part of the warehouse. A transaction goes on seeing those that it saw first,
// and fails with 40001 if one of them has changed or gone when it reads that.

// found is what stood at some paths: a table with a log, or plain files.
type found struct {
	paths  []string
	format tableformat.Format
	files  listing.Files
}

func (r *Resolver) discover(ctx context.Context, path string) (found, error) {
	return transaction.Pin(ctx, r.Transaction, path, func() (f found, err error) {
		var known object.Info
		if i := slices.IndexFunc(r.listed, func(s listing.Source) bool { return s.Path == path }); i >= 0 {
			known = r.listed[i].Info
		}
		f.format, f.files, err = r.Lake.Discover(ctx, path, known)
		return f, err
	})
}

func (r *Resolver) openSource(
	ctx context.Context, source *catalog.Relation, at tableformat.Travel,
) (*tabular.Table, error) {
	pinned, err := r.discover(ctx, source.Location)
	switch {
	case err != nil:
		return nil, err
	case pinned.format != nil:
		return r.Transaction.OpenOutside(ctx, pinned.format, source.Name.Name, source.Location, at)
	case at != tableformat.Travel{}:
		return nil, errNoVersions(source)
	default:
		return r.Lake.TableOf(ctx, source.Name.Name, source.Location, pinned.files, "", cell.Options{})
	}
}

// Unsample has the transaction's folders take their columns from all their files from now on, and not from samples.
// It reports whether that is a change.
func (r *Resolver) Unsample() (isChanged bool) {
	for _, pinned := range transaction.Pinned[found](r.Transaction) {
		isChanged = pinned.files.Unsample() || isChanged
	}
	return isChanged
}

// Resampling tries something, and after Unsample tries it again if a sample could be the cause of its error, as of a
// column that is not found.
func (r *Resolver) Resampling(try func() error) error {
	const classOfNamesAndTypes = "42"
	for {
		err := try()
		if err == nil {
			return nil
		}
		failure := sqlerr.From(err)
		isOfNames := strings.HasPrefix(string(failure.Code), classOfNamesAndTypes) &&
			failure.Code != sqlerr.InsufficientPrivilege
		// The error is known by its message, since the binder copies errors to give them a place.
		if isOfSample := isOfNames || failure.Message == listing.ErrUnlikeSample.Message; !isOfSample || !r.Unsample() {
			return err
		}
	}
}

func errNoVersions(relation *catalog.Relation) error {
	return sqlerr.New(sqlerr.WrongObjectType,
		`"%s" has no versions, since it is not a table with a log`, relation.Name.Name)
}

// Prefetch opens side by side those of some tables that are in an object store, so that opening them in turn
// finds all at hand. That also reports any error.
func (r *Resolver) Prefetch(ctx context.Context, names []catalog.Name) {
	var remote []*catalog.Relation
	for _, name := range names {
		relation, _ := r.Find(ctx, name)
		if relation != nil && relation.Kind == catalog.Source && !object.IsLocal(relation.Location) &&
			r.Require(ctx, relation, authz.Select) == nil {
			remote = append(remote, relation)
		}
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := 0; len(remote) > 1 && i < len(remote); i++ {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			_, err = r.openSource(ctx, remote[i], tableformat.Travel{})
			return err
		})
	}
	_ = group.Wait()
}

// TravelOf reads the options version and timestamp, of which there may be one.
func TravelOf(function string, given map[string]string) (at tableformat.Travel, err error) {
	for name, text := range given {
		var value types.Value
		switch {
		case len(given) > 1 || (name != "version" && name != "timestamp"):
			return at, sqlerr.New(sqlerr.InvalidParameterValue, `%s has no option "%s"`, function, name).
				WithHint("It takes either version or timestamp.")
		case name == "version":
			value, err = types.Parse(types.Of(types.Int8), text)
			at.Version = new(value.Int())
		default:
			value, err = types.Parse(types.Of(types.Timestamptz), text)
			at.Time = new(time.UnixMicro(value.Int()))
		}
	}
	return at, err
}

// ReadFiles makes a table of what some paths or patterns name. format names a file format or a table format.
func (r *Resolver) ReadFiles(
	ctx context.Context, format string, patterns []string, given map[string]string,
) (*tabular.Table, error) {
	given = maps.Clone(given)
	origins, err := takeOrigins(format, given)
	if err != nil {
		return nil, err
	}
	table, err := r.readFiles(ctx, format, patterns, given)
	if err != nil {
		return nil, err
	}
	for _, origin := range origins {
		if slices.ContainsFunc(table.Fields, func(f tabular.Field) bool { return f.Name == origin.Name }) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, `the files have a column "%s" of their own`, origin.Name)
		}
		table.Fields = append(slices.Clip(table.Fields), origin)
	}
	return table, nil
}

// takeOrigins removes the options that ask where each row is from, and returns their columns.
func takeOrigins(format string, given map[string]string) (origins []tabular.Field, err error) {
	file := tabular.FileField
	file.Name = "filename"
	offered := []tabular.Field{file}
	if format := fileformat.Format(format); format == fileformat.CSV || format == fileformat.JSON {
		offered = append(offered, tabular.LineField)
	}
	for _, field := range offered {
		isWanted, err := types.Parse(types.Of(types.Bool), cmp.Or(given[field.Name], "false"))
		if err != nil {
			return nil, sqlerr.In(err, "the option %s", field.Name)
		}
		if isWanted.IsTrue() {
			origins = append(origins, field)
		}
		delete(given, field.Name)
	}
	return origins, nil
}

func (r *Resolver) readFiles(
	ctx context.Context, format string, patterns []string, given map[string]string,
) (*tabular.Table, error) {
	var options cell.Options
	var at tableformat.Travel
	var err error
	if r.Lake.Format(format) != nil {
		at, err = TravelOf("read_"+format, given)
	} else {
		options, err = fileformat.ReadOptions(fileformat.Format(format), given)
	}
	if err != nil {
		return nil, err
	}
	key := strings.Join(append([]string{format}, patterns...), "\x00")
	pinned, err := transaction.Pin(ctx, r.Transaction, key, func() (found, error) {
		return r.find(ctx, format, patterns)
	})
	switch name := path.Base(patterns[0]); {
	case err != nil:
		return nil, err
	case pinned.format != nil:
		return r.Transaction.OpenOutside(ctx, pinned.format, name, pinned.paths[0], at)
	default:
		root := r.Lake.RootOf(pinned.paths[0])
		return r.Lake.TableOf(ctx, name, root, pinned.files, fileformat.Format(format), options)
	}
}

func (r *Resolver) find(ctx context.Context, format string, patterns []string) (f found, err error) {
	f.format = r.Lake.Format(format)
	if f.format == nil && len(patterns) == 1 {
		f.paths, f.files, err = r.Lake.FindNamed(ctx, patterns[0])
		return f, err
	}
	for _, pattern := range patterns {
		more, err := r.Lake.Expand(ctx, pattern)
		if err != nil {
			return f, err
		}
		f.paths = append(f.paths, more...)
	}
	if f.format == nil {
		f.files, err = r.Lake.Find(ctx, f.paths)
		return f, err
	}
	if len(f.paths) > 1 {
		return f, sqlerr.New(sqlerr.InvalidParameterValue,
			"read_%s reads one table, and %d folders match", format, len(f.paths))
	}
	if _, isLoader := f.format.(tableformat.Loader); isLoader && f.format.IsLog(path.Base(f.paths[0])) {
		return f, nil
	}
	has, err := r.Lake.HasLog(ctx, f.paths[0], f.format)
	if err == nil && !has {
		const message = `"%s" is not %s table: it has no log in a folder %s`
		err = sqlerr.New(sqlerr.WrongObjectType,
			message, f.paths[0], listing.Indefinite(f.format), f.format.LogFolder())
	}
	return f, err
}

// ForgetFiles lets the transaction see a file that it has itself just written.
func (r *Resolver) ForgetFiles() {
	r.listed = nil
	transaction.Unpin[found](r.Transaction)
}
