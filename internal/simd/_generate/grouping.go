package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// This file writes the loops that look values up: in arrays, in runs and in hash tables.

func gather(width int) {
	name := fmt.Sprintf("gather%dAVX2", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(dst, src []int%d, rows []int32)", 8*width))
	Doc(name + " checks no bounds. Plain loads are quicker than the instruction that gathers, on many processors.")
	Pragma("noescape")
	dst, _ := slice("dst")
	src, _ := slice("src")
	rows, n := slice("rows")
	loopOfEight(n, func(i GPVirtual) {
		for pair := 0; pair < 8; pair += 2 {
			first, second := GP64(), GP64()
			MOVQ(indexed(rows, i, 4, 4*pair), second)
			MOVL(second.As32(), first.As32())
			SHRQ(U8(32), second)
			for lane, x := range []GPVirtual{first, second} {
				from, to := indexed(src, x, uint8(width), 0), indexed(dst, i, uint8(width), width*(pair+lane))
				if width == 4 {
					MOVL(from, x.As32())
					MOVL(x.As32(), to)
				} else {
					MOVQ(from, x)
					MOVQ(x, to)
				}
			}
		}
	})
	RET()
}

func gatherFew() {
	TEXT("gatherFewAVX2", NOSPLIT, "func(dst []int32, src *[16]int32, rows []int32)")
	Doc("gatherFewAVX2 holds all of src in two registers.")
	Pragma("noescape")
	dst, _ := slice("dst")
	rows, n := slice("rows")
	src, low, high := number("src"), YMM(), YMM()
	VMOVDQU(at(src, 0), low)
	VMOVDQU(at(src, 32), high)
	eachEight(n, func(i GPVirtual) {
		indexes, fromLow, fromHigh := YMM(), YMM(), YMM()
		VMOVDQU(indexed(rows, i, 4, 0), indexes)
		VPERMD(low, indexes, fromLow)
		VPERMD(high, indexes, fromHigh)
		VPSLLD(U8(28), indexes, indexes)
		VBLENDVPS(indexes, fromHigh, fromLow, fromLow)
		VMOVDQU(fromLow, indexed(dst, i, 4, 0))
	})
	RET()
}

func markRunEnds(width int) {
	name := fmt.Sprintf("markRunEnds%dAVX2", 8*width)
	TEXT(name, NOSPLIT, fmt.Sprintf("func(ends []uint64, values []int%d)", 8*width))
	Doc(name + " reads one value past the end.")
	Pragma("noescape")
	ends, _ := slice("ends")
	values, n := slice("values")
	eachEight(n, func(i GPVirtual) {
		same, v, eight := GP64(), YMM(), indexed(values, i, uint8(width), 0)
		if width == 4 {
			VMOVDQU(eight, v)
			VPCMPEQD(eight.Offset(4), v, v)
			VMOVMSKPS(v, same.As32())
		} else {
			inHalves(func(four Mem) Register {
				VMOVDQU(four, v)
				VPCMPEQQ(four.Offset(8), v, v)
				return v
			})(eight, same.As32())
		}
		NOTL(same.As32())
		ORB(same.As8(), at(ends, 0))
		INCQ(ends)
	})
	RET()
}

func selectBits() {
	TEXT("selectBitsAVX2", NOSPLIT, "func(out, values []int32, set []uint64) int")
	Doc("selectBitsAVX2 takes as many bits as there are values, which it does not read.")
	Pragma("noescape")
	set, _ := slice("set")
	selecting(4, func(_ Mem, passed Register) {
		MOVBLZX(at(set, 0), passed)
		INCQ(set)
	})
}

func repeatRuns() {
	TEXT("repeatRunsAVX2", NOSPLIT, "func(dst, src []int32, ends []uint64) int")
	Doc("repeatRunsAVX2 returns how many runs have ended. It reads eight values from the run that it has come to.")
	Pragma("noescape")
	dst, n := slice("dst")
	src, _ := slice("src")
	ends, _ := slice("ends")
	taken, ranks := GP64(), addressOf("bitsBelow")
	XORL(taken.As32(), taken.As32())
	eachEight(n, func(i GPVirtual) {
		eight, from := GP64(), YMM()
		MOVBLZX(at(ends, 0), eight.As32())
		INCQ(ends)
		VPMOVZXBD(indexed(ranks, eight, 8, 0), from)
		VPERMD(indexed(src, taken, 4, 0), from, from)
		VMOVDQU(from, indexed(dst, i, 4, 0))
		POPCNTL(eight.As32(), eight.As32())
		ADDQ(eight, taken)
	})
	Store(taken, ReturnIndex(0))
	RET()
}

// probe compares four slots at once with a row's tag above zeros. The first half of a slot to be equal is the low one
// of an empty slot, or the high one of a slot with that tag. So only a search of more than four slots takes a branch.
func probe(inserts bool) {
	name := map[bool]string{false: "findAVX2", true: "insertAVX2"}[inserts]
	TEXT(name, NOSPLIT, "func(slots, cursors []uint64, rows, ids, found, fresh []int32, last int) int")
	Doc(name + " is Search.Step for some rows, and returns how many have found a slot.")
	Pragma("noescape")
	slots, mask := slice("slots")
	rows, end := slice("rows")
	cursors, _ := slice("cursors")
	ids, _ := slice("ids")
	found, _ := slice("found")
	fresh, _ := slice("fresh")
	last, tags, stop := number("last"), YMM(), AllocLocal(8)
	DECQ(mask)
	LEAQ(indexed(rows, end, 4, 0), end)
	MOVQ(end, stop)
	VPCMPEQD(tags, tags, tags)
	VPSLLQ(U8(32), tags, tags)

	Label("row")
	row, bucket, equal, window, wanted, v := GP64(), GP64(), GP64(), GP64(), YMM(), YMM()
	MOVL(at(rows, 0), row.As32())
	cursor := indexed(cursors, row, 8, 0)
	MOVL(cursor, bucket.As32())
	VPBROADCASTQ(cursor, wanted)
	VPAND(tags, wanted, wanted)
	Label("search")
	ANDQ(mask, bucket)
	Comment("The last three slots are looked at in the window of the last four, less the slots before them.")
	LEAQ(at(mask, -3), window)
	CMPQ(bucket, window)
	CMOVQLT(bucket, window)
	VPCMPEQD(indexed(slots, window, 8, 0), wanted, v)
	VMOVMSKPS(v, equal.As32())
	NEGQ(window)
	ADDQ(bucket, window)
	ADDL(window.As32(), window.As32())
	SHRXL(window.As32(), equal.As32(), equal.As32())
	TZCNTL(equal.As32(), equal.As32())
	JC(LabelRef("further"))
	MOVL(equal.As32(), window.As32())
	SHRL(U8(1), window.As32())
	ADDQ(window, bucket)
	ANDL(U8(1), equal.As32())
	slot := window
	if inserts {
		MOVQ(cursor, slot)
		SHRQ(U8(32), slot)
		SHLQ(U8(32), slot)
		LEAQ(indexed(slot, last, 1, 1), slot)
		TESTL(equal.As32(), equal.As32())
		CMOVQNE(indexed(slots, bucket, 8, 0), slot)
		MOVQ(slot, indexed(slots, bucket, 8, 0))
	} else {
		MOVL(indexed(slots, bucket, 8, 0), slot.As32())
	}
	DECL(slot.As32())
	MOVL(slot.As32(), indexed(ids, row, 4, 0))
	INCL(bucket.As32())
	MOVL(bucket.As32(), cursor)
	MOVL(row.As32(), at(found, 0))
	LEAQ(indexed(found, equal, 4, 0), found)
	if inserts {
		XORL(U8(1), equal.As32())
		MOVL(row.As32(), at(fresh, 0))
		LEAQ(indexed(fresh, equal, 4, 0), fresh)
		ADDQ(equal, last)
	}
	ADDQ(U8(4), rows)
	CMPQ(rows, stop)
	JB(LabelRef("row"))
	first, _ := slice("found")
	SUBQ(first, found)
	SHRQ(U8(2), found)
	Store(found, ReturnIndex(0))
	VZEROUPPER()
	RET()

	Label("further")
	SHRL(U8(1), window.As32())
	SUBQ(window, bucket)
	ADDQ(U8(4), bucket)
	JMP(LabelRef("search"))
}
