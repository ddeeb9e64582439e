package function

import (
	"bytes"
	encoding "encoding/binary"
	"runtime/debug"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/meter"
	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/internal/vector"
)

// maxText bounds what one call may build for one batch. A value is built before it is reserved, so this is a share
// of what the process may have.
var maxText = sync.OnceValue(func() int {
	return int(min(max(memory.Size(debug.SetMemoryLimit(-1))/4, 64*memory.MB), memory.GB))
})

// smallText is how long a batch's results may grow before makeRoom must be asked.
const smallText = 1 << 20

// makeRoom lets the results for a batch of some rows take so many bytes, and as much again while they grow.
func makeRoom(account *meter.Account, bytes, rows int) error {
	if err := account.Admit(int64(bytes), rows); err != nil {
		return err
	}
	if bytes > maxText() {
		return textTooLong()
	}
	return account.Hold(2 * int64(bytes))
}

func hasOverlongText(v *vector.Vector) bool {
	for i := 0; len(v.Data) > maxText() && i < len(v.Offsets)-1; i++ {
		if v.Offsets[i+1]-v.Offsets[i] > int64(maxText()) {
			return true
		}
	}
	return false
}

func textTooLong() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded,
		"a function's text results exceed %s for one batch of rows",
		memory.Size(maxText()),
	).
		WithHint("The limit rises with --memory, up to 1GB.")
}

var littleEndian = encoding.LittleEndian

type vectors = []*vector.Vector

func init() {
	define("||", of(text, text), text, 0, bindConcat)
	for _, name := range []string{"length", "char_length", "character_length"} {
		define(name, of(text), int4, CannotFail, measure(simd.CountRunes))
	}
	define("octet_length", of(types.Char), int4, CannotFail, measure(func(s []byte) int { return len(s) }))
	for _, k := range of(text, types.Bytea) {
		define("bit_length", of(k), int4, CannotFail, measure(func(s []byte) int { return 8 * len(s) }))
		define("octet_length", of(k), int4, CannotFail, measure(func(s []byte) int { return len(s) }))
	}
	define("lower", of(text), text, CannotFail, lowerCase.bind)
	define("upper", of(text), text, CannotFail, upperCase.bind)
	for _, name := range []string{"substring", "substr"} {
		define(name, of(text, int4), text, CannotFail|brief, appending(substring))
		define(name, of(text, int4, int4), text, brief, appending(substring))
	}
	define("left", of(text, int4), text, CannotFail|brief, appending(left))
	define("right", of(text, int4), text, CannotFail|brief, appending(right))
	define("strpos", of(text, text), int4, CannotFail, rowwise(position))
	define("position", of(text, text), int4, CannotFail, rowwise(position))
	define("starts_with", of(text, text), types.Bool, CannotFail, rowwise(func(args vectors, i int) (uint8, error) {
		return truth(bytes.HasPrefix(args[0].Bytes(i), args[1].Bytes(i))), nil
	}))
	alias("starts_with", "^@")
	define("replace", of(text, text, text), text, 0, appending(replace))
	define("repeat", of(text, int4), text, 0, bindRepeat)
	for name, trim := range map[string]trimmer{
		"btrim": {bytes.Trim, bytes.TrimFunc},
		"ltrim": {bytes.TrimLeft, bytes.TrimLeftFunc},
		"rtrim": {bytes.TrimRight, bytes.TrimRightFunc},
	} {
		define(name, of(text), text, CannotFail, trimming(trim))
		define(name, of(text, text), text, CannotFail, trimming(trim))
	}
}

// bindConcat makes room for a long result before building it, and then in one step.
func bindConcat(bound []Arg, result types.Type) Kernel {
	account := accountOf(bound)
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		end := len(dst)
		for _, arg := range args {
			end += len(arg.Bytes(i))
		}
		if end > smallText {
			if err := makeRoom(account, end, args[0].Len); err != nil {
				return nil, err
			}
			dst = slices.Grow(dst, end-len(dst))
		}
		for _, arg := range args {
			if !arg.IsNull(i) {
				dst = append(dst, arg.Bytes(i)...)
			}
		}
		return dst, nil
	})(bound, result)
}

//go:noinline
func measure(f func([]byte) int) binder {
	return func(_ []Arg, result types.Type) Kernel {
		return func(out *vector.Vector, args vectors, n int) error {
			dst, strings := vector.Make[int32](out, result, n), args[0]
			for i := range dst {
				dst[i] = int32(f(strings.Bytes(i)))
			}
			return nil
		}
	}
}

// highBits are those that no ASCII byte has.
const highBits = 0x8080808080808080

// skip returns the byte offset of character n of s, counted from 0, kept within s.
func skip(s []byte, n int) int {
	offset := 0
	for ; n >= 8 && len(s)-offset >= 8 && littleEndian.Uint64(s[offset:])&highBits == 0; n -= 8 {
		offset += 8
	}
	for ; n > 0 && offset < len(s); n-- {
		_, size := utf8.DecodeRune(s[offset:])
		offset += size
	}
	return offset
}

func substring(dst []byte, args vectors, i int) ([]byte, error) {
	s, start := args[0].Bytes(i), int4At(args[1], i)-1
	s = s[skip(s, start):]
	if len(args) == 3 {
		length := int4At(args[2], i)
		if length < 0 {
			return nil, sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")
		}
		s = s[:skip(s, length+min(start, 0))]
	}
	return append(dst, s...), nil
}

func left(dst []byte, args vectors, i int) ([]byte, error) {
	s, n := args[0].Bytes(i), int4At(args[1], i)
	if n < 0 {
		n += utf8.RuneCount(s)
	}
	return append(dst, s[:skip(s, n)]...), nil
}

func right(dst []byte, args vectors, i int) ([]byte, error) {
	s, drop := args[0].Bytes(i), -int4At(args[1], i)
	if drop <= 0 {
		drop += utf8.RuneCount(s)
	}
	return append(dst, s[skip(s, drop):]...), nil
}

func position(args vectors, i int) (int32, error) {
	s := args[0].Bytes(i)
	at := simd.Index(s, args[1].Bytes(i))
	if at < 0 {
		return 0, nil
	}
	return int32(simd.CountRunes(s[:at]) + 1), nil
}

func replace(dst []byte, args vectors, i int) ([]byte, error) {
	s, old, substitute := args[0].Bytes(i), args[1].Bytes(i), args[2].Bytes(i)
	for len(old) > 0 {
		before, after, found := bytes.Cut(s, old)
		if !found {
			break
		}
		dst, s = append(append(dst, before...), substitute...), after
		if len(dst) > maxText() {
			return nil, textTooLong()
		}
	}
	return append(dst, s...), nil
}

func bindRepeat(bound []Arg, result types.Type) Kernel {
	account := accountOf(bound)
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		s, start := args[0].Bytes(i), len(dst)
		end := start + len(s)*max(int4At(args[1], i), 0)
		if end > smallText {
			if err := makeRoom(account, end, args[0].Len); err != nil {
				return nil, err
			}
		}
		dst = slices.Grow(dst, end-start)[:end]
		for filled := start + copy(dst[start:], s); filled < end; {
			filled += copy(dst[filled:], dst[start:filled])
		}
		return dst, nil
	})(bound, result)
}

// trimmer is the two forms of trimming one end of a string, or both.
type trimmer struct {
	ofList func(s []byte, characters string) []byte
	ofSet  func(s []byte, has func(rune) bool) []byte
}

//go:noinline
func trimming(trim trimmer) binder {
	const shortList = 64 // A longer one is not searched for each character.
	return appending(func(dst []byte, args vectors, i int) ([]byte, error) {
		s, characters := args[0].Bytes(i), " "
		if len(args) == 2 {
			characters = vector.String(args[1].Bytes(i))
		}
		if len(characters) <= shortList {
			return append(dst, trim.ofList(s, characters)...), nil
		}
		set := map[rune]bool{}
		for _, c := range characters {
			set[c] = true
		}
		return append(dst, trim.ofSet(s, func(c rune) bool { return set[c] })...), nil
	})
}
