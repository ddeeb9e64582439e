package gateway

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"github.com/zarrowdb/zarrow/cluster/internal/password"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

// authenticate asks for the user's password, if there has to be one.
func (c *conn) authenticate(ctx context.Context, user string) error {
	verifier, err := c.server.engine.Challenge(ctx, user)
	if verifier == "" {
		return err
	}
	stored, _ := password.Credentials(verifier) // a damaged one matches nothing
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return stored, nil })
	if err != nil {
		return err
	}
	conversation, mechanisms := server.NewConversation(), []string{"SCRAM-SHA-256"}
	if binding := c.channelBinding(); binding.IsSupported() {
		conversation = server.NewConversationWithChannelBinding(binding)
		mechanisms = []string{"SCRAM-SHA-256-PLUS", "SCRAM-SHA-256"}
	}
	c.send(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms})
	challenge, err := c.scramStep(ctx, conversation, user, pgproto3.AuthTypeSASL)
	if err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationSASLContinue{Data: challenge})
	proof, err := c.scramStep(ctx, conversation, user, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return err
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: proof})
	return nil
}

func (c *conn) scramStep(
	ctx context.Context, conversation *scram.ServerConversation, user string, step uint32,
) ([]byte, error) {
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
	isWrong := err != nil || (conversation.Done() && !conversation.Valid())
	if isWrong || conversation.Done() {
		c.server.engine.Throttle.Pass(ctx, user, c.socket.RemoteAddr().String(), !isWrong)
	}
	if isWrong {
		slog.Warn("password authentication failed", "user", user, "client", c.socket.RemoteAddr())
		return nil, sqlerr.New(sqlerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	return []byte(reply), nil
}

// channelBinding ties the login to the server's certificate, so that nobody in between can pass it on.
// There is none without TLS, nor for a certificate whose signature has no hash function, as with Ed25519.
func (c *conn) channelBinding() scram.ChannelBinding {
	if !c.isEncrypted() {
		return scram.ChannelBinding{}
	}
	own := &tls.ConnectionState{PeerCertificates: []*x509.Certificate{c.server.config.TLS.Certificates[0].Leaf}}
	binding, _ := scram.NewTLSServerEndpointBinding(own)
	return binding
}
