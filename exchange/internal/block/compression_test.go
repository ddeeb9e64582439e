package block

import (
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
)

func TestOnlyALinkThatHasProvedSlowGetsACodec(t *testing.T) {
	for _, c := range []struct {
		bytes int64
		took  time.Duration
		want  blockpb.Codec
	}{
		{2e6, 160 * time.Millisecond, blockpb.Codec_ZSTD},
		{22e6, 200 * time.Millisecond, blockpb.Codec_S2},
		{200e6, 200 * time.Millisecond, blockpb.Codec_NONE},
		{400e3, 20 * time.Millisecond, blockpb.Codec_NONE}, // A busy machine answers as late as that.
	} {
		var l link
		now := time.Unix(1e9, 0)
		if codec, _ := l.choose(CompressIfFaster, now); codec != blockpb.Codec_NONE {
			t.Errorf("an unknown link gets %v", codec)
		}
		trial := l.begin(now)
		trial.arrived(c.bytes, now.Add(c.took))
		trial.end()
		if codec, _ := l.choose(CompressIfFaster, now.Add(c.took)); codec != c.want {
			t.Errorf("after %d bytes in %v it gets %v, want %v", c.bytes, c.took, codec, c.want)
		}
	}
}
