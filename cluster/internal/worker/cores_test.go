package worker

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestACoreGoesToTheApplicationThatHasFewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const greedy, modest = 1, 2
		c, served := newCores(2), make(chan uint64, 5)
		ctx, cancel := context.WithCancel(t.Context())
		for _, app := range []uint64{greedy, greedy, greedy, greedy, modest} {
			go func() {
				if c.acquire(ctx, app) == nil {
					served <- app
				}
			}()
			synctest.Wait()
		}
		c.release(<-served)
		<-served
		if <-served != modest {
			t.Error("the application that came last and has no core was passed over")
		}
		cancel()
		synctest.Wait()
		if len(served) > 0 || len(c.waiting) > 0 || c.free != 0 {
			t.Errorf("after cancelling: %d served, %d waiting, %d free", len(served), len(c.waiting), c.free)
		}
	})
}
