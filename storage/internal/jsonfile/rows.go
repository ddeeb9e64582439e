// Package jsonfile reads JSON files whose rows are an array of objects, or objects one after another.
package jsonfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"github.com/zarrowdb/zarrow/internal/jsonb"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/storage/internal/cell"
)

const maxRow = 64 << 20

// rowScanner finds the values that are rows. It does not check them.
type rowScanner struct {
	*bufio.Scanner
	// listed is set within the array that holds the rows.
	listed bool
	// offset, line and column are where the current row ends. row is where it starts.
	offset, line int64
	column       int
	row          cell.Part
	rowColumn    int
}

// newRowScanner reads a text of about size bytes.
func newRowScanner(r io.Reader, size int64, start cell.Part) *rowScanner {
	s := &rowScanner{
		Scanner: bufio.NewScanner(r), listed: start.Listed, offset: start.From, line: start.Line, column: 1,
	}
	const usualBuffer = 256 << 10
	s.Buffer(make([]byte, min(max(size, 0)+1, usualBuffer)), maxRow)
	s.Split(s.split)
	return s
}

func (s *rowScanner) pass(text []byte) {
	s.offset, s.line, s.column = s.offset+int64(len(text)), s.line+int64(bytes.Count(text, []byte{'\n'})),
		s.column+len(text)
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		s.column = len(text) - last
	}
}

func (s *rowScanner) split(data []byte, atEnd bool) (advance int, row []byte, err error) {
	start := 0
	for ; start < len(data); start++ {
		if c := data[start]; (c == '[' && !s.listed) || (c == ']' && s.listed) {
			s.listed = !s.listed
		} else if c != ',' && c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			break
		}
	}
	s.pass(data[:start])
	s.row, s.rowColumn = cell.Part{From: s.offset, Line: s.line, Listed: s.listed, Rows: 1}, s.column
	length := valueLength(data[start:])
	if start == len(data) || (start+length == len(data) && !atEnd) {
		return start, nil, nil
	}
	row = data[start : start+length]
	s.pass(row)
	s.row.To = s.offset
	return start + length, quoteSpecialFloats(row), nil
}

var stringOrSpecial = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// quoteSpecialFloats makes strings of the bare NaN and Infinity that Python writes, which JSON lacks.
func quoteSpecialFloats(row []byte) []byte {
	if !bytes.Contains(row, []byte("NaN")) && !bytes.Contains(row, []byte("Infinity")) {
		return row
	}
	return stringOrSpecial.ReplaceAllFunc(row, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return fmt.Appendf(nil, `"%s"`, match)
	})
}

// valueLength goes by brackets and quotes alone. It stops at a line break within a string, where no value can go on.
func valueLength(data []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quoted && c == '\n':
			return i + 1
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case depth == 0 && i > 0 && (c <= ' ' || c == ',' || c == ']'):
			return i
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth <= 0 {
				return i + 1
			}
		}
	}
	return len(data)
}

// check refuses a row that is not JSON.
func (s *rowScanner) check() error {
	row := s.Bytes()
	if err := cell.CheckText(row, s.row.Line); err != nil || json.Valid(row) {
		return err
	}
	err := json.Unmarshal(row, new(json.RawMessage))
	index := rowScanner{line: s.row.Line, column: s.rowColumn}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		index.pass(row[:max(syntax.Offset-1, 0)])
	}
	return cell.Fault(index.line, index.column, "%v", err)
}

func (s *rowScanner) err() error {
	if errors.Is(s.Err(), bufio.ErrTooLong) {
		return sqlerr.New(sqlerr.ProgramLimitExceeded,
			"line %d: a row is longer than 64MB, or a bracket is never closed", s.line)
	}
	return s.Err()
}

// cells yields a row's values by column. A row that is no object has the one column "value".
func cells(row string) iter.Seq2[string, string] {
	if jsonb.KindOf(row) == jsonb.Object {
		return jsonb.Members(row)
	}
	return func(yield func(string, string) bool) { yield("value", row) }
}
