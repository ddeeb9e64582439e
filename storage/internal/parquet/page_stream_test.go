package parquet

import (
	"bytes"
	"testing"

	"github.com/zarrowdb/zarrow/internal/object"
)

func TestPagesAreTheSameHoweverLittleIsReadAhead(t *testing.T) {
	for name, options := range layouts {
		contents, _ := write(t, 3000, 0.1, options...)
		file := object.InMemory(contents)
		footer, err := ReadFooter(file, int64(len(contents)))
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range footer.Groups[0].chunks {
			for _, ahead := range []int{1, 7, 500} {
				var whole, windowed pageStream
				whole.reset(file, c, readAhead)
				windowed.reset(file, c, ahead)
				for page := ahead; whole.remaining() > 0; page++ {
					want, wantBody := nextPage(t, &whole, false)
					got, body := nextPage(t, &windowed, page%3 == 0)
					if got != want || (body != nil && !bytes.Equal(body, wantBody)) ||
						windowed.remaining() != whole.remaining() {
						t.Fatalf(
							"%s, %d bytes ahead: got page %+v, want %+v, or their bodies differ",
							name,
							ahead,
							got,
							want,
						)
					}
				}
			}
		}
	}
}

func nextPage(t *testing.T, s *pageStream, skip bool) (h header, body []byte) {
	t.Helper()
	h, err := s.header()
	if err == nil && skip {
		s.skip(h)
	} else if err == nil {
		body, err = s.body(h)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h, body
}
