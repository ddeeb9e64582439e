package function

import (
	"unicode"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// letterCase is a change of case. In ASCII it moves the 26 letters from first on.
type letterCase struct {
	first  byte
	change func(rune) rune
}

var lowerCase, upperCase = letterCase{'A', unicode.ToLower}, letterCase{'a', unicode.ToUpper}

func (c letterCase) bind(_ []Arg, result types.Type) Kernel {
	return func(out *vector.Vector, args vectors, _ int) error {
		c.apply(out, result, args[0])
		return nil
	}
}

// apply resets out to v's strings in this case.
func (c letterCase) apply(out *vector.Vector, t types.Type, v *vector.Vector) {
	out.Reset(t)
	out.Append(v)
	if c.changeASCII(out.Data) {
		return
	}
	out.Reset(t)
	for i := range v.Len {
		out.Data = c.append(out.Data, v.Bytes(i))
		out.EndString()
	}
}

func (c letterCase) append(dst, s []byte) []byte {
	for _, r := range string(s) {
		dst = utf8.AppendRune(dst, c.change(r))
	}
	return dst
}

// changeASCII works in place, eight bytes at a time, and reports whether they were all ASCII. If not it has spoilt
// them.
func (c letterCase) changeASCII(s []byte) bool {
	const each, caseBit = 0x0101010101010101, 'a' ^ 'A'
	// Added to a byte, these carry into its high bit.
	from, past := each*uint64(0x80-c.first), each*uint64(0x80-c.first-26)
	var seen uint64
	for ; len(s) >= 8; s = s[8:] {
		word := littleEndian.Uint64(s)
		seen |= word
		littleEndian.PutUint64(s, word^((word+from)&^(word+past)&highBits)/(0x80/caseBit))
	}
	for i, b := range s {
		seen |= uint64(b)
		s[i] ^= caseBit * truth(b-c.first < 26)
	}
	return seen&highBits == 0
}
