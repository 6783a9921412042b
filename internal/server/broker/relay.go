package broker

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/sys/delay"
)

const (
	relaySubject   = "drover.relay"
	reportInterval = 500 * time.Millisecond
	// silenceTimeout is how long it takes for a server to count as gone.
	silenceTimeout = 4 * time.Second
)

// relay lets any server of a cluster hold an agent's connection, while the leader
// holds its session: NATS routes the frames. Each server reports its connections,
// and the leader's answer says which to close.
type relay struct {
	*Broker

	relayMu sync.Mutex
	// held are this server's connections, each true once the leader has its session.
	held       map[uint64]bool
	members    map[string]heard
	leader     string
	leaderSeen time.Time
}

type heard struct {
	api.Member
	news News
	at   time.Time
}

// note is an arrival, or a report. They share a subject, and so keep their order.
type note struct {
	Arrival *arrival
	From    api.Member
	Held    map[uint64]bool
	News    News
}

type verdict struct {
	Leader string
	Close  []uint64
}

func (b *Broker) startRelay() error {
	r := &relay{Broker: b, held: map[uint64]bool{}, members: map[string]heard{}}
	b.relay = r
	verdicts := nats.NewInbox()
	_, notesErr := b.Store.Subscribe(relaySubject, r.hear)
	_, verdictsErr := b.Store.Subscribe(verdicts, r.obey)
	go func() {
		for delay.Sleep(b.closing, reportInterval) == nil {
			r.report(verdicts)
		}
	}()
	return errors.Join(notesErr, verdictsErr)
}

// introduce reports whether the leader has made a session for a connection.
func (r *relay) introduce(arrived *arrival) bool {
	r.relayMu.Lock()
	hasLeader := time.Since(r.leaderSeen) < silenceTimeout
	r.held[arrived.Client] = false
	r.relayMu.Unlock()
	content, _ := json.Marshal(note{Arrival: arrived}) // text and numbers always encode
	if !hasLeader {
		return false
	}
	_, err := r.Store.Request(relaySubject, content, silenceTimeout)
	r.relayMu.Lock()
	defer r.relayMu.Unlock()
	r.held[arrived.Client] = err == nil
	return err == nil
}

func (r *relay) report(verdicts string) {
	news := r.options.Cluster.Tell()
	r.relayMu.Lock()
	maps.DeleteFunc(r.held, func(client uint64, _ bool) bool { return r.nats.GetClient(client) == nil })
	content, _ := json.Marshal(note{From: r.options.Cluster.Self, Held: r.held, News: news}) // text and numbers always encode
	_ = r.Store.PublishRequest(relaySubject, verdicts, content)                              // the others notice a server that is silent
	var orphans []uint64
	if time.Since(r.leaderSeen) > silenceTimeout {
		orphans = slices.Collect(maps.Keys(r.held)) // so that they look for a server that has a leader
	}
	gone := map[string]bool{}
	for name, member := range r.members {
		gone[name] = time.Since(member.at) > silenceTimeout && name != r.options.Name
	}
	r.relayMu.Unlock()
	r.disconnect(orphans)
	r.endAll(func(p *Peer) bool { return gone[p.server] }, errors.New("the server that held its connection is gone"))
}

func (r *relay) disconnect(clients []uint64) {
	for _, client := range clients {
		_ = r.nats.DisconnectClientByID(client) // it may be gone already
	}
}

func (r *relay) hear(message *nats.Msg) {
	var n note
	if json.Unmarshal(message.Data, &n) != nil {
		return
	}
	if n.Arrival != nil {
		if n.Arrival.Server != r.options.Name && r.register(n.Arrival) {
			_ = message.Respond(nil) // otherwise its next report ends the session
		}
		return
	}
	r.options.Cluster.Hear(n.News)
	r.relayMu.Lock()
	r.members[n.From.Name] = heard{n.From, n.News, time.Now()}
	r.relayMu.Unlock()
	r.mu.RLock()
	serves := r.handlerFor != nil
	r.mu.RUnlock()
	if !serves {
		return
	}
	r.endAll(func(p *Peer) bool {
		if p.server != n.From.Name || p.server == r.options.Name {
			return false
		}
		_, isHeld := n.Held[p.client]
		delete(n.Held, p.client)
		return !isHeld
	}, errClosed)
	maps.DeleteFunc(n.Held, func(_ uint64, hadSession bool) bool { return !hadSession })
	content, _ := json.Marshal(verdict{r.options.Name, slices.Collect(maps.Keys(n.Held))}) // text and numbers always encode
	_ = message.Respond(content)                                                           // the others notice a server that is silent
}

func (r *relay) obey(message *nats.Msg) {
	var v verdict
	if json.Unmarshal(message.Data, &v) != nil {
		return
	}
	r.relayMu.Lock()
	r.leader, r.leaderSeen = v.Leader, time.Now()
	r.relayMu.Unlock()
	r.disconnect(v.Close)
}

// Members returns the servers that have been heard from since this one started, by name.
func (b *Broker) Members() (members []api.Member) {
	r := b.relay
	if r == nil {
		return nil
	}
	r.relayMu.Lock()
	defer r.relayMu.Unlock()
	for name, member := range r.members {
		member.Heard = time.Since(member.at) < silenceTimeout
		member.Leads = name == r.leader && time.Since(r.leaderSeen) < 3*reportInterval
		members = append(members, member.Member)
	}
	slices.SortFunc(members, func(a, b api.Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}
