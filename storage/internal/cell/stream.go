package cell

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zarrowdb/zarrow/internal/csv"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Stream is a file's text as UTF-8.
type Stream struct {
	*bufio.Reader
	// Whole is set unless the text is the file's own bytes. Start is where in it the stream begins.
	Whole bool
	Start int64
	// Close frees the decompressor.
	Close func()
}

// ReadAhead is how many bytes of a text are asked for at a time.
const ReadAhead = 32 << 20

// ahead reads a range in order, and announces its reads.
type ahead struct {
	file             object.File
	at, fetched, end int64
}

func (a *ahead) Read(dst []byte) (int, error) {
	if a.at >= a.end {
		return 0, io.EOF
	}
	if a.at >= a.fetched {
		a.fetched = min(a.at+ReadAhead, a.end)
		if err := a.file.Prefetch([]object.Span{{From: a.at, To: a.fetched}}); err != nil {
			return 0, err
		}
	}
	n, err := a.file.ReadAt(dst[:min(int64(len(dst)), a.fetched-a.at)], a.at)
	a.at += int64(n)
	return n, err
}

// readAhead buffers no more than the range holds, since a table may have many thousands of small files.
func readAhead(file object.File, from, to int64) *Stream {
	const usualBuffer = 4 << 10
	source := &ahead{file: file, at: from, end: to}
	return &Stream{Reader: bufio.NewReaderSize(source, int(min(to-from, usualBuffer))), Close: func() {}}
}

const byteOrderMark = "\uFEFF"

// Open undoes a file's compression and encoding.
func Open(file object.File, size int64, encoding string) (*Stream, error) {
	s := readAhead(file, 0, size)
	if err := s.decompress(); err != nil {
		return nil, err
	}
	named, err := htmlindex.Get(cmp.Or(encoding, "utf-8"))
	switch {
	case err != nil:
		s.Close()
		return nil, sqlerr.New(sqlerr.InvalidParameterValue,
			`unknown encoding "%s"`, encoding).WithHint("Use a name such as windows-1252, utf-16 or shift_jis.")
	case s.startsWith(byteOrderMark):
		skipped, _ := s.Discard(len(byteOrderMark))
		s.Start = int64(skipped)
	case named != textunicode.UTF8 || s.startsWith("\xff\xfe") || s.startsWith("\xfe\xff"):
		s.wrap(transform.NewReader(s.Reader, textunicode.BOMOverride(named.NewDecoder())))
	}
	return s, nil
}

func (s *Stream) startsWith(prefix string) bool {
	head, _ := s.Peek(len(prefix)) // an error comes again with the next read
	return string(head) == prefix
}

func (s *Stream) wrap(r io.Reader) { s.Reader, s.Whole = bufio.NewReader(r), true }

func (s *Stream) decompress() error {
	switch {
	case s.startsWith("\x1f\x8b"):
		r, err := gzip.NewReader(s.Reader)
		s.wrap(r)
		return err
	case s.startsWith("\x28\xb5\x2f\xfd"):
		r, err := zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(256<<20))
		s.wrap(r)
		s.Close = r.Close
		return err
	default:
		return nil
	}
}

// OpenPart starts reading a part of a file whose schema has been inferred.
func OpenPart(file object.File, size int64, layout Layout, part Part) (*Stream, error) {
	if !layout.Whole {
		return readAhead(file, part.From, part.To), nil
	}
	s, err := Open(file, size, layout.Encoding)
	if err == nil {
		_, err = s.Discard(int(part.From - s.Start))
		if err != nil {
			s.Close()
		}
		s.Reader = bufio.NewReader(io.LimitReader(s.Reader, part.To-part.From))
	}
	return s, err
}

// CheckText refuses bytes that are not text. They start on the given line.
func CheckText(text []byte, line int64) error {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == 0 || (r == utf8.RuneError && size == 1) {
			break
		}
		at += size
	}
	return sqlerr.New(sqlerr.InvalidByteSequence,
		"line %d: the byte 0x%02x is not UTF-8 text; give the file's encoding with the option encoding",
		line+csv.Lines(text[:at]), text[at]).WithHint("For example: read_csv('file.csv', encoding => 'windows-1252').")
}
