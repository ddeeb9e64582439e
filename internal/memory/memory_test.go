package memory

import "testing"

func TestAQuotaBoundsWithoutEmptyingCaches(t *testing.T) {
	budget, quota, relieved := NewPool(1000), NewPool(100), false
	budget.OnPressure(func() bool {
		relieved = true
		return false
	})
	pool := budget.Under(quota)
	r := pool.Reserve("a test")
	if !r.TryResize(80) || r.TryResize(101) || relieved || budget.Used() != 80 || quota.Used() != 80 {
		t.Errorf("%d of the budget, %d of the quota, relieved %v", budget.Used(), quota.Used(), relieved)
	}
	r.Move(budget)
	if budget.Used() != 80 || quota.Used() != 0 || pool.Peak() != 80 {
		t.Errorf("after a move: %d of the budget, %d of the quota, peak %d", budget.Used(), quota.Used(), pool.Peak())
	}
	if r.TryResize(1001) || !relieved {
		t.Error("a full budget was not relieved")
	}
}
