package block

import (
	"testing"
	"time"

	"github.com/zarrowdb/zarrow/exchange/internal/blockpb"
)

func TestOnlyALinkThatHasProvedSlowGetsACodec(t *testing.T) {
	for rate, want := range map[float64]blockpb.Codec{
		12e6: blockpb.Codec_ZSTD, 110e6: blockpb.Codec_S2, 1e9: blockpb.Codec_NONE,
	} {
		var l link
		now := time.Unix(1e9, 0)
		if codec, isProbe := l.choose(CompressIfFaster, now); codec != blockpb.Codec_NONE || !isProbe {
			t.Errorf("an unknown link gets %v", codec)
		}
		probe := l.begin(now)
		now = now.Add(time.Duration(probeBytes / rate * float64(time.Second)))
		probe.arrived(probeBytes, now)
		probe.end()
		if codec, _ := l.choose(CompressIfFaster, now); codec != want {
			t.Errorf("%.0f bytes a second get %v, want %v", rate, codec, want)
		}
	}
}
