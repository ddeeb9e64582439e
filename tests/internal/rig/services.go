package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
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

// StartPostgres starts an empty PostgreSQL whose files are in folder, and returns its connection string. SIGQUIT ends
// it.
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
	if out, err := command(
		"initdb", "--locale=C.UTF-8", "--encoding=UTF8", "--auth=trust", "--username=zarrow", "--no-sync",
	).CombinedOutput(); err != nil {
		return nil, "", fmt.Errorf("initdb: %w\n%s", err, out)
	}
	address, err := FreeAddress()
	if err != nil {
		return nil, "", err
	}
	host, port, _ := net.SplitHostPort(address)
	p, err = Spawn(command("postgres", "-h", host, "-p", port, "-k", "", "-F", "-c", "jit=off", "-c", "timezone=UTC"))
	if err != nil {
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

// StartZooKeeper starts a ZooKeeper on a loopback address, with its files in folder. Started again, it has its old
// data.
func StartZooKeeper(folder, address string) (*Process, error) {
	if _, err := exec.LookPath("java"); err != nil {
		return nil, fmt.Errorf("java, for ZooKeeper, is %w", ErrNotInstalled)
	}
	if _, err := os.Stat(zooKeeperJar); err != nil {
		return nil, fmt.Errorf("ZooKeeper is %w", ErrNotInstalled)
	}
	host, port, _ := net.SplitHostPort(address)
	config := filepath.Join(folder, "zoo.cfg")
	text := fmt.Sprintf(
		"tickTime=2000\ndataDir=%s\nclientPortAddress=%s\nclientPort=%s\nadmin.enableServer=false\nforceSync=no\n",
		folder,
		host,
		port,
	)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return nil, err
	}
	p, err := Spawn(exec.Command(
		"java",
		"-Xmx128m",
		"-XX:TieredStopAtLevel=1",
		"-cp",
		zooKeeperJar,
		"org.apache.zookeeper.server.ZooKeeperServerMain",
		config,
	))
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

// S3 is a running SeaweedFS.
type S3 struct {
	*Process
	// Environment is that in which a client reaches it, and Catalog the URL of its Iceberg REST catalog.
	Environment map[string]string
	Catalog     string
	master      string
}

// MakeCatalog makes a bucket for the tables of the Iceberg REST catalog, with the namespace ns.
func (s *S3) MakeCatalog(bucket string) error {
	shell := exec.Command("weed", "shell", "-master="+s.master)
	shell.Stdin = strings.NewReader("s3tables.bucket -create -account 000000000000 -name " + bucket + "\n")
	if out, err := shell.CombinedOutput(); err != nil {
		return fmt.Errorf("weed shell: %w\n%s", err, out)
	}
	body := strings.NewReader(`{"namespace": ["ns"]}`)
	reply, err := http.Post(s.Catalog+"/v1/"+bucket+"/namespaces", "application/json", body)
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		err = fmt.Errorf("making a namespace: %s", reply.Status)
	}
	return errors.Join(err, reply.Body.Close())
}

// StartS3 starts SeaweedFS on loopback, with its files in folder. It may return one to kill together with an error.
// It needs nine ports, any of which another process may take first, so a start that fails is tried once more.
func StartS3(folder string) (*S3, error) {
	if _, err := exec.LookPath("weed"); err != nil {
		return nil, fmt.Errorf("SeaweedFS is %w", ErrNotInstalled)
	}
	s, err := startS3(filepath.Join(folder, "first"))
	if err == nil || s == nil {
		return s, err
	}
	s.Kill()
	log := s.Log()
	slog.Warn("SeaweedFS did not start", "cause", err, "log", log[max(len(log)-2000, 0):])
	return startS3(filepath.Join(folder, "second"))
}

func startS3(folder string) (s *S3, err error) {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	const key, secret = "tester", "a-secret-for-tests"
	keys := filepath.Join(folder, "keys.json")
	err = os.WriteFile(keys,
		fmt.Appendf(nil, `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, key, secret), 0o600)
	args := []string{
		"server", "-dir=" + folder, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=" + keys,
		"-master.volumeSizeLimitMB=256", "-volume.max=50", "-master.telemetry=false",
	}
	addresses := map[string]string{}
	for _, option := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc",
		"s3.port", "s3.port.grpc", "s3.port.iceberg",
	} {
		address, failure := FreeAddress()
		_, port, _ := net.SplitHostPort(address)
		addresses[option] = address
		args = append(args, "-"+option+"="+port)
		err = errors.Join(err, failure)
	}
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("weed", args...)
	cmd.Dir = folder
	_, masterPort, _ := net.SplitHostPort(addresses["master.port.grpc"])
	s = &S3{Catalog: "http://" + addresses["s3.port.iceberg"], master: addresses["master.port"] + "." + masterPort}
	s.Process, err = Spawn(cmd)
	if err != nil {
		return nil, err
	}
	s.Environment = map[string]string{
		"AWS_ENDPOINT_URL": "http://" + addresses["s3.port"], "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret,
		"AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
	}
	options := &minio.Options{Creds: credentials.NewStaticV4(key, secret, ""), Region: "us-east-1", MaxRetries: 1}
	client, err := minio.New(addresses["s3.port"], options)
	if err != nil {
		return s, err
	}
	return s, Await(func() error { return client.MakeBucket(context.Background(), Bucket, minio.MakeBucketOptions{}) })
}
