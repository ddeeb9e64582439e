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

// nearestQuery takes the first few partners of each row of l, among ties that span several regions.
func nearestQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	direction := pick("", " desc")
	where := pick("", "l.id % 2 = r.id % 2 and ") + "r.@ " + pick("<", "<=", ">", ">=") + " l.@"
	order := "r.@" + direction + pick(", r.id", ", r.id desc", ", r.y desc nulls last, r.id")
	if random.IntN(2) == 0 {
		where += pick("", " and r.k <> l.k")
		order = pick("abs(r.id - l.id * 19)", "(r.x - l.x) ^ 2 + (r.f - l.f) ^ 2", "r.t", "r.id::text")
		order += direction + ", r.id"
	}
	return strings.ReplaceAll(
		"select l.id, n.id from l "+pick("", "left")+" join lateral (select r.id from r where "+where+
			" order by "+order+" limit "+pick("1", "1", "3", "70", "300")+") n on true",
		"@", pick("k", "k", "x", "f", "t", "x::text", "id::text"),
	)
}

func TestNearestPartnersThatSpillAgreeWithPostgres(t *testing.T) {
	compareOnServers(t, serversThatSpill(t), postgres(t), sized(adaptiveTables, 30, 36000), *queries, nearestQuery)
}

// Only a join with many pairs for each row is planned to find the nearest by an expression.
func TestNearestPartnersThatSpillAgreeWithThoseInMemory(t *testing.T) {
	tables := sized(adaptiveTables, 2000, 12000)
	compareOnServers(t, serversThatSpill(t), connect(t, serve(t).DSN()), tables, *queries/2, nearestQuery)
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
		"(abs(a.x - b.x) < 2 or abs(a.x * 7 % 50000 - b.x) < 1)",
		"(a.x = b.x or a.x = 20000 and b.x = 7 or 9 / (a.x - b.x) > 4)",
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

func TestAJoinSpillsIfItsLargeKeysLeaveNoRoomForAnIndex(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "16MB", "--cores", "2").DSN())
	ask(t, conn, "set statement_timeout = '1 min'; set shuffle_partitions = 1; set broadcast_threshold = 0")
	// The rows fit, but their tree would not. All pairs would be 5 billion.
	expect(t, conn, `select count(*) from generate_series(1, 70000) a join generate_series(1, 70000) b
		on a / 200000 = b / 200000 and power(a + b, 1.5) = 1000`, "99")
}

// Such a join cannot be cut into regions, so its parts come in no order of nearness.
func TestAnAsOfJoinThatSpillsMayHaveRowsWhoseLimitFails(t *testing.T) {
	expect(t, serversThatSpill(t)[0], `select count(*), min(n.b) from generate_series(0, 999) a,
		lateral (select b from generate_series(1, 40000) b
			where b / 50000 = a / 2 and b < 30000 / (1 - least(a / 2, 1)) order by b desc limit 1) n`,
		"2 | 29999")
}

func TestARowWithPartnersStillMeetsANullInALaterRegion(t *testing.T) {
	expect(t, serversThatSpill(t)[0], `select count(*), count(b) from generate_series(1, 2000) a
		left join (select b, nullif(b, 39000) as v from generate_series(1, 40000) b) r on b > a where v is null`,
		"2000 | 2000")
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
		sql := "with shared as materialized (select a from generate_series(1, 300000) a) " +
			"select count(b), sum(a) from " + left + " left join (select a as b from shared) r on a between b and b + 1"
		expect(t, conn, sql, "599999 | 90000299999")
		if plan := ask(t, conn, "explain analyze "+sql); !hasTwoTasks.MatchString(plan) {
			t.Errorf("from %s:\n%s", left, plan)
		}
	}
}

// Each region compiles the condition anew, and together their buffers would be several times the budget.
func TestAJoinOfManyRegionsFreesTheBuffersOfEach(t *testing.T) {
	conn := connect(t, serve(t, "--memory", "16MB", "--cores", "2").DSN())
	const points = "(select i * 7919 % 1000 as x, (i / 1000)::float8 as y from generate_series(0::int8, 999999) i)"
	expect(t, conn, "select count(*) from "+points+" a join "+points+" b on (a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 < 1",
		"1000000")
}

func TestTotalsAndClassesThatSpillAgreeWithThoseInMemory(t *testing.T) {
	inMemory, servers := connect(t, serve(t).DSN()), serversThatSpill(t)
	tables := sized(adaptiveTables, 700, 12000)
	compareOnServers(t, servers, inMemory, tables, *queries/2, func(random *rand.Rand) string {
		if random.IntN(2) == 0 {
			return classQuery(random)
		}
		return totalQuery(random, twoKeys)
	})
	// A condition on the left side must not make the join take its regions in any order but that of nearness.
	expect(t, servers[0], `select sum(n) from (select count(b) n from generate_series(1, 3000) a
		left join generate_series(1, 40000) b on a % 2 = 0 and b <= a * 10 group by a) t`, "22515000")
}
