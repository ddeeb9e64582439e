package rig

import (
	"os/exec"
	"testing"
)

func TestAProcessKeepsItsOutputAndItsExitCode(t *testing.T) {
	p, err := Spawn(exec.Command("sh", "-c", "echo last words >&2; exit 3"))
	if err != nil {
		t.Fatal(err)
	}
	if code := p.Wait(); code != 3 || p.Log() != "last words\n" || p.IsRunning() {
		t.Errorf("it ended with %d, and wrote %q", code, p.Log())
	}
}
