package block

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
)

// Compression says when chunks are compressed on their way between workers.
type Compression uint8

// The values of the setting shuffle_compression.
const (
	// CompressIfFaster does so where the link has proved slower than a codec.
	CompressIfFaster Compression = iota
	CompressNever
	CompressAlways
)

// A codec pays on links that carry fewer bytes a second than these. Each is about a quarter of the rate at which
// one core compresses, since that core has other work.
const (
	zstdPaysBelow = 50 << 20
	s2PaysBelow   = 150 << 20
)

// Both coders are safe for concurrent use, and fail only for bad options.
var (
	zstdWriter = sync.OnceValue(func() *zstd.Encoder {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithWindowSize(1<<20), zstd.WithAllLitEntropyCompression(true))
		return w
	})
	zstdReader = sync.OnceValue(func() *zstd.Decoder {
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return r
	})
)

func compress(codec blockpb.Codec, data []byte) []byte {
	if codec == blockpb.Codec_ZSTD {
		return zstdWriter().EncodeAll(data, nil)
	}
	return s2.Encode(nil, data)
}

func decompress(codec blockpb.Codec, data []byte) ([]byte, error) {
	switch codec {
	case blockpb.Codec_ZSTD:
		return zstdReader().DecodeAll(data, nil)
	case blockpb.Codec_S2:
		return s2.Decode(nil, data)
	default:
		return nil, errors.New("a chunk has an unknown codec")
	}
}

// link estimates how fast bytes come from one other worker. It is safe for concurrent use.
//
// Every sample is a lower bound: all of its bytes did arrive within its time, though a busy sender or a short request
// may have left the link idle for some of that. So the estimate is the highest recent sample.
type link struct {
	mu sync.Mutex
	// The link has been busy without a pause since busySince, and has delivered busyBytes in that time.
	requests  int
	busySince time.Time
	busyBytes int64
	// best holds the highest rate of this period and of the last. hasEvidence is set once enough has come to tell.
	best        [2]float64
	periodBegan time.Time
	hasEvidence bool
	lastProbe   time.Time
}

const (
	// A link that is not known is asked for trialBytes at a time, and one that seems slow now and then for probeBytes,
	// both uncompressed.
	trialBytes = 2 << 20
	probeBytes = 512 << 10
	probeEvery = 2 * time.Second
	// A sample needs sampleBytes. A short transfer shows only the delay of a round trip, so a link counts as slow only
	// once it has been busy for evidenceTime without a pause.
	sampleBytes  = 256 << 10
	evidenceTime = 100 * time.Millisecond
	ratePeriod   = 5 * time.Minute
)

// choose returns the codec for the next request, and the most bytes to ask for in it. A link that seems slow is probed
// now and then, since compressed traffic cannot show that it is faster than the codec.
func (l *link) choose(mode Compression, now time.Time) (codec blockpb.Codec, most int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rate := max(l.best[0], l.best[1])
	switch {
	case mode == CompressNever, mode == CompressIfFaster && rate >= s2PaysBelow:
		return blockpb.Codec_NONE, math.MaxInt
	case mode == CompressIfFaster && !l.hasEvidence:
		l.lastProbe = now
		return blockpb.Codec_NONE, trialBytes
	case mode == CompressIfFaster && now.Sub(l.lastProbe) > probeEvery:
		l.lastProbe = now
		return blockpb.Codec_NONE, probeBytes
	case l.hasEvidence && rate < zstdPaysBelow:
		return blockpb.Codec_ZSTD, math.MaxInt
	default:
		return blockpb.Codec_S2, math.MaxInt
	}
}

// transfer is one request on a link.
type transfer struct {
	link  *link
	began time.Time
	bytes int64
}

func (l *link) begin(now time.Time) *transfer {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.requests == 0 {
		l.busySince, l.busyBytes = now, 0
	}
	l.requests++
	return &transfer{link: l, began: now}
}

func (t *transfer) arrived(bytes int64, now time.Time) {
	l := t.link
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.periodBegan) > ratePeriod {
		l.best, l.periodBegan = [2]float64{0, l.best[0]}, now
	}
	t.bytes += bytes
	l.busyBytes += bytes
	if l.busyBytes < sampleBytes { // A link that limits its rate lets a short burst through.
		return
	}
	l.hasEvidence = l.hasEvidence || now.Sub(l.busySince) >= evidenceTime
	l.best[0] = max(l.best[0], float64(l.busyBytes)/now.Sub(l.busySince).Seconds())
	if t.bytes >= sampleBytes {
		l.best[0] = max(l.best[0], float64(t.bytes)/now.Sub(t.began).Seconds())
	}
}

func (t *transfer) end() {
	t.link.mu.Lock()
	defer t.link.mu.Unlock()
	t.link.requests--
}
