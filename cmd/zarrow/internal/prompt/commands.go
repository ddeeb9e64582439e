package prompt

import (
	"fmt"
	"strings"
)

// This file holds the commands that are not SQL. Each takes one line.

const help = `End a statement with a semicolon. Tab completes a name, Ctrl-C cancels, and Ctrl-D leaves.
  \d          list tables, views and the like
  \d NAME     show the columns of one
  \dt         list tables
  \x          show each value on a line of its own, or stop doing so
  \timing     show how long each statement takes, or stop doing so
  \q          leave`

func isCommand(line string) bool {
	line = strings.Trim(line, " ;\n")
	return strings.HasPrefix(line, `\`) || strings.EqualFold(line, "help")
}

// modes is what the commands switch.
type modes struct{ isExpanded, isTimed bool }

// carryOut returns either the SQL that a command stands for, or what to say.
func (m *modes) carryOut(line string) (sql, answer string) {
	const list = "select schema, name, kind from zarrow.tables where kind %s order by 1, 2;"
	name, argument, _ := strings.Cut(strings.Trim(line, " ;\n"), " ")
	argument = strings.TrimSpace(argument)
	name = strings.ToLower(name)
	switch {
	case name == `\d` && argument != "":
		return "describe " + argument + ";", ""
	case name == `\d`:
		return fmt.Sprintf(list, "<> 'system'"), ""
	case name == `\dt` && argument == "":
		return fmt.Sprintf(list, "in ('table', 'files')"), ""
	case name == `\x`:
		return "", toggle(&m.isExpanded, "Expanded display", argument)
	case name == `\timing`:
		return "", toggle(&m.isTimed, "Timing", argument)
	case name == "help" || name == `\?` || name == `\h`:
		return "", help
	default:
		return "", fmt.Sprintf("%q is not a command. Type help for the list.", strings.TrimSpace(line))
	}
}

func toggle(mode *bool, title, argument string) string {
	switch argument {
	case "":
		*mode = !*mode
	case "on", "off":
		*mode = argument == "on"
	default:
		return title + " can be on or off."
	}
	if *mode {
		return title + " is on."
	}
	return title + " is off."
}

// complete extends the word before a position as far as all the names that start with it agree.
func complete(line string, position int, names []string) (completed string, newPosition int) {
	start := strings.LastIndexAny(line[:position], " \t.,;()=<>") + 1
	word := strings.ToLower(strings.TrimPrefix(line[start:position], `"`))
	var common []rune
	isFirst := true
	for _, name := range names {
		if word == "" || !strings.HasPrefix(strings.ToLower(strings.TrimPrefix(name, `"`)), word) {
			continue
		}
		if isFirst {
			common, isFirst = []rune(name), false
		}
		for !strings.HasPrefix(name, string(common)) {
			common = common[:len(common)-1]
		}
	}
	if len(string(common)) < len(word) || word == "" {
		return line, position
	}
	return line[:start] + string(common) + line[position:], start + len(string(common))
}
