package scheduler

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// script feeds the scheduler the events in a file of testdata, one to a line, and prints the commands that follow.
// A task is written STAGE.TASK, and an attempt at it STAGE.TASK@EXECUTOR.
type script struct {
	*Scheduler
	launched map[string]exchange.OutputID
	stages   []*plan.Stage
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// stage reads "tasks=N" for a scan or "reads=STAGE,…" for a shuffle read, and then perhaps "fickle".
func (s *script) stage(args []string) {
	st := &plan.Stage{
		ID: len(s.stages), Repeatable: len(args) == 1, Partitioning: plan.Partitioning{Count: 2, Fixed: true},
	}
	if tasks, ok := strings.CutPrefix(args[0], "tasks="); ok {
		st.Sources = make([]plan.Source, number(tasks))
	} else {
		for parent := range strings.SplitSeq(strings.TrimPrefix(args[0], "reads="), ",") {
			st.Inputs = append(st.Inputs, plan.Input{Stage: number(parent)})
		}
	}
	s.stages = append(s.stages, st)
}

func (s *script) event(verb string, args []string) {
	switch verb {
	case "stage":
		s.stage(args)
	case "submit":
		s.Submit(simulated, &plan.Query{Stages: s.stages}, Terms{Patience: 30 * time.Second})
	case "add":
		s.AddExecutor(ExecutorID(number(args[0])), number(args[1]), false)
	case "remove":
		s.RemoveExecutor(ExecutorID(number(args[0])), errors.New("it died"))
	case "drain":
		s.Drain(ExecutorID(number(args[0])))
	case "at":
		now, _ := time.ParseDuration(args[0])
		s.Tick(now)
		s.Patrol()
	case "done": // with the bytes of each partition, if they matter
		args = append(args, "1", "1")
		s.Succeeded(&exchange.Status{
			ID:         s.launched[args[0]],
			Partitions: []int32{0, 1},
			Sizes:      []uint32{uint32(number(args[1])), uint32(number(args[2]))},
		})
	case "disk-full":
		s.Failed(s.launched[args[0]], exchange.DiskError{Cause: sqlerr.New(sqlerr.DiskFull, "no space")})
	case "sql-error":
		s.Failed(s.launched[args[0]], sqlerr.New(sqlerr.DivisionByZero, "division by zero"))
	case "cannot-fetch":
		s.Failed(
			s.launched[args[0]], &exchange.FetchError{Output: s.launched[args[1]], Cause: errors.New("bad checksum")},
		)
	case "accept":
		s.Accept(s.launched[args[0]])
	default:
		panic("unknown event " + verb)
	}
}

func (s *script) describe(command Command) string {
	name := func(id exchange.OutputID, e ExecutorID) string { return fmt.Sprintf("%d.%d@%d", id.Stage, id.Task, e) }
	switch c := command.(type) {
	case Launch:
		s.launched[name(c.ID, c.Executor)] = c.ID
		if c.Adopt != nil {
			return "copy " + name(c.ID, c.Executor)
		}
		return "launch " + name(c.ID, c.Executor)
	case Kill:
		return "kill " + name(c.ID, c.Executor)
	case Release:
		return fmt.Sprint("release @", c.Executor)
	case Dismiss:
		return fmt.Sprint("dismiss @", c.Executor)
	default:
		if err := s.query(simulated).err; err != nil {
			return "fail: " + err.Error()
		}
		return "result ready"
	}
}

func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(_ *testing.T, d *datadriven.TestData) string {
			s := &script{Scheduler: New(), launched: map[string]exchange.OutputID{}}
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				words := strings.Fields(line)
				s.event(words[0], words[1:])
				var commands []string
				for _, command := range s.Commands() {
					commands = append(commands, s.describe(command))
				}
				if commands != nil {
					fmt.Fprintf(&out, "%s: %s\n", line, strings.Join(commands, ", "))
				}
			}
			return out.String()
		})
	})
}
