package stages_test

import (
	"slices"
	"testing"

	"github.com/zarrowdb/zarrow/internal/plan"
	"github.com/zarrowdb/zarrow/planner/internal/estimate"
	"github.com/zarrowdb/zarrow/planner/internal/plannertest"
	"github.com/zarrowdb/zarrow/planner/internal/stages"
)

func TestAJoinIsBroadcastOnlyBelowTheThreshold(t *testing.T) {
	for threshold, want := range map[int64][]plan.Scheme{64 << 20: {plan.Broadcast}, 0: {plan.Hash, plan.Hash}} {
		q := plannertest.Rewritten(t, "select day, country from sales s join buyers b on s.buyer = b.id")
		cut := stages.Cut(q, estimate.New(q), stages.Options{Workers: 2, Slots: 4, BroadcastThreshold: threshold})
		var got []plan.Scheme
		for _, stage := range cut.Stages[:len(cut.Stages)-1] {
			got = append(got, stage.Partitioning.Scheme)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with a threshold of %d the exchanges are %v, want %v", threshold, got, want)
		}
	}
}

func TestNoOneTaskGetsAllTheRowsOfALargeWindow(t *testing.T) {
	q := plannertest.Rewritten(t, `select rank() over w, lag(sale) over w, sum(price) over w
		from items window w as (order by id)`)
	cut := stages.Cut(q, estimate.New(q), stages.Options{Workers: 2, Slots: 4, BroadcastThreshold: 64 << 20})
	for _, stage := range cut.Stages {
		if _, isFiltered := stage.Root.(*plan.Filter); stage.Partitioning.Scheme == plan.Single && !isFiltered {
			t.Errorf("stage %d sends all its rows to one task", stage.ID)
		}
	}
}

func TestAMiddlingSortIsSharedOnlyAmongManySlots(t *testing.T) {
	for slots, want := range map[int]bool{4: false, 64: true} {
		q := plannertest.Rewritten(t, "select g from generate_series(1, 50000) g order by -g")
		cut := stages.Cut(q, estimate.New(q), stages.Options{Workers: 1, Slots: slots})
		isByRange := func(s *plan.Stage) bool { return s.Partitioning.Scheme == plan.ByRange }
		if got := slices.ContainsFunc(cut.Stages, isByRange); got != want {
			t.Errorf("with %d slots, sorting by ranges is %v", slots, got)
		}
	}
}
