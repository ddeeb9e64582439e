package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// loadCheckpoint applies one file of a checkpoint, and the sidecars that it names.
func (l *tableLog) loadCheckpoint(ctx context.Context, path string, r *replay) (object.Info, error) {
	var sidecars []string
	apply := func(a action) {
		switch {
		case a.Sidecar != nil:
			sidecars = append(sidecars, a.Sidecar.Path)
		case a.Remove != nil:
			r.state.tombstones = append(r.state.tombstones, a.Remove)
		default:
			r.apply(a, new(tableformat.Change))
		}
	}
	info, err := l.readCheckpoint(ctx, path, apply)
	for _, uri := range sidecars {
		if err == nil {
			path, err = location(l.path("_sidecars"), uri)
		}
		if err == nil {
			_, err = l.readCheckpoint(ctx, path, apply)
		}
	}
	return info, object.Failure("read", path, err)
}

func (l *tableLog) readCheckpoint(ctx context.Context, path string, apply func(action)) (object.Info, error) {
	if err := l.guard(path); err != nil {
		return object.Info{}, err
	}
	info, err := l.store.Stat(ctx, path)
	if err != nil {
		return info, err
	}
	if strings.HasSuffix(path, ".json") {
		data, _, err := l.store.Read(ctx, path)
		if err != nil {
			return info, err
		}
		actions, err := parseCommit(data)
		for _, a := range actions {
			apply(a)
		}
		return info, err
	}
	file, err := l.store.Open(object.WithoutCache(ctx), info)
	if err != nil {
		return info, err
	}
	return info, errors.Join(readParquetActions(file, info.Size, apply), file.Close())
}

func readParquetActions(file object.File, size int64, apply func(action)) error {
	footer, err := parquet.ReadFooter(file, size)
	if err != nil {
		return err
	}
	for _, f := range slices.Backward(footer.Fields) { // in any order, since a file is only added or only removed
		if !checkpointSchema.HasField(f.Name) && f.Name != "sidecar" {
			continue
		}
		if f.Type.Kind != types.JSONB {
			return fmt.Errorf(`damaged checkpoint: its column "%s" is no struct`, f.Name)
		}
		for group := 0; err == nil && group < len(footer.Groups); group++ {
			err = readActions(file, footer, group, f.Name, apply)
		}
	}
	return err
}

// readActions applies the actions of one kind. It spells their structs as JSON, as a commit has them.
func readActions(file object.File, footer *parquet.Footer, group int, kind string, apply func(action)) error {
	reader, err := footer.Open(file, group, []string{kind}, nil)
	if err != nil {
		return err
	}
	defer reader.Close()
	for n, _ := reader.Next(); n > 0 && err == nil; n, _ = reader.Next() {
		var v *vector.Vector
		v, err = reader.Column(0, vector.Identity(n))
		for row := 0; err == nil && row < n; row++ {
			if !v.IsNull(row) {
				var a action
				err = json.Unmarshal(fmt.Appendf(nil, `{"%s":%s}`, kind, v.AppendJSON(nil, row)), &a)
				apply(a)
			}
		}
	}
	return err
}
