// Package iceberg reads Apache Iceberg tables of formats 1 to 3, as the Iceberg Table Spec has them.
package iceberg

import (
	"cmp"
	"context"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/cache"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// Format implements tableformat.ReadOnly. It keeps the manifests that it has read, which never change.
type Format struct {
	lists     *cache.Cache[string, []manifestFile]
	manifests *cache.Cache[string, []*entry]
}

// New returns one that keeps at most so many bytes.
func New(bytes int64) *Format {
	const listsShare = 8
	return &Format{
		lists: cache.New[string, []manifestFile](bytes / listsShare), manifests: cache.New[string, []*entry](bytes),
	}
}

const logFolder = "metadata"

func (*Format) Name() string      { return "iceberg" }
func (*Format) Title() string     { return "Iceberg" }
func (*Format) LogFolder() string { return logFolder }

var metadataName = regexp.MustCompile(`^(?:v?(\d+)[-.])?.*metadata\.json(?:\.gz)?$`)

func (*Format) IsLog(name string) bool {
	return metadataName.MatchString(name) && name != "metadata.json"
}

// newest returns the metadata file of a table's folder that has the highest number.
func (f *Format) newest(ctx context.Context, store object.Store, folder string) (string, error) {
	entries, err := store.List(ctx, object.Join(folder, logFolder))
	var paths []string
	highest := int64(-1)
	for _, e := range entries {
		if !f.IsLog(e.Name()) {
			continue
		}
		number, _ := strconv.ParseInt(metadataName.FindStringSubmatch(e.Name())[1], 10, 64)
		if number > highest {
			paths, highest = nil, number
		}
		if number == highest {
			paths = append(paths, e.Path)
		}
	}
	switch {
	case err != nil || paths == nil:
		return "", object.Failure("read", object.Join(folder, logFolder), cmp.Or(err, fs.ErrNotExist))
	case len(paths) > 1:
		const message = `only its catalog knows whether the Iceberg table is "%s" or "%s"`
		return "", sqlerr.New(sqlerr.AmbiguousAlias, message, paths[0], paths[1]).WithHint("Give read_iceberg the one file.")
	default:
		return paths[0], nil
	}
}

func (f *Format) Load(
	ctx context.Context, files *scan.Files, guard object.Guard, path string, at tableformat.Travel,
) (_ tableformat.Version, err error) {
	if !f.IsLog(object.Info{Path: path}.Name()) {
		if err := guard(object.Join(path, logFolder)); err != nil {
			return nil, err
		}
		if path, err = f.newest(ctx, files.Store, path); err != nil {
			return nil, err
		}
	}
	v := &version{format: f, files: files, guard: guard}
	if folder, isUsual := strings.CutSuffix(path[:strings.LastIndexByte(path, '/')], "/"+logFolder); isUsual {
		v.folder = folder
	}
	data, err := v.read(ctx, path)
	if err == nil {
		err = v.parse(data, at)
	}
	return v, object.Failure("read", path, err)
}
