package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrNotInstalled is wrapped when a service cannot start because this machine lacks it.
var ErrNotInstalled = errors.New("not installed")

// FreeAddress returns a loopback address on which nothing listens just now.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// StartPostgres starts an empty PostgreSQL whose files are in folder, and returns its connection string. SIGQUIT ends it.
func StartPostgres(folder string) (p *Process, dsn string, err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if path, err := exec.LookPath("initdb"); err == nil {
		found = append(found, path)
	}
	if found == nil {
		return nil, "", fmt.Errorf("PostgreSQL is %w", ErrNotInstalled)
	}
	owner, err := unprivileged(folder)
	if err != nil {
		return nil, "", err
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(found[0]), name), append(args, "-D", folder)...)
		cmd.SysProcAttr, cmd.Dir = &syscall.SysProcAttr{Credential: owner}, folder
		return cmd
	}
	if out, err := command("initdb", "--locale=C", "--encoding=UTF8", "--auth=trust", "--username=zarrow", "--no-sync").CombinedOutput(); err != nil {
		return nil, "", fmt.Errorf("initdb: %w\n%s", err, out)
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, "", err
	}
	host, port, _ := net.SplitHostPort(address)
	if p, err = Spawn(command("postgres", "-h", host, "-p", port, "-k", "", "-F", "-c", "jit=off", "-c", "timezone=UTC")); err != nil {
		return nil, "", err
	}
	dsn = "postgres://zarrow@" + address + "/postgres?sslmode=disable"
	return p, dsn, Await(func() error {
		conn, err := pgx.Connect(context.Background(), dsn)
		if err != nil {
			return err
		}
		return conn.Close(context.Background())
	})
}

// unprivileged gives a folder to another user if this one is root, as whom PostgreSQL will not run.
func unprivileged(folder string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(folder, uid, gid)
}

const zooKeeperJar = "/usr/share/java/zookeeper.jar"

// StartZooKeeper starts a ZooKeeper on a loopback address, with its files in folder. Started again, it has its old data.
func StartZooKeeper(folder, address string) (*Process, error) {
	if _, err := os.Stat(zooKeeperJar); err != nil {
		return nil, fmt.Errorf("ZooKeeper is %w", ErrNotInstalled)
	}
	host, port, _ := net.SplitHostPort(address)
	config := filepath.Join(folder, "zoo.cfg")
	text := fmt.Sprintf("tickTime=2000\ndataDir=%s\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\nforceSync=no\n", folder, host, port)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return nil, err
	}
	p, err := Spawn(exec.Command("java", "-Xmx128m", "-XX:TieredStopAtLevel=1", "-cp", zooKeeperJar, "org.apache.zookeeper.server.ZooKeeperServerMain", config))
	if err != nil {
		return nil, err
	}
	return p, Await(func() error { return zooKeeperServes(address) })
}

func zooKeeperServes(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "srvr") // a failure shows in the reply
	if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), "Mode:") {
		return fmt.Errorf("ZooKeeper says %q", reply)
	}
	return nil
}
