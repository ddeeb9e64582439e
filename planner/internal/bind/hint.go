package bind

import (
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// suggesting adds a hint to an error about a name, if one of the known names is spelt much like it.
func suggesting(err *sqlerr.Error, name string, known []string) *sqlerr.Error {
	best, least := "", min(len(name)/2, 3)+1
	for _, other := range known {
		if d := editDistance(strings.ToLower(name), strings.ToLower(other)); d < least && other != "" {
			best, least = other, d
		}
	}
	if best == "" {
		return err
	}
	return err.WithHint(`Did you mean "%s"?`, best)
}

// editDistance counts letters added, dropped, changed or swapped.
func editDistance(a, b string) int {
	var rows [3][]int
	for i := 0; i <= len(a); i++ {
		rows = [3][]int{make([]int, len(b)+1), rows[0], rows[1]}
		for j := range rows[0] {
			rows[0][j] = i + j
			if i > 0 && j > 0 {
				rows[0][j] = min(rows[1][j]+1, rows[0][j-1]+1, rows[1][j-1]+vector.Bit(a[i-1] != b[j-1]))
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[0][j] = min(rows[0][j], rows[2][j-2]+1)
			}
		}
	}
	return rows[0][len(b)]
}
