package pgbinary

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// A numeric is its number of digits, the weight of the first, its sign and its scale, and then digits in base 10,000.
const (
	groupDigits  = 4
	negativeSign = 0x4000
)

// specialSigns holds what stands in the place of the sign for a value that is not finite.
var specialSigns = map[string]uint16{"NaN": 0xc000, "Infinity": 0xd000, "-Infinity": 0xf000}

func appendNumeric(dst []byte, text string) []byte {
	if sign, ok := specialSigns[text]; ok {
		return order.AppendUint64(dst, uint64(sign)<<16)
	}
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	digits := "000"[:-len(whole)&3] + whole + fraction + "000"[:-len(fraction)&3]
	weight := (len(whole)+groupDigits-1)/groupDigits - 1
	for strings.HasPrefix(digits, "0000") {
		digits, weight = digits[groupDigits:], weight-1
	}
	for strings.HasSuffix(digits, "0000") {
		digits = digits[:len(digits)-groupDigits]
	}
	for _, word := range [...]int{
		len(digits) / groupDigits,
		weight * vector.Bit(digits != ""),
		negativeSign * vector.Bit(negative),
		len(fraction),
	} {
		dst = order.AppendUint16(dst, uint16(word))
	}
	for ; digits != ""; digits = digits[groupDigits:] {
		group, _ := strconv.Atoi(digits[:groupDigits])
		dst = order.AppendUint16(dst, uint16(group))
	}
	return dst
}

// NumericText returns the text form of a numeric, with all the digits that it states.
func NumericText(raw []byte) (string, error) {
	const head = 4
	word := func(i int) int { return int(int16(order.Uint16(raw[2*i:]))) }
	if len(raw) < 2*head || len(raw) != 2*(head+word(0)) || word(3) < 0 {
		return "", malformed(types.Of(types.Numeric))
	}
	weight, sign, scale := word(1), word(2), word(3)
	for text, special := range specialSigns {
		if uint16(sign) == special {
			return text, nil
		}
	}
	if sign&^negativeSign != 0 {
		return "", malformed(types.Of(types.Numeric))
	}
	text := []byte("0")
	if sign == negativeSign {
		text = []byte("-0")
	}
	for power := max(weight, 0); -power*groupDigits < scale+groupDigits; power-- {
		group := 0
		if i := weight - power; 0 <= i && i < word(0) {
			group = word(head + i)
		}
		if group < 0 || group > 9999 {
			return "", malformed(types.Of(types.Numeric))
		}
		text = fmt.Appendf(text, "%04d", group)
		if power == 0 {
			text = append(text, '.')
		}
	}
	return string(text[:bytes.IndexByte(text, '.')+1+scale]), nil
}
