package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/apache/arrow/go/v17/parquet/compress"
	"github.com/golang/snappy"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/zarrowdb/zarrow/internal/simd"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

const codecLZ4Raw compress.Compression = 7 // Arrow v17 has no name for it

// maxExpansion is more than each format can achieve, so that a few damaged bytes cannot claim much memory.
var maxExpansion = map[compress.Compression]int{
	compress.Codecs.Snappy: 32, compress.Codecs.Lz4: 256, codecLZ4Raw: 256, compress.Codecs.Gzip: 1100,
	compress.Codecs.Zstd: 1 << 16,
}

var errPageSize = errors.New("it is not of the size that its header states")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

// decompress fills dst exactly.
func decompress(codec compress.Compression, dst, src []byte) error {
	var n int
	var err error
	switch codec {
	case compress.Codecs.Snappy:
		n, err = s2.DecodedLen(src)
		if err == nil && n == len(dst) {
			err = simd.DecodeSnappy(dst, src)
		}
	case compress.Codecs.Zstd:
		n, err = decodeZstd(dst, src)
	case compress.Codecs.Gzip:
		var r *gzip.Reader
		r, err = gzip.NewReader(bytes.NewReader(src))
		if err == nil {
			n, err = readAll(dst, r)
		}
	case compress.Codecs.Brotli:
		n, err = readAll(dst, brotli.NewReader(bytes.NewReader(src)))
	case compress.Codecs.Lz4:
		n = decodeHadoopLZ4(dst, src)
		if n != len(dst) { // some writers use this number for the raw format
			n, err = lz4.UncompressBlock(src, dst)
		}
	case codecLZ4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	default:
		return sqlerr.Unsupported("the compression codec %s", codec)
	}
	if err == nil && n != len(dst) {
		err = errPageSize
	}
	if err != nil {
		return fmt.Errorf("damaged page: %w", err)
	}
	return nil
}

func decodeZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	decoded, err := decoder.DecodeAll(src, dst[:0])
	return len(decoded), err
}

// readAll reads to the end of the stream, which is where its checksum is verified.
func readAll(dst []byte, r io.Reader) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}

// decodeHadoopLZ4 reads blocks that each start with their two sizes, and returns the bytes decoded.
func decodeHadoopLZ4(dst, src []byte) (done int) {
	for len(src) >= 8 {
		plain, size := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if size > len(src)-8 {
			break
		}
		if n, err := lz4.UncompressBlock(src[8:8+size], dst[done:]); err != nil || n != plain {
			break
		}
		done, src = done+plain, src[8+size:]
	}
	return done
}

// WrittenCodecs holds those that a Writer can use, by name.
var WrittenCodecs = map[string]compress.Compression{
	"none":   compress.Codecs.Uncompressed,
	"snappy": compress.Codecs.Snappy,
	"gzip":   compress.Codecs.Gzip,
	"zstd":   compress.Codecs.Zstd,
}

// pack compresses a page, in the memory of dst if that suffices.
func pack(codec compress.Compression, dst, page []byte) []byte {
	switch codec {
	case compress.Codecs.Snappy:
		// This encoder looks back at most 64kB, as other writers do. Copies from further back are slower to decode.
		return snappy.Encode(dst[:cap(dst)], page)
	case compress.Codecs.Uncompressed:
		return append(dst[:0], page...)
	default:
		other, _ := compress.GetCodec(codec) // Arrow has both of the others.
		return other.Encode(dst[:0], page)
	}
}
