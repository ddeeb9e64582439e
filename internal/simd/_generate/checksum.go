package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const foldLane, foldStep = 32, 256

// fold keeps 256 bytes that have the CRC of all that it has read, and takes the CRC of those at the end.
func fold(copies bool) {
	pointers := foldSignature(copies)
	end, crc := number("n"), number("crc")
	ADDQ(pointers[0], end)
	factors, start, sums := YMM(), YMM(), make([]VecVirtual, foldStep/foldLane)
	VBROADCASTI128(at(number("factors"), 0), factors)
	VMOVD(crc.As32(), start.AsX())
	readStep(pointers, func(i int, next VecVirtual) { sums[i] = next })
	VPXOR(start, sums[0], sums[0]) // which is what it means to go on from a CRC
	Label("loop")
	readStep(pointers, func(i int, next VecVirtual) {
		high := YMM()
		VPCLMULQDQ(U8(0x11), factors, sums[i], high)
		VPCLMULQDQ(U8(0x00), factors, sums[i], sums[i])
		VPXOR(next, high, high)
		VPXOR(high, sums[i], sums[i])
	})
	CMPQ(pointers[0], end)
	JB(LabelRef("loop"))

	rest := AllocLocal(foldStep)
	for i, sum := range sums {
		VMOVDQU(sum, rest.Offset(i*foldLane))
	}
	XORQ(crc, crc)
	for i := 0; i < foldStep; i += 8 {
		CRC32Q(rest.Offset(i), crc)
	}
	Store(crc, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// foldSignature returns the source and then the destination, if there is one.
func foldSignature(copies bool) []GPVirtual {
	if copies {
		TEXT("foldAndCopy", NOSPLIT, "func(crc uint64, src *byte, n int, factors *[2]uint64, dst *byte) uint64")
		Doc("foldAndCopy is fold, and copies the bytes to dst.")
		Pragma("noescape")
		return []GPVirtual{number("src"), number("dst")}
	}
	TEXT("fold", NOSPLIT, "func(crc uint64, src *byte, n int, factors *[2]uint64) uint64")
	Doc("fold carries a CRC32C, without its inversions, over n bytes. n is a multiple of 256, and at least 512.")
	Pragma("noescape")
	return []GPVirtual{number("src")}
}

// readStep passes on the next lanes of the source, copies them to any destination, and moves both on.
func readStep(pointers []GPVirtual, use func(i int, next VecVirtual)) {
	const line, ahead = 64, 2048
	for i := range foldStep / foldLane {
		next, offset := YMM(), i*foldLane
		VMOVDQU(at(pointers[0], offset), next)
		for j, p := range pointers {
			if offset%line == 0 {
				PREFETCHT0(at(p, ahead+offset))
			}
			if j > 0 {
				VMOVDQU(next, at(p, offset))
			}
		}
		use(i, next)
	}
	for _, p := range pointers {
		ADDQ(U32(foldStep), p)
	}
}
