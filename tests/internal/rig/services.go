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
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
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
	if out, err := command("initdb", "--locale=C.UTF-8", "--encoding=UTF8", "--auth=trust", "--username=zarrow", "--no-sync").CombinedOutput(); err != nil {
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
	if _, err := exec.LookPath("java"); err != nil {
		return nil, fmt.Errorf("java, for ZooKeeper, is %w", ErrNotInstalled)
	}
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

// Bucket is the one that StartS3 makes.
const Bucket = "lake"

// StartS3 starts SeaweedFS on loopback, with its files in folder, and returns the environment in which a client reaches it.
func StartS3(folder string) (p *Process, environment map[string]string, err error) {
	if _, err := exec.LookPath("weed"); err != nil {
		return nil, nil, fmt.Errorf("SeaweedFS is %w", ErrNotInstalled)
	}
	const key, secret = "tester", "a-secret-for-tests"
	keys := filepath.Join(folder, "keys.json")
	err = os.WriteFile(keys, fmt.Appendf(nil, `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, key, secret), 0o600)
	args := []string{
		"server", "-dir=" + folder, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=" + keys, "-s3.port.iceberg=0",
		"-master.volumeSizeLimitMB=256", "-volume.max=50", "-master.telemetry=false",
	}
	var endpoint string
	for _, part := range []string{"master.port", "volume.port", "filer.port", "s3.port"} {
		for _, option := range []string{part + ".grpc", part} {
			address, failure := FreeAddress()
			_, port, _ := net.SplitHostPort(address)
			args, endpoint, err = append(args, "-"+option+"="+port), address, errors.Join(err, failure)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.Command("weed", args...)
	cmd.Dir = folder
	if p, err = Spawn(cmd); err != nil {
		return nil, nil, err
	}
	environment = map[string]string{
		"AWS_ENDPOINT_URL": "http://" + endpoint, "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
	}
	client, err := minio.New(endpoint, &minio.Options{Creds: credentials.NewStaticV4(key, secret, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return p, nil, err
	}
	return p, environment, Await(func() error { return client.MakeBucket(context.Background(), Bucket, minio.MakeBucketOptions{}) })
}
