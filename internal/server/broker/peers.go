package broker

import (
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/sys/delay"
)

// sweepInterval is how soon a closed connection is noticed. NATS has an event
// for that, but it can go missing, and looking is cheap.
const sweepInterval = 200 * time.Millisecond

// Peer is a connection that holds Key, and says that it is ID.
type Peer struct {
	*link.Session
	ID, Key string
	Address string // without the port
	// Via is the syndic that carries its session, if one does. Key is then only its name.
	Via string
	// PID is what the agent says its process is. It is set before the peer is admitted.
	PID int

	broker *Broker
	// server holds the connection, which it numbers client.
	server string
	client uint64
}

// Handler is told of all that a peer does.
type Handler interface {
	link.Handler
	// Ended is called once, and must not block.
	Ended(reason error)
}

var (
	errClosed   = errors.New("the connection was closed")
	errStopping = errors.New("the server is stopping")
)

// Alive is false as soon as the connection is closed, before Ended is called. If another
// server holds the connection, that takes up to a second.
func (p *Peer) Alive() bool {
	return p.Err() == nil && (p.server != p.broker.options.Name || p.broker.nats.GetClient(p.client) != nil)
}

// Carried returns a peer whose session p carries, and which p vouches for. Its Session is for the caller to set.
func (p *Peer) Carried(id string) *Peer {
	return &Peer{ID: id, Key: ViaPrefix + p.ID, Via: p.ID, Address: p.Address, broker: p.broker, server: p.server, client: p.client}
}

// ViaPrefix goes before a syndic's id, to stand for the key of a host behind it.
const ViaPrefix = "via "

// Serve begins to admit agents. stop ends all their sessions.
func (b *Broker) Serve(handlerFor func(*Peer) Handler) (stop func(), err error) {
	subscription, err := b.agents.Subscribe(link.UpPrefix+"*", func(message *nats.Msg) {
		b.mu.RLock()
		peer := b.peers[strings.TrimPrefix(message.Subject, link.UpPrefix)]
		b.mu.RUnlock()
		if peer != nil {
			peer.Receive(message.Data)
		}
	})
	if err != nil {
		return nil, err
	}
	stop = func() {
		b.mu.Lock()
		b.handlerFor = nil
		b.mu.Unlock()
		_ = subscription.Unsubscribe() // a closed connection has none
		b.endAll(func(*Peer) bool { return true }, errStopping)
	}
	if err := errors.Join(subscription.SetPendingLimits(-1, maxUnread), b.agents.Flush()); err != nil {
		stop()
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.handlerFor = handlerFor
	b.opened()
	return stop, nil
}

func (b *Broker) sweep() {
	for delay.Sleep(b.closing, sweepInterval) == nil {
		b.endAll(func(p *Peer) bool { return !p.Alive() }, errClosed)
	}
}

func (b *Broker) endAll(matches func(*Peer) bool, reason error) {
	var matching []*Peer
	b.mu.RLock()
	for _, peer := range b.peers {
		if matches(peer) {
			matching = append(matching, peer)
		}
	}
	b.mu.RUnlock()
	for _, peer := range matching {
		peer.End(reason)
	}
}

// authenticator is the broker as NATS's authentication.
type authenticator Broker

func (a *authenticator) Check(client natsserver.ClientAuthentication) bool {
	b, claim := (*Broker)(a), client.GetOpts()
	if client.Kind() != natsserver.CLIENT {
		return false
	}
	if subtle.ConstantTimeCompare([]byte(claim.Password), []byte(b.password)) == 1 {
		account, err := b.nats.LookupAccount(claim.Username)
		client.RegisterUser(&natsserver.User{Account: account})
		return err == nil
	}
	const minSecret = 26
	key, err := nkeys.FromPublicKey(claim.Nkey)
	signature, decodeErr := base64.RawURLEncoding.DecodeString(claim.Sig)
	if err != nil || decodeErr != nil || len(claim.Token) < minSecret || link.CheckID(claim.Name) != nil ||
		key.Verify(link.Challenge(b.options.Pin, claim.Name, claim.Token, client.GetNonce()), signature) != nil {
		return false
	}
	select {
	case <-b.open:
		return b.admit(client, claim)
	case <-b.closing.Done():
		return false
	}
}

func (b *Broker) admit(client natsserver.ClientAuthentication, claim *natsserver.ClientOpts) bool {
	account, err := b.nats.LookupAccount(agentsAccount)
	remote, isTCP := client.RemoteAddress().(*net.TCPAddr)
	if err != nil || !isTCP {
		return false
	}
	arrived := arrival{ID: claim.Name, Key: claim.Nkey, Secret: claim.Token, Address: remote.IP.String(), Server: b.options.Name, Client: client.GetID()}
	if !b.register(&arrived) && (b.relay == nil || !b.relay.introduce(&arrived)) {
		return false
	}
	name := link.SessionName(claim.Token)
	client.RegisterUser(&natsserver.User{Account: account, Permissions: &natsserver.Permissions{
		Publish:   &natsserver.SubjectPermission{Allow: []string{link.UpPrefix + name}},
		Subscribe: &natsserver.SubjectPermission{Allow: []string{link.DownPrefix + name}},
	}})
	return true
}

// arrival is a connection that has proved its key.
type arrival struct {
	ID, Key, Secret, Address, Server string
	Client                           uint64
}

// register makes a session, and reports whether it could: only while the broker serves.
func (b *Broker) register(arrived *arrival) bool {
	name := link.SessionName(arrived.Secret)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.handlerFor == nil || b.peers[name] != nil {
		return false
	}
	peer := &Peer{ID: arrived.ID, Key: arrived.Key, Address: arrived.Address, broker: b, server: arrived.Server, client: arrived.Client}
	handler, down := b.handlerFor(peer), link.DownPrefix+name
	peer.Session = link.NewSession(link.ServerSide, arrived.Secret,
		func(frame []byte) error { return b.agents.Publish(down, frame) }, handler,
		func(reason error) {
			go func() {
				b.mu.Lock()
				delete(b.peers, name)
				b.mu.Unlock()
				handler.Ended(reason)
				// Another server learns of the end from the answer to its next report. A lone server that is
				// stopping leaves the disconnect to Close, or its agents would reconnect before the port is shut.
				if peer.server == b.options.Name && (b.relay != nil || !errors.Is(reason, errStopping)) {
					_ = b.nats.DisconnectClientByID(peer.client) // it may be gone already
				}
			}()
		})
	peer.CountIn(&b.Traffic)
	b.peers[name] = peer
	return true
}
