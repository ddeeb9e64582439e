package ported

import (
	"strings"
	"testing"
)

func TestOnlyWhatPostgresRefusesIsRestated(t *testing.T) {
	const valid = "select a qualify from t asof join u on true;"
	if text := Restate(valid); text != nil {
		t.Errorf("it became %s", text.SQL)
	}
	const sql = valid + "select try_cast(first as int) /* ( */, second from 'x.csv' group by all order by third"
	text := Restate(sql)
	if text == nil || !strings.HasPrefix(text.SQL, valid) {
		t.Fatalf("got %+v", text)
	}
	for _, word := range []string{"first", "second", "'x.csv'", "third"} {
		if got, want := text.Typed(strings.Index(text.SQL, word)), strings.Index(sql, word); got != want {
			t.Errorf("%s is said to be at %d, want %d", word, got, want)
		}
	}
}

func TestAnyPartOfAStatementCanBeTried(t *testing.T) {
	words := strings.Fields(`describe insert overwrite table t select * exclude ( a ) replace ( 1 as b ) , try_cast ` +
		`( lag (
		x ignore nulls ) over ( ) as int ) from s . t for version as of 1 + asof join 'a.csv' on x group by all ` +
		`qualify x
		union all by name ( select`)
	restated := 0
	for from := range words {
		for to := from; to <= len(words); to++ {
			if Restate(strings.Join(words[from:to], " ")) != nil { // It must not panic.
				restated++
			}
		}
	}
	if restated == 0 {
		t.Error("nothing was restated")
	}
}
