package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/zarrowdb/zarrow/cluster"
)

func serveCommand() *cobra.Command {
	var config serverConfig
	cmd := &cobra.Command{
		Use: "serve", Short: "Run a coordinator and workers in one process", Args: cobra.NoArgs,
		Example: "  zarrow serve --data ./lake\n  psql -h 127.0.0.1 -p 5433 -U zarrow",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.Workers < 1 {
				return errors.New("--workers must be at least 1")
			}
			return coordinate(cmd.Context(), config)
		},
	}
	serverFlags(cmd.Flags(), &config)
	cmd.Flags().IntVar(&config.Workers, "workers", 1, "workers, which share --cores and --memory")
	return cmd
}

func coordinatorCommand() *cobra.Command {
	var config serverConfig
	cmd := &cobra.Command{
		Use: "coordinator", Short: "Take clients and drive their queries on workers", Args: cobra.NoArgs,
		Example: "  zarrow coordinator --data /lake --rpc 127.0.0.1:7077",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if config.RPC == "" {
				return errors.New("a coordinator needs --rpc")
			}
			return coordinate(cmd.Context(), config)
		},
	}
	serverFlags(cmd.Flags(), &config)
	rpcFlags(cmd.Flags(), &config.RPC, &config.Security)
	cmd.Flags().StringSliceVar(&config.ZooKeeper.Servers, "zookeeper", nil,
		"`HOST:PORT,…[/PATH]` of ZooKeeper, in which several coordinators elect a master")
	cmd.Flags().StringVar(
		&config.ZooKeeper.Auth, "zookeeper-auth", "", "`USER:PASSWORD` that guards the cluster's nodes there",
	)
	cmd.Flags().IntVar(&config.MaxCores, "max-cores", 0, "the most cores that this coordinator is granted; 0 for all")
	return cmd
}

func coordinate(ctx context.Context, config serverConfig) error {
	tuneRuntime(config.Resources)
	c, err := cluster.StartCoordinator(config.CoordinatorConfig)
	if err != nil {
		return err
	}
	defer c.Close()
	slog.Info(
		"ready", "listen", c.Listen, "rpc", c.RPC, "http", c.HTTP, "flight", c.Flight, "user", "zarrow", "database",
		"zarrow",
	)
	host, port, _ := net.SplitHostPort(c.Listen)
	fmt.Fprintf(os.Stderr, "Connect with: psql -h %s -p %s -U zarrow\n", host, port)
	if c.HTTP != "" {
		scheme := "http"
		if config.Cert != "" {
			scheme = "https"
		}
		fmt.Fprintf(os.Stderr, "Console: %s://%s\n", scheme, c.HTTP)
	}
	<-ctx.Done()
	if config.drainTimeout > 0 {
		drain(ctx, config.drainTimeout, c.Drain, "the remaining clients are cut off")
	}
	return nil
}

func workerCommand() *cobra.Command {
	var config cluster.WorkerConfig
	var drainTimeout time.Duration
	cmd := &cobra.Command{
		Use: "worker", Short: "Run tasks for coordinators", Args: cobra.NoArgs,
		Example: "  zarrow worker --join 127.0.0.1:7077 --rpc 127.0.0.1:7078",
		RunE:    func(cmd *cobra.Command, _ []string) error { return work(cmd.Context(), config, drainTimeout) },
	}
	resourceFlags(cmd.Flags(), &config.Resources)
	rpcFlags(cmd.Flags(), &config.RPC, &config.Security)
	cmd.Flags().StringSliceVar(&config.Join, "join", nil, "`HOST:PORT,…`: the coordinators' --rpc")
	cmd.Flags().StringVar(&config.HTTP, "http", "", "`HOST:PORT` for /healthz, /readyz and /metrics")
	cmd.Flags().DurationVar(
		&drainTimeout,
		"drain-timeout",
		time.Minute,
		"how long to spend, after SIGTERM, finishing tasks and handing over blocks",
	)
	return cmd
}

func work(ctx context.Context, config cluster.WorkerConfig, drainTimeout time.Duration) error {
	tuneRuntime(config.Resources)
	w, err := cluster.StartWorker(config)
	if err != nil {
		return err
	}
	defer w.Close()
	slog.Info("ready", "rpc", w.Address(), "http", w.HTTP)
	<-ctx.Done()
	drain(ctx, drainTimeout, w.Drain, "what is lost will be computed again")
	return nil
}

// drain gives a process some time to finish after a signal has ended ctx. cost says what follows if that is too little.
func drain(ctx context.Context, timeout time.Duration, finish func(context.Context) error, cost string) {
	slog.Info("draining")
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer stop()
	if err := finish(ctx); err != nil {
		slog.Warn("stopping before the drain is done; "+cost, "cause", err)
	}
}
