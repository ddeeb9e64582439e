package rpc

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"math/big"
	"os"
	"time"
)

// Security is how the processes of a cluster know one another: by a secret that all have, or by certificates from one
// authority. Either way every connection is mutual TLS. With neither, only loopback may be used.
type Security struct {
	Secret string
	// Cert, Key and CA are paths of PEM files.
	Cert, Key, CA string
}

const minSecret = 16

func (s Security) tlsConfig() (*tls.Config, error) {
	switch {
	case s == Security{}:
		return nil, nil
	case s == Security{Secret: s.Secret}:
		return fromSecret(s.Secret)
	case s.Secret != "" || s.Cert == "" || s.Key == "" || s.CA == "":
		return nil, errors.New("give either --rpc-secret, or all of --rpc-cert, --rpc-key and --rpc-ca")
	}
	own, err := tls.LoadX509KeyPair(s.Cert, s.Key)
	if err != nil {
		return nil, fmt.Errorf("--rpc-cert and --rpc-key: %w", err)
	}
	pem, err := os.ReadFile(s.CA)
	if err != nil {
		return nil, fmt.Errorf("--rpc-ca: %w", err)
	}
	trusted := x509.NewCertPool()
	if !trusted.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--rpc-ca: %s holds no PEM certificate", s.CA)
	}
	return mutual(own, trusted, ""), nil
}

func mutual(own tls.Certificate, trusted *x509.CertPool, name string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{own}, ServerName: name,
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}
}

// fromSecret derives one key and certificate from the secret, and trusts only that. The secret itself never crosses the
// network.
func fromSecret(secret string) (*tls.Config, error) {
	const name, rounds = "zarrow-cluster", 200_000
	if len(secret) < minSecret {
		return nil, fmt.Errorf("--rpc-secret must have at least %d characters", minSecret)
	}
	seed, err := pbkdf2.Key(sha256.New, secret, []byte(name), rounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC),
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return mutual(tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, trusted, name), nil
}
