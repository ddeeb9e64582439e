package main

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func TestAFlagWinsOverItsVariable(t *testing.T) {
	t.Setenv("ZARROW_DATA", "a,b")
	t.Setenv("ZARROW_MAX_CONNECTIONS", "7")
	var config serverConfig
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	serverFlags(flags, &config)
	err := errors.Join(flags.Parse([]string{"--max-connections=9"}), readEnvironment(flags))
	if err != nil || config.MaxConnections != 9 || !slices.Equal(config.Data, []string{"a", "b"}) {
		t.Errorf("got %+v, %v", config, err)
	}
}

func TestAnErrorsColumnCountsCharacters(t *testing.T) {
	const script = "select 1;\nselect 'ü' oops"
	err := locate(sqlerr.New(sqlerr.SyntaxError, "bad").At(sqlerr.Pos(strings.Index(script, "oops")+1)), script)
	if !strings.HasPrefix(err.Error(), "line 2, column 12") {
		t.Error(err)
	}
}
