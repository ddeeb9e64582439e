//go:build linux

package tests

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/zarrowdb/zarrow/tests/internal/rig"
	"github.com/zarrowdb/zarrow/tests/internal/sample"
)

var faultRuns = flag.Int("faults", len(faults), "how many faults to inject; the default is one of each kind")

// A fault is injected while queries run. It returns the way to mend it, which is called once they have ended.
type fault struct {
	name   string
	inject func(s *site, victim int) (mend func())
}

var faults = []fault{
	{"kill -9", func(s *site, w int) func() {
		s.workers[w].Kill()
		return func() { s.startWorker(w) }
	}},
	{"SIGSTOP", func(s *site, w int) func() {
		s.workers[w].Signal(syscall.SIGSTOP)
		return func() { s.workers[w].Signal(syscall.SIGCONT) }
	}},
	{"drain", func(s *site, w int) func() {
		s.workers[w].Signal(syscall.SIGTERM)
		return func() {
			if code := s.workers[w].Wait(); code != 0 {
				s.t.Errorf("a drained worker exited with %d", code)
			}
			s.startWorker(w)
		}
	}},
	{"deleted files", func(s *site, w int) func() { return s.damageFiles(w, os.Remove) }},
	{"corrupted files", func(s *site, w int) func() { return s.damageFiles(w, overwrite) }},
	{"full disk", func(s *site, w int) func() {
		filler := filepath.Join(s.scratch(w), "filler")
		if err := os.WriteFile(filler, make([]byte, diskSize), 0o600); err != nil && !errors.Is(err, syscall.ENOSPC) {
			s.t.Fatal(err)
		}
		return func() { must(s.t, os.Remove(filler)) }
	}},
	{"partition", func(s *site, _ int) func() {
		s.sh(s.inFar("ip link set far down"))
		return func() { s.sh(s.inFar("ip link set far up")) }
	}},
	{"corrupt store", func(s *site, w int) func() { return s.damageStore(w, overwrite) }},
	{"emptied store", func(s *site, w int) func() { return s.damageStore(w, os.Remove) }},
	{"failing store", func(s *site, w int) func() {
		s.sh("mount -t tmpfs -o ro tmpfs " + s.store())
		s.workers[w].Signal(syscall.SIGTERM) // It tries to save what it holds.
		return func() {
			s.workers[w].Wait()
			must(s.t, syscall.Unmount(s.store(), syscall.MNT_DETACH))
			s.startWorker(w)
		}
	}},
	{"dead master", func(s *site, _ int) func() {
		dead := s.master
		s.coordinators[dead].Kill()
		return func() {
			s.awaitMaster(1 - dead)
			s.startCoordinator(dead)
		}
	}},
	{"expired session", func(s *site, _ int) func() {
		paused := s.master
		s.coordinators[paused].Signal(syscall.SIGSTOP)
		return func() {
			s.awaitMaster(1 - paused)
			s.coordinators[paused].Signal(syscall.SIGCONT)
		}
	}},
}

// The last query's random numbers differ each time that a task runs, so mixing old and new output would change its
// answer.
var faultQueries = []sample.Query{
	{
		SQL: "select a.s, count(*), sum(b.n), count(distinct b.u) from big a join big b on a.k = b.id join " +
			"generate_series(1, 900000) i on i % 120000 = a.id group by 1",
	},
	{
		SQL:     "select u, id, i from big join generate_series(1, 3600000) i on i = id * 30 order by u desc, id",
		Ordered: true,
	},
	{
		SQL: "select sum(c), sum(total) from (select (random() * 50000)::int, count(*) c, sum(i) total from " +
			"generate_series(1, 2000000) i group by 1) g",
	},
}

func TestFaultsLeaveAnswersRight(t *testing.T) {
	if !isolated(t) {
		return
	}
	s := newSite(t)
	var want [][]string
	var takes []time.Duration
	for i := range faultQueries {
		began := time.Now()
		want, takes = append(want, rowsOf(t, s.clients[s.master], faultQueries[i])), append(takes, time.Since(began))
	}
	disturbed := 0
	for run := 0; run < *faultRuns && !t.Failed(); run++ {
		r := rand.New(rand.NewPCG(*seed, uint64(run)))
		f, i, conn := faults[run%len(faults)], r.IntN(len(faultQueries)), s.clients[1-s.master]
		ask(t, conn, "set shuffle_manager = "+[]string{"hash", "sort"}[r.IntN(2)])
		began, got := time.Now(), make(chan []string)
		go func() { got <- rowsOf(t, conn, faultQueries[i]) }()
		time.Sleep(time.Duration(r.Float64() * 0.8 * float64(takes[i])))
		mend := f.inject(s, r.IntN(len(s.workers)))
		if diff := difference(<-got, want[i]); diff != "" {
			t.Errorf("run %d, %s, query %d: %s", run, f.name, i, diff)
		}
		retried := ask(t, conn, "select sum(retried_tasks)"+ofLatestQuery)
		t.Logf(
			"run %d: %s during query %d, which took %s with %s tasks retried",
			run,
			f.name,
			i,
			time.Since(began).Round(time.Millisecond),
			retried,
		)
		if retried != "0" {
			disturbed++
		}
		mend()
		s.awaitWhole()
	}
	t.Logf("%d of %d runs retried a task", disturbed, *faultRuns)
	if disturbed == 0 {
		t.Error("no fault disturbed a query")
	}
}

// isolated reports whether the test has network and mount namespaces of its own, where it may cut links and fill disks.
// If not, it runs the test again in some.
func isolated(t testing.TB) bool {
	t.Helper()
	if os.Getenv(fixtureVariable) != "" {
		return true
	}
	isolate := []string{"unshare", "--user", "--map-root-user", "--net", "--mount"}
	if out, err := exec.Command(isolate[0], append(
		isolate[1:], "ip", "link", "add", "type", "veth",
	)...).CombinedOutput(); err != nil {
		need(t, fmt.Errorf("user namespaces with iproute2 are %w: %w %s", rig.ErrNotInstalled, err, out))
	}
	again := []string{
		os.Args[0],
		"-test.v",
		"-test.run=^" + t.Name() + "$",
		fmt.Sprint("-faults=", *faultRuns),
		fmt.Sprint("-seed=", *seed),
	}
	if _, isBenchmark := t.(*testing.B); isBenchmark {
		again = append(again, "-test.bench=^"+t.Name()+"$", "-test.benchtime=5x")
	}
	cmd := exec.Command(isolate[0], append(isolate[1:], again...)...)
	cmd.Env = append(os.Environ(), fixtureVariable+"="+filepath.Dir(zarrow))
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if bytes.Contains(out, []byte("--- SKIP")) {
		t.SkipNow()
	}
	must(t, err)
	return false
}

// site is a whole cluster: ZooKeeper, two coordinators and three workers, of which the last is across a link that can
// be cut.
type site struct {
	t            testing.TB
	folder       string
	far          *rig.Process // holds the far side's network namespace
	coordinators [2]*rig.Process
	clients      [2]*pgx.Conn
	workers      [3]*rig.Process
	master       int
}

const (
	nearHost, farHost = "198.18.0.1", "198.18.0.2" // set aside for tests, and here only within the test's namespaces
	siteZooKeeper     = "127.0.0.1:2181"
	siteSecret        = "--rpc-secret=a secret for this test alone"
	diskSize          = 128 << 20
	// idleGoroutines is more than a process has with a connection to every other. A leak of one for each task would
	// pass it at once.
	idleGoroutines = 80
)

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{t: t, folder: t.TempDir()}
	s.sh("ip link set lo up")
	zooKeeper(t, t.TempDir(), siteZooKeeper)
	holder := exec.Command("sleep", "infinity")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	var err error
	s.far, err = rig.Spawn(holder)
	must(t, err)
	t.Cleanup(s.far.Kill)
	s.sh(fmt.Sprint(
		"ip link add near type veth peer name far netns ", s.far.PID(),
	), "ip addr add "+nearHost+"/24 dev near", "ip link set near up",
		s.inFar("ip addr add "+farHost+"/24 dev far"), s.inFar("ip link set far up"), s.inFar("ip link set lo up"))
	for w := range s.workers {
		must(t, os.Mkdir(s.scratch(w), 0o700))
		must(t, syscall.Mount("tmpfs", s.scratch(w), "tmpfs", 0, "size="+strconv.Itoa(diskSize)))
		t.Cleanup(func() { must(t, syscall.Unmount(s.scratch(w), syscall.MNT_DETACH)) })
		s.startWorker(w) // before any coordinator, since order must not matter
	}
	s.startCoordinator(0)
	s.awaitMaster(0)
	s.startCoordinator(1)
	s.awaitWhole()
	return s
}

func (s *site) sh(commands ...string) {
	for _, command := range commands {
		words := strings.Fields(command)
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			s.t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
}

func (s *site) inFar(command string) string {
	return fmt.Sprintf("nsenter --target %d --net %s", s.far.PID(), command)
}

func (s *site) scratch(w int) string { return filepath.Join(s.folder, strconv.Itoa(w)) }

func (s *site) store() string { return filepath.Join(s.folder, "store") }

// damageStore drains a worker, which fills the store, and then harms what is there.
func (s *site) damageStore(w int, damage func(path string) error) (mend func()) {
	s.workers[w].Signal(syscall.SIGTERM)
	s.workers[w].Wait()
	for _, path := range filesIn(s.store()) {
		if err := damage(path); !errors.Is(err, os.ErrNotExist) {
			must(s.t, err)
		}
	}
	return func() { s.startWorker(w) }
}

func coordinatorAddress(c int) string { return fmt.Sprint(nearHost, ":", 7000+c) }

func (s *site) startWorker(w int) {
	command, host := []string{zarrow}, nearHost
	if w == len(s.workers)-1 {
		command, host = append(strings.Fields(s.inFar("")), zarrow), farHost
	}
	s.workers[w] = start(s.t, append(command, "worker", siteSecret, "--join", coordinatorAddress(0)+","+
		coordinatorAddress(1),
		"--rpc", fmt.Sprint(host, ":", 7100+w), "--http", host+":0", "--cores=1", "--memory=12MB", "--scratch",
		s.scratch(w))...)
}

func (s *site) startCoordinator(c int) {
	s.coordinators[c] = server(s.t, "coordinator", siteSecret, "--rpc", coordinatorAddress(c), "--zookeeper",
		siteZooKeeper,
		"--shuffle-store", s.store(), "--shuffle-retention=5s", "--set=broadcast_threshold=0",
		"--set=shuffle_partitions=24")
	s.clients[c] = connect(s.t, s.coordinators[c].DSN())
}

func (s *site) awaitMaster(c int) {
	awaitAnswer(s.t, s.clients[c], "select address from zarrow.coordinators where is_master", coordinatorAddress(c))
	s.master = c
}

// awaitWhole waits until both coordinators agree on the master and have every worker, and nothing is left of any query.
func (s *site) awaitWhole() {
	for _, conn := range s.clients {
		awaitAnswer(
			s.t,
			conn,
			"select count(*), min(address) filter (where is_master) from zarrow.coordinators",
			"2 | "+coordinatorAddress(s.master),
		)
		awaitAnswer(s.t, conn, "select count(*) from zarrow.workers where state = 'alive' and granted_cores > 0", "3")
	}
	all := append(s.coordinators[:], s.workers[:]...)
	awaitIdle(s.t, s.folder, all...)
	must(s.t, rig.Await(func() error {
		for _, p := range all {
			if n := metric(s.t, p, "go_goroutines"); n > idleGoroutines {
				return fmt.Errorf("%s has %d goroutines", p.Ready["rpc"], n)
			}
		}
		return nil
	}))
}

// damageFiles harms the files that a worker has, as soon as it has any, or gives up if it makes none.
func (s *site) damageFiles(w int, damage func(path string) error) (mend func()) {
	for deadline := time.Now().Add(time.Second); filesIn(s.scratch(w)) == nil && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	for _, path := range filesIn(s.scratch(w)) {
		if err := damage(path); !errors.Is(err, os.ErrNotExist) {
			must(s.t, err)
		}
	}
	return func() {}
}

// overwrite changes one byte in every few thousand, and so some in each chunk.
func overwrite(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	for offset := int64(1000); err == nil && offset < info.Size(); offset += 3001 {
		_, err = file.WriteAt([]byte{0x5a}, offset)
	}
	return errors.Join(err, file.Close())
}
