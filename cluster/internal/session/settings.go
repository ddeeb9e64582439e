package session

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zarrowdb/zarrow/internal/charset"
	"github.com/zarrowdb/zarrow/internal/memory"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
	"github.com/zarrowdb/zarrow/internal/types"
	"github.com/zarrowdb/zarrow/parser"
	"github.com/zarrowdb/zarrow/storage"
)

// setting is one entry of SET and SHOW.
type setting struct {
	name, initial, description string
	// canonical checks a value and returns it as SHOW gives it. It is nil if the setting cannot be changed.
	canonical func(string) (string, error)
	// reported settings are sent to the client whenever they change.
	reported bool
	// isLimit marks one that only a superuser may change.
	isLimit bool
}

// Database is the name of the server's only database.
const Database = "zarrow"

// noRole is the setting role while the session's user is its own.
const noRole = "none"

const (
	maxPartitions  = 10_000
	maxOwnSettings = 1000
)

var settings = []setting{
	{
		name:        "broadcast_threshold",
		initial:     "64MB",
		canonical:   size(0),
		description: "The most that a join with keys may broadcast; 0 shuffles them all.",
	},
	{name: "data_cache", initial: "on", canonical: onOff, description: "Keeps file data between queries."},
	{
		name:        "max_bytes_in_flight",
		initial:     "48MB",
		canonical:   size(1),
		description: "The most that one task may have requested and not yet consumed.",
	},
	{
		name: "shuffle_compression", initial: "auto", canonical: oneOf("auto", "on", "off"),
		description: "Compresses blocks between workers; auto does so on links that are slower than a codec.",
	},
	{
		name:        "shuffle_manager",
		initial:     "hash",
		canonical:   manager,
		description: "How map tasks write and reducers read.",
	},
	{
		name:        "shuffle_partitions",
		initial:     "0",
		canonical:   integer(0, maxPartitions),
		description: "Partitions in each exchange; 0 lets the planner choose.",
	},
	{
		name:        "sql_dialect",
		initial:     "postgres",
		canonical:   oneOf(string(parser.Postgres), string(parser.MySQL)),
		description: "The grammar.",
	},
	{
		name:        "stage_reuse",
		initial:     "on",
		canonical:   onOff,
		description: "Lets queries share the output of stages that they have in common.",
	},
	{
		name:        "statement_timeout",
		initial:     "0",
		canonical:   duration,
		description: "Cancels a statement that takes longer; 0 never does.",
	},
	{
		name:        "idle_in_transaction_session_timeout",
		initial:     "0",
		canonical:   duration,
		description: "Ends a session that waits longer for its client within a transaction.",
	},
	{
		name:        "idle_session_timeout",
		initial:     "0",
		canonical:   duration,
		description: "Ends a session that waits longer for its client between transactions.",
	},
	{
		name: "max_statement_time", initial: "0", canonical: duration, isLimit: true,
		description: "A statement_timeout that only a superuser can change.",
	},
	{
		name: "max_running_queries", initial: "0", canonical: integer(0, math.MaxInt32), isLimit: true,
		description: "The most queries that the role may have at work on a coordinator; 0 is no limit.",
	},
	{
		name: "max_memory_percent", initial: "100", canonical: integer(1, 100), isLimit: true,
		description: "The share of each process's memory that the role's queries may take together.",
	},
	{
		name: "max_scratch_percent", initial: "100", canonical: integer(0, 100), isLimit: true,
		description: "The same, of each process's scratch space.",
	},
	{name: "role", initial: noRole, canonical: anything, description: "The role whose privileges count."},
	{
		name:        "vacuum_retention",
		initial:     "7d",
		canonical:   retention,
		description: "How long VACUUM keeps the files that no table needs.",
	},
	{
		name:        "worker_wait",
		initial:     "30s",
		canonical:   duration,
		description: "How long a query waits when there is no worker.",
	},

	{name: "application_name", canonical: anything, reported: true, description: "The client's name for itself."},
	{name: "bytea_output", initial: "hex", canonical: oneOf("hex", "escape"), description: "How bytea is written."},
	{
		name:        "check_function_bodies",
		initial:     "on",
		canonical:   onOff,
		description: "Makes CREATE FUNCTION bind the body.",
	},
	{
		name:        "default_table_access_method",
		initial:     storage.TableFormat(),
		canonical:   tableFormat,
		description: "The format of new tables.",
	},
	{
		name:        "synchronize_seqscans",
		initial:     "on",
		canonical:   onOff,
		description: "A scan always starts at the beginning.",
	},
	{name: "default_tablespace", canonical: only(""), description: "All tables are in the warehouse."},
	{name: "in_hot_standby", initial: "off", reported: true, description: "Every coordinator takes writes."},
	{name: "is_superuser", initial: "on", reported: true, description: "Whether the user was a superuser at login."},
	{name: "jit", initial: "off", canonical: onOff, description: "Permits compiling queries, which never happens."},
	{name: "lc_collate", initial: "C.UTF-8", description: "Text compares by code point."},
	{name: "lc_ctype", initial: "C.UTF-8", description: "Letter case is Unicode's."},
	{name: "lock_timeout", initial: "0", canonical: duration, description: "No statement ever waits for a lock."},
	{name: "max_connections", initial: "1000", description: "The most sessions that the coordinator takes."},
	{name: "max_identifier_length", initial: "63", description: "The most bytes in a name."},
	{name: "max_index_keys", initial: "32", description: "Drivers read it. A key may have more columns."},
	{
		name:        "password_encryption",
		initial:     "scram-sha-256",
		canonical:   only("scram-sha-256"),
		description: "How passwords are stored.",
	},
	{name: "row_security", initial: "on", canonical: onOff, description: "No table has a policy."},
	{name: "xmloption", initial: "content", canonical: oneOf("content", "document"), description: "No value is XML."},
	{
		name:        "client_encoding",
		initial:     "UTF8",
		canonical:   charset.Canonical,
		reported:    true,
		description: "The client's character set.",
	},
	{
		name:    "client_min_messages",
		initial: "notice",
		canonical: oneOf(
			"debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error",
		),
		description: "The least level of notice to send.",
	},
	{
		name:        "DateStyle",
		initial:     "ISO, MDY",
		canonical:   dateStyle,
		reported:    true,
		description: "How dates are written, and the order of their fields.",
	},
	{
		name:        "escape_string_warning",
		initial:     "off",
		canonical:   only("off", "false", "no", "0"),
		description: "No backslash in a string gives a warning.",
	},
	{
		name:        "extra_float_digits",
		initial:     "1",
		canonical:   integer(-15, 3),
		description: "Above 0, floats have the fewest digits that are exact; otherwise 15 and so many more.",
	},
	{name: "integer_datetimes", initial: "on", reported: true, description: "Timestamps are integers."},
	{
		name:        "IntervalStyle",
		initial:     "postgres",
		canonical:   oneOf(types.IntervalStyles...),
		reported:    true,
		description: "How intervals are written.",
	},
	{name: "search_path", initial: "public", canonical: anything, description: "Where tables are looked for."},
	{name: "server_encoding", initial: "UTF8", reported: true, description: "The server's character set."},
	{
		name:        "server_version",
		initial:     "15.0 (Zarrow)",
		reported:    true,
		description: "The PostgreSQL whose answers the server gives.",
	},
	{name: "server_version_num", initial: "150000", description: "The same, as a number."},
	{name: "session_authorization", initial: storage.Administrator, reported: true, description: "The user."},
	{
		name:        "standard_conforming_strings",
		initial:     "on",
		canonical:   onOff,
		reported:    true,
		description: "Whether a backslash in a string is itself.",
	},
	{name: "TimeZone", initial: "UTC", canonical: timeZone, reported: true, description: "The zone of timestamps."},
	{
		name:        "transaction_deferrable",
		initial:     "off",
		canonical:   onOff,
		description: "No transaction ever waits for its snapshot.",
	},
	{
		name:        "transaction_isolation",
		initial:     "repeatable read",
		canonical:   isolation,
		description: "The least isolation; a transaction always reads one snapshot.",
	},
	{name: "transaction_read_only", initial: "off", canonical: onOff, description: "Forbids the transaction to write."},
	{
		name:        "default_transaction_deferrable",
		initial:     "off",
		canonical:   onOff,
		description: "The same, for each new transaction.",
	},
	{
		name:        "default_transaction_isolation",
		initial:     "repeatable read",
		canonical:   isolation,
		description: "The same, for each new transaction.",
	},
	{
		name:        "default_transaction_read_only",
		initial:     "off",
		canonical:   onOff,
		reported:    true,
		description: "The same, for each new transaction.",
	},
}

// modes are the settings that last for one transaction, and start as another setting says.
var modes = []string{"transaction_deferrable", "transaction_isolation", "transaction_read_only"}

func (s Settings) withDefaultModes() Settings {
	for _, name := range modes {
		if s[name] != s["default_"+name] {
			s, _ = s.With(name, s["default_"+name]) // it has been checked
		}
	}
	return s
}

// findSetting takes any name with a dot in it for a setting of the user's own.
func findSetting(name string) (*setting, error) {
	if i := slices.IndexFunc(settings, func(s setting) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
		return &settings[i], nil
	}
	if strings.Contains(name, ".") {
		return &setting{name: strings.ToLower(name), canonical: anything}, nil
	}
	return nil, errNoSetting(name)
}

func errNoSetting(name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// Settings is a value for every setting. It is never changed, so a transaction undoes its SETs by keeping the old one.
type Settings map[string]string

// Defaults returns the initial values.
func Defaults() Settings {
	all := Settings{}
	for _, s := range settings {
		all[s.name] = s.initial
	}
	return all
}

// With returns a copy with one setting changed.
func (s Settings) With(name, value string) (Settings, error) {
	entry, err := findSetting(name)
	if err != nil {
		return nil, err
	}
	if entry.canonical == nil {
		return nil, sqlerr.New(sqlerr.CannotChangeParameter, `parameter "%s" cannot be changed`, entry.name)
	}
	canonical, err := entry.canonical(value)
	if entry.name == "DateStyle" && err == nil { // It may state only one of its two parts.
		canonical, err = dateStyle(s[entry.name] + "," + value)
	}
	if err != nil {
		known, _ := errors.AsType[*sqlerr.Error](err)
		known = cmp.Or(known, &sqlerr.Error{Code: sqlerr.InvalidParameterValue})
		return nil, sqlerr.New(
			known.Code, `invalid value for parameter "%s": "%s": %v`, entry.name, value, err,
		).WithHint("%s", known.Hint)
	}
	if _, known := s[entry.name]; !known && len(s) >= len(settings)+maxOwnSettings {
		return nil,
			sqlerr.New(sqlerr.ProgramLimitExceeded, "a session can have at most %d settings of its own", maxOwnSettings)
	}
	changed := maps.Clone(s)
	changed[entry.name] = canonical
	return changed, nil
}

// Reported lists the settings that a client must be told of.
var Reported = func() (names []string) {
	for _, entry := range settings {
		if entry.reported {
			names = append(names, entry.name)
		}
	}
	return names
}()

// get takes a name in any letter case.
func (s Settings) get(name string) (string, error) {
	if value, ok := s[name]; ok {
		return value, nil
	}
	if entry, err := findSetting(name); err == nil {
		if value, ok := s[entry.name]; ok {
			return value, nil
		}
	}
	return "", errNoSetting(name)
}

func (s Settings) role() string {
	if role := s["role"]; role != noRole {
		return role
	}
	return s["session_authorization"]
}

// These read values that With has already checked.

func (s Settings) size(name string) int64 {
	bytes, _ := memory.ParseSize(s[name])
	return int64(bytes)
}

func (s Settings) integer(name string) int {
	n, _ := strconv.Atoi(s[name])
	return n
}

func (s Settings) duration(name string) time.Duration {
	d, _ := parseDuration(s[name])
	return d
}
