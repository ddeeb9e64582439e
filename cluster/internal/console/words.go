package console

import (
	"fmt"
	"strconv"
	"time"

	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/internal/memory"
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

// percent keeps two digits of a small share, so that a stage which will take hours is seen to move.
func percent(share float64) string {
	decimals := 1
	for scaled := 100 * share; scaled > 0 && scaled < 1 && decimals < 6; scaled *= 10 {
		decimals++
	}
	return fmt.Sprintf("%.*f%%", decimals, 100*share)
}

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return count(n) + " rows"
}

func instant(t time.Time) string { return t.UTC().Format(time.DateTime) }

// cut shortens a text to some characters, and marks that it has.
func cut(most int, text string) string {
	short := fmt.Sprintf("%.*s", most, text)
	if short == text {
		return text
	}
	return short + "…"
}
