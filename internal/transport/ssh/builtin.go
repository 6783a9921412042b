package ssh

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/transport"
)

// builtinClient is a connection made by x/crypto/ssh.
type builtinClient struct {
	client       *ssh.Client
	hop          *hop
	forwardAgent bool
	closed       chan struct{}
	closing      atomic.Bool // set at once; closed follows when the reader has stopped
}

func (d *Dialer) dialBuiltin(ctx context.Context, endpoint transport.Endpoint) (sessions, error) {
	h, err := d.plan(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	return retryDropped(ctx, droppedRetries, func() (sessions, error) { return d.connect(ctx, h) })
}

// connect logs in to h. Like ssh, it tries a port that does not answer ConnectionAttempts times, a second apart.
func (d *Dialer) connect(ctx context.Context, h *hop) (*builtinClient, error) {
	for attempt := 1; ; attempt++ {
		s := &handshake{dialer: d, hop: h}
		client, err := s.connect(ctx)
		mayAnswerLater := s.dialErr != nil && h.via == nil && causeOfDial(s.dialErr) != transport.NameUnknown
		if !mayAnswerLater || attempt >= h.attempts || delay.Sleep(ctx, time.Second) != nil {
			return client, err
		}
	}
}

func newBuiltinClient(client *ssh.Client, h *hop, heard *activityConn, trusted bool) *builtinClient {
	c := &builtinClient{client: client, hop: h, closed: make(chan struct{})}
	c.forwardAgent = trusted && h.on("forwardagent") && agent.ForwardToRemote(client, h.agentSocket()) == nil
	go func() {
		_ = client.Wait() // calls report the loss themselves
		close(c.closed)
	}()
	if h.aliveInterval > 0 {
		go c.keepAlive(heard)
	}
	return c
}

// activityConn notes that the server has sent something. Any data counts, because a
// reply to a keep-alive may be queued behind a large file.
type activityConn struct {
	net.Conn
	heard atomic.Bool
}

func (c *activityConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.heard.Store(true)
	return n, err
}

func (c *builtinClient) keepAlive(conn *activityConn) {
	ticker := time.NewTicker(c.hop.aliveInterval)
	defer ticker.Stop()
	for unanswered := 0; ; {
		select {
		case <-c.closed:
			return
		case <-ticker.C:
		}
		if conn.heard.Swap(false) {
			unanswered = 0
		} else {
			unanswered++
		}
		if unanswered >= max(c.hop.aliveCount, 1) {
			c.close()
			return
		}
		go func() { _, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) }() // any reply will do
	}
}

func (c *builtinClient) alive() bool {
	select {
	case <-c.closed:
		return false
	default:
		return !c.closing.Load()
	}
}

func (c *builtinClient) close() {
	c.closing.Store(true)
	c.client.Close()
}
