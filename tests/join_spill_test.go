package tests

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// serversThatSpill have room for one batch of a build side at a time.
func serversThatSpill(t *testing.T) []*pgx.Conn {
	return []*pgx.Conn{
		connect(t, serve(t, "--memory", "256kB").DSN()),
		connect(t, serve(t, "--memory", "256kB", "--workers", "3").DSN()),
	}
}

var joinGenerators = []struct {
	name, tables string
	generate     func(*rand.Rand) string
}{{"searches", searchTables, searchQuery}, {"adaptive", adaptiveTables, adaptiveQuery}}

// The right side has more regions than one step reaches.
func TestJoinsByRegionsAgreeWithPostgres(t *testing.T) {
	for _, g := range joinGenerators {
		t.Run(g.name, func(t *testing.T) {
			compareOnServers(t, serversThatSpill(t), postgres(t), sized(g.tables, 16, 40000), *queries, g.generate)
		})
	}
}

// An inner, right or full join spills only if both sides are large. PostgreSQL would try all their pairs, so the
// reference is the join in memory, which other tests compare with it.
func TestJoinsOfTwoSidesThatSpillAgreeWithThoseInMemory(t *testing.T) {
	for _, g := range joinGenerators {
		t.Run(g.name, func(t *testing.T) {
			inMemory := connect(t, serve(t).DSN())
			compareOnServers(t, serversThatSpill(t), inMemory, sized(g.tables, 4500, 6500), *queries/2, g.generate)
		})
	}
}

func TestEachKindOfJoinThatSpillsKeepsItsRows(t *testing.T) {
	// Both sides have 50,000 rows in no order, with NULLs, and some that match nothing.
	const side = "(select nullif(i * 7919 %% 50000 + %d, 30000) as x, i / 49000 as k from generate_series(1, 50000) i)"
	tables := []string{
		"create table a as " + fmt.Sprintf(side, 0),
		"create table b as " + fmt.Sprintf(side, 10000),
	}
	reference, servers := connect(t, serve(t).DSN()), serversThatSpill(t)
	for _, conn := range append(servers, reference) {
		for _, statement := range tables {
			ask(t, conn, statement)
		}
	}
	for i, on := range []string{
		"a.x between b.x and b.x + 1",
		"b.x::text between a.x::text and a.x || '0'",
		"(a.x = b.x or a.x between b.x - 1 and b.x or a.x = 60000 - b.x)",
		"(a.x % 250 - b.x % 250) ^ 2 + (a.x / 250 - b.x / 250) ^ 2 < 2",
		// The division fails for a row that the other condition spares.
		"case when b.x <> 20000 then b.x between a.x and a.x + 1 and a.x * 0 <= 1 / abs(b.x - 20000) end and " +
			"b.x between a.x and a.x + 1",
	} {
		for k, sql := range []string{
			"select count(*), sum(a.x), sum(b.x) from a join b on @",
			"select count(*), sum(a.x), sum(b.x) from a full join b on a.k = b.k and @",
			"select count(*), sum(a.x) from a left join b on @ where b.k is null",
			"select count(*), sum(a.x) from a left join b on @ where nullif(b.x, 7) is null",
			"select count(*), sum(x) from a where x % 3 = 0 and not exists (select from b where a.k = b.k and @)",
			"select count(m), sum(m::int) from (select x + 1 in (select nullif(x, 20001) from b where @) m from a) t",
		} {
			sql = strings.ReplaceAll(sql, "@", on)
			expect(t, servers[(i+k)%len(servers)], sql, ask(t, reference, sql))
		}
	}
}

// Each task of such a join sorts all of the broadcast side.
func TestAJoinWhoseBroadcastSideSpillsHasATaskForEachSlot(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "8MB", "--cores", "2").DSN())
	ask(t, conn, "set stage_reuse = off")
	for part := range 6 {
		ask(t, conn, fmt.Sprintf("create table if not exists t (a int); "+
			"insert into t select generate_series(%d + 1, %[1]d + 50000)", part*50000))
	}
	hasTwoTasks := regexp.MustCompile(`made its tasks few.*\n(.*changed.*\n)*.*\| 2 tasks`)
	for _, left := range []string{
		"generate_series(1, 300000) a",
		"t",
		"shared",
		"(select distinct a, md5(a::text) from t) d",
	} {
		sql := "with shared as materialized (select a from generate_series(1, 300000) a) select count(b), sum(a) from " +
			left + " left join (select a as b from shared) r on a between b and b + 1"
		expect(t, conn, sql, "599999 | 90000299999")
		if plan := ask(t, conn, "explain analyze "+sql); !hasTwoTasks.MatchString(plan) {
			t.Errorf("from %s:\n%s", left, plan)
		}
	}
}
