package types

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// This file reads and writes the text form of arrays.

const spaces = " \t\n\r\v\f"

var boundsSyntax = regexp.MustCompile(`^\s*\[(?:([+-]?\d+):)?([+-]?\d+)\]`)

// arrayReader finds the lengths of an array's dimensions as it reads its elements.
type arrayReader struct {
	Locale
	of       Type
	rest     string
	lengths  []int
	elements []byte
	// depth is how many braces enclose the elements, once one has been read.
	depth int
}

var errArraySyntax = errors.New("malformed array")

func (l Locale) parseArray(t Type, text string) (Value, error) {
	r := &arrayReader{Locale: l, of: t, rest: text}
	var stated []Dimension
	for parts := boundsSyntax.FindStringSubmatch(r.rest); parts !=
		nil; parts = boundsSyntax.FindStringSubmatch(r.rest) {
		lower := int(atoi(cmp.Or(parts[1], "1")))
		stated, r.rest = append(stated, Dimension{int(atoi(parts[2])) - lower + 1, lower}), r.rest[len(parts[0]):]
	}
	err := errArraySyntax
	if (stated == nil || r.skip('=')) && r.skip('{') {
		err = r.list(1)
	}
	dimensions := stated
	for i := 0; stated == nil && i < len(r.lengths); i++ {
		dimensions = append(dimensions, Dimension{r.lengths[i], 1})
	}
	agree := slices.EqualFunc(dimensions, r.lengths, func(d Dimension, length int) bool { return d.Length == length })
	if errors.Is(err, errArraySyntax) || (err == nil && (!agree || strings.Trim(r.rest, spaces) != "")) {
		err = sqlerr.New(sqlerr.InvalidText, `malformed array literal: "%s"`, text)
	}
	if err != nil {
		return Null, err
	}
	return Shaped(dimensions, string(r.elements))
}

func (r *arrayReader) skip(c byte) (found bool) {
	r.rest, found = strings.CutPrefix(strings.TrimLeft(r.rest, spaces), string(c))
	return found
}

// list reads what follows an opening brace.
func (r *arrayReader) list(depth int) (err error) {
	if depth > MaxDimensions {
		return errTooManyDimensions
	}
	if len(r.lengths) < depth {
		r.lengths = append(r.lengths, -1)
	}
	length := 0
	for ; err == nil && !r.skip('}'); length++ {
		switch {
		case length > 0 && !r.skip(','):
			err = errArraySyntax
		case r.skip('{'):
			err = r.list(depth + 1)
		default:
			err = r.element(depth)
		}
	}
	if r.lengths[depth-1] < 0 {
		r.lengths[depth-1] = length
	}
	if err == nil && (r.lengths[depth-1] != length || (r.depth != 0 && r.depth != len(r.lengths))) {
		err = errArraySyntax
	}
	return err
}

var quotedItem = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"\s*|(?:[^"\\]|\\.)*)$`)

func (r *arrayReader) element(depth int) (err error) {
	item, literal, rest := cutItem(r.rest)
	r.depth = cmp.Or(r.depth, depth)
	if r.depth != depth || (item == "" && !literal) {
		return errArraySyntax
	}
	if literal && !quotedItem.MatchString(r.rest[:len(r.rest)-len(rest)]) {
		return errArraySyntax
	}
	v := Null
	if literal || !strings.EqualFold(item, "null") {
		v, err = r.Parse(r.of, item)
	}
	r.elements, r.rest = AppendElement(r.elements, r.of, v), rest
	return err
}

// cutItem reads one element's text. literal is set if it has quotes or escapes.
func cutItem(s string) (item string, literal bool, rest string) {
	var text []byte
	kept, quoted, i := 0, false, 0 // kept leaves out the spaces that trail outside quotes
	for ; i < len(s) && (quoted || !strings.ContainsRune(",{}", rune(s[i]))); i++ {
		switch c := s[i]; {
		case c == '"':
			quoted, literal, kept = !quoted, true, len(text)
		case c == '\\' && i+1 < len(s):
			i++
			text, literal, kept = append(text, s[i]), true, len(text)+1
		default:
			text = append(text, c)
			if quoted || !strings.ContainsRune(spaces, rune(c)) {
				kept = len(text)
			}
		}
	}
	return string(text[:kept]), literal, s[i:]
}

var arrayEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`)

func (l Locale) appendArray(dst []byte, t Type, array Value) []byte {
	if hasHeader(array.Str) {
		dimensions, _ := cutHeader(array.Str)
		if slices.ContainsFunc(dimensions, func(d Dimension) bool { return d.Lower != 1 }) {
			dst = append(AppendBounds(dst, dimensions), '=')
		}
	}
	return appendNested(dst, "{}", t, array, func(dst []byte, v Value) []byte {
		if v.Null {
			return append(dst, "NULL"...)
		}
		text := l.Text(t, v)
		if text == "" || strings.ContainsAny(text, `{},"\`+spaces) || strings.EqualFold(text, "null") {
			return append(append(append(dst, '"'), arrayEscapes.Replace(text)...), '"')
		}
		return append(dst, text...)
	})
}

// AppendBounds writes dimensions as [1:2][0:9].
func AppendBounds(dst []byte, dimensions []Dimension) []byte {
	for _, d := range dimensions {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

// appendNested writes an array's elements between commas, with a pair of brackets for each dimension.
func appendNested(dst []byte, brackets string, t Type, array Value, write func([]byte, Value) []byte) []byte {
	dimensions, rest := SplitArray(array)
	var list func(dimensions []Dimension)
	list = func(dimensions []Dimension) {
		dst = append(dst, brackets[0])
		for i := 0; len(dimensions) > 0 && i < dimensions[0].Length; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			if len(dimensions) > 1 {
				list(dimensions[1:])
				continue
			}
			var element Value
			element, rest = CutElement(t, rest)
			dst = write(dst, element)
		}
		dst = append(dst, brackets[1])
	}
	list(dimensions)
	return dst
}
