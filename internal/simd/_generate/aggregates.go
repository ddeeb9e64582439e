package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// This file writes the loops that reduce many values to a few.

func zeros() VecVirtual {
	v := YMM()
	VPXOR(v, v, v)
	return v
}

func sum(width int) {
	name := fmt.Sprintf("sum%dAVX2", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(values []int%d, totals, highs *[4]int64)", 8*width))
	Doc(name + " leaves sums that wrap around in totals, and for wide values those of their signed high halves in highs.")
	Pragma("noescape")
	values, n := slice("values")
	totalsAt, highsAt, totals, highs := number("totals"), number("highs"), zeros(), zeros()
	loopOfEight(n, func(i GPVirtual) {
		for half := range 2 {
			v, signs, four := YMM(), YMM(), indexed(values, i, uint8(width), 4*width*half)
			if width == 4 {
				VPMOVSXDQ(four, v)
				VPADDQ(v, totals, totals)
				continue
			}
			VMOVDQU(four, v)
			VPADDQ(v, totals, totals)
			VPSRAD(U8(31), v, signs)
			VPSRLQ(U8(32), v, v)
			VPBLENDD(U8(0xaa), signs, v, v)
			VPADDQ(v, highs, highs)
		}
	})
	VMOVDQU(totals, at(totalsAt, 0))
	VMOVDQU(highs, at(highsAt, 0))
	VZEROUPPER()
	RET()
}

func extent(width int) {
	name := fmt.Sprintf("extent%dAVX2", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(values []int%d, least, greatest *[8]int%[1]d)", 8*width))
	Doc(name + " leaves in each lane the least and the greatest of every eighth value, of which there are some.")
	Pragma("noescape")
	values, n := slice("values")
	leastAt, greatestAt := number("least"), number("greatest")
	var least, greatest []VecVirtual
	for part := range width / 4 {
		least, greatest = append(least, YMM()), append(greatest, YMM())
		VMOVDQU(at(values, 32*part), least[part])
		VMOVDQU(at(values, 32*part), greatest[part])
	}
	loopOfEight(n, func(i GPVirtual) {
		for part := range least {
			v, isBetter := YMM(), YMM()
			VMOVDQU(indexed(values, i, uint8(width), 32*part), v)
			if width == 4 {
				VPMINSD(v, least[part], least[part])
				VPMAXSD(v, greatest[part], greatest[part])
				continue
			}
			VPCMPGTQ(v, least[part], isBetter)
			VBLENDVPD(isBetter, v, least[part], least[part])
			VPCMPGTQ(greatest[part], v, isBetter)
			VBLENDVPD(isBetter, v, greatest[part], greatest[part])
		}
	})
	for part := range least {
		VMOVDQU(least[part], at(leastAt, 32*part))
		VMOVDQU(greatest[part], at(greatestAt, 32*part))
	}
	VZEROUPPER()
	RET()
}

func countRunes() {
	TEXT("countRunesAVX2", NOSPLIT, "func(s []byte) int")
	Doc("countRunesAVX2 may read up to 64 bytes past the end of s.")
	Pragma("noescape")
	s, left := slice("s")
	count, lastContinuation := GP64(), constant(0xbfbfbfbf, 4)
	XORL(count.As32(), count.As32())
	Label("loop")
	starts, high, taken, v := GP64(), GP64(), GP64(), YMM()
	for half, bits := range []GPVirtual{starts, high} {
		VMOVDQU(at(s, 32*half), v)
		VPCMPGTB(lastContinuation, v, v)
		VPMOVMSKB(v, bits.As32())
	}
	SHLQ(U8(32), high)
	ORQ(high, starts)
	MOVL(U32(64), taken.As32())
	CMPQ(left, taken)
	CMOVQLT(left, taken)
	BZHIQ(taken, starts, starts)
	POPCNTQ(starts, starts)
	ADDQ(starts, count)
	ADDQ(U8(64), s)
	SUBQ(U8(64), left)
	JG(LabelRef("loop"))
	Store(count, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
