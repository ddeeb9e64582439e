package password

import (
	"fmt"
	"testing"
	"time"
)

func TestWrongPasswordsSlowTheirUserAndTheirHost(t *testing.T) {
	var throttle Throttle
	now := time.Now()
	var delays []time.Duration
	for range 10 {
		delays = append(delays, throttle.record("ann", "10.0.0.1:1", false, now))
	}
	if want := "[0s 0s 0s 100ms 200ms 400ms 800ms 1.6s 2s 2s]"; fmt.Sprint(delays) != want {
		t.Errorf("got %v, want %s", delays, want)
	}
	for _, attempt := range []struct {
		user, address string
		isRight       bool
		after, want   time.Duration
	}{
		{"bob", "10.0.0.2:1", true, 0, 0},
		{"bob", "10.0.0.1:2", false, 0, longestDelay},
		{"ann", "10.0.0.2:1", true, 0, longestDelay},
		{"ann", "10.0.0.2:1", true, 0, 0},
		{"eve", "10.0.0.1:3", false, 2 * forgetAfter, 0},
	} {
		got := throttle.record(attempt.user, attempt.address, attempt.isRight, now.Add(attempt.after))
		if got != attempt.want {
			t.Errorf("%+v: got %v", attempt, got)
		}
	}
}
