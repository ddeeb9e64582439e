package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/plan"
)

func duration(d time.Duration) string {
	if d < time.Second {
		return driver.Milliseconds(d)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func size(bytes int64) string { return memory.Size(bytes).String() }

func count(n int64) string {
	switch {
	case n >= 1e9:
		return fmt.Sprintf("%.1fG", float64(n)/1e9)
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	default:
		return strconv.FormatInt(n, 10)
	}
}

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return count(n) + " rows"
}

// work names what a stage does, from its source on.
func work(s *plan.Stage) string {
	var steps []string
	plan.Walk(s.Root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			steps = append(steps, "scan "+n.Name)
		case *plan.Join, *plan.Aggregate, *plan.Sort, *plan.Window, *plan.Write, *plan.Series, *plan.Recursion:
			steps = append(steps, strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", n), "*plan.")))
		}
	})
	slices.Reverse(steps)
	return cmp.Or(strings.Join(slices.Compact(steps), ", "), "pass on")
}
