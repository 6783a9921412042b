// Package dial opens a session with a server, for an agent or a syndic.
package dial

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
)

const dialTimeout = 5 * time.Second

// ErrNoPin is the error of a server that is known only by its address.
var ErrNoPin = errors.New("an address does not prove who answers there, and the server gets root")

// Options say who connects, and to whom.
type Options struct {
	Address, ID string
	Key         nkeys.KeyPair
	// Pin is the server's. It may be empty only with TrustFirst, and is then set to that of whoever answers.
	Pin        *string
	TrustFirst bool
	Ping       time.Duration
	// Timeout is link.HandshakeTimeout if 0.
	Timeout time.Duration
	// Handler hears nothing until something is sent.
	Handler link.Handler
	// Traffic, if set, counts the session.
	Traffic *link.Traffic
}

type dialer struct {
	ctx  context.Context
	stop func() bool
}

// Dial ends the handshake too when the context ends.
func (d *dialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(d.ctx, network, address)
	if err == nil {
		d.stop = context.AfterFunc(d.ctx, func() { conn.Close() })
	}
	return conn, err
}

// Connect returns a session on which to send a Hello. ctx bounds only the connecting.
func Connect(ctx context.Context, o Options) (*link.Session, error) {
	if *o.Pin == "" && !o.TrustFirst {
		return nil, ErrNoPin
	}
	secret := rand.Text()
	name := link.SessionName(secret)
	handshake := &dialer{ctx: ctx, stop: func() bool { return false }}
	defer func() { handshake.stop() }()
	options := nats.GetDefaultOptions()
	options.Servers = []string{"tls://" + o.Address}
	options.CustomDialer = handshake
	options.SkipHostLookup = true
	options.Secure = true
	options.TLSHandshakeFirst = true
	options.TLSConfig = trust.Pinned(o.Pin)
	options.Timeout = cmp.Or(o.Timeout, link.HandshakeTimeout)
	options.PingInterval = o.Ping
	options.AllowReconnect = false
	options.TLSConfig.NextProtos = []string{link.OfferTimeout(options.Timeout)}
	options.Name, options.Token = o.ID, secret
	options.Nkey, _ = o.Key.PublicKey() // a pair that can sign has one
	options.SignatureCB = func(nonce []byte) ([]byte, error) { return o.Key.Sign(link.Challenge(*o.Pin, o.ID, secret, nonce)) }

	conn, err := options.Connect()
	if err != nil {
		return nil, err
	}
	session := link.NewSession(link.AgentSide, secret,
		func(frame []byte) error { return conn.Publish(link.UpPrefix+name, frame) }, o.Handler,
		func(error) { go conn.Close() })
	if o.Traffic != nil {
		session.CountIn(o.Traffic)
	}
	conn.SetClosedHandler(func(*nats.Conn) { session.End(cmp.Or(conn.LastError(), io.EOF)) })
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { session.End(err) })
	if _, err := conn.Subscribe(link.DownPrefix+name, func(message *nats.Msg) { session.Receive(message.Data) }); err != nil {
		conn.Close()
		return nil, err
	}
	return session, nil
}
