package command_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/cluster/internal/enginetest"
)

func TestEachWriteReportsItsRowsAndKeepsTheRules(t *testing.T) {
	enginetest.Connect(t, enginetest.New(t, enginetest.Config{})).Expect(
		"create table t (id int primary key, n int check (n > 0))", "CREATE TABLE",
		"insert into t select i, i from generate_series(1, 5) i", "INSERT 0 5",
		"insert into t values (5, 1), (6, 1) on conflict do nothing", "INSERT 0 1",
		"update t set n = n - 1", "23514",
		"update t set id = id + 1", "UPDATE 6",
		"delete from t where id > 6 returning id, n", "7 1",
		`merge into t using (values (2), (9)) s(id) on t.id = s.id when matched then update set n = 50
			when not matched then insert values (s.id, 9) when not matched by source `+
			`and t.id > 3 then delete`, "MERGE 5",
		"select * from t order by id", "2 50 3 2 9 9",
	)
}
