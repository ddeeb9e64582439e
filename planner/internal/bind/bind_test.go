package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/planner/internal/bind"
	"github.com/zarrowdb/zarrow/planner/internal/plannertest"
)

// described returns a query's columns and parameters with their types, or its SQLSTATE and position.
func described(t *testing.T, sql string) string {
	var words []string
	err := func() (err error) {
		defer sqlerr.Recover(&err)
		q, params := bind.Describe(plannertest.Statement(t, sql), plannertest.Catalog{}, nil)
		for _, f := range q.Fields {
			words = append(words, f.Name+" "+f.Type.String())
		}
		for _, param := range params {
			words = append(words, "$ "+param.String())
		}
		return nil
	}()
	if err != nil {
		return fmt.Sprint(sqlerr.From(err).Code, " at ", sqlerr.From(err).Pos)
	}
	return strings.Join(words, ", ")
}

func TestNamesAndTypes(t *testing.T) {
	for sql, want := range map[string]string{
		"select id, day::text, 'a' from sales where buyer = $1":        "id bigint, day text, ?column? text, $ bigint",
		"select * from buyers join regions using (id)":                 "id bigint, country bigint, size bigint",
		"select 1 as n union select 1.5::float8":                       "n double precision",
		"select * from regions pivot (count(id) for size in (1 as a))": "a bigint",
		"select id from sales, buyers":                                 "42702 at 8",
		"select day, count(*) from sales":                              "42803 at 8",
		"select 1 from sales where count(*) > 1":                       "42803 at 27",
	} {
		if got := described(t, sql); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}
