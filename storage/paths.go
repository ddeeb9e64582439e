package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/delta"
)

// This file turns paths and patterns into files.

// filesAt lists in name order the file at a path, or all that the folder there holds.
func (c *Catalog) filesAt(ctx context.Context, path string) ([]object.Info, error) {
	info, err := object.At(path).Stat(ctx, path)
	files := []object.Info{info}
	if info.IsFolder {
		files, err = object.At(path).Walk(ctx, path)
	}
	if err != nil || !info.IsFolder {
		return files, object.Failure("read", path, err)
	}
	if i := slices.IndexFunc(files, func(f object.Info) bool { return strings.Contains(f.Path[len(path):], "/"+delta.LogFolder+"/") }); i >= 0 {
		table, _, _ := strings.Cut(files[i].Path, "/"+delta.LogFolder)
		return nil, sqlerr.New(sqlerr.WrongObjectType, `"%s" is a Delta table, whose folder may hold files that are no longer part of it`, table).
			WithHint("Read it by itself, with read_delta.")
	}
	return slices.DeleteFunc(files, func(f object.Info) bool { return hasHiddenPart(f.Path[len(path):]) }), nil
}

func hasHiddenPart(path string) bool { return slices.ContainsFunc(strings.Split(path, "/"), isHidden) }

const wildcards = "*?[{"

// glob returns the paths in a folder that match a pattern. It lists only the folders that the pattern can reach.
func (c *Catalog) glob(ctx context.Context, folder, pattern string) (paths []string, err error) {
	if err := c.guard(folder); err != nil {
		return nil, err
	}
	first, rest, deeper := strings.Cut(pattern, "/")
	list := object.At(folder).List
	if strings.Contains(first, "**") {
		list, first, deeper = object.At(folder).Walk, pattern, false
	}
	entries, err := list(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, object.Failure("read", folder, err)
	}
	for _, entry := range entries {
		inner, _ := object.Inside(folder, entry.Path)
		if !doublestar.MatchUnvalidated(first, inner) || (hasHiddenPart(inner) && !isHidden(first)) {
			continue
		}
		found := []string{entry.Path}
		if deeper {
			if found, err = c.glob(ctx, entry.Path, rest); err != nil {
				return nil, err
			}
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

// candidates returns what a path from a statement may mean. A relative one is tried in each data folder and the warehouse,
// and first in the working directory unless the catalog is confined.
func (c *Catalog) candidates(name string) (paths []string, err error) {
	if !c.Confined || object.IsAbs(name) {
		paths = []string{name}
	}
	for _, root := range c.roots() {
		if !object.IsAbs(name) {
			paths = append(paths, object.Join(root, name))
		}
	}
	for i := 0; err == nil && i < len(paths); i++ {
		paths[i], err = object.Abs(paths[i])
	}
	return paths, err
}

// expand returns the files and folders that a path or pattern names. There is at least one.
func (c *Catalog) expand(ctx context.Context, name string) ([]string, error) {
	candidates, err := c.candidates(name)
	if err != nil {
		return nil, err
	}
	for _, path := range candidates {
		if err := c.guard(path); err != nil {
			return nil, err
		}
		if _, err := object.At(path).Stat(ctx, path); !errors.Is(err, fs.ErrNotExist) {
			return []string{path}, object.Failure("read", path, err)
		}
		root := c.rootOf(path) // which is no pattern, whatever its name
		if at := strings.IndexAny(path[len(root):], wildcards); at >= 0 {
			slash := strings.LastIndexByte(path[:len(root)+at], '/')
			if paths, err := c.glob(ctx, cmp.Or(path[:slash], "/"), path[slash+1:]); paths != nil || err != nil {
				return paths, err
			}
		}
	}
	return nil, sqlerr.New(sqlerr.UndefinedFile, `no file matches "%s"`, name)
}

// rootOf returns the data folder or warehouse that a path is in, if any.
func (c *Catalog) rootOf(path string) string {
	for _, root := range c.roots() {
		if _, inside := object.Inside(root, path); inside {
			return root
		}
	}
	return ""
}

// collect lists the files at some paths.
func (c *Catalog) collect(ctx context.Context, paths []string) (all []object.Info, err error) {
	for _, path := range paths {
		if err := c.guard(path); err != nil {
			return nil, err
		}
		files, err := c.filesAt(ctx, path)
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	if len(all) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFile, `folder "%s" holds no data files`, paths[0])
	}
	return all, nil
}
