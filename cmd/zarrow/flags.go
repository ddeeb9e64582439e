package main

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/internal/memory"
)

// sizeFlag is a flag such as 512MB.
type sizeFlag int64

func (s *sizeFlag) String() string { return memory.Size(*s).String() }
func (*sizeFlag) Type() string     { return "size" }

func (s *sizeFlag) Set(text string) error {
	size, err := memory.ParseSize(text)
	*s = sizeFlag(size)
	return err
}

func resourceFlags(flags *pflag.FlagSet, r *cluster.Resources) {
	*r = cluster.DefaultResources()
	flags.IntVar(&r.Cores, "cores", r.Cores, "tasks to run at once")
	flags.Var((*sizeFlag)(&r.Memory), "memory", "memory budget, such as 512MB")
	flags.StringVar(&r.Scratch, "scratch", r.Scratch, "`folder` for shuffle and spill files")
	flags.Var(
		(*sizeFlag)(&r.Disk),
		"scratch-limit",
		"the most that those files may take; 0 for nine tenths of the free space",
	)
}

func engineFlags(flags *pflag.FlagSet, c *cluster.CoordinatorConfig) {
	resourceFlags(flags, &c.Resources)
	flags.StringArrayVar(
		&c.Data,
		"data",
		nil,
		"`folder` or s3:// URL whose Parquet, CSV and JSON files and subfolders are tables; repeatable",
	)
	flags.StringVar(
		&c.Warehouse,
		"warehouse",
		cluster.DefaultWarehouse,
		"`folder` or s3:// URL for created tables and a server's history; it is made when needed",
	)
	flags.StringArrayVar(&c.Settings, "set", nil, "a setting's default, as `NAME=VALUE`; repeatable")
}

// serverConfig is what the flags of serve and coordinator say.
type serverConfig struct {
	cluster.CoordinatorConfig
	drainTimeout time.Duration
}

func serverFlags(flags *pflag.FlagSet, c *serverConfig) {
	engineFlags(flags, &c.CoordinatorConfig)
	flags.StringVar(
		&c.ShuffleStore, "shuffle-store", "", "shared `folder` or s3:// URL to which costly map output is copied",
	)
	flags.DurationVar(&c.ShuffleRetention, "shuffle-retention", cluster.DefaultShuffleRetention,
		"how long that of a dead coordinator's queries is kept there")
	flags.DurationVar(&c.HistoryRetention, "history-retention", 7*24*time.Hour,
		"how long the warehouse keeps the record of each statement; 0 keeps only the latest, in memory")
	flags.DurationVar(
		&c.drainTimeout, "drain-timeout", 0, "how long to let statements and transactions finish after SIGTERM",
	)
	flags.StringVar(&c.Listen, "listen", "127.0.0.1:5433", "`HOST:PORT` for PostgreSQL clients")
	flags.StringVar(&c.Flight, "flight", "", "`HOST:PORT` for Arrow Flight SQL clients")
	flags.StringVar(
		&c.HTTP,
		"http",
		"127.0.0.1:4040",
		"`HOST:PORT` for the console, /healthz, /readyz and /metrics; empty for none",
	)
	flags.StringVar(&c.Password, "password", "", "password of the user zarrow; required off loopback")
	flags.StringVar(
		&c.Cert, "tls-cert", "", "PEM `file` with the certificate for clients; those off loopback must then use TLS",
	)
	flags.StringVar(&c.Key, "tls-key", "", "PEM `file` with its key")
	flags.IntVar(
		&c.MaxConnections, "max-connections", cluster.DefaultMaxConnections, "the most client sessions at once",
	)
}

func rpcFlags(flags *pflag.FlagSet, address *string, s *cluster.Security) {
	flags.StringVar(address, "rpc", "", "`HOST:PORT` at which the cluster's other processes reach this one")
	flags.StringVar(
		&s.Secret,
		"rpc-secret",
		"",
		"secret that all the cluster's processes share; it or certificates are required off loopback",
	)
	flags.StringVar(&s.Cert, "rpc-cert", "", "PEM `file` with this process's certificate")
	flags.StringVar(&s.Key, "rpc-key", "", "PEM `file` with its key")
	flags.StringVar(&s.CA, "rpc-ca", "", "PEM `file` with the authority that signs the cluster's certificates")
}
