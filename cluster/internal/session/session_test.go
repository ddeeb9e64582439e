package session_test

import (
	"testing"

	"github.com/zarrowdb/zarrow/cluster/internal/enginetest"
)

func TestSettingsFollowTheirTransaction(t *testing.T) {
	enginetest.Connect(t, enginetest.New(t, enginetest.Config{})).Expect(
		"begin; set my.a = 1; set local my.a = 2; show my.a", "2",
		"savepoint s; set my.a = 3; select 1 / 0", "22012",
		"show my.a", "25P02",
		"rollback to s; show my.a", "2",
		"commit; show my.a", "1",
		"set my.a = 4; select 1 / 0", "22012",
		"show my.a", "1",
	)
}

func TestAWriteThatIsRolledBackIsNotRecordedAsFinished(t *testing.T) {
	c := enginetest.Connect(t, enginetest.New(t, enginetest.Config{}))
	c.Expect(
		"create table t (n int)", "CREATE TABLE",
		"insert into t values (1); select 1 / 0", "22012",
		"select state, sqlstate from zarrow.queries order by id", "finished NULL failed 40000 failed 22012",
	)
}

func TestACursorsRecordEndsWithTheCursor(t *testing.T) {
	const state = "select state, tag from zarrow.queries where sql like 'declare%'"
	enginetest.Connect(t, enginetest.New(t, enginetest.Config{})).Expect(
		"begin; declare c cursor for select generate_series(1, 9); fetch 2 from c", "1 2",
		state, "running NULL",
		"close c; "+state, "finished SELECT 9",
	)
}
