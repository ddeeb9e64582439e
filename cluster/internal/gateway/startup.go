package gateway

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc"
	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

const loginTimeout = time.Minute

// start reads the opening messages and logs the client in. A request to cancel ends with io.EOF.
func (c *conn) start(ctx context.Context) error {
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
			return c.logIn(ctx, m.Parameters, newer)
		default:
			if _, isTLS := m.(*pgproto3.SSLRequest); !isTLS || c.server.config.TLS == nil || c.isEncrypted() {
				c.out = append(c.out, 'N')
				c.flush()
			} else if err := c.encrypt(ctx); err != nil {
				return err
			}
		}
	}
	return sqlerr.New(sqlerr.ProtocolViolation, "too many requests for encryption")
}

func (c *conn) isEncrypted() bool {
	_, ok := c.socket.(*tls.Conn)
	return ok
}

func (c *conn) encrypt(ctx context.Context) error {
	if c.in.Buffered() > 0 { // someone in between may have put it there
		return sqlerr.New(sqlerr.ProtocolViolation, "received unencrypted data after SSL request")
	}
	c.out = append(c.out, 'S')
	c.flush()
	secured := tls.Server(c.socket, c.server.config.TLS)
	c.socket = secured
	c.in.Reset(secured)
	return secured.HandshakeContext(ctx)
}

// downgrade rewrites a request for protocol 3.x as one for 3.0, the only one that the library reads, and reports
// whether it did.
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
	body := binary.BigEndian.AppendUint32(
		binary.BigEndian.AppendUint32(nil, pgproto3.ProtocolVersionNumber), uint32(len(options)),
	)
	for _, option := range options {
		body = append(append(body, option...), 0)
	}
	c.out = append(binary.BigEndian.AppendUint32(append(c.out, 'v'), uint32(4+len(body))), body...)
}

func (c *conn) logIn(ctx context.Context, parameters map[string]string, newer bool) (err error) {
	options := slices.DeleteFunc(slices.Sorted(maps.Keys(parameters)), func(name string) bool {
		return !strings.HasPrefix(name, "_pq_.")
	})
	if newer || len(options) > 0 {
		c.negotiate(options)
	}
	user, database := parameters["user"], parameters["database"]
	switch {
	case user == "":
		return sqlerr.New(sqlerr.InvalidAuthorization, "no user name specified in startup packet")
	case c.server.config.TLS != nil && !c.isEncrypted() && !rpc.IsLoopback(c.socket.RemoteAddr().String()):
		return sqlerr.New(sqlerr.InvalidAuthorization,
			"this server requires TLS").WithHint("Connect with sslmode=require.")
	}
	if err := c.authenticate(ctx, user); err != nil {
		return err
	}
	if database != "" && database != session.Database {
		return sqlerr.New(sqlerr.InvalidCatalogName,
			`database "%s" does not exist`, database).WithHint("Connect to the database %s.", session.Database)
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
	c.session, err = c.server.engine.NewSession(ctx, c, session.Login{
		User: user, Address: c.socket.RemoteAddr().String(), Settings: defaults,
	})
	if err != nil {
		return err
	}
	key, err := c.server.enter(c)
	if err != nil {
		return err
	}
	c.limit, c.memory = maxMessage, c.session.Reserve("a message from the client")
	c.send(&pgproto3.AuthenticationOk{})
	c.send(key)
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
