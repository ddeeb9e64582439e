package object

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// scripted answers each request with the next word of a script, and then with the last word for ever.
type scripted struct {
	Store
	answers []string
}

func (s *scripted) next() string {
	answer := s.answers[0]
	if len(s.answers) > 1 {
		s.answers = s.answers[1:]
	}
	return answer
}

func (s *scripted) PutIfAbsent(context.Context, string, []byte) error {
	switch answer := s.next(); answer {
	case "200":
		return nil
	case "403":
		return Refusal{errors.New(answer)}
	default:
		return errors.New(answer)
	}
}

func (s *scripted) Read(context.Context, string) ([]byte, string, error) {
	switch answer := s.next(); answer {
	case "ours", "theirs":
		return []byte(answer), "", nil
	case "404":
		return nil, "", fs.ErrNotExist
	default:
		return nil, "", errors.New(answer)
	}
}

func TestOnlyTheContentsSayWhoseAFileIs(t *testing.T) {
	for script, want := range map[string]string{
		"200":                          "ours",
		"412 theirs":                   "theirs",
		"412 ours":                     "ours",
		"dropped 404 409 404 412 ours": "ours",
		"dropped 503 412 503 412 ours": "ours",
		"dropped 404 200":              "ours",
		"dropped 404 409 theirs":       "theirs",
		"dropped 404 403 404 412 ours": "ours",
		"dropped 404 403":              "unknown",
		"412 503":                      "unknown",
		"403":                          "refused",
	} {
		synctest.Test(t, func(t *testing.T) {
			err := Claim(t.Context(), &scripted{answers: strings.Fields(script)}, "/log/1", []byte("ours"))
			got := "refused"
			switch {
			case err == nil:
				got = "ours"
			case errors.Is(err, fs.ErrExist):
				got = "theirs"
			case sqlerr.From(err).Code == sqlerr.CompletionUnknown:
				got = "unknown"
			}
			if got != want {
				t.Errorf("%s: got %s (%v), want %s", script, got, err, want)
			}
		})
	}
}
