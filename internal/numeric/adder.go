package numeric

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// Adder adds to sums in place, which spares an allocation for each number. It belongs to one goroutine.
type Adder struct{ term, scaled big.Int }

// Add adds an encoded number to a sum whose coefficient nothing else refers to.
func (s *Adder) Add(sum *Number, raw []byte) (err error) {
	if len(raw) == 0 {
		return nil
	}
	shift := sum.Scale() - int(binary.LittleEndian.Uint16(raw[1:]))
	switch {
	case raw[0] == smallForm && sum.isSmall() && shift == 0:
		x := int64(binary.LittleEndian.Uint64(raw[headerSize:]))
		if total := sum.small + x; (sum.small^total)&(x^total) >= 0 && total != math.MinInt64 {
			sum.small = total
			return nil
		}
	case raw[0] != specialForm && sum.large != nil && shift >= 0:
		*sum, err = FromBig(sum.large.Add(sum.large, s.shifted(raw, shift)), sum.Scale()).checked()
		return err
	case sum.IsZero() && shift <= 0:
		*sum = Decode(raw)
		return nil
	}
	*sum, err = sum.Add(Decode(raw))
	return err
}

// shifted returns an encoded number's coefficient times 10^shift, good until the next call.
func (s *Adder) shifted(raw []byte, shift int) *big.Int {
	short, isShort := DecodeShort(raw)
	if scaled, fits := short.shifted(shift); isShort && fits && bits.UintSize == 64 {
		s.term.SetBits(append(s.term.Bits()[:0], big.Word(scaled.lo), big.Word(scaled.hi)))
		if scaled.negative {
			s.term.Neg(&s.term)
		}
		return &s.term
	}
	return s.scaled.Mul(Decode(raw).Coefficient(), bigPower(shift))
}
