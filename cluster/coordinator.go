package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zarrowdb/zarrow/cluster/internal/console"
	"github.com/zarrowdb/zarrow/cluster/internal/driver"
	"github.com/zarrowdb/zarrow/cluster/internal/election"
	"github.com/zarrowdb/zarrow/cluster/internal/flightsql"
	"github.com/zarrowdb/zarrow/cluster/internal/gateway"
	"github.com/zarrowdb/zarrow/cluster/internal/history"
	"github.com/zarrowdb/zarrow/cluster/internal/master"
	"github.com/zarrowdb/zarrow/cluster/internal/password"
	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/cluster/internal/worker"
	"github.com/zarrowdb/zarrow/exchange"
	"github.com/zarrowdb/zarrow/internal/object"
	"github.com/zarrowdb/zarrow/storage"
)

// DefaultWarehouse is the warehouse of a coordinator that names none, in its working directory.
const DefaultWarehouse = "zarrow-warehouse"

// DefaultMaxConnections is the limit of a coordinator that states none.
const DefaultMaxConnections = 1000

// CoordinatorConfig describes a coordinator. An empty address is not listened on.
type CoordinatorConfig struct {
	Data      []string
	Warehouse string
	// Settings are defaults, each as NAME=VALUE.
	Settings                  []string
	Listen, Flight, HTTP, RPC string
	// Password is the administrator's. Cert and Key are PEM files for clients' TLS.
	Password, Cert, Key string
	MaxConnections      int

	Security  Security
	ZooKeeper ZooKeeper
	MaxCores  int
	// ShuffleStore, if set, is the folder to which costly map output is copied. What a dead coordinator has left
	// there is kept for ShuffleRetention.
	ShuffleStore     string
	ShuffleRetention time.Duration

	// HistoryRetention is how long the warehouse keeps the record of a statement. With 0 it is kept only in memory.
	HistoryRetention time.Duration
	// Workers is how many to run in this process. They share Resources equally.
	Workers int
	Resources
}

// ZooKeeper says where coordinators elect a master.
type ZooKeeper = election.Ensemble

// DefaultShuffleRetention is how long the shuffle store keeps a dead coordinator's objects, unless a flag says.
const DefaultShuffleRetention = time.Minute

// Coordinator is a coordinator process, perhaps with workers of its own.
type Coordinator struct {
	process
	// These are the addresses that it has bound.
	Listen, Flight, RPC string
	engine              *session.Engine
	gateway             *gateway.Server
	tls                 *tls.Config
	flight              *flightsql.Server
	isDraining          atomic.Bool
}

// StartCoordinator starts a coordinator.
func StartCoordinator(config CoordinatorConfig) (*Coordinator, error) {
	c := &Coordinator{engine: new(session.Engine), RPC: "in-process"}
	if err := c.start(config); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Coordinator) start(config CoordinatorConfig) (err error) {
	if err := c.init(config.Security, config.Resources); err != nil {
		return err
	}
	c.engine.Defaults, err = defaults(config.Settings)
	if err != nil {
		return err
	}
	isServer := config.Listen != "" // whose clients may read less than its user can
	places := storage.Places{
		Data: config.Data, Warehouse: cmp.Or(config.Warehouse, DefaultWarehouse), Confined: isServer,
	}
	reach := storage.Config{Places: places, Files: c.files, IsSystem: session.IsSystemTable}
	c.engine.Warehouse, err = storage.Open(context.Background(), reach)
	if err != nil {
		return err
	}
	c.onClose(c.engine.Warehouse.Close)
	if isServer {
		c.background(func(ctx context.Context) {
			if err := c.engine.Warehouse.Recover(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("cannot publish the latest commits for other engines", "cause", err)
			}
		})
	}
	m, err := c.startMaster(config)
	if err != nil {
		return err
	}
	if err := c.startDriver(config, m); err != nil {
		return err
	}
	if !isServer {
		c.gateway = gateway.NewServer(gateway.Config{MaxConnections: DefaultMaxConnections}, c.engine)
		c.onClose(c.gateway.Close)
	} else if err := c.startGateway(config); err != nil {
		return err
	}
	if err := c.startFlight(config); err != nil {
		return err
	}
	return c.serveHTTP(config.HTTP, console.Process{Ready: c.ready, Engine: c.engine, TLS: c.tls})
}

// Connect returns a connection within this process, on which a client may speak PostgreSQL's protocol.
func (c *Coordinator) Connect() (net.Conn, error) { return c.gateway.Connect() }

func (c *Coordinator) startFlight(config CoordinatorConfig) error {
	if config.Flight == "" {
		return nil
	}
	most := cmp.Or(config.MaxConnections, DefaultMaxConnections)
	server, err := flightsql.Listen(flightsql.Config{Address: config.Flight, MaxSessions: most, TLS: c.tls}, c.engine)
	if err != nil {
		return fmt.Errorf("--flight: %w", err)
	}
	c.Flight, c.flight = server.Address, server
	c.onClose(server.Close)
	return nil
}

// ready does not ask for a master or a worker, since the coordinator answers clients even without them.
func (c *Coordinator) ready() error {
	if c.isDraining.Load() {
		return errors.New("draining")
	}
	return nil
}

// Drain takes no more clients, and waits until each has finished its statement or transaction, or ctx ends.
func (c *Coordinator) Drain(ctx context.Context) error {
	c.isDraining.Store(true)
	var servers errgroup.Group
	servers.Go(func() error { return c.gateway.Drain(ctx) })
	if c.flight != nil {
		servers.Go(func() error { return c.flight.Drain(ctx) })
	}
	return servers.Wait()
}

func (c *Coordinator) shuffleStore(config CoordinatorConfig) (store driver.Store, err error) {
	if config.ShuffleStore == "" {
		return store, nil
	}
	store = driver.Store{Objects: c.files.Store, Retention: cmp.Or(config.ShuffleRetention, DefaultShuffleRetention)}
	if store.Retention < time.Second {
		return store, errors.New("--shuffle-retention must be at least 1s")
	}
	store.Root, err = object.Abs(config.ShuffleStore)
	if err == nil && object.IsLocal(store.Root) {
		err = os.MkdirAll(store.Root, 0o700)
	}
	if err != nil {
		return store, fmt.Errorf("--shuffle-store: %w", err)
	}
	return store, nil
}

func (c *Coordinator) startGateway(config CoordinatorConfig) (err error) {
	config.MaxConnections = cmp.Or(config.MaxConnections, DefaultMaxConnections)
	if config.MaxConnections < 0 {
		return errors.New("--max-connections must be positive")
	}
	c.engine.Defaults["max_connections"] = strconv.Itoa(config.MaxConnections)
	c.engine.Verifier, err = password.Verifier(config.Password)
	if err != nil {
		return fmt.Errorf("--password: %w", err)
	}
	if config.Cert != "" || config.Key != "" {
		pair, err := tls.LoadX509KeyPair(config.Cert, config.Key)
		if err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		c.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	server, err := gateway.Listen(
		gateway.Config{Address: config.Listen, MaxConnections: config.MaxConnections, TLS: c.tls}, c.engine,
	)
	if err != nil {
		return err
	}
	c.Listen, c.gateway = server.Address(), server
	c.onClose(server.Close)
	return nil
}

func defaults(assignments []string) (settings session.Settings, err error) {
	settings = session.Defaults()
	for _, assignment := range assignments {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, fmt.Errorf("--set %s: write it as NAME=VALUE", assignment)
		}
		if strings.EqualFold(strings.TrimSpace(name), "role") {
			return nil, errors.New("--set: role has no default")
		}
		settings, err = settings.With(strings.TrimSpace(name), strings.Trim(value, "' "))
		if err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
	}
	return settings, nil
}

func (c *Coordinator) startMaster(config CoordinatorConfig) (*master.Master, error) {
	if err := config.ZooKeeper.Check(); err != nil {
		return nil, err
	}
	m := master.New()
	if config.RPC != "" {
		server, err := c.network.Listen(config.RPC)
		if err != nil {
			return nil, err
		}
		c.RPC = server.Address
		m.Serve(server)
		server.Start()
		c.onClose(server.Close)
	}
	if config.ZooKeeper.Servers == nil {
		m.SetLeader(&pb.Leadership{Address: c.RPC}, true)
	} else {
		c.background(func(ctx context.Context) { election.Campaign(ctx, config.ZooKeeper, c.RPC, m.SetLeader) })
	}
	return m, nil
}

func (c *Coordinator) startDriver(config CoordinatorConfig, m *master.Master) error {
	if config.MaxCores < 0 {
		return errors.New("--max-cores must not be negative")
	}
	own, err := c.addWorker(config.Resources, "")
	if err != nil {
		return err
	}
	connect, dial := worker.Over(c.network), exchange.Dialer(c.network.Dial)
	if config.Workers > 0 {
		dial = nil
		connect, err = c.startWorkers(config, m, own)
		if err != nil {
			return err
		}
	}
	store, err := c.shuffleStore(config)
	if err != nil {
		return err
	}
	if config.HistoryRetention < 0 {
		return errors.New("--history-retention must not be negative")
	}
	past := history.Config{Store: c.files.Store, Retention: config.HistoryRetention}
	if past.Retention > 0 {
		past.Folder = c.engine.Warehouse.HistoryFolder()
	}
	log := history.Open(past)
	c.onClose(log.Close)
	d := driver.New(driver.Config{
		Address: c.RPC, MaxCores: config.MaxCores, Own: own, Connect: connect, Dial: dial, Store: store,
		History: log, Name: c.RPC, Logs: config.Listen != "",
	})
	c.engine.Driver, c.files.Workers = d, d.RemoteWorkers()
	c.onClose(d.Close)
	c.onClose(c.engine.Close)
	if config.ZooKeeper.Servers == nil { // at once, so that the first query is planned for the workers in this process
		_, err := m.AddApplication(d.Application, 0, d.Update)
		return err
	}
	c.background(func(ctx context.Context) { m.KeepApplication(ctx, c.network, d.Application, d.Update) })
	return nil
}

// startWorkers runs workers in this process. Several fetch from one another over loopback, as separate ones would.
func (c *Coordinator) startWorkers(
	config CoordinatorConfig, m *master.Master, own *worker.Worker,
) (worker.Connector, error) {
	address := ""
	if config.Workers > 1 {
		address = "127.0.0.1:0"
	}
	byID := map[string]*worker.Worker{}
	for i := range config.Workers {
		share := config.Resources
		share.Cores, share.Memory = max((share.Cores+i)/config.Workers, 1), share.Memory/int64(config.Workers)
		share.Disk = (share.Disk + int64(i)) / int64(config.Workers)
		w, err := c.addWorker(share, address)
		if err != nil {
			return nil, err
		}
		own.Node.ReadDirectly(w.Node)
		byID[w.State().Id] = w
		if _, err := m.AddWorker(w.State(), 0); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, info *pb.Worker, events worker.Events) error {
		return byID[info.Id].Connect(ctx, info, events)
	}, nil
}
