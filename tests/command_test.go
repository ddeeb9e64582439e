package tests

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
)

func run(stdin string, args ...string) (output string, code int) {
	cmd := exec.Command(zarrow, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, _ := cmd.CombinedOutput() // the exit code tells
	return string(out), cmd.ProcessState.ExitCode()
}

func TestSQLCommand(t *testing.T) {
	t.Setenv("ZARROW_DATA", data)
	const sql = "select id, name, active from people where id > 2"
	script := filepath.Join(t.TempDir(), "script.sql")
	must(t, os.WriteFile(
		script, []byte("select ';' as a; -- ;\nset sql_dialect = mysql;\nselect \"x\" as `b;`"), 0o600,
	))
	for _, c := range []struct {
		stdin string
		args  []string
		want  string
	}{
		{
			"",
			[]string{"-c", sql},
			" id | name  | active\n----+-------+--------\n  3 |       |\n  4 | ōkami | t\n  5 |       | t\n",
		},
		{sql, []string{"--format", "csv"}, "id,name,active\n3,,\n4,ōkami,t\n5,\"\",t\n"},
		{
			sql + " limit 2",
			[]string{"--format", "json"},
			"[\n{\"id\":3,\"name\":null,\"active\":null},\n{\"id\":4,\"name\":\"ōkami\",\"active\":true}\n]\n",
		},
		{"", []string{"-f", script, "--format", "csv"}, "a\n;\nb;\nx\n"},
	} {
		if got, code := run(c.stdin, append([]string{"sql"}, c.args...)...); got != c.want || code != 0 {
			t.Errorf("%v: exit %d with\n%s\nwant\n%s", c.args, code, got, c.want)
		}
	}
}

func TestTheCommandExplainsItself(t *testing.T) {
	for command, want := range map[string]string{
		"version":         "zarrow ",
		"--help":          "Examples:",
		"sql --help":      "zarrow sql --data",
		"completion bash": "complete -o",
		"__complete wor":  "worker",
	} {
		if out, code := run("", strings.Fields(command)...); code != 0 || !strings.Contains(out, want) {
			t.Errorf("%s: exit %d with %.300q", command, code, out)
		}
	}
	p := serve(t)
	ask(t, connect(t, p.DSN()), "select count(*) from people")
	must(t, rig.Await(func() error {
		if !regexp.MustCompile(
			`(?s)Connect with: psql -h 127.0.0.1 -p \d+ .*query ended query=1 role=zarrow`,
		).MatchString(p.Log()) {
			return fmt.Errorf("the server has said only %q", p.Log())
		}
		return nil
	}))
	if finished := metric(t, p, "zarrow_queries_finished_total"); finished != 1 {
		t.Errorf("%d queries are counted", finished)
	}
}

func TestDemoShufflesAndShowsItsStages(t *testing.T) {
	out, code := run("", "demo")
	if code != 0 || !strings.Contains(out, "(6 rows)") || !strings.Contains(out, "hash exchange") ||
		!strings.Contains(out, "remote block") || strings.Contains(out, "reused") {
		t.Errorf("exit %d with\n%s", code, out)
	}
}

func TestFailuresExitWithOneMessage(t *testing.T) {
	taken := serve(t).Ready["listen"]
	t.Setenv("ZARROW_LISTEN", anyPort)
	t.Setenv("ZARROW_HTTP", anyPort)
	for command, mentions := range map[string]string{
		"serve --listen " + taken: "--listen: listen tcp " + taken +
			": bind: address already in use",
		"serve --http " + taken:                          "--http: listen tcp " + taken,
		"coordinator --rpc " + taken:                     "--rpc: listen tcp " + taken,
		"serve --data /no/such/folder":                   "/no/such/folder: no such file",
		"serve --set nope=1":                             `unrecognized configuration parameter "nope"`,
		"serve --memory plenty":                          `"plenty" is not a size`,
		"serve --listen 0.0.0.0:0":                       "give --password",
		"coordinator --rpc 0.0.0.0:0":                    "give --rpc-secret",
		"coordinator --rpc 127.0.0.1:0 --rpc-secret abc": "at least 16 characters",
		"worker --rpc 127.0.0.1:0":                       "needs --join",
		"sql -c select\tnope": `line 1, column 8: column "nope" does not exist (SQLSTATE ` +
			`42703)`,
	} {
		out, code := run("", strings.Split(command, " ")...)
		if code != 1 || !strings.Contains(out, mentions) || strings.Count(out, "\n") != 1 {
			t.Errorf("%s: exit %d with %q, want one line with %q", command, code, out, mentions)
		}
	}
}

func TestServeStopsCleanly(t *testing.T) {
	scratch := t.TempDir()
	p := serve(t, "--scratch", scratch)
	ended := make(chan error)
	go func(dsn string) {
		_, err := query(t.Context(), connect(t, dsn), endless)
		ended <- err
	}(p.DSN())
	awaitAnswer(t, connect(t, p.DSN()), "select count(*) from zarrow.queries where state = 'running'", "1")
	p.Signal(syscall.SIGTERM)
	expectCode(t, <-ended, "57P01")
	code := p.Wait()
	if left, _ := os.ReadDir(scratch); code != 0 || len(left) > 0 {
		t.Errorf("exit %d, leaving %v", code, left)
	}
}

func TestPromptOnATerminal(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	cmd := exec.Command(needProgram(t, "script"), "-qec", "exec "+zarrow+" sql --data "+data, os.DevNull)
	keys, err := cmd.StdinPipe()
	must(t, err)
	p, err := rig.Spawn(cmd)
	must(t, err)
	t.Cleanup(p.Kill)
	for _, step := range [][2]string{
		{"", "zarrow> "},
		{"select count(*) + 37\r", "-> "},
		{"from people;\r", `(?s)42.*\(1 row\).*Time:.*zarrow> `},
		{"\x1b[A\r", `(?s)37 from people;.*42.*zarrow> `},
		{endless + ";\r", "░"},
		{"\x03", `(?s)canceling statement.*zarrow> `},
		{"half a line\x03", `(?s)line.*zarrow> `},
		{"select 'on' || 'wards';\r", `(?s)onwards.*zarrow> `},
		{"help\r", `(?s)timing.*zarrow> `},
		{"\\dt\r", `(?s)people.*sales.*zarrow> `},
		{"\\d people\r", `(?s)born +\| date.*zarrow> `},
		{"\\x\r", "(?s)is on.*zarrow> "},
		{"select * from peo\t", "people"},
		{" order by bo\t", "born"},
		{" limit 1;\r", `(?s)RECORD 1.*born +\|.*zarrow> `},
	} {
		from := len(p.Log()) * min(len(step[0]), 1)
		_, err := io.WriteString(keys, step[0])
		must(t, errors.Join(err, rig.Await(func() error {
			if shown := p.Log()[from:]; !regexp.MustCompile(step[1]).MatchString(shown) {
				return fmt.Errorf("after %q it shows %q", step[0], shown)
			}
			return nil
		})))
	}
	if _, err := io.WriteString(keys, "\x04"); err != nil || p.Wait() != 0 {
		t.Errorf("it did not leave cleanly: %v", err)
	}
}
