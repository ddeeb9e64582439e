// Package prompt runs SQL that a person types at a terminal.
package prompt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/cmd/zarrow/internal/render"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Run reads and runs statements until the input ends. report shows an error in a script.
func Run(
	ctx context.Context,
	c *cluster.Coordinator,
	newPrinter func(io.Writer) (cluster.Printer, error),
	report func(err error, script string) string,
) error {
	ctx = context.WithoutCancel(ctx) // Ctrl-C ends only a statement
	signal.Reset(syscall.SIGTERM)
	screen := new(screen)
	printer, err := newPrinter(screen)
	if err != nil {
		return err
	}
	shell, err := c.NewShell(ctx, cluster.Terminal{Printer: printer, In: os.Stdin, Out: screen, Done: func(
		tag string,
	) {
		screen.say(tag)
	}})
	if err != nil {
		return err
	}
	defer shell.Close(ctx)
	screen.say("End a statement with a semicolon. Type help for more.")
	editor := newEditor(func(text string) []string { return shell.Names(ctx, text) })
	modes := modes{isTimed: true}
	for {
		script, err := editor.read(shell.IsComplete)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if isCommand(script) {
			sql, answer := modes.carryOut(script)
			if sql == "" {
				screen.say(answer)
				continue
			}
			script = sql
		}
		shell.SetPrinter(printer)
		if modes.isExpanded {
			shell.SetPrinter(render.Expanded(screen))
		}
		began := time.Now()
		if err := run(ctx, shell, script, screen); err != nil {
			screen.say("error: " + report(sqlerr.From(err), script))
		} else if modes.isTimed {
			screen.say(fmt.Sprintf("Time: %.1f ms", time.Since(began).Seconds()*1000))
		}
	}
}

func run(ctx context.Context, shell *cluster.Shell, script string, screen *screen) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	var drawing sync.WaitGroup
	defer drawing.Wait()
	defer stop()
	drawing.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(300 * time.Millisecond):
				if share, running := shell.Progress(); running {
					screen.drawBar(share)
				}
			}
		}
	})
	// Whose cause is a cancellation, and not a signal.
	statement, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, cancel)
	return shell.Run(statement, script)
}

// screen is the output, with a progress bar that whatever is written next replaces.
type screen struct {
	mu             sync.Mutex
	hasBar, inLine bool
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasBar {
		fmt.Print("\r\x1b[K")
	}
	s.hasBar, s.inLine = false, !bytes.HasSuffix(data, []byte("\n"))
	return os.Stdout.Write(data)
}

func (s *screen) say(line string) { _, _ = fmt.Fprintln(s, line) }

func (s *screen) drawBar(share float64) {
	const width = 40
	s.mu.Lock()
	defer s.mu.Unlock()
	if done := int(share * width); !s.inLine {
		s.hasBar = true
		fmt.Printf("\r%s%s %3.0f%%", strings.Repeat("█", done), strings.Repeat("░", width-done), 100*share)
	}
}

// IsTerminal reports whether a person is at both ends.
func IsTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}
