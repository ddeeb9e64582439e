package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// snappyElements writes the loop that takes one element at a time.
func snappyElements() {
	TEXT("snappyElementsAVX2", NOSPLIT, "func(dst, src []byte, d, s, dEnd, sEnd int) (dNext, sNext int)")
	Doc(
		"snappyElementsAVX2 decodes from src[s] to dst[d] while both are below their ends. It stops at a long " +
			"literal, a four-byte offset or a fault.",
	)
	Pragma("noescape")
	s := stream{
		dst: GP64(), out: number("d"), outEnd: number("dEnd"), in: number("s"), inEnd: number("sEnd"),
		tags: addressOf("snappyTags"),
	}
	src := Load(Param("src").Base(), GP64())
	Load(Param("dst").Base(), s.dst)
	ADDQ(src, s.in)
	ADDQ(src, s.inEnd)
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

// elements decodes short literals and copies, with no branch on which an element is.
func (s stream) elements() {
	tag, bytes := GP64(), YMM()
	MOVBLZX(at(s.in, 0), tag.As32())
	Label("elements")
	CMPQ(s.in, s.inEnd)
	JAE(LabelRef("done"))
	CMPQ(s.out, s.outEnd)
	JGE(LabelRef("done"))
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
