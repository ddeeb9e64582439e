package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/scan"
)

// deleteIndex finds the files of deletes that apply to a data file.
type deleteIndex struct {
	byFile, byPartition map[string][]*entry
	// global holds the equality deletes of a spec that has no partitions, which apply to all files.
	global []*entry
}

// pathColumn is the id of the column in which position deletes name their data file.
const pathColumn = 2147483546

func (e *entry) partitionKey() string {
	key, _ := json.Marshal(e.partition) // It holds only bytes.
	return fmt.Sprint(e.spec, string(key))
}

func (v *version) indexDeletes(entries []*entry) deleteIndex {
	index := deleteIndex{byFile: map[string][]*entry{}, byPartition: map[string][]*entry{}}
	divides := func(p partitionField) bool { return p.Transform != "void" }
	for _, e := range entries {
		switch paths := e.bounds[pathColumn]; {
		case e.content == holdsData:
		case e.content == holdsEqualityDeletes && !slices.ContainsFunc(v.spec(e.spec), divides):
			index.global = append(index.global, e)
		case e.content == holdsPositionDeletes && e.referenced != "":
			index.byFile[e.referenced] = append(index.byFile[e.referenced], e)
		case e.content == holdsPositionDeletes && len(paths.lower) > 0 && bytes.Equal(paths.lower, paths.upper):
			index.byFile[string(paths.lower)] = append(index.byFile[string(paths.lower)], e)
		default:
			index.byPartition[e.partitionKey()] = append(index.byPartition[e.partitionKey()], e)
		}
	}
	return index
}

// of goes by sequence numbers. Positions may be deleted in the commit that adds their file, and equal rows only later.
func (x deleteIndex) of(data *entry) []*entry {
	candidates := slices.Concat(x.byFile[data.path], x.global)
	if len(x.byPartition) > 0 {
		candidates = append(candidates, x.byPartition[data.partitionKey()]...)
	}
	candidates = slices.DeleteFunc(candidates, func(d *entry) bool {
		return d.sequence < data.sequence || (d.content == holdsEqualityDeletes && d.sequence == data.sequence)
	})
	if slices.ContainsFunc(candidates, (*entry).isVector) { // It has all the positions that were deleted before it.
		return slices.DeleteFunc(candidates, func(d *entry) bool {
			return d.content == holdsPositionDeletes && !d.isVector()
		})
	}
	return candidates
}

func (v *version) deletesOf(d, data *entry) (scan.Deletes, error) {
	const lengthAndChecksum = 8
	path, err := v.locate(d.path)
	if err := cmp.Or(d.checkReadable(), err); err != nil {
		return scan.Deletes{}, err
	}
	if d.isVector() {
		return scan.Deletes{Path: path, Offset: d.offset, Size: d.length - lengthAndChecksum}, nil
	}
	if d.content == holdsPositionDeletes {
		return scan.Deletes{Path: path, Size: d.size, IsListed: true, Of: data.path}, nil
	}
	source := scan.Deletes{Path: path, Size: d.size}
	for _, id := range d.equalityIDs {
		key, ok := v.columnOf(id)
		if !ok || key.Unreadable != "" {
			return source, sqlerr.Unsupported("an Iceberg equality delete on a field within a struct")
		}
		source.Keys = append(source.Keys, key)
	}
	if source.Keys == nil {
		return source,
			object.Failure("read", path, errors.New("damaged manifest: these equality deletes have no columns"))
	}
	return source, nil
}
