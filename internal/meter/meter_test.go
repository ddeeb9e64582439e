package meter

import (
	"context"
	"errors"
	"testing"

	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func TestAccountsShareOneReservation(t *testing.T) {
	pool := memory.NewPool(1 << 30)
	m := New(t.Context().Err, pool.Reserve("a test").Resize)
	a, b := m.Account(0), m.Account(100)
	if err := errors.Join(a.Hold(1<<20), a.Hold(1), b.Hold(2<<20)); err != nil || pool.Used() != 3<<20 {
		t.Errorf("%d bytes: %v", pool.Used(), err)
	}
	if err := a.Hold(2 << 30); err == nil || pool.Used() != 3<<20 {
		t.Errorf("%d bytes after a refusal: %v", pool.Used(), err)
	}
	if a.Admit(101, 2) != nil || b.Admit(101, 1) != nil || !errors.Is(b.Admit(101, 2), ErrBatchTooLarge) {
		t.Error("only a batch of several rows, past a limit, is too large")
	}
}

func TestWorkStopsOnceCancelled(t *testing.T) {
	account := New(func() error { return context.Canceled }, nil).Account(0)
	err := func() (err error) {
		defer sqlerr.Recover(&err)
		for range PollEvery {
			account.Work(1)
		}
		return nil
	}()
	if err == nil || sqlerr.From(err).Code != sqlerr.QueryCanceled {
		t.Errorf("got %v", err)
	}
}
