package gateway

import (
	"crypto/rand"
	"errors"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"github.com/zarrowdb/zarrow/cluster/internal/session"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func newVerifier(password string) (*scram.Server, error) {
	const iterations = 4096 // as in PostgreSQL
	client, err := scram.SHA256.NewClient(session.User, password, "")
	if err != nil {
		return nil, errors.New("--password has a character that SCRAM forbids") // the library's message quotes it
	}
	stored, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: iterations})
	if err != nil {
		return nil, err
	}
	return scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return stored, nil })
}

func (c *conn) authenticate() error {
	conversation := c.server.verifier.NewConversation()
	c.send(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{"SCRAM-SHA-256"}})
	challenge, err := c.scramStep(conversation, pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationSASLContinue{Data: challenge})
	proof, err := c.scramStep(conversation, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: proof})
	return nil
}

func (c *conn) scramStep(conversation *scram.ServerConversation, step uint32) ([]byte, error) {
	c.flush()
	if err := c.backend.SetAuthType(step); err != nil {
		return nil, err
	}
	m, err := c.receive()
	if err != nil {
		return nil, err
	}
	var data []byte
	switch m := m.(type) {
	case *pgproto3.SASLInitialResponse:
		data = m.Data
	case *pgproto3.SASLResponse:
		data = m.Data
	}
	reply, err := conversation.Step(string(data))
	if err != nil || (conversation.Done() && !conversation.Valid()) {
		return nil, sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, session.User)
	}
	return []byte(reply), nil
}
