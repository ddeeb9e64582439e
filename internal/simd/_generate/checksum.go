package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func fold() {
	const lane, step, ahead, xorOfThree = 64, 256, 2048, 0x96
	TEXT("foldAVX512", NOSPLIT, "func(rest *[256]byte, data []byte, factors *[2]uint64)")
	Doc("foldAVX512 replaces rest by as many bytes that have the CRC of rest and then data, whose length is a positive multiple of 256.")
	Pragma("noescape")
	rest := number("rest")
	data, end := slice("data")
	factors, sums := ZMM(), []VecVirtual{ZMM(), ZMM(), ZMM(), ZMM()}
	VBROADCASTI32X4(at(number("factors"), 0), factors)
	ADDQ(data, end)
	for i, sum := range sums {
		VMOVDQU64(at(rest, i*lane), sum)
	}
	Label("loop")
	for i, sum := range sums {
		high := ZMM()
		PREFETCHT0(at(data, ahead+i*lane))
		VPCLMULQDQ(U8(0x11), factors, sum, high)
		VPCLMULQDQ(U8(0x00), factors, sum, sum)
		VPTERNLOGQ(U8(xorOfThree), at(data, i*lane), high, sum)
	}
	ADDQ(U32(step), data)
	CMPQ(data, end)
	JB(LabelRef("loop"))
	for i, sum := range sums {
		VMOVDQU64(sum, at(rest, i*lane))
	}
	VZEROUPPER()
	RET()
}
