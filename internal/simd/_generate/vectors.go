package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// eachEight runs body for i = 0, 8, … while i is below n, which is a multiple of eight.
func eachEight(n Register, body func(i GPVirtual)) {
	loopOfEight(n, body)
	VZEROUPPER()
}

// loopOfEight is eachEight for a caller that still needs its vectors afterwards.
func loopOfEight(n Register, body func(i GPVirtual)) { loopBy(8, n, body) }

func loopBy(step uint8, n Register, body func(i GPVirtual)) {
	i := GP64()
	XORL(i.As32(), i.As32())
	JMP(LabelRef("test"))
	Label("loop")
	body(i)
	ADDQ(U8(step), i)
	Label("test")
	CMPQ(i, n)
	JB(LabelRef("loop"))
}

func broadcast(r Register, width int) VecVirtual {
	v := YMM()
	VMOVQ(r, v.AsX())
	if width == 4 {
		VPBROADCASTD(v.AsX(), v)
	} else {
		VPBROADCASTQ(v.AsX(), v)
	}
	return v
}

func constant(x uint32, width int) VecVirtual {
	r := GP64()
	MOVL(U32(x), r.As32())
	return broadcast(r, width)
}

func unpack() {
	TEXT("unpackAVX2", NOSPLIT, "func(dst []int32, packed []byte, width int, layout *[64]byte, mask uint64)")
	Doc("unpackAVX2 takes eight values at a time. layout holds the bytes that each lane needs, and then its shift.")
	Pragma("noescape")
	dst, n := slice("dst")
	packed, _ := slice("packed")
	width, layout, mask := number("width"), number("layout"), broadcast(number("mask"), 4)
	half, bytes, shifts, v := copyOf(width), YMM(), YMM(), YMM()
	SHRQ(U8(1), half)
	VMOVDQU(at(layout, 0), bytes)
	VMOVDQU(at(layout, 32), shifts)
	eachEight(n, func(i GPVirtual) {
		VMOVDQU(at(packed, 0), v.AsX())
		VINSERTI128(U8(1), indexed(packed, half, 1, 0), v, v)
		VPSHUFB(bytes, v, v)
		VPSRLVD(shifts, v, v)
		VPAND(mask, v, v)
		VMOVDQU(v, indexed(dst, i, 4, 0))
		ADDQ(width, packed)
	})
	RET()
}

func greatest() {
	TEXT("greatestAVX2", NOSPLIT, "func(values []int32, lanes *[8]uint32)")
	Doc("greatestAVX2 leaves in each lane the greatest of every eighth value, taken as unsigned.")
	Pragma("noescape")
	values, n := slice("values")
	lanes, v := number("lanes"), zeros()
	loopOfEight(n, func(i GPVirtual) { VPMAXUD(indexed(values, i, 4, 0), v, v) })
	VMOVDQU(v, at(lanes, 0))
	VZEROUPPER()
	RET()
}

// selecting writes to out the numbers of the values that pass. test sets a bit for each of the eight from an address,
// if it does.
func selecting(width int, test func(values Mem, passed Register)) {
	out, _ := slice("out")
	values, n := slice("values")
	count, indexes, first, eight := GP64(), addressOf("setBits"), YMM(), constant(8, 4)
	XORL(count.As32(), count.As32())
	VPXOR(first, first, first)
	eachEight(n, func(i GPVirtual) {
		passed, rows := GP64(), YMM()
		test(indexed(values, i, uint8(width), 0), passed.As32())
		VPMOVZXBD(indexed(indexes, passed, 8, 0), rows)
		VPADDD(first, rows, rows)
		VMOVDQU(rows, indexed(out, count, 4, 0))
		POPCNTL(passed.As32(), passed.As32())
		ADDQ(passed, count)
		VPADDD(eight, first, first)
	})
	Store(count, ReturnIndex(0))
	RET()
}

// inHalves joins the sign bits that test leaves in a vector for each four of eight wide values.
func inHalves(test func(values Mem) Register) func(Mem, Register) {
	return func(values Mem, passed Register) {
		high := GP32()
		VMOVMSKPD(test(values), passed)
		VMOVMSKPD(test(values.Offset(32)), high)
		SHLL(U8(4), high)
		ORL(high, passed)
	}
}

func selectRange(width int) {
	name := fmt.Sprintf("selectRange%dAVX2", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(out []int32, values []int%d, shift, limit int64) int", 8*width))
	Doc(name + " selects the values that are less than limit once shift has been added, which may wrap around.")
	Pragma("noescape")
	shift, limit := broadcast(number("shift"), width), broadcast(number("limit"), width)
	if width == 8 {
		selecting(width, inHalves(func(values Mem) Register {
			v := YMM()
			VPADDQ(values, shift, v)
			VPCMPGTQ(v, limit, v)
			return v
		}))
		return
	}
	selecting(width, func(values Mem, passed Register) {
		v := YMM()
		VPADDD(values, shift, v)
		VPCMPGTD(v, limit, v)
		VMOVMSKPS(v, passed)
	})
}

func selectMembers(width int) {
	name := fmt.Sprintf("selectMembers%dAVX2", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf(
		"func(out []int32, values []int%d, set []uint64, base int64, size uint64) int", 8*width,
	))
	Doc(
		name + " selects the values whose distance from base is a bit of set. The bit at size is clear, and stands " +
			"for all beyond.",
	)
	Pragma("noescape")
	set, _ := slice("set")
	base, size, low, zero := broadcast(number("base"), width), broadcast(number("size"), 4), constant(31, 4), YMM()
	VPXOR(zero, zero, zero)
	selecting(width, func(values Mem, passed Register) {
		indexes, words, found, all := YMM(), YMM(), YMM(), YMM()

		VMOVDQU(values, indexes)
		if width == 4 {
			VPSUBD(base, indexes, indexes)
		} else {
			Comment("A distance with a high half becomes all ones.")
			second, high := YMM(), YMM()
			VMOVDQU(values.Offset(32), second)
			VPSUBQ(base, indexes, indexes)
			VPSUBQ(base, second, second)
			VSHUFPS(U8(0xdd), second, indexes, high)
			VSHUFPS(U8(0x88), second, indexes, indexes)
			VPCMPEQD(zero, high, high)
			VPCMPEQD(zero, high, high)
			VPOR(high, indexes, indexes)
			VPERMQ(U8(0xd8), indexes, indexes)
		}
		VPMINUD(size, indexes, indexes)
		VPSRLD(U8(5), indexes, words)
		VPCMPEQD(all, all, all)
		VPXOR(found, found, found)
		VPGATHERDD(all, indexed(set, words, 4, 0), found)
		VPANDN(low, indexes, indexes)
		VPSLLVD(indexes, found, found)
		VMOVMSKPS(found, passed)
	})
}

func findPair() {
	TEXT("findPairAVX2", NOSPLIT, "func(s []byte, first, last uint64, distance int) int")
	Doc(
		"findPairAVX2 returns the first place that has a byte of first, and one of last at a distance, or else " +
			"len(s), a multiple of 32.",
	)
	Pragma("noescape")
	s, n := slice("s")
	first, last, further := broadcast(number("first"), 4), broadcast(number("last"), 4), number("distance")
	i, found, a, b := GP64(), GP64(), YMM(), YMM()
	ADDQ(s, further)
	XORL(i.As32(), i.As32())
	Label("loop")
	VPCMPEQB(indexed(s, i, 1, 0), first, a)
	VPCMPEQB(indexed(further, i, 1, 0), last, b)
	VPAND(a, b, a)
	VPMOVMSKB(a, found.As32())
	BSFL(found.As32(), found.As32())
	JNZ(LabelRef("found"))
	ADDQ(U8(32), i)
	CMPQ(i, n)
	JB(LabelRef("loop"))
	XORL(found.As32(), found.As32())
	Label("found")
	ADDQ(found, i)
	Store(i, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func spread() {
	TEXT("spreadAVX2", NOSPLIT, "func(dst, src []int32, present []uint64) int")
	Doc("spreadAVX2 returns how many values it has taken from src, which is no shorter than dst.")
	Pragma("noescape")
	dst, n := slice("dst")
	src, _ := slice("src")
	present, _ := slice("present")
	taken, ranks := GP64(), addressOf("bitRanks")
	XORL(taken.As32(), taken.As32())
	eachEight(n, func(i GPVirtual) {
		eight, from, v := GP64(), YMM(), YMM()
		MOVBLZX(at(present, 0), eight.As32())
		INCQ(present)
		VPMOVSXBD(indexed(ranks, eight, 8, 0), from)
		VPERMD(indexed(src, taken, 4, 0), from, v)
		VPSRAD(U8(31), from, from)
		VPANDN(v, from, v)
		VMOVDQU(v, indexed(dst, i, 4, 0))
		POPCNTL(eight.As32(), eight.As32())
		ADDQ(eight, taken)
	})
	Store(taken, ReturnIndex(0))
	RET()
}

func repeats() {
	TEXT("repeatsAVX2", NOSPLIT, "func(dst []int32, data []byte, size int, mask uint64) (filled, used int)")
	Doc("repeatsAVX2 takes the runs that begin within both slices, whose ends it may pass as Repeats says.")
	Pragma("noescape")
	dst, room := slice("dst")
	data, n := slice("data")
	size, mask, filled, used := number("size"), broadcast(number("mask"), 4), GP64(), GP64()
	XORL(filled.As32(), filled.As32())
	XORL(used.As32(), used.As32())
	Label("loop")
	count, value := GP64(), YMM()
	MOVBLZX(indexed(data, used, 1, 0), count.As32())
	Comment("The low bit marks a packed run, and becomes the highest.")
	RORXL(U8(1), count.As32(), count.As32())
	CMPL(count.As32(), U8(16))
	JA(LabelRef("done"))
	VPBROADCASTD(indexed(data, used, 1, 1), value)
	VPAND(mask, value, value)
	VMOVDQU(value, indexed(dst, filled, 4, 0))
	VMOVDQU(value, indexed(dst, filled, 4, 32))
	ADDQ(count, filled)
	LEAQ(indexed(used, size, 1, 1), used)
	CMPQ(filled, room)
	JAE(LabelRef("done"))
	CMPQ(used, n)
	JB(LabelRef("loop"))
	Label("done")
	Store(filled, ReturnIndex(0))
	Store(used, ReturnIndex(1))
	VZEROUPPER()
	RET()
}

func gatherBits() {
	TEXT("gatherBitsAVX2", NOSPLIT, "func(set []uint64, offset, last int, indexes []int32) uint64")
	Doc("gatherBitsAVX2 takes the bit at last for any that would lie beyond it.")
	Pragma("noescape")
	set, _ := slice("set")
	indexes, n := slice("indexes")
	offset, last, low := broadcast(number("offset"), 4), broadcast(number("last"), 4), constant(31, 4)
	word := GP64()
	XORL(word.As32(), word.As32())
	eachEight(n, func(i GPVirtual) {
		places, words, found, all, eight := YMM(), YMM(), YMM(), YMM(), GP64()
		VPADDD(indexed(indexes, i, 4, 0), offset, places)
		VPMINUD(last, places, places)
		VPSRLD(U8(5), places, words)
		VPCMPEQD(low, low, all)
		VPXOR(low, low, found)
		VPGATHERDD(all, indexed(set, words, 4, 0), found)
		VPANDN(low, places, places)
		VPSLLVD(places, found, found)
		VMOVMSKPS(found, eight.As32())
		SHLXQ(i, eight, eight)
		ORQ(eight, word)
	})
	Store(word, ReturnIndex(0))
	RET()
}

func widen() {
	TEXT("widenAVX2", NOSPLIT, "func(dst []int64, src []int32)")
	Doc("widenAVX2 takes eight values at a time.")
	Pragma("noescape")
	dst, _ := slice("dst")
	src, n := slice("src")
	eachEight(n, func(i GPVirtual) {
		for half := range 2 {
			wide := YMM()
			VPMOVSXDQ(indexed(src, i, 4, 16*half), wide)
			VMOVDQU(wide, indexed(dst, i, 8, 32*half))
		}
	})
	RET()
}
