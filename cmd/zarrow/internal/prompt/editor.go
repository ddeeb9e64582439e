package prompt

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"
)

// editor reads statements. One of several lines is recalled as one, to be edited whole.
type editor struct {
	terminal *term.Terminal
	history  history
	// abandoned is set by Ctrl-C.
	abandoned bool
	// isPasting is set if more came after a tab than a person types at once.
	isPasting bool
	// earlier is the lines of the statement before the one that is being typed.
	earlier string
}

// newEditor completes words with what names returns for the statement so far.
func newEditor(names func(text string) []string) *editor {
	e := &editor{history: loadHistory()}
	e.terminal = term.NewTerminal(e, "")
	e.terminal.History = &e.history
	e.terminal.AutoCompleteCallback = func(line string, position int, key rune) (string, int, bool) {
		if key != '\t' || e.isPasting {
			return "", 0, false
		}
		line, position = complete(line, position, names(e.earlier+line))
		return line, position, true
	}
	return e
}

func (*editor) Write(data []byte) (int, error) { return os.Stdout.Write(data) }

// Read turns Ctrl-C, which the library takes for the end of the input, into the end of a line.
func (e *editor) Read(data []byte) (int, error) {
	const controlC = 3
	n, err := os.Stdin.Read(data)
	e.isPasting = bytes.ContainsAny(data[:n], "\r\n")
	if i := bytes.IndexByte(data[:n], controlC); i >= 0 {
		data[i], n, e.abandoned = '\r', i+1, true
	}
	return n, err
}

func (e *editor) read(isComplete func(string) bool) (script string, err error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(fd, before)) }()
	if width, height, _ := term.GetSize(fd); width > 0 {
		_ = e.terminal.SetSize(width, height)
	}
	for strings.TrimSpace(script) == "" || (!isComplete(script) && !isCommand(script)) {
		e.earlier = script
		prompt := "zarrow> "
		if strings.TrimSpace(script) != "" {
			prompt = "     -> "
		}
		e.terminal.SetPrompt(prompt)
		line, err := e.terminal.ReadLine()
		script += line + "\n"
		switch {
		case err != nil:
			return "", err
		case e.abandoned:
			script, e.abandoned = "", false
		case slices.Contains([]string{`\q`, "exit", "quit"}, strings.Trim(script, " ;\n")):
			return "", io.EOF
		}
	}
	e.history.remember(strings.TrimSpace(script))
	return script, nil
}

// history is kept in a file, a line for each entry.
type history struct {
	path  string
	lines []string
}

func loadHistory() (h history) {
	const most = 1000
	if home, err := os.UserHomeDir(); err == nil {
		h.path = filepath.Join(home, ".zarrow_history")
		data, _ := os.ReadFile(h.path) // there may be none yet
		h.lines = strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	}
	h.lines = h.lines[max(len(h.lines)-most, 0):]
	return h
}

// Add ignores the library's single lines.
func (*history) Add(string)           {}
func (h *history) Len() int           { return len(h.lines) }
func (h *history) At(back int) string { return h.lines[len(h.lines)-1-back] }

// remember leaves out passwords, and keeps lines apart where a comment would swallow the next.
func (h *history) remember(script string) {
	if strings.Contains(strings.ToLower(script), "password") {
		return
	}
	if !strings.Contains(script, "--") {
		script = strings.ReplaceAll(script, "\n", " ")
	}
	h.lines = append(h.lines, strings.Split(script, "\n")...)
	_ = os.WriteFile(h.path, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600) // without the file it lasts for this run
}
