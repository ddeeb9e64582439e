package election

import (
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-zookeeper/zk"
)

// Ensemble says how to reach ZooKeeper.
type Ensemble struct {
	// Servers holds each as HOST:PORT. The last may end with the path of the cluster's own node.
	Servers []string
	// Auth, if set, is USER:PASSWORD. Only those who have it can then see or change the cluster's nodes.
	Auth string
}

const defaultFolder = "/zarrow"

// Check refuses an ensemble that is written wrongly.
func (e Ensemble) Check() error {
	servers, folder := e.split()
	switch {
	case e.Auth != "" && (!strings.Contains(e.Auth, ":") || e.Servers == nil):
		return errors.New("--zookeeper-auth must be USER:PASSWORD, and needs --zookeeper")
	case folder != path.Clean(folder) || folder == "/":
		return fmt.Errorf("--zookeeper: %s is not a path such as /zarrow/prod", folder)
	case slices.ContainsFunc(servers, func(s string) bool { return s == "" || strings.Contains(s, "/") }):
		return errors.New("--zookeeper must be HOST:PORT,… and then perhaps one /PATH")
	default:
		return nil
	}
}

func (e Ensemble) split() (servers []string, folder string) {
	servers = slices.Clone(e.Servers)
	if len(servers) == 0 {
		return nil, defaultFolder
	}
	last, rest, hasFolder := strings.Cut(servers[len(servers)-1], "/")
	servers[len(servers)-1] = last
	if !hasFolder {
		return servers, defaultFolder
	}
	return servers, "/" + rest
}

func (e Ensemble) connect() (*zk.Conn, <-chan zk.Event, error) {
	servers, _ := e.split()
	logger := slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	return zk.Connect(servers, sessionTimeout, zk.WithLogger(logger), zk.WithHostProvider(new(hosts)))
}

// prepare logs in and makes the cluster's node. It returns the access list for the nodes within that.
func (e Ensemble) prepare(conn *zk.Conn) ([]zk.ACL, error) {
	open := zk.WorldACL(zk.PermAll)
	own := open
	if e.Auth != "" {
		own = zk.AuthACL(zk.PermAll)
		if err := conn.AddAuth("digest", []byte(e.Auth)); err != nil {
			return nil, err
		}
	}
	_, folder := e.split()
	made := ""
	for name := range strings.SplitSeq(folder[1:], "/") {
		made += "/" + name
		acl := open // Other clusters may need the nodes above ours.
		if made == folder {
			acl = own
		}
		exists, _, err := conn.Exists(made)
		if err == nil && !exists {
			_, err = conn.Create(made, nil, zk.FlagPersistent, acl)
		}
		if err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return nil, fmt.Errorf("%s: %w", made, err)
		}
	}
	if e.Auth == "" {
		return own, nil
	}
	const anyVersion = -1
	_, err := conn.SetACL(folder, own, anyVersion) // The node may date from before the cluster had a password.
	return own, err
}

// hosts offers the servers in turn by name, which is then resolved for each connection. The library's own provider
// resolves all names once, and fails if any one does not.
type hosts struct {
	mu      sync.Mutex
	servers []string
	// tries counts the servers that have been offered since the last connection.
	next, tries int
}

func (h *hosts) Init(servers []string) error {
	h.servers = servers
	return nil
}

func (h *hosts) Len() int { return len(h.servers) }

func (h *hosts) Next() (server string, hasTriedAll bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	hasTriedAll = h.tries > 0 && h.tries%len(h.servers) == 0
	h.tries++
	h.next++
	return h.servers[h.next%len(h.servers)], hasTriedAll
}

func (h *hosts) Connected() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tries = 0
}
