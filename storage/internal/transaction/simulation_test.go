package transaction

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/zarrowdb/zarrow/internal/object/objecttest"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/vector"
	"github.com/zarrowdb/zarrow/storage/internal/catalog"
)

// The simulation runs random transactions from several coordinators, beside another engine, over a store that delays,
// fails, duplicates and loses the answer to any request. A table is Delta or Iceberg, and is read
// through the data cache. Clocks are skewed, and coordinators crash at any request.
// It then replays the transactions that are in the log, in the log's order, on a model, and compares.
// Time is simulated. A seed fixes the transactions and the faults, up to the order of simultaneous requests.

var (
	schedules = flag.Int("schedules", 300, "how many schedules to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
)

var tableNames = []string{"a", "b"}

// Keys from here on are the other engine's.
const (
	ownKeys         = 6
	firstOutsideKey = 100
)

type verb int

const (
	appending verb = iota
	upserting
	deleting
	// copying adds to a table a row with the number of the other table's own rows.
	copying
	// replacing makes a new table of the old one's rows, under its name.
	replacing
	renamingColumn
	compacting
)

var verbs = []verb{
	appending, appending, appending, upserting, upserting, upserting, upserting, deleting, copying, compacting,
	compacting,
	replacing, renamingColumn,
}

type step struct {
	verb         verb
	table, other string
	row          row
}

// attempt is a transaction that has reached its commit.
type attempt struct {
	steps   []step
	outcome error
}

// observation is what a reader has seen at a position in the log.
type observation struct {
	position int64
	rows     map[string][]row
	// acknowledged lists the transactions that had been by the time that it began.
	acknowledged []string
}

type simulation struct {
	memory *objecttest.Memory
	// These are the same for a whole schedule.
	faultRate, crashRate    float64
	cleans, rewritesOutside bool

	mu           sync.Mutex
	random       *rand.Rand
	stores       []*objecttest.Faulty
	managers     []*Manager
	attempts     map[string]*attempt
	acknowledged []string
	observations []observation
	// outside holds the outcome of each of the other engine's appends, by its key.
	outside map[int64]outsideAppend
	faults  []string
}

type outsideAppend struct {
	folder  string
	outcome error
}

func (s *simulation) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

// newStore returns a process's view of the store, and whether that process has crashed.
func (s *simulation) newStore(crashRate float64) (*objecttest.Faulty, *atomic.Bool) {
	dead := new(atomic.Bool)
	outage := 0 // how many more requests fail
	store := &objecttest.Faulty{Store: s.memory, Decide: func(r objecttest.Request) (objecttest.Fault, time.Duration) {
		s.mu.Lock()
		defer s.mu.Unlock()
		delay := time.Duration(s.random.ExpFloat64()*float64(10*time.Millisecond)) + 1
		switch x := s.random.Float64(); {
		case dead.Load() || outage > 0:
			outage--
			return objecttest.Failed, delay
		case x < crashRate: // its last request is still on its way
			dead.Store(true)
			return objecttest.Fault(1 + s.random.IntN(4)), delay
		case r.IsWrite && x < crashRate+s.faultRate/2:
			outage = s.random.IntN(80)
			return objecttest.AnswerLost, delay
		case x < crashRate+s.faultRate:
			return objecttest.Fault(1 + s.random.IntN(4)), delay
		default:
			return objecttest.None, delay
		}
	}}
	s.locked(func() { s.stores = append(s.stores, store) })
	return store, dead
}

// runCoordinator runs some sessions, and starts again after a crash.
func (s *simulation) runCoordinator(ctx context.Context, random *rand.Rand) {
	const lives, sessions, transactions = 3, 2, 4
	for range lives {
		store, dead := s.newStore(s.crashRate)
		m, err := newManager(ctx, store, time.Duration(random.NormFloat64()*float64(time.Hour)))
		if err != nil {
			continue
		}
		s.locked(func() { s.managers = append(s.managers, m) })
		var running sync.WaitGroup
		for range sessions {
			random := rand.New(rand.NewPCG(random.Uint64(), 0))
			running.Go(func() {
				for i := 0; i < transactions && !dead.Load(); i++ {
					s.runTransaction(ctx, m, random, dead)
				}
			})
		}
		running.Wait()
		if !dead.Load() {
			return
		}
	}
}

func (s *simulation) runTransaction(ctx context.Context, m *Manager, random *rand.Rand, dead *atomic.Bool) {
	tx := m.NewTransaction()
	defer tx.Close(ctx)
	time.Sleep(time.Duration(random.ExpFloat64() * float64(500*time.Millisecond)))
	var err error
	switch random.IntN(10) {
	case 0, 1:
		err = s.observe(ctx, tx, random)
	case 2:
		var table *Table
		table, err = findTable(ctx, tx, tableNames[random.IntN(len(tableNames))])
		if err == nil {
			err = errors.Join(m.Vacuum(ctx, table.Entry, 0), m.VacuumWarehouse(ctx, 0))
		}
	default:
		err = s.change(ctx, tx, random, dead)
	}
	// Any request may fail, but nothing may go wrong inside.
	if errors.Is(err, errLostValue) || (err != nil && strings.Contains(err.Error(), "internal error")) {
		s.locked(func() { s.faults = append(s.faults, err.Error()) })
	}
}

func (s *simulation) observe(ctx context.Context, tx *Transaction, random *rand.Rand) error {
	o := observation{rows: map[string][]row{}}
	s.locked(func() { o.acknowledged = slices.Clone(s.acknowledged) })
	c, err := tx.Catalog(ctx)
	for i := 0; err == nil && i < len(tableNames); i++ {
		time.Sleep(time.Duration(random.ExpFloat64() * float64(500*time.Millisecond)))
		o.rows[tableNames[i]], err = selectAll(ctx, tx, tableNames[i])
	}
	if err == nil {
		o.position = c.Durable.Position()
		s.locked(func() { s.observations = append(s.observations, o) })
	}
	return err
}

func (s *simulation) change(ctx context.Context, tx *Transaction, random *rand.Rand, dead *atomic.Bool) error {
	id, a := uuid.NewString(), new(attempt)
	for range 1 + random.IntN(2) {
		first := random.IntN(2)
		next := step{
			verbs[random.IntN(len(verbs))],
			tableNames[first],
			tableNames[1-first],
			row{random.Int64N(ownKeys), 1 + random.Int64N(1000)},
		}
		if err := next.run(ctx, tx); err != nil {
			return err
		}
		a.steps = append(a.steps, next)
	}
	if !tx.HasChanges() {
		return nil
	}
	// A role of its own shows where in the log the transaction is, and that the catalog commits with the tables.
	tx.Put(&catalog.Entry{ID: id, Kind: catalog.Role, Name: id})
	a.outcome = tx.Commit(ctx, Isolation{})
	s.locked(func() {
		s.attempts[id] = a
		if a.outcome == nil && !dead.Load() {
			s.acknowledged = append(s.acknowledged, id)
		}
	})
	return a.outcome
}

func (p step) run(ctx context.Context, tx *Transaction) error {
	table, err := findTable(ctx, tx, p.table)
	if err != nil {
		return err
	}
	unchanged := func(rows []row) []row { return rows }
	switch p.verb {
	case appending:
		return replace(ctx, table, "WRITE", []row{p.row})
	case upserting:
		return upsert(ctx, table, "MERGE", p.row)
	case deleting:
		if err := chooseKey(ctx, table, p.row.key); err != nil {
			return err
		}
		return rewriteChosen(ctx, table, "DELETE", func(rows []row) []row { return p.apply(rows, nil) })
	case copying:
		source, err := selectAll(ctx, tx, p.other)
		if err != nil {
			return err
		}
		tx.NoteRead(Read{Table: tx.durable.Find(catalog.Public, p.other).ID, Purpose: ForWrite})
		return replace(ctx, table, "WRITE", p.apply(nil, source))
	case replacing:
		return p.replaceTable(ctx, tx, table)
	case renamingColumn:
		table.Fields = slices.Clone(table.Fields)
		table.Fields[1].Name += "v"
		table.ChooseAll()
		return rewriteChosen(ctx, table, "CHANGE COLUMN", unchanged)
	default:
		if !table.ChooseSmall() {
			return nil
		}
		return rewriteChosen(ctx, table, Compaction, unchanged)
	}
}

func (p step) replaceTable(ctx context.Context, tx *Transaction, old *Table) error {
	rows, err := selectAll(ctx, tx, p.table)
	if err != nil {
		return err
	}
	tx.NoteRead(Read{Table: old.Entry.ID, Purpose: ForOwnTable})
	tx.Delete(old.Entry)
	table, err := createTableAs(ctx, tx, p.table, old.Entry.Format)
	if err != nil {
		return err
	}
	return replace(ctx, table, "WRITE", ownRows(rows))
}

// apply is the step in the model.
func (p step) apply(rows, other []row) []row {
	switch p.verb {
	case appending:
		return append(slices.Clone(rows), p.row)
	case upserting:
		return upserted(rows, p.row)
	case deleting:
		return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.key == p.row.key })
	case copying:
		return append(slices.Clone(rows), row{p.row.key, int64(len(ownRows(other)))})
	default:
		return rows
	}
}

func ownRows(rows []row) []row {
	return sorted(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.key >= firstOutsideKey }))
}

// runOutsider appends to whatever table has a name just then, and may compact it or clean its log.
func (s *simulation) runOutsider(ctx context.Context, finder *Manager, random *rand.Rand) {
	const turns = 8
	store, _ := s.newStore(0)
	for key := int64(firstOutsideKey); key < firstOutsideKey+turns; key++ {
		time.Sleep(time.Duration(random.ExpFloat64() * float64(500*time.Millisecond)))
		state, _ := finder.log.Latest(ctx)
		o := outsiderOf(finder, state.Find(catalog.Public, tableNames[random.IntN(len(tableNames))]), store)
		latest, err := o.latest(ctx)
		if err != nil || latest.Version() < 0 {
			continue
		}
		switch x := random.IntN(3); {
		case x == 0 && s.cleans && o.format == nil:
			_ = o.clean(ctx, latest) // it may fail halfway
		case x == 0 && s.rewritesOutside:
			if rows, err := o.read(ctx, latest, latest.Files()); err == nil && len(rows) > 0 {
				_ = o.commit(ctx, latest, rows, latest.Files()) // whatever its outcome, the rows are the same
			}
		default:
			outcome := o.commit(ctx, latest, []row{{key, 1}}, nil)
			s.locked(func() { s.outside[key] = outsideAppend{o.folder, outcome} })
		}
	}
}

// tally counts what the schedules have met, to show that they meet it.
type tally struct{ committed, conflicts, unknown, unknownLanded, observations int }

func simulate(t *testing.T, seed uint64, total *tally) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(seed, 0))
	s := &simulation{
		memory: objecttest.NewMemory(), random: rand.New(rand.NewPCG(seed, 1)),
		attempts: map[string]*attempt{}, outside: map[int64]outsideAppend{},
		faultRate: []float64{0, 0.01, 0.05}[random.IntN(3)], crashRate: []float64{0, 0.002, 0.01}[random.IntN(3)],
	}
	// Undoing another engine's rewrite needs the log from before that.
	s.cleans = random.IntN(4) == 0
	s.rewritesOutside = !s.cleans && random.IntN(2) == 0
	storeSkew := time.Duration(random.NormFloat64() * float64(time.Hour))
	s.memory.Now = func() time.Time { return time.Now().Add(storeSkew) }
	first, err := newManager(ctx, s.memory, 0)
	must(t, err)
	tx := first.NewTransaction()
	for _, name := range tableNames {
		_, err := createTableAs(ctx, tx, name, []string{"", "", "iceberg"}[random.IntN(3)])
		must(t, err)
	}
	must(t, tx.Commit(ctx, Isolation{}))

	var running sync.WaitGroup
	for range 2 + random.IntN(2) {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		running.Go(func() { s.runCoordinator(ctx, random) })
	}
	running.Go(func() { s.runOutsider(ctx, first, random) })
	running.Wait()
	for _, m := range s.managers {
		m.Close()
	}
	for _, store := range s.stores {
		store.Wait()
	}
	s.checkEnd(t, s.checkHistory(t, total))
	for _, fault := range s.faults {
		t.Error(fault)
	}
}

// checkHistory replays the log on the model, and returns the rows at its end.
func (s *simulation) checkHistory(t *testing.T, total *tally) map[string][]row {
	model, positions := map[string][]row{}, map[string]int64{}
	for position := int64(1); ; position++ {
		data, _, err := s.memory.Read(t.Context(), fmt.Sprintf("%s/%s/%020d.json", warehouse, catalog.Folder, position))
		if err != nil {
			break
		}
		var record struct{ Commits []catalog.Commit }
		must(t, json.Unmarshal(data, &record))
		for _, c := range record.Commits {
			for _, e := range c.Put {
				if e.Kind != catalog.Role {
					continue
				}
				if positions[e.ID] != 0 {
					t.Errorf("a transaction is in the log at %d and at %d", positions[e.ID], position)
				}
				positions[e.ID] = position
				for _, p := range s.attempts[e.ID].steps {
					model[p.table] = sorted(p.apply(model[p.table], model[p.other]))
				}
			}
		}
		s.checkObservations(t, position, model, positions)
	}
	for id, a := range s.attempts {
		landed := positions[id] != 0
		switch {
		case a.outcome != nil && sqlerr.From(a.outcome).Code == sqlerr.CompletionUnknown:
			total.unknown, total.unknownLanded = total.unknown+1, total.unknownLanded+vector.Bit(landed)
		case landed != (a.outcome == nil):
			t.Errorf("a transaction at position %d was answered with %v", positions[id], a.outcome)
		default:
			total.committed, total.conflicts = total.committed+vector.Bit(landed),
				total.conflicts+vector.Bit(IsConflict(a.outcome))
		}
	}
	total.observations += len(s.observations)
	return model
}

func (s *simulation) checkObservations(
	t *testing.T, position int64, model map[string][]row, positions map[string]int64,
) {
	for _, o := range s.observations {
		if o.position != position {
			continue
		}
		for name, rows := range o.rows {
			if !slices.Equal(ownRows(rows), model[name]) {
				t.Errorf(
					"at position %d a reader saw %v in %s, and the model has %v", position, rows, name, model[name],
				)
			}
		}
		if slices.ContainsFunc(o.acknowledged, func(id string) bool { return positions[id] == 0 }) {
			t.Errorf("a reader at position %d missed a commit that was acknowledged before it began", position)
		}
	}
}

// checkEnd reads the tables through a new coordinator, before and after a VACUUM, and as another engine does.
func (s *simulation) checkEnd(t *testing.T, model map[string][]row) {
	ctx := t.Context()
	m, err := newManager(ctx, s.memory, 1000*time.Hour)
	must(t, err)
	defer m.Close()
	must(t, m.Recover(ctx))
	must(t, m.VacuumWarehouse(ctx, 0))
	for _, name := range tableNames {
		e := m.log.Known().Find(catalog.Public, name)
		rows, err := selectAll(ctx, m.NewTransaction(), name)
		must(t, err)
		if !slices.Equal(ownRows(rows), model[name]) {
			t.Errorf("%s has %v, and the model has %v", name, rows, model[name])
		}
		for key, a := range s.outside {
			count := len(rows) - len(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.key == key }))
			isUnknown := a.outcome != nil && sqlerr.From(a.outcome).Code == sqlerr.CompletionUnknown
			if a.folder == m.Location(e) && count != vector.Bit(a.outcome == nil) && (!isUnknown || count > 1) {
				t.Errorf("%s has the other engine's row %d times, after %v", name, count, a.outcome)
			}
		}
		must(t, m.Vacuum(ctx, e, 0))
		o := outsiderOf(m, e, s.memory)
		latest, err := o.latest(ctx)
		must(t, err)
		seen, err := o.read(ctx, latest, latest.Files())
		must(t, err)
		if !slices.Equal(seen, rows) {
			t.Errorf("after VACUUM another engine sees %v in %s, and not %v", seen, name, rows)
		}
	}
}

func TestSimulation(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	var total tally
	for seed := *firstSeed; seed < *firstSeed+uint64(*schedules); seed++ {
		synctest.Test(t, func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Logf("with -seed %d", seed)
				}
			}()
			simulate(t, seed, &total)
		})
	}
	t.Logf("%+v", total)
	const enough = 200
	if *schedules >= enough &&
		min(
			total.committed,
			total.conflicts,
			total.unknownLanded,
			total.unknown-total.unknownLanded,
			total.observations,
		) == 0 {
		t.Error("some outcome was never met")
	}
}
