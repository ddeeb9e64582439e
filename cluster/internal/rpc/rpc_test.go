package rpc

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/zarrowdb/zarrow/cluster/internal/rpc/pb"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// call makes one call between two processes' networks. It gets as far as the service if the error is Unimplemented.
func call(ctx context.Context, server, client Security) error {
	s := must(must(NewNetwork(server)).Listen("127.0.0.1:0"))
	pb.RegisterMasterServer(s, pb.UnimplementedMasterServer{})
	s.Start()
	defer s.Close()
	network := must(NewNetwork(client))
	defer network.Close()
	stream, err := pb.NewMasterClient(must(network.Dial(s.Address))).Join(ctx, grpc.WaitForReady(false))
	if err == nil {
		_, err = stream.Recv()
	}
	return err
}

// authority makes a certificate authority, and returns a way to issue certificates for loopback.
func authority(t *testing.T) func() Security {
	t.Helper()
	issue := func(
		serial int64, parent *x509.Certificate, signer ed25519.PrivateKey,
	) (*x509.Certificate, ed25519.PrivateKey, Security) {
		_, key, _ := ed25519.GenerateKey(nil)
		own := &x509.Certificate{
			SerialNumber: big.NewInt(serial),
			NotAfter:     time.Now().Add(time.Hour),
			IPAddresses:  []net.IP{net.IPv4(127, 0, 0, 1)},
			IsCA:         parent == nil, BasicConstraintsValid: true,
		}
		if parent == nil {
			parent, signer = own, key
		}
		der, folder := must(x509.CreateCertificate(rand.Reader, own, parent, key.Public(), signer)), t.TempDir()
		s := Security{Cert: filepath.Join(folder, "cert"), Key: filepath.Join(folder, "key")}
		must(0, errors.Join(os.WriteFile(
			s.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600,
		),
			os.WriteFile(
				s.Key,
				pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}),
				0o600,
			)))
		return must(x509.ParseCertificate(der)), key, s
	}
	root, rootKey, files := issue(1, nil, nil)
	return func() Security {
		_, _, s := issue(2, root, rootKey)
		s.CA = files.Cert
		return s
	}
}

func TestOnlyMembersAreServed(t *testing.T) {
	ours, secret := authority(t), Security{Secret: "correct horse battery"}
	outsider := authority(t)()
	outsider.CA = ours().CA // it trusts us, but we do not trust it
	for name, c := range map[string]struct {
		server, client Security
		served         bool
	}{
		"loopback":          {Security{}, Security{}, true},
		"same secret":       {secret, secret, true},
		"another secret":    {secret, Security{Secret: "correct horse batterz"}, false},
		"no secret":         {secret, Security{}, false},
		"same authority":    {ours(), ours(), true},
		"another authority": {ours(), outsider, false},
	} {
		if err := call(t.Context(), c.server, c.client); (status.Code(err) == codes.Unimplemented) != c.served {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	err := call(metadata.AppendToOutgoingContext(t.Context(), versionKey, "0"), Security{}, Security{})
	if err == nil || !strings.Contains(err.Error(), "the caller has 0 and the server "+version) {
		t.Errorf("got %v", err)
	}
}
