package query_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/zarrowdb/zarrow/cluster/internal/enginetest"
)

func TestWhatAWriteHasReadDecidesItsConflicts(t *testing.T) {
	engine := enginetest.New(t, enginetest.Config{})
	a, b := enginetest.Connect(t, engine), enginetest.Connect(t, engine)
	a.Expect("create table source (n int); create table copy (n int); insert into source values (1)", "INSERT 0 1")
	for added, want := range map[string]string{"4": "COMMIT", "3": "40001"} {
		a.Expect("begin; insert into copy select n from source where n % 2 = 1; select 1", "1")
		b.Expect("insert into source values ("+added+")", "INSERT 0 1")
		a.Expect("commit", want)
	}
}

func TestAFilesNoticeIsPassedOnOnce(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "t.csv"), []byte("A title\n\na,b\n1,2\n3,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c := enginetest.Connect(t, enginetest.New(t, enginetest.Config{Data: []string{folder}}))
	c.Expect("select count(*) from t x, t y", "4")
	if len(c.Notices) != 1 {
		t.Errorf("the notices are %q", c.Notices)
	}
}
