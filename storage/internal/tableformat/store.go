package tableformat

import (
	"context"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/tabular"
)

// This file stores and removes the files that a Writer makes. Such a file's Name is that within the folder.

// FilePrefix starts the name of every file that one statement writes.
func FilePrefix(sink tabular.Sink) string { return "part-" + sink.Batch + "-" }

// NewOutput starts a new file of the table in a folder.
func NewOutput(ctx context.Context, store object.Store, folder string, f *File) (*object.Output, error) {
	path := object.Join(folder, f.Name())
	if !object.ResolvesInto(store, folder, path) {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" leads out of its table's folder`, path)
	}
	return object.NewOutput(ctx, store, path)
}

// Put stores the Data of a file.
func Put(ctx context.Context, store object.Store, folder string, f *File) error {
	out, err := NewOutput(ctx, store, folder, f)
	if err != nil {
		return err
	}
	defer out.Abort()
	if _, err := out.Write(f.Data); err != nil {
		return err
	}
	return out.Commit()
}

// Discard removes files that were never committed. What it cannot remove is left to VACUUM.
func Discard(ctx context.Context, store object.Store, folder string, files []*File) {
	var stored []object.Info
	for _, f := range files {
		if f.Data == nil {
			stored = append(stored, object.Info{Path: object.Join(folder, f.Name())})
		}
	}
	_ = object.RemoveAll(context.WithoutCancel(ctx), store, folder, stored)
}

// Sweep removes the files of a sink's statement, but for some. What its tasks still write meanwhile is left to VACUUM.
func Sweep(ctx context.Context, store object.Store, sink tabular.Sink, kept []*File) {
	ctx, isKept := object.WithKeys(context.WithoutCancel(ctx), sink.Keys), Keys(kept)
	files, _ := store.Walk(ctx, sink.Folder)
	_ = object.RemoveAll(ctx, store, sink.Folder, slices.DeleteFunc(files, func(f object.Info) bool {
		name, _ := object.Inside(sink.Folder, f.Path)
		return isKept[name] || !strings.HasPrefix(f.Name(), FilePrefix(sink))
	}))
}
