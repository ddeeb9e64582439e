package history

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
)

// Order is a way to sort statements.
type Order string

// The orders. Newest puts the running statements first.
const (
	Newest  Order = "newest"
	Oldest  Order = "oldest"
	Slowest Order = "slowest"
)

// Search picks one page of statements. A field that is empty picks all.
type Search struct {
	// Text is an id, or part of a statement's text, error or client in any letter case.
	Text  string
	Role  string
	State State
	Order Order

	Offset, Limit int
}

func (q Search) matches(s *Statement) bool {
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), q.Text) }
	switch {
	case q.Role != "" && s.Role != q.Role:
		return false
	case q.State != "" && s.State != q.State && (q.State != Running || s.HasEnded()):
		return false
	default:
		return q.Text == "" || has(s.SQL) || has(s.Error) || has(s.Client) || has(s.Application) ||
			q.Text == strconv.FormatInt(s.ID, 10)
	}
}

func (o Order) compare(a, b *Statement) int {
	switch {
	case o == Oldest:
		return cmp.Or(a.Started.Compare(b.Started), byID(a, b))
	case o == Slowest:
		return cmp.Or(cmp.Compare(b.Elapsed(), a.Elapsed()), byID(b, a))
	case a.HasEnded() == b.HasEnded():
		return cmp.Or(b.Started.Compare(a.Started), byID(b, a))
	case a.HasEnded():
		return 1
	default:
		return -1
	}
}

// mayPrecede reports whether a span can hold a statement that sorts before one that has ended.
func (o Order) mayPrecede(span Span, s *Statement) bool {
	switch o {
	case Oldest:
		return !span.FirstStart.After(s.Started)
	case Slowest:
		return span.Longest >= s.Elapsed()
	default:
		return !span.LastStart.Before(s.Started)
	}
}

// Search returns a page of statements, and reports whether another follows. It holds only the best so far, and
// reads only the segments that can better them.
func (r *Reader) Search(ctx context.Context, q Search) (page []*Statement, hasMore bool, err error) {
	q.Text = strings.ToLower(strings.TrimSpace(q.Text))
	needed := q.Offset + q.Limit + 1
	var best []*Statement
	trim := func() {
		slices.SortFunc(best, q.Order.compare)
		best = best[:min(len(best), needed)]
	}
	isWanted := func(span Span) bool {
		trim()
		return q.State != Running && (len(best) < needed || q.Order.mayPrecede(span, best[needed-1]))
	}
	err = r.Scan(ctx, isWanted, func(s *Statement) error {
		if q.matches(s) {
			best = append(best, s)
		}
		if len(best) > 2*needed {
			trim()
		}
		return nil
	})
	trim()
	return best[min(q.Offset, len(best)):min(needed-1, len(best))], len(best) == needed, err
}
