package function

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/pgbinary"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
)

func init() {
	define("||", of(bytea, bytea), bytea, 0, bindConcat)
	define("length", of(bytea), int4, CannotFail, measure(func(s []byte) int { return len(s) }))
	define("position", of(bytea, bytea), int4, CannotFail, strict(func(r *row) (types.Value, error) {
		return intOf(strings.Index(r.str(0), r.str(1)) + 1)
	}))
	for _, name := range []string{"substring", "substr"} {
		define(name, of(bytea, int4, int4), bytea, 0, strict(substringOfBytes)).optional(1)
	}
	defineByteEdits()
	for _, k := range of(text, bytea) {
		define("md5", of(k), text, CannotFail|brief, appending(func(dst []byte, args vectors, i int) ([]byte, error) {
			sum := md5.Sum(args[0].Bytes(i))
			return hex.AppendEncode(dst, sum[:]), nil
		}))
	}
	for name, create := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		define(name, of(bytea), bytea, CannotFail|brief,
			appending(func(dst []byte, args vectors, i int) ([]byte, error) {
				h := create()
				h.Write(args[0].Bytes(i))
				return h.Sum(dst), nil
			}))
	}
	define("encode", of(bytea, text), text, 0, strict(encodeBytes))
	define("decode", of(text, text), bytea, 0, strict(decodeBytes))
	define("convert_to", of(text, text), bytea, 0, strict(convertText))
	define("convert_from", of(bytea, text), text, 0, strict(convertText))
	define("gen_random_uuid", nil, types.UUID, CannotFail|Volatile, strict(func(*row) (types.Value, error) {
		return textOf(uuid.NewString())
	}))
}

func encodeBytes(r *row) (types.Value, error) {
	var out []byte
	switch raw := []byte(r.str(0)); strings.ToLower(r.str(1)) {
	case "hex":
		out = hex.AppendEncode(out, raw)
	case "base64":
		const bytesPerLine = 57
		for line := range slices.Chunk(raw, bytesPerLine) {
			out = base64.StdEncoding.AppendEncode(out, line)
			if len(line) == bytesPerLine {
				out = append(out, '\n')
			}
		}
	case "escape":
		for _, c := range bytes.ReplaceAll(raw, []byte(`\`), []byte(`\\`)) {
			if c == 0 || c >= utf8.RuneSelf {
				out = fmt.Appendf(out, `\%03o`, c)
			} else {
				out = append(out, c)
			}
		}
	default:
		return invalid(`unrecognized encoding: "%s"`, r.str(1))
	}
	return textOf(string(out))
}

func decodeBytes(r *row) (types.Value, error) {
	switch strings.ToLower(r.str(1)) {
	case "hex":
		return types.Parse(r.result, `\x`+r.str(0))
	case "escape":
		return types.Parse(r.result, r.str(0))
	case "base64":
		raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(r.str(0)), ""))
		if err != nil {
			return invalid("%v", err)
		}
		return textOf(string(raw))
	default:
		return invalid(`unrecognized encoding: "%s"`, r.str(1))
	}
}

func convertText(r *row) (types.Value, error) {
	if !strings.EqualFold(strings.ReplaceAll(r.str(1), "-", ""), "utf8") {
		return types.Null, sqlerr.Unsupported(`the encoding "%s"`, r.str(1))
	}
	return r.values[0], pgbinary.CheckText([]byte(r.str(0)))
}

func defineByteEdits() {
	define("overlay", of(bytea, bytea, int4, int4), bytea, 0, strict(overlayBytes)).optional(1)
	define("get_byte", of(bytea, int4), int4, 0, atIndex(1, func(r *row, i int) (types.Value, error) {
		return intOf(int(r.str(0)[i]))
	}))
	define("set_byte", of(bytea, int4, int4), bytea, 0, atIndex(1, func(r *row, i int) (types.Value, error) {
		raw := []byte(r.str(0))
		raw[i] = byte(r.int(2))
		return textOf(string(raw))
	}))
	define("get_bit", of(bytea, bigint), int4, 0, atIndex(8, func(r *row, i int) (types.Value, error) {
		return intOf(int(r.str(0)[i/8] >> (i % 8) & 1))
	}))
	define("set_bit", of(bytea, bigint, int4), bytea, 0, atIndex(8, func(r *row, i int) (types.Value, error) {
		raw := []byte(r.str(0))
		raw[i/8] = raw[i/8]&^(1<<(i%8)) | byte(r.int(2))<<(i%8)
		return types.TextValue(string(raw)), checkBit(r.int(2))
	}))
	define("bit_count", of(bytea), bigint, CannotFail, strict(func(r *row) (types.Value, error) {
		count := 0
		for _, b := range []byte(r.str(0)) {
			count += bits.OnesCount8(b)
		}
		return intOf(count)
	}))
	for name, sides := range map[string][2]bool{"btrim": {true, true}, "ltrim": {true, false}, "rtrim": {false, true}} {
		define(name, of(bytea, bytea), bytea, CannotFail, strict(func(r *row) (types.Value, error) {
			s := r.str(0)
			for sides[0] && s != "" && strings.IndexByte(r.str(1), s[0]) >= 0 {
				s = s[1:]
			}
			for sides[1] && s != "" && strings.IndexByte(r.str(1), s[len(s)-1]) >= 0 {
				s = s[:len(s)-1]
			}
			return textOf(s)
		}))
	}
}

// atIndex checks that the second argument is an ordinal in the first, which has so many ordinals in each byte.
func atIndex(perByte int, use func(r *row, i int) (types.Value, error)) binder {
	return strict(func(r *row) (types.Value, error) {
		if ordinals := perByte * len(r.str(0)); uint64(r.int(1)) >= uint64(ordinals) {
			return failure(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", r.int(1), ordinals-1)
		}
		return use(r, int(r.int(1)))
	})
}

// clampTo returns the nearest ordinal within a string.
func clampTo(s string, ordinal int64) int64 { return min(max(ordinal, 0), int64(len(s))) }

func substringOfBytes(r *row) (types.Value, error) {
	s, start, length := r.str(0), r.int(1)-1, r.intOr(2, math.MaxUint32)
	if length < 0 {
		return failure(sqlerr.SubstringError, "negative substring length not allowed")
	}
	return textOf(s[clampTo(s, start):clampTo(s, start+length)])
}

func overlayBytes(r *row) (types.Value, error) {
	s, start, length := r.str(0), r.int(2)-1, r.intOr(3, int64(len(r.str(1))))
	if start < 0 {
		return failure(sqlerr.SubstringError, "negative substring length not allowed")
	}
	return textOf(s[:clampTo(s, start)] + r.str(1) + s[clampTo(s, start+length):])
}
