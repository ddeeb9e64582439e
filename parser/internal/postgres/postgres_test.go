package postgres

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func TestAStatementsTextHoldsNoSecret(t *testing.T) {
	sources, err := Parse(`alter role r password 'hush'; create user mapping for r server s options (token 'hush');
		select 'public'`)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Parse("create role r password 'a' 'hush'")
	shown := fmt.Sprint(sources[0].SQL, sources[1].SQL, sources[2].SQL, err)
	if strings.Contains(shown, "hush") || !strings.Contains(shown, "select 'public'") || err == nil {
		t.Errorf("it shows %s", shown)
	}
}

func TestNestingPastTheLimitIsRefusedBeforeTheGrammarRuns(t *testing.T) {
	_, err := Parse("select " + strings.Repeat("(", 100_000) + "1" + strings.Repeat(")", 100_000))
	if err == nil || !strings.HasPrefix(string(sqlerr.From(err).Code), "54") {
		t.Errorf("got %v", err)
	}
}
