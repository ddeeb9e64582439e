package gateway

import (
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

const loginTimeout = time.Minute

// start reads the opening messages and logs the client in. A request to cancel ends with io.EOF.
func (c *conn) start() error {
	_ = c.socket.SetDeadline(time.Now().Add(loginTimeout))
	for refusals := 0; refusals <= 2; refusals++ {
		newer := c.downgrade()
		m, err := c.backend.ReceiveStartupMessage()
		switch m := m.(type) {
		case nil:
			return protocolError(err)
		case *pgproto3.CancelRequest:
			c.server.cancel(m)
			return io.EOF
		case *pgproto3.StartupMessage:
			return c.logIn(m.Parameters, newer)
		default: // a request for TLS or GSSAPI
			c.out = append(c.out, 'N')
			c.flush()
		}
	}
	return sqlerr.New(sqlerr.ProtocolViolation, "too many requests for encryption")
}

// downgrade rewrites a request for protocol 3.x as one for 3.0, the only one that the library reads, and reports whether it did.
func (c *conn) downgrade() bool {
	head, err := c.in.Peek(8)
	if err != nil || binary.BigEndian.Uint16(head[4:]) != 3 || binary.BigEndian.Uint16(head[6:]) == 0 {
		return false
	}
	head[6], head[7] = 0, 0
	return true
}

// negotiate tells a client that asked for more that it gets protocol 3.0, without the options that it named.
func (c *conn) negotiate(options []string) {
	body := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, pgproto3.ProtocolVersionNumber), uint32(len(options)))
	for _, option := range options {
		body = append(append(body, option...), 0)
	}
	c.out = append(binary.BigEndian.AppendUint32(append(c.out, 'v'), uint32(4+len(body))), body...)
}

func (c *conn) logIn(parameters map[string]string, newer bool) (err error) {
	options := slices.DeleteFunc(slices.Sorted(maps.Keys(parameters)), func(name string) bool { return !strings.HasPrefix(name, "_pq_.") })
	if newer || len(options) > 0 {
		c.negotiate(options)
	}
	user, database := parameters["user"], parameters["database"]
	if user != session.User {
		return sqlerr.New(sqlerr.InvalidAuthorization, `role "%s" does not exist`, user).WithHint("Connect as the user %s.", session.User)
	}
	if c.server.verifier != nil {
		if err := c.authenticate(); err != nil {
			return err
		}
	}
	if database != "" && database != session.User {
		return sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, database).WithHint("Connect to the database %s.", session.User)
	}
	defaults, err := commandLine(parameters["options"])
	if err != nil {
		return err
	}
	for name, value := range parameters {
		if !slices.Contains(options, name) && name != "user" && name != "database" && name != "options" {
			defaults[name] = value
		}
	}
	if c.session, err = c.server.engine.NewSession(c, defaults); err != nil {
		return err
	}
	c.limit = maxMessage
	c.send(&pgproto3.AuthenticationOk{})
	c.send(&c.key)
	return c.socket.SetDeadline(time.Time{})
}

// commandLine reads the settings in the parameter "options", which is written as -c name=value or --name=value.
func commandLine(options string) (map[string]string, error) {
	const escapedSpace = "\x00"
	settings := map[string]string{}
	for word := range strings.FieldsSeq(strings.NewReplacer(`\\`, `\`, `\ `, escapedSpace).Replace(options)) {
		if word == "-c" {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "--"), "-c"), "=")
		if !ok {
			return nil, sqlerr.New(sqlerr.SyntaxError, "invalid command-line argument for server process: %s", word)
		}
		settings[strings.ReplaceAll(name, "-", "_")] = strings.ReplaceAll(value, escapedSpace, " ")
	}
	return settings, nil
}
