package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func fold(copies bool) {
	const lane, step, line, ahead = 32, 256, 64, 2048
	var dst GPVirtual
	if copies {
		TEXT("foldAndCopy", NOSPLIT, "func(rest *[256]byte, data []byte, factors *[2]uint64, dst *byte)")
		Doc("foldAndCopy is fold, and copies data to dst.")
		Pragma("noescape")
		dst = number("dst")
	} else {
		TEXT("fold", NOSPLIT, "func(rest *[256]byte, data []byte, factors *[2]uint64)")
		Doc("fold replaces rest by as many bytes that have the CRC of rest and then data, whose length is a positive multiple of 256.")
		Pragma("noescape")
	}
	rest := number("rest")
	data, end := slice("data")
	factors, sums := YMM(), make([]VecVirtual, step/lane)
	VBROADCASTI128(at(number("factors"), 0), factors)
	ADDQ(data, end)
	for i := range sums {
		sums[i] = YMM()
		VMOVDQU(at(rest, i*lane), sums[i])
	}
	Label("loop")
	for i, sum := range sums {
		high, next := YMM(), YMM()
		if i*lane%line == 0 {
			PREFETCHT0(at(data, ahead+i*lane))
			if copies {
				PREFETCHT0(at(dst, ahead+i*lane))
			}
		}
		VMOVDQU(at(data, i*lane), next)
		if copies {
			VMOVDQU(next, at(dst, i*lane))
		}
		VPCLMULQDQ(U8(0x11), factors, sum, high)
		VPCLMULQDQ(U8(0x00), factors, sum, sum)
		VPXOR(next, high, high)
		VPXOR(high, sum, sum)
	}
	if copies {
		ADDQ(U32(step), dst)
	}
	ADDQ(U32(step), data)
	CMPQ(data, end)
	JB(LabelRef("loop"))
	for i, sum := range sums {
		VMOVDQU(sum, at(rest, i*lane))
	}
	VZEROUPPER()
	RET()
}
