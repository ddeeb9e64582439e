// Package csv splits and joins delimited text. Unlike encoding/csv it tells an empty field from "", and copies nothing.
package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/zarrowdb/zarrow/internal/vector"
)

// Dialect is how fields are separated and quoted.
type Dialect struct {
	// Quote is 0 if nothing is quoted. Escape precedes a quote within quotes, and is usually Quote itself.
	Delimiter, Quote, Escape byte
	// Padded skips the spaces that follow a delimiter.
	Padded bool `json:",omitempty"`
}

// Standard is the dialect of RFC 4180.
var Standard = Dialect{Delimiter: ',', Quote: '"', Escape: '"'}

// Field is a place in a scanner's text.
type Field struct {
	From, To        int32
	Quoted, escaped bool
}

// IsEmpty reports whether the field has no characters.
func (f Field) IsEmpty() bool { return f.From == f.To }

// Scanner reads whole records, which end in LF, CRLF or CR.
type Scanner struct {
	Dialect
	Data []byte
	// At is where the next record starts.
	At int
}

// Errors of Record.
var (
	ErrUnclosed   = errors.New("a quoted field is never closed")
	ErrAfterQuote = errors.New("text follows a closing quote")
)

// More reports whether there is another record.
func (s *Scanner) More() bool { return s.At < len(s.Data) }

// Record appends the next record's fields. After an error the last of them is the faulty one.
func (s *Scanner) Record(fields []Field) ([]Field, error) {
	data, at := s.Data, s.At
	for {
		for s.Padded && at < len(data) && data[at] == ' ' {
			at++
		}
		if at < len(data) && data[at] == s.Quote && s.Quote != 0 {
			field, end, err := s.quoted(at)
			fields, at = append(fields, field), end
			if err != nil {
				return fields, err
			}
		} else {
			end := fieldEnd(data, at, s.Delimiter)
			fields, at = append(fields, Field{From: int32(at), To: int32(end)}), end
		}
		if at == len(data) || data[at] != s.Delimiter {
			break
		}
		at++
	}
	if at+1 < len(data) && data[at] == '\r' && data[at+1] == '\n' {
		at++
	}
	s.At = min(at+1, len(data))
	return fields, nil
}

// fieldEnd finds the next delimiter or line end, eight bytes at a time.
func fieldEnd(data []byte, at int, delimiter byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at+8 <= len(data) {
		word := binary.LittleEndian.Uint64(data[at:])
		other := word ^ ones*uint64(delimiter)
		found := ((other-ones)&^other | (word-ones*('\r'+1))&^word) & highs
		if found == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(found) / 8
		if data[at] == delimiter || isLineEnd(data[at]) {
			return at
		}
		at++
	}
	for at < len(data) && data[at] != delimiter && !isLineEnd(data[at]) {
		at++
	}
	return at
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (s *Scanner) quoted(open int) (field Field, end int, err error) {
	end, escaped := s.closingQuote(s.Data, open+1)
	if end < 0 {
		return Field{From: int32(open), To: int32(open)}, open, ErrUnclosed
	}
	field = Field{From: int32(open + 1), To: int32(end), Quoted: true, escaped: escaped}
	for end++; end < len(s.Data) && s.Data[end] != s.Delimiter && !isLineEnd(s.Data[end]); end++ {
		if s.Data[end] != ' ' {
			return field, end, ErrAfterQuote
		}
	}
	return field, end, nil
}

// closingQuote returns -1 if there is none.
func (d Dialect) closingQuote(data []byte, at int) (end int, escaped bool) {
	for ; at < len(data); at++ {
		if d.Escape == d.Quote {
			next := bytes.IndexByte(data[at:], d.Quote)
			at += next
			if next < 0 {
				break
			}
		}
		if data[at] == d.Escape && at+1 < len(data) && (data[at+1] == d.Quote || data[at+1] == d.Escape) {
			at, escaped = at+1, true
		} else if data[at] == d.Quote {
			return at, escaped
		}
	}
	return -1, false
}

// Text returns a field's characters. They are good while Data is.
func (s *Scanner) Text(f Field) string {
	if f.escaped {
		return s.unescape(s.Data[f.From:f.To])
	}
	return vector.String(s.Data[f.From:f.To])
}

func (d Dialect) unescape(raw []byte) string {
	text := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		if raw[i] == d.Escape && i+1 < len(raw) && (raw[i+1] == d.Quote || raw[i+1] == d.Escape) {
			i++
		}
		text = append(text, raw[i])
	}
	return vector.String(text)
}

// AppendField appends a field, in quotes if it needs them or force is set.
func (d Dialect) AppendField(dst, text []byte, force bool) []byte {
	if !force && fieldEnd(text, 0, d.Delimiter) == len(text) && bytes.IndexByte(text, d.Quote) < 0 {
		return append(dst, text...)
	}
	dst = append(dst, d.Quote)
	for _, c := range text {
		if c == d.Quote || c == d.Escape {
			dst = append(dst, d.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, d.Quote)
}

// Lines counts the line ends in text.
func Lines(text []byte) int64 {
	if n := bytes.Count(text, []byte{'\n'}); n > 0 {
		return int64(n)
	}
	return int64(bytes.Count(text, []byte{'\r'}))
}
