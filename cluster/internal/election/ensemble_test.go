package election

import (
	"fmt"
	"strings"
	"testing"
)

func TestServersAreOfferedInTurnWithoutBeingResolved(t *testing.T) {
	h := new(hosts)
	if err := h.Init([]string{"no..such:1", "b:1"}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for range 3 {
		got = append(got, fmt.Sprint(h.Next()))
	}
	if want := "b:1false no..such:1false b:1true"; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestAnEnsembleIsChecked(t *testing.T) {
	for servers, isRight := range map[string]bool{
		"a:1,b:2/x/y": true, "a:1": true, "a:1/": false, "a:1/x,b:2": false, "a:1/x/../y": false,
	} {
		if err := (Ensemble{Servers: strings.Split(servers, ",")}).Check(); (err == nil) != isRight {
			t.Errorf("%s: %v", servers, err)
		}
	}
}
