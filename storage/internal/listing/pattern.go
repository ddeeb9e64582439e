package listing

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/zarrowdb/zarrow/internal/object"
)

// pattern is the part of a path with wildcards that follows its last plain folder. An empty one takes everything.
type pattern string

// reachesIntoFolders reports whether the pattern can match the files of partitions, and asks for nothing hidden.
func (p pattern) reachesIntoFolders() bool {
	return (strings.Contains(string(p), "/") || strings.Contains(string(p), "**")) && !hasHiddenPart(string(p))
}

// filter keeps the files that Lake.glob would lead to, and the folders that may hold any. It reuses the slice.
func (p pattern) filter(root string, entries []object.Info) []object.Info {
	if p == "" {
		return entries
	}
	return slices.DeleteFunc(entries, func(entry object.Info) bool {
		inner, _ := object.Inside(root, entry.Path)
		return !p.reaches(inner, entry.IsFolder)
	})
}

// reaches compares a path with the pattern level by level. A folder that matches the whole pattern brings all it holds.
func (p pattern) reaches(inner string, isFolder bool) bool {
	for rest := string(p); rest != ""; {
		wanted, deeper, _ := strings.Cut(rest, "/")
		name, within, _ := strings.Cut(inner, "/")
		switch {
		case inner == "":
			return isFolder
		case strings.Contains(wanted, "**"):
			return !hasHiddenPart(inner) && (isFolder || doublestar.MatchUnvalidated(rest, inner))
		case isHidden(name) || !doublestar.MatchUnvalidated(wanted, name):
			return false
		}
		rest, inner = deeper, within
	}
	return true
}
