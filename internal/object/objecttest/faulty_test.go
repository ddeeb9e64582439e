package objecttest

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestEachFaultHasItsEffectAndItsAnswer(t *testing.T) {
	type outcome struct{ fails, atOnce, inTheEnd bool }
	for fault, want := range map[Fault]outcome{
		None: {false, true, true}, Failed: {true, false, false}, AnswerLost: {true, true, true},
		Duplicated: {true, true, true}, Late: {true, false, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			memory := NewMemory()
			exists := func() bool {
				_, err := memory.Stat(t.Context(), "s3://b/f")
				return err == nil
			}
			store := &Faulty{Store: memory, Decide: func(Request) (Fault, time.Duration) { return fault, time.Second }}
			got := outcome{fails: store.PutIfAbsent(t.Context(), "s3://b/f", nil) != nil, atOnce: exists()}
			store.Wait()
			got.inTheEnd = exists()
			if got != want {
				t.Errorf("fault %d: got %+v, want %+v", fault, got, want)
			}
		})
	}
}
