package listing

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/tableformat"
)

// This file turns paths and patterns into files.

// filesAt lists in name order the file at a path, or all that the folder there holds.
func (l *Lake) filesAt(ctx context.Context, path string) ([]object.Info, error) {
	info, err := l.store.Stat(ctx, path)
	if err != nil || !info.IsFolder {
		return []object.Info{info}, object.Failure("read", path, err)
	}
	files, err := l.store.Walk(ctx, path)
	return l.dataFiles(path, files, err)
}

// dataFiles takes a folder's listing or its failure, and leaves out what is hidden.
func (l *Lake) dataFiles(path string, files []object.Info, err error) ([]object.Info, error) {
	if err != nil {
		return nil, object.Failure("read", path, err)
	}
	for _, f := range files {
		if format := l.logIn(f.Path[len(path):]); format != nil {
			table, _, _ := strings.Cut(f.Path, "/"+format.LogFolder())
			const message = `"%s" is %s table, whose folder may hold files that are no longer part of it`
			return nil, sqlerr.New(sqlerr.WrongObjectType, message, table, Indefinite(format)).
				WithHint("Read it by itself, with read_%s.", format.Name())
		}
	}
	return slices.DeleteFunc(files, func(f object.Info) bool { return hasHiddenPart(f.Path[len(path):]) }), nil
}

func hasHiddenPart(path string) bool { return slices.ContainsFunc(strings.Split(path, "/"), isHidden) }

const wildcards = "*?[{"

// listingsAtOnce is how many of the folders within one are listed side by side.
const listingsAtOnce = 32

// glob returns the paths in a folder that match a pattern. It lists only the folders that the pattern can reach.
func (l *Lake) glob(ctx context.Context, folder, pattern string) (paths []string, err error) {
	if err := l.Guard(folder); err != nil {
		return nil, err
	}
	first, rest, deeper := strings.Cut(pattern, "/")
	list := l.store.List
	if strings.Contains(first, "**") {
		list, first, deeper = l.store.Walk, pattern, false
	}
	entries, err := list(ctx, folder)
	if err != nil && !object.IsAbsent(err) {
		return nil, object.Failure("read", folder, err)
	}
	found := make([][]string, len(entries))
	var group errgroup.Group
	group.SetLimit(listingsAtOnce)
	for i, entry := range entries {
		switch inner, _ := object.Inside(folder, entry.Path); {
		case !doublestar.MatchUnvalidated(first, inner) || (hasHiddenPart(inner) && !isHidden(first)):
		case deeper:
			group.Go(func() (err error) {
				found[i], err = l.glob(ctx, entry.Path, rest)
				return err
			})
		default:
			found[i] = []string{entry.Path}
		}
	}
	err = group.Wait()
	if err == nil && slices.ContainsFunc(found, func(paths []string) bool { return paths != nil }) {
		paths = slices.Concat(found...)
	}
	return paths, err
}

// candidates returns what a path from a statement may mean. A relative one is tried in each data folder and the
// warehouse, and first in the working directory unless the lake is confined.
func (l *Lake) candidates(name string) (paths []string, err error) {
	if !l.Confined || object.IsAbs(name) {
		paths = []string{name}
	}
	for _, root := range l.roots() {
		if !object.IsAbs(name) {
			paths = append(paths, object.Join(root, name))
		}
	}
	for i := 0; err == nil && i < len(paths); i++ {
		paths[i], err = object.Abs(paths[i])
	}
	return paths, err
}

// Expand returns the files and folders that a path or pattern names. There is at least one.
func (l *Lake) Expand(ctx context.Context, name string) ([]string, error) {
	return l.expand(ctx, name, l.glob)
}

// FindNamed is Find for what Expand gives, but may also leave a pattern over partitions to be listed later.
// Its path is then the folder that holds them.
func (l *Lake) FindNamed(ctx context.Context, name string) (paths []string, files Files, err error) {
	paths, err = l.expand(ctx, name, func(ctx context.Context, folder, wanted string) (_ []string, err error) {
		files.partitions, err = l.matchingPartitions(ctx, folder, pattern(wanted))
		if files.partitions != nil || err != nil {
			return []string{folder}, err
		}
		return l.glob(ctx, folder, wanted)
	})
	if err == nil && files.partitions == nil {
		files, err = l.Find(ctx, paths)
	}
	return paths, files, err
}

func (l *Lake) expand(
	ctx context.Context, name string, glob func(ctx context.Context, folder, pattern string) ([]string, error),
) ([]string, error) {
	candidates, err := l.candidates(name)
	if err != nil {
		return nil, err
	}
	for _, path := range candidates {
		if err := l.Guard(path); err != nil {
			return nil, err
		}
		if _, err := l.store.Stat(ctx, path); !errors.Is(err, fs.ErrNotExist) {
			return []string{path}, object.Failure("read", path, err)
		}
		root := l.RootOf(path) // which is no pattern, whatever its name
		if at := strings.IndexAny(path[len(root):], wildcards); at >= 0 {
			slash := strings.LastIndexByte(path[:len(root)+at], '/')
			if paths, err := glob(ctx, cmp.Or(path[:slash], "/"), path[slash+1:]); paths != nil || err != nil {
				return paths, err
			}
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedFile, `no file matches "%s"`, name)
}

// RootOf returns the data folder or warehouse that a path is in, if any.
func (l *Lake) RootOf(path string) string {
	for _, root := range l.roots() {
		if _, inside := object.Inside(root, path); inside {
			return root
		}
	}
	return ""
}

// Find is Collect, but may leave a large folder in an object store to be listed later.
func (l *Lake) Find(ctx context.Context, paths []string) (Files, error) {
	if path := paths[0]; len(paths) == 1 && !object.IsLocal(path) {
		if err := cmp.Or(l.Guard(path), l.refusePrivate(path)); err != nil {
			return Files{}, err
		}
		info, err := l.store.Stat(ctx, path)
		if err != nil || !info.IsFolder {
			return Files{all: []object.Info{info}}, object.Failure("read", path, err)
		}
		return l.folderFiles(ctx, path)
	}
	all, err := l.Collect(ctx, paths)
	return Files{all: all}, err
}

// Collect lists the files at some paths.
func (l *Lake) Collect(ctx context.Context, paths []string) ([]object.Info, error) {
	const concurrency = 64
	found := make([][]object.Info, len(paths))
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i, path := range paths {
		group.Go(func() (err error) {
			err = cmp.Or(l.Guard(path), l.refusePrivate(path))
			if err == nil {
				found[i], err = l.filesAt(ctx, path)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(found...)
	return all, requireFiles(all, paths[0])
}

func (l *Lake) refusePrivate(path string) error {
	resolved, _ := l.store.Resolve(path) // Reading a path that cannot be resolved fails by itself.
	for _, name := range l.Private {
		if l.Confined && strings.Contains(strings.ToLower(resolved), name) &&
			object.ResolvesInto(l.store, object.Join(l.Warehouse, name), path) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, `"%s" is among the warehouse's own files`, path)
		}
	}
	return nil
}

func requireFiles(files []object.Info, folder string) error {
	if len(files) == 0 {
		return sqlerr.New(sqlerr.UndefinedFile, `folder "%s" holds no data files`, folder)
	}
	return nil
}

// Indefinite returns a format's title after its article.
func Indefinite(format tableformat.Format) string {
	if strings.ContainsAny(format.Title()[:1], "AEIOU") {
		return "an " + format.Title()
	}
	return "a " + format.Title()
}
