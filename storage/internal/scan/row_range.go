package scan

import (
	"sort"

	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/tabular"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/parquet"
)

// rowRange reads some rows of a Parquet file, from each row group that holds some and that the predicates admit.
type rowRange struct {
	footer     *parquet.Footer
	file       object.File
	names      []string
	predicates []tabular.PruningPredicate
	// The rows that no group has yet been opened for are those from one up to another.
	from, to int64
	// group is nil at the end. first is the number of its first row in the file.
	group *parquet.Reader
	first int64
}

// groupAt returns the row group that holds one of a file's rows.
func groupAt(footer *parquet.Footer, row int64) int {
	groups := footer.Groups
	return sort.Search(len(groups), func(i int) bool { return groups[i].First+groups[i].Rows > row })
}

// snap moves a cut that was made without the footer to the nearest good place: the edge of a row group, or one of a few
// within a group of more than partRows. The splits on both sides move it alike, so each row is read once.
func snap(footer *parquet.Footer, row, partRows int64) int64 {
	if row >= footer.Rows {
		return footer.Rows
	}
	group := footer.Groups[groupAt(footer, row)]
	parts := min(max(group.Rows/partRows, 1), mostPartsWithoutIndex)
	step := (group.Rows-1)/parts + 1
	return group.First + min((row-group.First+step/2)/step*step, group.Rows)
}

func (r *rowRange) openNext() (err error) {
	r.Close()
	for r.group == nil && err == nil && r.from < r.to {
		i := groupAt(r.footer, r.from)
		group := r.footer.Groups[i]
		end := min(r.to, group.First+group.Rows)
		if r.footer.Admits(i, r.predicates...) {
			r.group, err = r.footer.OpenPart(r.file, i, r.from-group.First, end-group.First, r.names, r.predicates)
		}
		r.first, r.from = group.First, end
	}
	return err
}

func (r *rowRange) Next() (n int, err error) {
	for r.group != nil && err == nil {
		n, err = r.group.Next()
		if n > 0 || err != nil || r.from >= r.to { // The last group stays open, since other splits may share its pages.
			break
		}
		err = r.openNext()
	}
	return n, err
}

func (r *rowRange) Column(i int, rows []int32) (*vector.Vector, error) {
	return r.group.Column(i, rows)
}

func (r *rowRange) position() int64 { return r.first + r.group.Position() }

func (r *rowRange) Footprint() int64 {
	if r.group == nil {
		return 0
	}
	return r.group.Footprint()
}

func (r *rowRange) Close() {
	if r.group != nil {
		r.group.Close()
		r.group = nil
	}
}
