package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// This file writes the loops for AVX-512, which take sixteen values at a time. They are those that it makes shorter as
// well as wider: it compares into masks, packs lanes by a mask, and has the least, greatest and shift of wide values.

// eachSixteen runs body for i = 0, 16, … while i is below n, which is a multiple of sixteen.
func eachSixteen(n Register, body func(i GPVirtual)) { loopBy(16, n, body) }

func broadcastWide(r GPVirtual, width int) VecVirtual {
	v := ZMM()
	if width == 4 {
		VPBROADCASTD(r.As32(), v)
	} else {
		VPBROADCASTQ(r, v)
	}
	return v
}

func constantWide(x uint32) VecVirtual {
	r := GP64()
	MOVL(U32(x), r.As32())
	return broadcastWide(r, 4)
}

// selectingWide is selecting with a test of the sixteen values from an index. It packs the rows in a register and
// stores all of that, since packing straight into memory is slow on some processors.
func selectingWide(n Register, test func(i GPVirtual) OpmaskVirtual) {
	out, _ := slice("out")
	count, rows, sixteen := GP64(), ZMM(), constantWide(16)
	XORL(count.As32(), count.As32())
	VMOVDQU32(at(addressOf("firstRows"), 0), rows)
	eachSixteen(n, func(i GPVirtual) {
		passed, bits, packed := test(i), GP64(), ZMM()
		VMOVDQA32(rows, packed)
		VPCOMPRESSD(rows, passed, packed)
		VMOVDQU32(packed, indexed(out, count, 4, 0))
		KMOVW(passed, bits.As32())
		POPCNTL(bits.As32(), bits.As32())
		ADDQ(bits, count)
		VPADDD(sixteen, rows, rows)
	})
	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

// The predicate of a comparison into a mask.
const lessThan = U8(1)

func selectRangeWide(width int) {
	name := fmt.Sprintf("selectRange%dAVX512", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(out []int32, values []int%d, shift, limit int64) int", 8*width))
	Doc(name + " is as for AVX2.")
	Pragma("noescape")
	shift, limit := broadcastWide(number("shift"), width), broadcastWide(number("limit"), width)
	values, n := slice("values")
	selectingWide(n, func(i GPVirtual) OpmaskVirtual {
		passed, v := K(), ZMM()
		if width == 4 {
			VPADDD(indexed(values, i, 4, 0), shift, v)
			VPCMPD(lessThan, limit, v, passed)
			return passed
		}
		second := K()
		for half, mask := range []OpmaskVirtual{passed, second} {
			VPADDQ(indexed(values, i, 8, 64*half), shift, v)
			VPCMPQ(lessThan, limit, v, mask)
		}
		KUNPCKBW(passed, second, passed)
		return passed
	})
}

func selectMembersWide(width int) {
	name := fmt.Sprintf("selectMembers%dAVX512", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf(
		"func(out []int32, values []int%d, set []uint64, base int64, size uint64) int", 8*width,
	))
	Doc(name + " is as for AVX2.")
	Pragma("noescape")
	set, _ := slice("set")
	base, size, one := broadcastWide(number("base"), width), broadcastWide(number("size"), width), constantWide(1)
	values, n := slice("values")
	selectingWide(n, func(i GPVirtual) OpmaskVirtual {
		indexes, words, found, all, passed := ZMM(), ZMM(), ZMM(), K(), K()
		if width == 4 {
			VMOVDQU32(indexed(values, i, 4, 0), indexes)
			VPSUBD(base, indexes, indexes)
			VPMINUD(size, indexes, indexes)
		} else {
			second := ZMM()
			for half, v := range []VecVirtual{indexes, second} {
				VMOVDQU64(indexed(values, i, 8, 64*half), v)
				VPSUBQ(base, v, v)
				VPMINUQ(size, v, v)
				VPMOVQD(v, v.AsY())
			}
			VINSERTI64X4(U8(1), second.AsY(), indexes, indexes)
		}
		VPSRLD(U8(5), indexes, words)
		KXNORW(K0, K0, all)
		VPXORD(words, words, found)
		VPGATHERDD(indexed(set, words, 4, 0), all, found)
		VPRORVD(indexes, found, found)
		VPTESTMD(one, found, passed)
		return passed
	})
}

func selectBitsWide() {
	TEXT("selectBitsAVX512", NOSPLIT, "func(out []int32, n int, set []uint64) int")
	Doc("selectBitsAVX512 takes n bits.")
	Pragma("noescape")
	set, _ := slice("set")
	selectingWide(number("n"), func(GPVirtual) OpmaskVirtual {
		passed := K()
		KMOVW(at(set, 0), passed)
		ADDQ(U8(2), set)
		return passed
	})
}

func sumWide(width int) {
	name := fmt.Sprintf("sum%dAVX512", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(values []int%d, totals, highs *[8]int64)", 8*width))
	Doc(name + " is as for AVX2.")
	Pragma("noescape")
	values, n := slice("values")
	totalsAt, highsAt, totals, highs := number("totals"), number("highs"), constantWide(0), constantWide(0)
	eachSixteen(n, func(i GPVirtual) {
		for half := range 2 {
			v, eight := ZMM(), indexed(values, i, uint8(width), 8*width*half)
			if width == 4 {
				VPMOVSXDQ(eight, v)
				VPADDQ(v, totals, totals)
				continue
			}
			VMOVDQU64(eight, v)
			VPADDQ(v, totals, totals)
			VPSRAQ(U8(32), v, v)
			VPADDQ(v, highs, highs)
		}
	})
	VMOVDQU64(totals, at(totalsAt, 0))
	VMOVDQU64(highs, at(highsAt, 0))
	VZEROUPPER()
	RET()
}

func extentWide(width int) {
	name := fmt.Sprintf("extent%dAVX512", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(values []int%d, least, greatest *[16]int%[1]d)", 8*width))
	Doc(name + " leaves in each lane the least and the greatest of every sixteenth value, of which there are some.")
	Pragma("noescape")
	values, n := slice("values")
	leastAt, greatestAt := number("least"), number("greatest")
	lesser, greater := VPMINSD, VPMAXSD
	if width == 8 {
		lesser, greater = VPMINSQ, VPMAXSQ
	}
	var least, greatest []VecVirtual
	for part := range width / 4 {
		least, greatest = append(least, ZMM()), append(greatest, ZMM())
		VMOVDQU64(at(values, 64*part), least[part])
		VMOVDQU64(at(values, 64*part), greatest[part])
	}
	eachSixteen(n, func(i GPVirtual) {
		for part := range least {
			v := ZMM()
			VMOVDQU64(indexed(values, i, uint8(width), 64*part), v)
			lesser(v, least[part], least[part])
			greater(v, greatest[part], greatest[part])
		}
	})
	for part := range least {
		VMOVDQU64(least[part], at(leastAt, 64*part))
		VMOVDQU64(greatest[part], at(greatestAt, 64*part))
	}
	VZEROUPPER()
	RET()
}
