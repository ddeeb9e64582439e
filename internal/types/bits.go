package types

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// A bit string is held as its text, in the digits 0 and 1, which sorts as it does.

func init() {
	bits := descriptor{size: -1, layout: Bytes, parse: parseBits, send: sendBits, receive: receiveBits}
	bits.name, bits.short, bits.oid, bits.arrayOID, bits.widensTo = "bit", "bit", 1560, 1561, []Kind{VarBit}
	kinds[Bit] = bits
	bits.name, bits.short, bits.oid, bits.arrayOID, bits.widensTo = "bit varying", "varbit", 1562, 1563, []Kind{Bit}
	kinds[VarBit] = bits
}

// IsBits reports whether k is a bit string's.
func (k Kind) IsBits() bool { return k == Bit || k == VarBit }

// parseBits takes binary digits, perhaps after a B, or hexadecimal ones after an X.
func parseBits(_ Locale, _ Type, text string) (Value, error) {
	base, width, name := 2, 1, "binary"
	if text != "" && text[0]|0x20 == 'x' {
		base, width, name, text = 16, 4, "hexadecimal", text[1:]
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	var bits []byte
	for _, c := range text {
		digit, err := strconv.ParseUint(string(c), base, 8)
		if err != nil {
			return Null, sqlerr.New(sqlerr.InvalidText, `"%c" is not a valid %s digit`, c, name)
		}
		bits = fmt.Appendf(bits, "%0*b", width, digit)
	}
	return TextValue(string(bits)), nil
}

func fitBits(t Type, v Value, cut bool) (Value, error) {
	switch have, want := len(v.Str), int(t.Length); {
	case have == want, have < want && t.Kind == VarBit:
		return v, nil
	case cut:
		return TextValue((v.Str + strings.Repeat("0", max(want-have, 0)))[:want]), nil
	case t.Kind == VarBit:
		return Null, sqlerr.New(sqlerr.StringTooLong, "bit string too long for type %s", t)
	default:
		return Null, sqlerr.New(sqlerr.StringLengthMismatch, "bit string length %d does not match type %s", have, t)
	}
}

func sendBits(dst []byte, _ Type, v Value) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(v.Str)))
	for i, digit := range []byte(v.Str) {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= (digit - '0') << (7 - i%8)
	}
	return dst
}

func receiveBits(_ Type, raw []byte) (Value, bool) {
	if len(raw) < 4 || (int(binary.BigEndian.Uint32(raw))+7)/8 != len(raw)-4 {
		return Null, false
	}
	bits := make([]byte, binary.BigEndian.Uint32(raw))
	for i := range bits {
		bits[i] = '0' + raw[4+i/8]>>(7-i%8)&1
	}
	return TextValue(string(bits)), true
}
