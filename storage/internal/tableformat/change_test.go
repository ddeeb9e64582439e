package tableformat

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func files(uris string) (all []*File) {
	for uri := range strings.FieldsSeq(uris) {
		all = append(all, &File{URI: uri})
	}
	return all
}

func uris(files []*File) string {
	return strings.Join(slices.Sorted(maps.Keys(Keys(files))), " ")
}

func TestUndoingTwoCompactionsPutsBackTheirOtherInputs(t *testing.T) {
	c := Change{Removed: files("f untouched"), Added: files("new")}.
		Undoing(Change{Removed: files("f h"), Added: files("g")}).
		Undoing(Change{Removed: files("g k"), Added: files("m")})
	if uris(c.Removed) != "m untouched" || uris(c.Added) != "h k new" {
		t.Errorf("it removes %s and adds %s", uris(c.Removed), uris(c.Added))
	}
}

func TestAFileIsTheSameHoweverItIsEscaped(t *testing.T) {
	if !Overlap(files("p=a%20b/x"), files("p%3Da%20b/x")) || Overlap(files("a"), files("b")) {
		t.Error("files are told apart by their spelling")
	}
}
