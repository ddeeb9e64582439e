package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A snappyWindow is four arrays, with an entry for each place.
const (
	windowSize = 2048
	// A step is the bytes that a sequence takes, of which literals has those of its literal.
	stepsAt    = 0
	literalsAt = windowSize
	// A length is the bytes that it makes in all, or 255 where no sequence begins.
	lengthsAt = 2 * windowSize
	// An offset has two bytes.
	offsetsAt = 3 * windowSize
)

var windowType = fmt.Sprintf("*[%d]byte", offsetsAt+2*windowSize)

// byteConstant returns 32 bytes in memory, since there are too few registers for all that parsing needs.
func byteConstant(name string, at func(i int) uint8) Mem {
	data := GLOBL("snappy"+name, RODATA|NOPTR)
	for word := 0; word < 32; word += 8 {
		var value uint64
		for i := range 8 {
			value |= uint64(at(word+i)) << (8 * i)
		}
		DATA(word, U64(value))
	}
	return data
}

func repeatedByte(name string, value uint8) Mem {
	return byteConstant(name, func(int) uint8 { return value })
}

// apply returns a new register with the result of an instruction.
func apply(instruction func(...Op), second, first Op) VecVirtual {
	result := YMM()
	instruction(second, first, result)
	return result
}

// plain gives an instruction of three operands the form that apply takes.
func plain(instruction func(a, b, c Op)) func(...Op) {
	return func(operands ...Op) { instruction(operands[0], operands[1], operands[2]) }
}

func load(from Mem) VecVirtual {
	bytes := YMM()
	VMOVDQU(from, bytes)
	return bytes
}

// snappyParse writes the pass that fills a snappyWindow, 32 places at a time.
func snappyParse() {
	zero, one, two := repeatedByte("Zero", 0), repeatedByte("One", 1), repeatedByte("Two", 2)
	three, four, seven := repeatedByte("Three", 3), repeatedByte("Four", 4), repeatedByte("Seven", 7)
	sixBits := repeatedByte("SixBits", 0x3f)
	// A shuffle gives zero for an index whose high bit is set, so each of these reaches 16 of the next 32 bytes.
	nearPlaces := byteConstant("NearPlaces", func(i int) uint8 { return uint8(i%16 + 0x70) })
	farPlaces := byteConstant("FarPlaces", func(i int) uint8 { return uint8(i%16 - 16) })

	TEXT("snappyParseAVX2", NOSPLIT, "func(w "+windowType+", src []byte)")
	Doc("snappyParseAVX2 fills the window for src, which is not empty. It reads up to 50 bytes past its end.")
	Pragma("noescape")
	window, i := number("w"), GP64()
	src, size := slice("src")
	XORL(i.As32(), i.As32())
	and, or, andNot := plain(VPAND), plain(VPOR), plain(VPANDN)
	count := func(tag Op) Op { return apply(and, sixBits, apply(VPSRLW, U8(2), tag)) }

	Label("loop")
	first := load(indexed(src, i, 1, 0))
	isLiteral := apply(VPCMPEQB, zero, apply(and, three, first))
	literals := apply(and, isLiteral, apply(VPADDB, one, count(first)))
	VMOVDQU(literals, indexed(window, i, 1, literalsAt))
	skipped := apply(VPSUBB, isLiteral, literals)
	near, far := apply(VPADDB, nearPlaces, skipped), apply(VPADDB, farPlaces, skipped)
	ofCopy := func(n int) Op {
		return apply(or,
			apply(VPSHUFB, near, load(indexed(src, i, 1, n))),
			apply(VPSHUFB, far, load(indexed(src, i, 1, n+16))))
	}
	tag := ofCopy(0)
	kind := apply(and, three, tag)
	VMOVDQU(apply(VPADDB, one, apply(VPADDB, kind, skipped)), indexed(window, i, 1, stepsAt))

	isShort, length, high := apply(VPCMPEQB, one, kind), YMM(), YMM()
	stated := count(tag)
	VPBLENDVB(isShort, apply(VPADDB, four, apply(and, seven, stated)), apply(VPADDB, one, stated), length)
	isCopy := apply(or, isShort, apply(VPCMPEQB, two, kind))
	isSequence := apply(andNot, isCopy, apply(VPCMPGTB, seven, literals))
	lengths := apply(or, apply(VPCMPEQB, zero, isSequence), apply(VPADDB, literals, length))
	VMOVDQU(lengths, indexed(window, i, 1, lengthsAt))

	VPBLENDVB(isShort, apply(and, seven, apply(VPSRLW, U8(5), tag)), ofCopy(2), high)
	low := ofCopy(1)
	for half, interleave := range []func(...Op){VPUNPCKLBW, VPUNPCKHBW} {
		offsets := apply(interleave, high, low)
		VMOVDQU(offsets.AsX(), indexed(window, i, 2, offsetsAt+16*half))
		VEXTRACTI128(U8(1), offsets, indexed(window, i, 2, offsetsAt+16*half+32))
	}
	ADDQ(U8(32), i)
	CMPQ(i, size)
	JB(LabelRef("loop"))
	VZEROUPPER()
	RET()
}

// sequence is the registers of a loop over a snappyWindow, with what they hold of the current sequence.
type sequence struct {
	window, src, i, size, dst, out, outEnd GPVirtual
	// from is as far before out as the copy's offset says, and word holds the literal.
	step, literals, length, offset, from, word GPVirtual
}

// startSequences begins a function, and then its loop.
func startSequences(name, doc string) sequence {
	TEXT(name, NOSPLIT, "func(w "+windowType+", dst, src []byte, d, s int) (dNext, sNext int)")
	Doc(name + " decodes from src[s] to dst[d] " + doc + " It passes the ends of both by up to 128 bytes.")
	Pragma("noescape")
	s := sequence{window: number("w"), i: number("s"), out: number("d")}
	s.src, s.size = slice("src")
	s.dst, s.outEnd = slice("dst")
	ADDQ(s.dst, s.out)
	ADDQ(s.dst, s.outEnd)
	s.step, s.literals, s.length, s.offset, s.word = GP64(), GP64(), GP64(), GP64(), GP64()
	JMP(LabelRef("test"))

	Label("loop")
	MOVBLZX(indexed(s.window, s.i, 1, stepsAt), s.step.As32())
	MOVBLZX(indexed(s.window, s.i, 1, lengthsAt), s.length.As32())
	MOVWLZX(indexed(s.window, s.i, 2, offsetsAt), s.offset.As32())
	MOVBLZX(indexed(s.window, s.i, 1, literalsAt), s.literals.As32())
	MOVQ(indexed(s.src, s.i, 1, 1), s.word)
	s.from = copyOf(s.out)
	SUBQ(s.offset, s.from)
	CMPQ(s.from, s.dst)
	JB(LabelRef("done"))
	return s
}

// finish ends the loop and the function.
func (s sequence) finish() {
	Label("advance")
	ADDQ(s.step, s.i)
	ADDQ(s.length, s.out)
	Label("test")
	CMPQ(s.out, s.outEnd)
	JAE(LabelRef("done"))
	CMPQ(s.i, s.size)
	JB(LabelRef("loop"))
	Label("done")
	SUBQ(s.dst, s.out)
	Store(s.out, ReturnIndex(0))
	Store(s.i, ReturnIndex(1))
	VZEROUPPER()
	RET()
}

// longestSequence is a literal of seven bytes and a copy of 64.
const longestSequence = 71

// snappyWords writes the loop for a column of 64-bit numbers, each of which leaves the compressor as a few new bytes
// and a copy. It stores whole words, since a load that spans two recent stores must wait for both.
func snappyWords() {
	s := startSequences("snappyWordsAVX2", "while each sequence makes at most a word, or repeats one.")
	copied := GP64()
	SHLL(U8(3), s.literals.As32())
	MOVQ(I32(-1), copied)
	SHLXQ(s.literals, copied, copied)
	ANDNQ(s.word, copied, s.word)
	ANDQ(at(s.from, 0), copied)
	ORQ(copied, s.word)
	CMPL(s.length.As32(), U8(8))
	JA(LabelRef("repeats"))
	CMPL(s.offset.As32(), s.length.As32())
	JB(LabelRef("done"))
	Label("store")
	MOVQ(s.word, at(s.out, 0))
	s.finish()

	Label("repeats")
	CMPL(s.offset.As32(), U8(8))
	JNE(LabelRef("done"))
	CMPL(s.length.As32(), U8(longestSequence))
	JA(LabelRef("done"))
	repeated := broadcast(s.word, 8)
	VMOVDQU(repeated, at(s.out, 8))
	VMOVDQU(repeated, at(s.out, 40))
	JMP(LabelRef("store"))
}

// snappySequences writes the loop for text.
func snappySequences() {
	s := startSequences("snappySequencesAVX2", "while no copy overlaps its source.")
	move := func(bytes VecVirtual, disp int) {
		VMOVDQU(indexed(s.from, s.literals, 1, disp), bytes)
		VMOVDQU(bytes, indexed(s.out, s.literals, 1, disp))
	}
	CMPL(s.offset.As32(), s.length.As32())
	JB(LabelRef("done"))
	MOVQ(s.word, at(s.out, 0))
	move(YMM(), 0)
	CMPL(s.length.As32(), U8(32))
	JA(LabelRef("long"))
	s.finish()

	Label("long")
	CMPL(s.length.As32(), U8(longestSequence))
	JA(LabelRef("done"))
	move(YMM(), 32)
	JMP(LabelRef("advance"))
}
