package gate

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitersShareARefreshThatBeganAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := New(), []time.Time(nil)
		var callers sync.WaitGroup
		for i := range 10 {
			callers.Go(func() {
				time.Sleep(time.Duration(i) * time.Millisecond)
				_ = g.Refresh(t.Context(), func() error {
					began = append(began, time.Now())
					time.Sleep(time.Second)
					return nil
				})
			})
		}
		callers.Wait()
		if len(began) != 2 {
			t.Errorf("refreshes began at %v, want one for the first caller and one for all the rest", began)
		}
	})
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	g := New()
	ctx, cancel := context.WithCancel(t.Context())
	err := g.Do(ctx, func() error {
		cancel()
		return g.Do(ctx, func() error { return errors.New("it ran beside other work") })
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
