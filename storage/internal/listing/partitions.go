package listing

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
	"github.com/zarrowdb/zarrow/storage/internal/fileformat"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
)

// A large folder of Parquet files in an object store, in partitions such as year=2024, is listed only as far as a query
// can reach into it. Its columns are then settled from a sample of the files. That stands only while every file which
// is read would have given the same columns, and the query names those that it wants. Otherwise the whole folder is
// listed, as any other is.

// Files is what was found at some paths.
type Files struct {
	all []object.Info
	// partitions takes the place of all for a folder that has not been listed whole.
	partitions *partitions
}

// All lists the files.
func (f Files) All(ctx context.Context) ([]object.Info, error) {
	if f.partitions == nil {
		return f.all, nil
	}
	return f.partitions.list(ctx, f.partitions.root, nil, nil)
}

// Unsample has later tables of the files take their columns from all of them. It reports whether that is a change.
func (f Files) Unsample() bool { return f.partitions != nil && !f.partitions.isUnsampled.Swap(true) }

// ErrUnlikeSample asks for the statement to be planned again, after Unsample.
var ErrUnlikeSample = sqlerr.New(sqlerr.SerializationFailure,
	"a file has other columns than those which were sampled in its folder").WithHint("Run the query again.")

// partitions is safe for concurrent use. It lists each folder once, so that a transaction sees the same files again.
type partitions struct {
	lake *Lake
	root *folder
	// pattern says which paths within the root belong.
	pattern pattern
	// keys names the partition columns, the outermost first.
	keys   []string
	sample []object.Info
	// bytes estimates the size of all the files, and outermost counts the folders in the root.
	bytes       int64
	outermost   int
	isUnsampled atomic.Bool
}

// folder is one partition at any depth. Once it is listed, all its files are among its own or in its children.
type folder struct {
	path  string
	depth int

	mu       sync.Mutex
	isListed bool
	files    []object.Info
	children []*folder
}

// partitionKeys returns the names in the folders that lead to a file, or nil unless all of those are partitions.
func partitionKeys(root string, file object.Info) (keys []string) {
	inner, _ := object.Inside(root, file.Path)
	for part := range strings.SplitSeq(path.Dir(inner), "/") {
		key, _, isPartition := strings.Cut(part, "=")
		if !isPartition {
			return nil
		}
		keys = append(keys, unescape(key))
	}
	return keys
}

// folderFiles lists a folder in an object store, or as much as it takes to find that it can be left at a sample.
func (l *Lake) folderFiles(ctx context.Context, root string) (Files, error) {
	files, all, err := l.store.StartWalk(ctx, root)
	if all != nil {
		if p, err := l.samplePartitions(ctx, root, "", slices.Clone(files)); p != nil || err != nil {
			return Files{partitions: p}, err
		}
		files, err = all()
	}
	files, err = l.dataFiles(root, files, err)
	return Files{all: files}, cmp.Or(err, requireFiles(files, root))
}

// matchingPartitions returns nil unless what a pattern matches in a folder can be left at a sample.
func (l *Lake) matchingPartitions(ctx context.Context, root string, wanted pattern) (*partitions, error) {
	if object.IsLocal(root) || !wanted.reachesIntoFolders() {
		return nil, nil
	}
	if err := cmp.Or(l.Guard(root), l.refusePrivate(root)); err != nil {
		return nil, err
	}
	first, more, err := l.store.StartWalk(ctx, root)
	if more == nil {
		return nil, object.Failure("read", root, unlessAbsent(err))
	}
	return l.samplePartitions(ctx, root, wanted, first)
}

// samplePartitions returns nil unless a folder's first files are all Parquet, in the same kinds of partition.
func (l *Lake) samplePartitions(
	ctx context.Context, root string, wanted pattern, first []object.Info,
) (*partitions, error) {
	first, err := l.dataFiles(root, wanted.filter(root, first), nil)
	if _, isUneven := l.uneven.Load(root); isUneven || len(first) == 0 {
		return nil, err
	}
	p := &partitions{lake: l, root: &folder{path: root}, pattern: wanted, keys: partitionKeys(root, first[0])}
	isUnlike := func(f object.Info) bool {
		return cmp.Or(fileformat.Of(f.Path), fileformat.Parquet) != fileformat.Parquet ||
			!slices.Equal(partitionKeys(root, f), p.keys)
	}
	if p.keys == nil || slices.ContainsFunc(first, isUnlike) {
		return nil, nil
	}
	// The last partition tends to be the newest, and so to have the columns that were added.
	last, err := p.lastFiles(ctx)
	if err != nil {
		return nil, err
	}
	const spread = 15
	for i := 0; i < len(first); i += len(first)/spread + 1 {
		p.sample = append(p.sample, first[i])
	}
	p.sample = append(p.sample, last[max(len(last)-1, 0):]...)
	p.estimateSize(first)
	return p, nil
}

// lastFiles lists the last of the innermost partitions.
func (p *partitions) lastFiles(ctx context.Context) ([]object.Info, error) {
	for f := p.root; ; f = f.children[len(f.children)-1] {
		if err := p.fill(ctx, f, f.depth == len(p.keys)); err != nil || len(f.children) == 0 {
			return f.files, err
		}
	}
}

// estimateSize takes the outermost partitions to be like those that the first files lie in.
func (p *partitions) estimateSize(first []object.Info) {
	p.outermost = len(p.root.children)
	reached := 0
	for _, child := range p.root.children {
		if child.path <= first[len(first)-1].Path {
			reached++
		}
	}
	for _, f := range first {
		p.bytes += f.Size
	}
	p.bytes = p.bytes / int64(max(reached, 1)) * int64(max(p.outermost, 1))
}

// fill lists a folder, unless that has been done: either all the way down, or only what it holds itself.
func (p *partitions) fill(ctx context.Context, f *folder, isWhole bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isListed {
		return nil
	}
	list := p.lake.store.List
	if isWhole {
		list = p.lake.store.Walk
	}
	entries, err := list(ctx, f.path)
	entries, err = p.lake.dataFiles(f.path, p.pattern.filter(p.root.path, entries), unlessAbsent(err))
	for _, entry := range entries {
		if entry.IsFolder {
			f.children = append(f.children, &folder{path: entry.Path, depth: f.depth + 1})
		} else {
			f.files = append(f.files, entry)
		}
	}
	f.isListed = err == nil
	return err
}

// list returns the files of a folder, but for those in the partitions that some predicates rule out.
func (p *partitions) list(
	ctx context.Context, f *folder, fields []tabular.Field, predicates []tabular.PruningPredicate,
) ([]object.Info, error) {
	deeper := p.keys[min(f.depth, len(p.keys)):]
	prunesDeeper := slices.ContainsFunc(predicates, func(b tabular.PruningPredicate) bool {
		return slices.Contains(deeper, b.Field)
	})
	if err := p.fill(ctx, f, !prunesDeeper); err != nil {
		return nil, err
	}
	found := make([][]object.Info, len(f.children))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(listingsAtOnce)
	for i, child := range f.children {
		if !child.mayMatch(fields, predicates) {
			continue
		}
		group.Go(func() (err error) {
			found[i], err = p.list(ctx, child, fields, predicates)
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(append(found, f.files)...), err
}

// mayMatch goes by the folder's own name. A column that the files have themselves is not a partition's.
func (f *folder) mayMatch(fields []tabular.Field, predicates []tabular.PruningPredicate) bool {
	key, value, ok := cutPartition(path.Base(f.path))
	if !ok || !slices.ContainsFunc(fields, func(f tabular.Field) bool { return f.Partition && f.Name == key }) {
		return true
	}
	return (&scan.File{Partition: map[string]*string{key: value}}).MayMatch(fields, predicates)
}

// TableOf is Table for what has been found.
func (l *Lake) TableOf(
	ctx context.Context, name, root string, files Files, format fileformat.Format, options cell.Options,
) (*tabular.Table, error) {
	build := func(files []object.Info) (*tabular.Table, error) {
		return l.Table(ctx, name, root, files, format, options)
	}
	p := files.partitions
	if p != nil && !p.isUnsampled.Load() && cmp.Or(format, fileformat.Parquet) == fileformat.Parquet {
		if table, err := build(withSample(nil, p.sample)); err == nil {
			return p.extend(ctx, table, build), nil
		}
	}
	all, err := files.All(ctx)
	if err != nil {
		return nil, err
	}
	return build(withSample(all, nil))
}

// withSample returns both lists in name order. Of a file that is in both it keeps the first list's version.
func withSample(files, sample []object.Info) []object.Info {
	byPath := map[string]object.Info{}
	for _, f := range slices.Concat(sample, files) {
		byPath[f.Path] = f
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b object.Info) int { return strings.Compare(a.Path, b.Path) })
}

// extend makes the table of the sample stand for the whole folder.
func (p *partitions) extend(
	ctx context.Context, sampled *tabular.Table, build func([]object.Info) (*tabular.Table, error),
) *tabular.Table {
	fields, latest := slices.Clone(sampled.Fields), sampled
	table := *sampled
	table.Incomplete = ErrUnlikeSample
	table.RangeOf = func(split tabular.Split, field string) tabular.Range { return latest.RangeOf(split, field) }
	table.Divide = func(split tabular.Split, n int64) []tabular.Split { return latest.Divide(split, n) }
	table.Splits = func(predicates []tabular.PruningPredicate) ([]tabular.Split, error) {
		wanted, err := p.list(ctx, p.root, fields, predicates)
		if err != nil {
			return nil, err
		}
		reached, err := build(withSample(wanted, p.sample))
		if err != nil {
			return nil, err
		}
		if !slices.Equal(reached.Fields, fields) {
			p.lake.uneven.Store(p.root.path, true)
			return nil, ErrUnlikeSample
		}
		isWanted := map[string]bool{}
		for _, f := range wanted {
			isWanted[f.Path] = true
		}
		latest = reached
		splits, err := reached.Splits(predicates)
		return slices.DeleteFunc(splits, func(s tabular.Split) bool { return !isWanted[s.Path] }), err
	}
	p.extrapolate(&table)
	return &table
}

// extrapolate turns the sample's statistics into estimates for the folder.
func (p *partitions) extrapolate(table *tabular.Table) {
	var sampleBytes int64
	for _, f := range withSample(nil, p.sample) {
		sampleBytes += f.Size
	}
	table.Rows = max(table.Rows, int64(float64(table.Rows)*float64(p.bytes)/float64(max(sampleBytes, 1))))
	table.Stats[p.keys[0]] = tabular.FieldStats{Distinct: float64(p.outermost)}
}
