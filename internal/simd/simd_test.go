package simd

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
)

// agree runs f with each kind of assembly that the processor has, and with the twin.
func agree[T any](t *testing.T, what string, f func() T) {
	t.Helper()
	if !enabled {
		t.Skip("this processor runs only the plain Go")
	}
	defer func(wasWide bool) { enabled, wide = true, wasWide }(wide)
	fast := map[string]T{}
	if wide {
		fast["AVX-512"] = f()
	}
	wide = false
	fast["AVX2"] = f()
	enabled = false
	plain := f()
	for name, result := range fast {
		if !reflect.DeepEqual(result, plain) {
			t.Fatalf("%s: %s gives %.80v, and its twin %.80v", what, name, result, plain)
		}
	}
}

// near returns a number close to one at which some arithmetic wraps around.
func near(r *rand.Rand) int64 {
	edges := []int64{0, 0, 1 << 32, math.MinInt32, math.MaxInt32, math.MinInt64, math.MaxInt64}
	return edges[r.IntN(len(edges))] + r.Int64N(200) - 100
}

func checkSelections[T Word](t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		values, a, b, size := make([]T, r.IntN(70)), near(r), near(r), r.Uint64N(150)
		for i := range values {
			values[i] = T(near(r))
		}
		set := []uint64{r.Uint64(), r.Uint64(), r.Uint64()}
		set[size/64] &^= 1 << (size % 64)
		agree(t, "SelectRange", func() []int32 {
			return SelectRange(make([]int32, len(values)), values, min(a, b), max(a, b))
		})
		agree(t, "SelectMembers", func() []int32 {
			return SelectMembers(make([]int32, len(values)), values, set, a, size)
		})
	}
}

func TestSelections(t *testing.T) {
	checkSelections[int32](t)
	checkSelections[int64](t)
}

func TestUnpackAndGreatest(t *testing.T) {
	packed := make([]byte, 5*32+UnpackSlack)
	_, _ = rand.NewChaCha8([32]byte{}).Read(packed)
	for width := 1; width <= 32; width++ {
		unpacked := func() []int32 {
			values := make([]int32, 40)
			Unpack(values, packed, width)
			return values
		}
		agree(t, "Unpack", unpacked)
		values := unpacked()[:width]
		agree(t, "Greatest", func() uint32 { return Greatest(values) })
	}
}

func TestSpread(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		var present []uint64
		var src []int32
		n := r.IntN(400)
		for i := range n {
			if i%64 == 0 {
				present = append(present, r.Uint64()|r.Uint64()*r.Uint64N(2))
			}
			if present[i/64]>>(i%64)&1 != 0 {
				src = append(src, r.Int32())
			}
		}
		agree(t, "Spread", func() []int32 {
			dst := slices.Repeat([]int32{-1}, n)
			Spread(dst, src, present)
			return dst
		})
	}
}

func TestRepeats(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 500 {
		size, want, data := r.IntN(5), []int32(nil), []byte(nil)
		for range r.IntN(40) {
			count, value := r.IntN(17), r.Uint32()&(1<<(8*size)-1)
			want = append(want, slices.Repeat([]int32{int32(value)}, count)...)
			data = binary.LittleEndian.AppendUint32(append(data, byte(2*count)), value)[:len(data)+1+size]
		}
		data = append(data, []byte{3, 34}[r.IntN(2)], 0, 0, 0, 0) // a packed run, or one that is too long
		room := r.IntN(2*len(want) + 20)
		agree(t, "repeats", func() []int32 {
			dst := make([]int32, room)
			filled, used := Repeats(dst, data, size)
			if !slices.Equal(dst[:filled], want[:filled]) || (used != len(data)-5 && filled+16 <= room) {
				t.Fatalf("%x gives %v", data, dst[:filled])
			}
			return append(dst[:filled], int32(used))
		})
	}
}

func TestGatherBitsAndWiden(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	set := []uint64{r.Uint64(), r.Uint64(), r.Uint64(), r.Uint64()}
	for n := range 65 {
		indexes, offset := make([]int32, n), r.IntN(100)
		for i := range indexes {
			indexes[i] = int32(r.IntN(256) - offset)
		}
		agree(t, "bits", func() uint64 { return GatherBits(set, offset, indexes) })
		agree(t, "widening", func() []int64 {
			wide := make([]int64, n)
			Widen(wide, indexes)
			return wide
		})
	}
}

func TestIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	text := func(n int) (s []byte) {
		for range n {
			s = append(s, "abc\xff"[r.IntN(4)])
		}
		return s
	}
	for range 5000 {
		if s, part := text(r.IntN(200)), text(r.IntN(7)); Index(s, part) != bytes.Index(s, part) {
			t.Fatalf("%q is at %d in %q", part, Index(s, part), s)
		}
	}
}

// block makes up elements of every kind, with the lengths and offsets of one of several sorts of data.
func block(r *rand.Rand) []byte {
	longest := []int{3, 8, 20, 64}[r.IntN(4)]
	body, size := []byte{0, 'x'}, 1
	for range r.IntN([]int{300, 5000}[r.IntN(20)/19]) { // Some take several windows.
		if n := 1 + r.IntN(longest); r.IntN(5) > 0 {
			if n > longLiteral {
				n += r.IntN(100)
				body = append(body, longLiteral<<2, byte(n-1))
			} else {
				body = append(body, byte(n-1)<<2)
			}
			for range n {
				body = append(body, byte(r.IntN(12)))
			}
			size += n
		}
		length := 1 + r.IntN([]int{longest, 64}[r.IntN(8)/7])
		offset := min([]int{8, 1 + r.IntN(70), 1 + r.IntN(size)}[r.IntN(3)], size, 1<<16-1)
		size += length
		switch {
		case 4 <= length && length < 12 && offset < 1<<11 && r.IntN(2) == 0:
			body = append(body, byte(offset>>8<<5|(length-4)<<2|shortCopy), byte(offset))
		case r.IntN(30) > 0:
			body = binary.LittleEndian.AppendUint16(append(body, byte((length-1)<<2|mediumCopy)), uint16(offset))
		default:
			body = binary.LittleEndian.AppendUint32(append(body, byte((length-1)<<2|longCopy)), uint32(offset))
		}
	}
	return append(binary.AppendUvarint(nil, uint64(size)), body...)
}

// checkSnappy reports whether the assembly took the block. If so its twin must agree, and either way it must keep
// within dst.
func checkSnappy(t *testing.T, src []byte) bool {
	const margin = 128
	size, err := s2.DecodedLen(src)
	if err != nil || size > 1<<20 {
		return false
	}
	space := make([]byte, margin+size+margin)
	dst := space[margin:][:size]
	taken := decodeSnappyFast(dst, src)
	if want, err := s2.Decode(nil, src); taken && (err != nil || !bytes.Equal(dst, want)) {
		t.Fatalf("%x is decoded otherwise by the twin, which says %v", src, err)
	}
	clear(dst)
	if bytes.Count(space, []byte{0}) != len(space) {
		t.Fatalf("%x is decoded past its ends", src)
	}
	return taken
}

func TestSnappy(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		src := block(r)
		if !checkSnappy(t, src) && enabled {
			t.Fatalf("%x is refused", src)
		}
		src[r.IntN(len(src))] = byte(r.Uint32())
		checkSnappy(t, src)
	}
}

func FuzzSnappy(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(block(rand.New(rand.NewPCG(seed, 3))))
	}
	f.Fuzz(func(t *testing.T, src []byte) { checkSnappy(t, src) })
}

func TestChecksum(t *testing.T) {
	r, data := rand.New(rand.NewPCG(1, 1)), make([]byte, 10_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for length := range 3000 {
		before, part := r.Uint32(), data[r.IntN(len(data)-length):][:length]
		agree(t, "Checksum", func() uint32 { return Checksum(before, part) })
		copied := make([]byte, length+1)
		if CopyChecksum(before, copied, part) != Checksum(before, part) ||
			!bytes.Equal(copied, append(slices.Clip(part), 0)) {
			t.Fatalf("CopyChecksum differs on %d bytes", length)
		}
	}
}

// BenchmarkKernels shows what each kind of assembly gains on this processor.
func BenchmarkKernels(b *testing.B) {
	defer func(wasEnabled, wasWide bool) { enabled, wide = wasEnabled, wasWide }(enabled, wide)
	r, values, out, set := rand.New(rand.NewPCG(3, 3)), make([]int64, 2048), make([]int32, 2048), make([]uint64, 2048)
	for i := range values {
		values[i], set[i] = r.Int64N(1<<16), r.Uint64()>>1
	}
	kinds := []string{"Go"}
	if enabled {
		kinds = append(kinds, "AVX2")
	}
	if wide {
		kinds = append(kinds, "AVX-512")
	}
	for name, kernel := range map[string]func(){
		"SelectRange":   func() { SelectRange(out, values, 1000, 30_000) },
		"SelectMembers": func() { SelectMembers(out, values, set, 0, 1<<16-1) },
		"SelectBits":    func() { SelectBits(out, set) },
		"Sum":           func() { Sum(values) },
		"Extent":        func() { Extent(values) },
	} {
		for _, kind := range kinds {
			enabled, wide = kind != "Go", kind == "AVX-512"
			b.Run(name+"/"+kind, func(b *testing.B) {
				for b.Loop() {
					kernel()
				}
			})
		}
	}
}
