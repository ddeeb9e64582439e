package charset

import (
	"testing"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func TestTextIsConvertedExactlyOrRefused(t *testing.T) {
	for name, want := range map[string][2]string{
		"iso-8859-1": {"é", "\xe9"}, "Windows-1252": {"€", "\x80"}, "koi8": {"я", "\xd1"}, "sjis": {"表", "\x95\\"},
	} {
		encoded, _ := Named(name).Encode([]byte(want[0]))
		decoded, _ := Named(name).Decode([]byte(want[1]))
		if got := [2]string{string(decoded), string(encoded)}; got != want {
			t.Errorf("%s gives %q, want %q", name, got, want)
		}
	}
	if _, err := Named("LATIN1").Encode([]byte("a€")); sqlerr.From(err).Code != sqlerr.UntranslatableCharacter {
		t.Errorf("a euro in LATIN1 gives %v", err)
	}
	if _, err := Named("SJIS").Decode([]byte("a\x95")); sqlerr.From(err).Code != sqlerr.InvalidByteSequence {
		t.Errorf("half a character gives %v", err)
	}
}
