package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow/go/v17/parquet"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
)

var errDelta = errors.New("damaged page: bad delta encoding")

// toPlain rewrites n values in one of the rarer encodings as plain ones, reusing dst.
func (l *leaf) toPlain(dst, data []byte, encoding, n int) ([]byte, error) {
	isInteger := l.physical == parquet.Types.Int32 || l.physical == parquet.Types.Int64
	dst = dst[:0]
	switch {
	case n == 0:
		return dst, nil
	case encoding == encodingRLE && l.physical == parquet.Types.Boolean:
		return booleansToPlain(dst, data, n)
	case encoding == encodingStreamSplit && l.size > 0:
		return joinStreams(dst, data, l.size, n)
	case encoding == encodingDelta && isInteger:
		values, _, err := decodeDeltas(data, n)
		for _, x := range values {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(x))[:len(dst)+l.size]
		}
		return dst, err
	case encoding == encodingDeltaLength && l.physical == parquet.Types.ByteArray:
		return l.stringsToPlain(dst, data, make([]int64, n))
	case encoding == encodingDeltaStrings &&
		(l.physical == parquet.Types.ByteArray || l.physical == parquet.Types.FixedLenByteArray):
		prefixes, rest, err := decodeDeltas(data, n)
		if err != nil {
			return nil, err
		}
		return l.stringsToPlain(dst, rest, prefixes)
	default:
		return nil, sqlerr.Unsupported("encoding %d of the Parquet type %s", encoding, l.physical)
	}
}

// cutSized splits off a part that follows its own length.
func cutSized(data []byte) (part, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func booleansToPlain(dst, data []byte, n int) ([]byte, error) {
	data, _, err := cutSized(data)
	if err != nil {
		return nil, err
	}
	bits, err := decodeBits(nil, data, n)
	return append(dst, vector.Raw(bits)...), err
}

func joinStreams(dst, data []byte, size, n int) ([]byte, error) {
	if len(data) < size*n {
		return nil, errShortPage
	}
	dst = vector.Resize(dst, size*n)
	for stream := range size {
		for i, b := range data[stream*n:][:n] {
			dst[i*size+stream] = b
		}
	}
	return dst, nil
}

// stringsToPlain reads lengths and then bytes. Each string starts with as much of the one before as prefixes says.
func (l *leaf) stringsToPlain(dst, data []byte, prefixes []int64) ([]byte, error) {
	lengths, data, err := decodeDeltas(data, len(prefixes))
	var previous []byte
	for i := range lengths {
		prefix, length := int(int32(prefixes[i])), int(int32(lengths[i]))
		if prefix < 0 || prefix > len(previous) || length < 0 || length > len(data) || len(dst) > maxPageBytes {
			return nil, errDelta
		}
		if l.size == 0 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(prefix+length))
		}
		dst = append(append(dst, previous[:prefix]...), data[:length]...)
		previous, data = dst[len(dst)-prefix-length:], data[length:]
	}
	return dst, err
}

// decodeDeltas reads n values of DELTA_BINARY_PACKED, and returns what follows them.
func decodeDeltas(data []byte, n int) (values []int64, rest []byte, err error) {
	t := thrift{data: data} // the same variable-length integers
	perBlock, miniblocks, total, value := t.unsigned(), t.unsigned(), t.unsigned(), t.signed()
	if t.failed || total != uint64(n) || miniblocks == 0 || perBlock > maxPageRows || perBlock < miniblocks ||
		perBlock/miniblocks%8 != 0 {
		return nil, nil, errDelta
	}
	perMiniblock := int(perBlock / miniblocks)
	values = append(make([]int64, 0, n), value)
	for len(values) < n {
		least := t.signed()
		if uint64(len(t.data)) < miniblocks {
			return nil, nil, errDelta
		}
		widths := t.data[:miniblocks]
		t.data = t.data[miniblocks:]
		for ; len(widths) > 0 && len(values) < n; widths = widths[1:] {
			width, count := int(widths[0]), min(perMiniblock, n-len(values))
			if width > 64 || (count*width+7)/8 > len(t.data) {
				return nil, nil, errDelta
			}
			for i := range count {
				value += least + int64(bitsAt(t.data, i*width, width))
				values = append(values, value)
			}
			t.data = t.data[min(perMiniblock*width/8, len(t.data)):]
		}
	}
	return values, t.data, nil
}
