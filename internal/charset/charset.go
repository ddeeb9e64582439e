// Package charset converts text between UTF-8 and the character sets that PostgreSQL's clients may ask for.
package charset

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/transform"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// Charset is one of them. Those that need no conversion are nil, which has every method.
type Charset struct {
	name     string
	encoding encoding.Encoding
}

// known has PostgreSQL's name for each, and then the others that it takes.
var known = map[string]encoding.Encoding{
	"UTF8 UNICODE": nil, "SQL_ASCII": nil,
	"LATIN1 ISO88591": charmap.ISO8859_1, "LATIN2 ISO88592": charmap.ISO8859_2, "LATIN3 ISO88593": charmap.ISO8859_3,
	"LATIN4 ISO88594": charmap.ISO8859_4, "LATIN5 ISO88599": charmap.ISO8859_9, "LATIN6 ISO885910": charmap.ISO8859_10,
	"LATIN7 ISO885913": charmap.ISO8859_13, "LATIN8 ISO885914": charmap.ISO8859_14,
	"LATIN9 ISO885915": charmap.ISO8859_15, "LATIN10 ISO885916": charmap.ISO8859_16,
	"ISO_8859_5": charmap.ISO8859_5, "ISO_8859_6": charmap.ISO8859_6, "ISO_8859_7": charmap.ISO8859_7,
	"ISO_8859_8": charmap.ISO8859_8, "KOI8R KOI8": charmap.KOI8R, "KOI8U": charmap.KOI8U,
	"WIN866 WINDOWS866 ALT": charmap.CodePage866, "WIN874 WINDOWS874": charmap.Windows874,
	"WIN1250 WINDOWS1250": charmap.Windows1250, "WIN1251 WINDOWS1251 WIN": charmap.Windows1251,
	"WIN1252 WINDOWS1252": charmap.Windows1252, "WIN1253 WINDOWS1253": charmap.Windows1253,
	"WIN1254 WINDOWS1254": charmap.Windows1254, "WIN1255 WINDOWS1255": charmap.Windows1255,
	"WIN1256 WINDOWS1256": charmap.Windows1256, "WIN1257 WINDOWS1257": charmap.Windows1257,
	"WIN1258 WINDOWS1258": charmap.Windows1258, "EUC_JP": japanese.EUCJP,
	"SJIS SHIFTJIS MSKANJI WIN932 WINDOWS932": japanese.ShiftJIS, "UHC WIN949 WINDOWS949": korean.EUCKR,
	"GBK WIN936 WINDOWS936": simplifiedchinese.GBK, "GB18030": simplifiedchinese.GB18030,
	"BIG5 WIN950 WINDOWS950": traditionalchinese.Big5,
}

// lacking are PostgreSQL's others.
var lacking = []string{
	"EUCCN", "EUCKR", "EUCTW", "EUCJIS2004", "SHIFTJIS2004", "JOHAB", "MULEINTERNAL",
}

var byName = func() map[string]*Charset {
	all := map[string]*Charset{}
	for names, e := range known {
		spellings := strings.Fields(names)
		for _, name := range spellings {
			all[plain(name)] = &Charset{name: spellings[0], encoding: e}
		}
	}
	return all
}()

// plain drops what PostgreSQL ignores in a name.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, name)
}

// Canonical returns PostgreSQL's own spelling of a name.
func Canonical(name string) (string, error) {
	if c := byName[plain(name)]; c != nil {
		return c.name, nil
	}
	if slices.Contains(lacking, plain(name)) {
		return "", sqlerr.Unsupported("the encoding %s", name)
	}
	return "", sqlerr.New(sqlerr.InvalidParameterValue, `"%s" is not a valid encoding name`, name)
}

// Named takes a name that is valid.
func Named(name string) *Charset {
	if name == "UTF8" { // Nearly every statement asks for this one.
		return nil
	}
	if c := byName[plain(name)]; c != nil && c.encoding != nil {
		return c
	}
	return nil
}

// Name undoes Named.
func (c *Charset) Name() string {
	if c == nil {
		return "UTF8"
	}
	return c.name
}

// Encode converts from UTF-8.
func (c *Charset) Encode(text []byte) ([]byte, error) {
	if c == nil {
		return text, nil
	}
	encoded, taken, err := transform.Bytes(c.encoding.NewEncoder(), text)
	if err != nil {
		r, _ := utf8.DecodeRune(text[taken:])
		return nil, sqlerr.New(sqlerr.UntranslatableCharacter,
			`character %U in encoding "UTF8" has no equivalent in encoding "%s"`, r, c.name)
	}
	return encoded, nil
}

// Approximate is Encode for a message, which must be sent even if some of its characters cannot.
func (c *Charset) Approximate(text string) string {
	if c == nil {
		return text
	}
	encoded, _ := encoding.ReplaceUnsupported(c.encoding.NewEncoder()).String(text) // It fails for no character.
	return encoded
}

// Decode converts to UTF-8.
func (c *Charset) Decode(raw []byte) ([]byte, error) {
	if c == nil {
		return raw, nil
	}
	return io.ReadAll(c.NewReader(bytes.NewReader(raw)))
}

// NewReader is Decode for a stream.
func (c *Charset) NewReader(raw io.Reader) io.Reader {
	if c == nil {
		return raw
	}
	return transform.NewReader(raw, strictDecoder{c.encoding.NewDecoder(), c.name})
}

// strictDecoder fails where the library's would put a replacement character.
type strictDecoder struct {
	transform.Transformer
	name string
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, taken int, err error) {
	written, taken, err = d.Transformer.Transform(dst, src, atEOF)
	if bytes.Contains(dst[:written], []byte(string(utf8.RuneError))) {
		return 0, 0, sqlerr.New(sqlerr.InvalidByteSequence, `invalid byte sequence for encoding "%s"`, d.name)
	}
	return written, taken, err
}
