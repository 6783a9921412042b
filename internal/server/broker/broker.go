// Package broker embeds NATS, and makes a link.Session of each connection that
// proves that it holds a key. Whether that key is accepted is for others to say.
package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/store"
)

// Agents live in an account without JetStream: NATS does not check reply-to
// subjects, so whatever answers requests could be made to write anywhere in it.
const (
	agentsAccount = "agents"
	storeAccount  = "store"
)

const (
	pingInterval = 20 * time.Second
	// maxUnread bounds the frames of all agents that wait to be sorted.
	maxUnread = 256 << 20
)

// Options configure a broker.
type Options struct {
	Listen   string
	StoreDir string
	TLS      *tls.Config
	Pin      string
	Log      *slog.Logger
	// Unwritable is given the reason once the store takes no more writes, which lasts until a restart.
	Unwritable chan<- string
	// Name is this server's. Cluster is nil if it is alone.
	Name    string
	Cluster *Cluster
}

// Broker is a running NATS server.
type Broker struct {
	// Store is a connection to the account that has JetStream.
	Store *nats.Conn
	// Traffic adds up the sessions with agents.
	Traffic link.Traffic

	options Options
	address string
	nats    *natsserver.Server
	agents  *nats.Conn
	gate    *gate
	// password admits the server's own connections.
	password string
	// Until opened is called, agents are kept waiting.
	open    <-chan struct{}
	opened  context.CancelFunc
	relay   *relay // nil unless it is in a cluster
	closing context.Context
	close   context.CancelFunc

	mu         sync.RWMutex
	handlerFor func(*Peer) Handler // nil unless it serves
	peers      map[string]*Peer    // by the name of their session
}

// Start listens, and admits no agent until Serve.
func Start(options Options) (_ *Broker, err error) {
	b := &Broker{options: options, gate: newGate(), password: rand.Text(), peers: map[string]*Peer{}}
	b.closing, b.close = context.WithCancel(context.Background())
	waiting, opened := context.WithCancel(context.Background())
	b.open, b.opened = waiting.Done(), opened
	settings, err := b.settings()
	if err != nil {
		return nil, err
	}
	if err := store.DropIndexes(options.StoreDir); err != nil {
		return nil, fmt.Errorf("cannot open the store in %s: %w", options.StoreDir, err)
	}
	b.nats, err = natsserver.NewServer(settings)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	log := &logger{log: options.Log, fatal: make(chan error, 1), unwritable: options.Unwritable}
	b.nats.SetLogger(log, false, false)
	b.nats.Start()
	select {
	case err := <-log.fatal:
		return nil, err
	default:
	}
	if !b.nats.ReadyForConnections(time.Minute) {
		return nil, errors.New("NATS did not start within a minute")
	}
	port := b.nats.Addr().(*net.TCPAddr).Port
	b.address = net.JoinHostPort(settings.Host, strconv.Itoa(port))
	account, err := b.nats.LookupAccount(storeAccount)
	if err == nil {
		err = account.EnableJetStream(nil, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the store in %s: %w", options.StoreDir, err)
	}
	b.Store, err = b.connect(storeAccount)
	if err != nil {
		return nil, err
	}
	b.agents, err = b.connect(agentsAccount)
	if err != nil {
		return nil, err
	}
	go b.sweep()
	if options.Cluster != nil {
		options.Cluster.Self.Addresses = options.Cluster.Advertise(port)
		err = b.startRelay()
		b.opened()
	}
	return b, err
}

func (b *Broker) settings() (*natsserver.Options, error) {
	host, portText, err := net.SplitHostPort(b.options.Listen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("cannot listen on %q: write HOST:PORT or :PORT", b.options.Listen)
	}
	settings := &natsserver.Options{
		ServerName: b.options.Name, Host: host, Port: cmp.Or(int(port), natsserver.RANDOM_PORT), NoSigs: true, NoLog: true,
		Accounts:                   []*natsserver.Account{natsserver.NewAccount(agentsAccount), natsserver.NewAccount(storeAccount)},
		CustomClientAuthentication: (*authenticator)(b), AlwaysEnableNonce: true,
		TLSConfig: b.gate.guard(b.options.TLS), TLSHandshakeFirst: true,
		TLSTimeout: link.LongestHandshake.Seconds(), AuthTimeout: link.HandshakeTimeout.Seconds(),
		PingInterval: pingInterval, MaxPayload: link.MaxFrame, MaxConn: 200_000, MaxSubs: 64, MaxPending: maxUnread,
		// By default JetStream syncs every two minutes, and a power cut loses what it had acknowledged.
		JetStream: true, StoreDir: b.options.StoreDir, SyncAlways: true, DisableJetStreamBanner: true,
		JetStreamMaxMemory: -1, JetStreamMaxStore: 1 << 60,
	}
	if b.options.Cluster != nil {
		return settings, b.options.Cluster.apply(settings)
	}
	return settings, nil
}

func (b *Broker) connect(account string) (*nats.Conn, error) {
	return nats.Connect("", nats.InProcessServer(b.nats), nats.UserInfo(account, b.password),
		nats.Timeout(time.Minute), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond), nats.ReconnectJitter(0, 0),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.options.Log.Warn("the broker is overloaded; some agents will connect again", "reason", err)
		}))
}

// Address is where agents connect.
func (b *Broker) Address() string { return b.address }

// Close ends every session, and returns once the store is closed.
func (b *Broker) Close() {
	b.close()
	b.agents.Close()
	b.Store.Close()
	b.nats.Shutdown()
	b.nats.WaitForShutdown()
}

// logger passes on what matters of NATS's log.
type logger struct {
	log        *slog.Logger
	fatal      chan error
	unwritable chan<- string
}

func (l *logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

// Errorf mostly reports failed handshakes of strangers, so only errors of the store are logged as warnings.
func (l *logger) Errorf(format string, args ...any) { l.Warnf(format, args...) }

func (l *logger) Warnf(format string, args ...any) {
	text, level := fmt.Sprintf(format, args...), slog.LevelDebug
	if strings.Contains(text, "JetStream") || strings.Contains(text, "Filestore") {
		level = slog.LevelWarn
	}
	l.log.Log(context.Background(), level, "NATS: "+text)
	// NATS reports a failed write only in its log. The format is matched, since a client controls some of the arguments.
	if strings.Contains(strings.ToLower(format), "critical write error") {
		select {
		case l.unwritable <- text:
		default:
		}
	}
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
