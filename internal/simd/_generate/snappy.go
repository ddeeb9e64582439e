package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// snappy writes a decoder of two loops. A column of 64-bit numbers leaves the compressor as a few new bytes and a copy
// for each value, which the first is made for. Wherever that finds little to do, the second gets a longer turn.
func snappy() {
	TEXT("snappyAVX2", NOSPLIT, "func(dst, src []byte, d, s, dEnd, sEnd int) (dNext, sNext int)")
	Doc(
		"snappyAVX2 decodes from src[s] to dst[d] while both are below their ends. It stops at a long literal, a " +
			"four-byte offset or a fault.",
	)
	Pragma("noescape")
	s := stream{
		dst: GP64(), out: number("d"), outEnd: GP64(), in: number("s"), inEnd: number("sEnd"),
		tags: addressOf("snappyTags"),
	}
	src := Load(Param("src").Base(), GP64())
	Load(Param("dst").Base(), s.dst)
	ADDQ(src, s.in)
	ADDQ(src, s.inEnd)
	turn, began := AllocLocal(8), AllocLocal(8)
	MOVQ(U32(0), turn)

	Label("again")
	Load(Param("dEnd"), s.outEnd)
	MOVQ(s.out, began)
	s.words()

	Label("missed")
	const worthwhile, longestTurn = 32, 1 << 16
	progress, length, least := copyOf(s.out), GP64(), GP64()
	MOVQ(turn, length)
	LEAQ(indexed(length, length, 1, 1), length)
	ANDQ(U32(longestTurn-1), length)
	MOVL(U32(1), least.As32())
	SUBQ(began, progress)
	CMPQ(progress, U8(worthwhile))
	CMOVQCC(least, length)
	MOVQ(length, turn)
	ADDQ(s.out, length)
	CMPQ(length, s.outEnd)
	CMOVQLT(length, s.outEnd)
	s.elements()

	Label("done")
	SUBQ(Load(Param("src").Base(), GP64()), s.in)
	Store(s.out, ReturnIndex(0))
	Store(s.in, ReturnIndex(1))
	VZEROUPPER()
	RET()
}

// stream is a decoder's registers. It may start an element only while out and in are below their ends.
type stream struct{ dst, out, outEnd, in, inEnd, tags GPVirtual }

func (s stream) leaveAtEnd(to LabelRef) {
	CMPQ(s.in, s.inEnd)
	JAE(to)
	CMPQ(s.out, s.outEnd)
	JGE(to)
}

// The fields of a snappyTag.
func (s stream) field(tag Register, n int) Mem { return indexed(s.tags, tag, 8, 2*n) }

const maskField, offsetField, lengthField = 0, 1, 2

// decode gives an element's length and offset. following holds the bytes after its tag.
func (s stream) decode(tag Register, following Mem) (length, offset GPVirtual) {
	length, offset = GP64(), GP64()
	part := GP32()
	MOVWLZX(following, offset.As32())
	ANDL(s.field(tag, maskField), offset.As32())
	MOVWLZX(s.field(tag, offsetField), part)
	ADDL(part, offset.As32())
	MOVL(s.field(tag, lengthField), length.As32())
	return length, offset
}

// words decodes pairs of a literal and a copy that make at most eight bytes, or repeats of eight.
func (s stream) words() {
	Label("words")
	s.leaveAtEnd("done")
	word, bits, tag, count := GP64(), GP64(), GP64(), GP64()
	MOVQ(at(s.in, 0), word)
	MOVBLZX(at(s.in, 0), bits.As32())
	Comment(
		"A literal's tag is four times one less than its length. After one of up to six bytes, the word has the " +
			"next tag too.",
	)
	RORXL(U8(2), bits.As32(), count.As32())
	CMPL(count.As32(), U8(5))
	JA(LabelRef("missed"))
	LEAL(indexed(bits, bits, 1, 0), bits.As32())
	SHRQ(U8(8), word)
	ADDL(U8(8), bits.As32())
	SHRXQ(bits, word, tag)
	kind := copyOf(tag)
	ANDL(U8(3), kind.As32())
	JZ(LabelRef("missed"))
	MOVBLZX(tag.As8(), tag.As32())
	length, offset := s.decode(tag, indexed(s.in, count, 1, 3))
	LEAL(indexed(length, count, 1, 1), length.As32())
	from := copyOf(s.out)
	SUBQ(offset, from)
	JB(LabelRef("missed"))
	MOVQ(indexed(s.dst, from, 1, 0), from)
	XORQ(from, word)
	BZHIQ(bits, word, word)
	XORQ(from, word)
	CMPL(length.As32(), U8(8))
	JA(LabelRef("repeats"))
	CMPL(offset.As32(), length.As32())
	JB(LabelRef("missed"))
	Label("store")
	MOVQ(word, indexed(s.dst, s.out, 1, 0))
	ADDQ(length, s.out)
	LEAQ(indexed(s.in, count, 1, 3), s.in)
	ADDQ(kind, s.in)
	JMP(LabelRef("words"))

	Label("repeats")
	CMPL(offset.As32(), U8(8))
	JNE(LabelRef("missed"))
	repeated := broadcast(word, 8)
	VMOVDQU(repeated, indexed(s.dst, s.out, 1, 8))
	VMOVDQU(repeated, indexed(s.dst, s.out, 1, 40))
	JMP(LabelRef("store"))
}

// elements decodes short literals and copies, with no branch on which an element is.
func (s stream) elements() {
	tag, bytes := GP64(), YMM()
	MOVBLZX(at(s.in, 0), tag.As32())
	Label("elements")
	s.leaveAtEnd("again")
	length, offset := s.decode(tag, at(s.in, 1))
	Comment(
		"Both places where the next tag may be are read, since waiting for one load after another is what takes the " +
			"time.",
	)
	kind, size, afterLiteral, from, literal := copyOf(tag), copyOf(tag), GP64(), copyOf(s.out), GP64()
	SHRL(U8(2), size.As32())
	MOVBLZX(indexed(s.in, size, 1, 2), afterLiteral.As32())
	INCL(size.As32())
	SUBQ(offset, from)
	JB(LabelRef("done"))
	ADDQ(s.dst, from)
	LEAQ(at(s.in, 1), literal)
	ANDL(U8(3), kind.As32())
	MOVBLZX(indexed(s.in, kind, 1, 1), tag.As32())
	CMOVLEQ(afterLiteral.As32(), tag.As32())
	CMOVLEQ(size.As32(), kind.As32())
	CMOVQEQ(literal, from)
	CMPL(offset.As32(), length.As32())
	JB(LabelRef("overlap"))
	VMOVDQU(at(from, 0), bytes)
	VMOVDQU(bytes, indexed(s.dst, s.out, 1, 0))
	CMPL(length.As32(), U8(32))
	JA(LabelRef("long"))
	advance := func() {
		LEAQ(indexed(literal, kind, 1, 0), s.in)
		ADDQ(length, s.out)
		JMP(LabelRef("elements"))
	}
	advance()

	Label("long")
	VMOVDQU(at(from, 32), bytes)
	VMOVDQU(bytes, indexed(s.dst, s.out, 1, 32))
	advance()

	Label("overlap")
	CMPL(length.As32(), U8(64))
	JA(LabelRef("done"))
	TESTL(offset.As32(), offset.As32())
	JZ(LabelRef("done"))
	CMPL(offset.As32(), U8(16))
	JA(LabelRef("inSteps"))
	SHLL(U8(6), offset.As32())
	ADDQ(addressOf("snappyPatterns"), offset)
	VBROADCASTI128(at(from, 0), bytes)
	for disp := 0; disp < 64; disp += 32 {
		repeated := YMM()
		VPSHUFB(at(offset, disp), bytes, repeated)
		VMOVDQU(repeated, indexed(s.dst, s.out, 1, disp))
	}
	advance()

	Label("inSteps")
	for disp := 0; disp < 64; disp += 16 {
		VMOVDQU(at(from, disp), bytes.AsX())
		VMOVDQU(bytes.AsX(), indexed(s.dst, s.out, 1, disp))
	}
	advance()
}
