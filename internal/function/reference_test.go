package function

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var rewrite = flag.Bool("rewrite", false, "write the reference page again")

const heading = `# Functions

This page is made from the function table by ` + "`go test ./internal/function -rewrite`" +
	`. Each function means what it does in
PostgreSQL 15, but for the [differences](differences.md). T is any one type.
`

func TestTheReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	var last Entry
	for _, e := range Entries() {
		if e.Section != last.Section {
			fmt.Fprintf(&page, "\n\n## %s\n\n| name | forms |\n|---|---|", e.Section)
		}
		if e.Section != last.Section || e.Name != last.Name {
			fmt.Fprintf(&page, "\n| `%s` | %s", strings.ReplaceAll(e.Name, "|", `\|`), e.Form())
		} else {
			page.WriteString("; " + e.Form())
		}
		last = e
	}
	const path = "../../docs/functions.md"
	want := heading + regexp.MustCompile("(?m)^\\| `.*$").ReplaceAllString(page.String()[1:], "$0 |") + "\n"
	if *rewrite {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is not what the table gives: run this test with -rewrite (%v)", path, err)
	}
}
