// Command _generate writes the package's assembly. It is a module of its own, so that Zarrow does not depend on avo.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	snappyElements()
	snappyParse()
	snappyWords()
	snappySequences()
	unpack()
	greatest()
	spread()
	repeats()
	gatherBits()
	widen()
	for _, width := range []int{4, 8} {
		selectRange(width)
		selectMembers(width)
		gather(width)
		sum(width)
		extent(width)
		markRunEnds(width)
		selectRangeWide(width)
		selectMembersWide(width)
		sumWide(width)
		extentWide(width)
	}
	gatherFew()
	selectBits()
	repeatRuns()
	countRunes()
	probe(false)
	probe(true)
	findPair()
	selectBitsWide()
	fold(false)
	fold(true)
	Generate()
}

func at(base Register, disp int) Mem { return Mem{Base: base, Disp: disp} }

func indexed(base, index Register, scale uint8, disp int) Mem {
	return Mem{Base: base, Index: index, Scale: scale, Disp: disp}
}

func number(name string) GPVirtual {
	r := GP64()
	Load(Param(name), r)
	return r
}

// slice loads a parameter's address and length.
func slice(name string) (base, length GPVirtual) {
	base, length = GP64(), GP64()
	Load(Param(name).Base(), base)
	Load(Param(name).Len(), length)
	return base, length
}

func copyOf(r Register) GPVirtual {
	c := GP64()
	MOVQ(r, c)
	return c
}

// addressOf finds a table that the package's Go code fills.
func addressOf(table string) GPVirtual {
	r := GP64()
	LEAQ(NewDataAddr(Symbol{Name: "·" + table}, 0), r)
	return r
}
