package master

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

// roster is who is in the cluster, in order of arrival. It does no I/O, and never changes an entry that it has handed
// out.
type roster struct {
	workers      []*pb.Worker
	applications []*pb.Application
}

const maxLostWorkers = 100

func (r *roster) putWorker(w *pb.Worker) {
	r.workers = slices.Clone(r.workers)
	if i := slices.IndexFunc(r.workers, func(known *pb.Worker) bool { return known.Id == w.Id }); i >= 0 {
		r.workers[i] = w
		return
	}
	// A worker that restarts on the same address is a new one, and proves the old one dead.
	for _, known := range r.workers {
		if known.Address == w.Address && w.Address != "" {
			r.loseWorker(known.Id)
		}
	}
	r.workers = append(r.workers, w)
}

func (r *roster) loseWorker(id string) {
	var kept []*pb.Worker
	lost := 0
	for _, w := range slices.Backward(r.workers) {
		if w.Id == id {
			w = proto.CloneOf(w)
			w.State = pb.Worker_LOST
		}
		if w.State == pb.Worker_LOST {
			lost++
		}
		if w.State != pb.Worker_LOST || lost <= maxLostWorkers {
			kept = append(kept, w)
		}
	}
	slices.Reverse(kept)
	r.workers = kept
}

func (r *roster) putApplication(a *pb.Application) {
	r.removeApplication(a.Id)
	r.applications = append(r.applications, a)
}

func (r *roster) removeApplication(id uint64) {
	r.applications = slices.DeleteFunc(slices.Clone(r.applications), func(a *pb.Application) bool { return a.Id == id })
}

// grants returns each application's slots by worker.
//
// An application with no cap may use every core, so none idles while there is work, and each worker shares its
// cores evenly among those that want them. One with a cap gets its cores where capped applications have fewest.
func (r *roster) grants() map[uint64]map[string]int32 {
	all, taken := map[uint64]map[string]int32{}, map[string]int32{}
	alive := slices.DeleteFunc(slices.Clone(r.workers), func(w *pb.Worker) bool { return w.State != pb.Worker_ALIVE })
	for _, a := range r.applications {
		own := map[string]int32{}
		all[a.Id] = own
		for _, w := range alive {
			if a.MaxCores == 0 {
				own[w.Id] = w.Cores
			}
		}
		for range a.MaxCores {
			var best *pb.Worker
			for _, w := range alive {
				if own[w.Id] < w.Cores && (best == nil || taken[w.Id]*best.Cores < taken[best.Id]*w.Cores) {
					best = w
				}
			}
			if best == nil {
				break
			}
			own[best.Id]++
			taken[best.Id]++
		}
	}
	return all
}
