// Package password keeps passwords as SCRAM-SHA-256 verifiers, in the form in which PostgreSQL does.
package password

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

const iterations = 4096 // as in PostgreSQL

var (
	verifierForm = regexp.MustCompile(`^SCRAM-SHA-256\$(\d{1,6}):([^$]+)\$([^:]+):(.+)$`)
	md5Form      = regexp.MustCompile(`^md5[0-9a-f]{32}$`)
)

// Verifier returns what to store for a password. One that a client has already made into a verifier stays as it is.
func Verifier(password string) (string, error) {
	if _, ok := Credentials(password); ok || password == "" {
		return password, nil
	}
	if md5Form.MatchString(password) {
		return "", sqlerr.Unsupported("a password that is hashed with MD5")
	}
	return derive(password, scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
}

func derive(password string, factors scram.KeyFactors) (string, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // Like PostgreSQL, take the bytes of a password that SASLprep refuses as they are.
		client, _ = scram.SHA256.NewClientUnprepped("", password, "") // That never fails.
	}
	stored, err := client.GetStoredCredentialsWithError(factors)
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf(
		"SCRAM-SHA-256$%d:%s$%s:%s", factors.Iters, encode([]byte(factors.Salt)), encode(stored.StoredKey),
		encode(stored.ServerKey),
	), err
}

// Credentials reads a verifier.
func Credentials(verifier string) (c scram.StoredCredentials, ok bool) {
	parts := verifierForm.FindStringSubmatch(verifier)
	if parts == nil {
		return c, false
	}
	var raw [3][]byte
	for i := range raw {
		var err error
		raw[i], err = base64.StdEncoding.DecodeString(parts[2+i])
		if err != nil {
			return c, false
		}
	}
	c.Iters, _ = strconv.Atoi(parts[1])
	c.Salt, c.StoredKey, c.ServerKey = string(raw[0]), raw[1], raw[2]
	return c, c.Iters > 0
}

var secret = rand.Text()

// Decoy returns a verifier that no password matches, so that a stranger cannot tell which roles exist. Each name keeps
// its salt.
func Decoy(role string) string {
	sum := sha256.Sum256([]byte(secret + role))
	encode := base64.StdEncoding.EncodeToString
	salt, key := base32.StdEncoding.EncodeToString(sum[:])[:len(secret)], sha256.Sum256([]byte(rand.Text()))
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%[3]s", iterations, encode([]byte(salt)), encode(key[:]))
}

// Matches checks a password that was sent as it is.
func Matches(verifier, password string) bool {
	c, ok := Credentials(verifier)
	if !ok {
		return false
	}
	given, err := derive(password, c.KeyFactors)
	return err == nil && subtle.ConstantTimeCompare([]byte(given), []byte(verifier)) == 1
}
