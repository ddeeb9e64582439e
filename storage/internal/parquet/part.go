package parquet

import (
	"slices"

	"github.com/zarrowdb/zarrow/internal/object"
)

// This file lets several tasks share a row group without each reading all of it.

// pageRun is what is known of where some of a chunk's rows lie. The zero pageRun stands for the whole chunk.
type pageRun struct {
	// If the file has an index of its pages, they lie in pages, which begin at firstRow. Any dictionary ends at
	// dictionaryEnd.
	pages                   object.Span
	firstRow, dictionaryEnd int64
	// Otherwise each page is found through those before it, and the rows are likely within this share of the chunk.
	share float64
}

// spans returns what is worth fetching ahead.
func (r pageRun) spans(c chunk) []object.Span {
	switch {
	case r.pages.To > 0:
		return []object.Span{{From: c.offset, To: r.dictionaryEnd}, r.pages}
	case r.share > 0:
		return []object.Span{{From: c.offset, To: c.offset + min(int64(r.share*float64(c.size))+readAhead, c.size)}}
	default:
		return []object.Span{{From: c.offset, To: c.offset + c.size}}
	}
}

// HasPageIndex reports whether a part of a row group can be read without the pages before it.
func (f *Footer) HasPageIndex(group int) bool {
	return !slices.ContainsFunc(f.Groups[group].chunks, func(c chunk) bool { return c.pageLocations.size <= 0 })
}

// neededPages returns the runs for some rows of some fields, by the numbers of their leaves, if those rows are only
// a part of their group.
func (f *Footer) neededPages(
	file object.File, g Group, names []string, rows stretch, isPart bool,
) (map[int]pageRun, error) {
	if !isPart {
		return nil, nil
	}
	needed := map[int]pageRun{}
	var indexes []object.Span
	for _, name := range names {
		for _, l := range f.shapes[name].leaves {
			index := g.chunks[l.number].pageLocations
			indexes = append(indexes, object.Span{From: index.offset, To: index.offset + index.size})
			needed[l.number] = pageRun{share: float64(rows.end) / float64(g.Rows)}
		}
	}
	indexes = slices.DeleteFunc(indexes, func(s object.Span) bool { return s.To <= s.From })
	if err := file.Prefetch(indexes); err != nil {
		return nil, err
	}
	for _, name := range names {
		l := f.shapes[name].flat()
		if l == nil {
			continue
		}
		if run, ok := f.locatePages(file, g.chunks[l.number], rows); ok {
			needed[l.number] = run
		}
	}
	return needed, nil
}

// locatePages reports false if the chunk has no index, or one that does not fit it.
func (f *Footer) locatePages(file object.File, c chunk, rows stretch) (_ pageRun, ok bool) {
	var offsets, starts []int64
	index := f.load(file, c.pageLocations)
	index.read(targets{1: func() {
		var offset, start int64
		index.read(targets{1: &offset, 3: &start})
		offsets, starts = append(offsets, offset), append(starts, start)
	}})
	offsets = append(offsets, c.offset+c.size)
	if index.failed || len(starts) == 0 || starts[0] != 0 || offsets[0] < c.offset ||
		!slices.IsSorted(starts) || !slices.IsSorted(offsets) {
		return pageRun{}, false
	}
	afterFirst, _ := slices.BinarySearch(starts, rows.start+1)
	end, _ := slices.BinarySearch(starts, rows.end)
	return pageRun{
		pages:    object.Span{From: offsets[afterFirst-1], To: offsets[end]},
		firstRow: starts[afterFirst-1], dictionaryEnd: offsets[0],
	}, true
}

// narrowTo has a chunk that has just been reset go from its dictionary straight to some pages.
func (p *pages) narrowTo(run pageRun) {
	if run.pages.To > 0 {
		p.stream.end, p.stream.following = run.dictionaryEnd, run.pages
		p.start, p.end = run.firstRow, run.firstRow
	}
}
