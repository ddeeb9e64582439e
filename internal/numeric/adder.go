package numeric

import (
	"encoding/binary"
	"math"
	"math/big"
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
		if raw[0] == smallForm {
			s.term.SetInt64(Decode(raw).small)
		} else if s.term.SetBytes(raw[headerSize:]); raw[0] == negativeForm {
			s.term.Neg(&s.term)
		}
		*sum, err = FromBig(sum.large.Add(sum.large, s.scaled.Mul(&s.term, bigPower(shift))), sum.Scale()).checked()
		return err
	case sum.IsZero() && shift <= 0:
		*sum = Decode(raw)
		return nil
	}
	*sum, err = sum.Add(Decode(raw))
	return err
}
