package driver

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/internal/plan"
)

// A table that grows is joined in layers: the files that the first query found, those that the next found new, and so
// on. Each layer has its own copy of a chain of stages, which is reused or computed again like any other.

const (
	maxLayers = 8
	// layerMemory bounds what the driver remembers of all chains' layers.
	layerMemory = 32 << 20
)

type chainKey = [sha256.Size]byte

type layer struct {
	// tasks holds the digests of each task's splits.
	tasks []string
	// fingerprint is that of the last stage in the layer's chain.
	fingerprint string
}

// forReuse gives a query its fingerprints, and divides one of its chains into layers if that lets it reuse some.
func (r *Result) forReuse(q *plan.Query) *plan.Query {
	if !r.options.Reuse {
		return q
	}
	d, settings := r.driver, fmt.Sprintln(rpc.Version(), r.options.Manager, r.options.MaxInFlight)
	q.Fingerprint(settings)
	chains := q.Chains()
	keys := make([]chainKey, len(chains))
	for i, chain := range chains {
		keys[i] = chain.Key(q)
		shares := divide(q.Stages[chain[0]].Sources, d.cachedLayers(keys[i]))
		if len(shares) > 1 {
			layered, ends := q.Copying(chain, shares)
			layered.Fingerprint(settings)
			d.rememberLayers(keys[i], shares, ends)
			return layered
		}
	}
	for i, chain := range chains {
		first, last := q.Stages[chain[0]], q.Stages[chain[len(chain)-1]]
		d.rememberLayers(keys[i], [][]plan.Source{first.Sources}, []*plan.Stage{last})
	}
	return q
}

// cachedLayers leaves out the layers whose output is gone, since each that is computed reads the joins' other sides.
func (d *Driver) cachedLayers(key chainKey) []layer {
	known, _ := d.layers.Get(key)
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(known), func(l layer) bool { return !d.scheduler.IsCached(l.fingerprint) })
}

func (d *Driver) rememberLayers(key chainKey, shares [][]plan.Source, ends []*plan.Stage) {
	const bytesPerTask = 128
	layers, bytes := make([]layer, len(shares)), 0
	for i, share := range shares {
		layers[i] = layer{digestsOf(share), ends[i].Fingerprint}
		for _, digests := range layers[i].tasks {
			bytes += bytesPerTask + len(digests)
		}
	}
	d.layers.Put(key, layers, int64(bytes))
}

// divide returns a scan's tasks for each layer whose splits it still reads, and then those for its other splits.
func divide(sources []plan.Source, layers []layer) (shares [][]plan.Source) {
	if len(layers) == 0 {
		return [][]plan.Source{sources}
	}
	left := plan.NewSplitSet(sources)
	for _, l := range layers {
		if left.Has(strings.Join(l.tasks, "")) {
			shares = append(shares, takeTasks(left, l.tasks))
		}
	}
	if left.Len > 0 {
		shares = makeRoom(shares, left, plan.RowsIn(sources))
		shares = append(shares, takeTasks(left, digestsOf(sources)))
	}
	return shares
}

// makeRoom gives the newest layers' splits back to the set if there are too many layers, until the one before is
// larger than what the set then holds. So a file is joined again only a few times, however often the table grows.
func makeRoom(shares [][]plan.Source, left *plan.SplitSet, allRows int64) [][]plan.Source {
	if len(shares) < maxLayers {
		return shares
	}
	leftRows := allRows - plan.RowsIn(slices.Concat(shares...))
	for len(shares) > 0 {
		newest := shares[len(shares)-1]
		if len(shares) < maxLayers && plan.RowsIn(newest) > leftRows {
			break
		}
		left.Add(newest)
		shares, leftRows = shares[:len(shares)-1], leftRows+plan.RowsIn(newest)
	}
	return shares
}

// takeTasks takes from a set what it has of each task's splits, and leaves out the tasks that get none.
func takeTasks(set *plan.SplitSet, tasks []string) (sources []plan.Source) {
	for _, digests := range tasks {
		if source, _ := set.Take(digests); source.Splits != nil {
			sources = append(sources, source)
		}
	}
	return sources
}

func digestsOf(sources []plan.Source) (tasks []string) {
	for _, source := range sources {
		tasks = append(tasks, source.Digests)
	}
	return tasks
}
