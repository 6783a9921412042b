//go:build lab

package soak

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/relay"
	"example.com/drover/internal/transport/transporttest"
)

var soakFor = flag.Duration("soak", 0, "how long TestNothingGrows works, at least")

const (
	// leastRounds fills a block of the store in each quarter of a run.
	leastRounds = 40
	// roundTime keeps a long run's load light and steady. A slow round is never caught up on,
	// since the server rightly holds more for a faster minute.
	roundTime = time.Second
	// surelyDropped is well past the minute for which a server bears with a stalled client.
	surelyDropped = 3 * time.Minute
	eventBytes    = 48 << 10
)

var hosts = []string{"a", "b", "c"}

type soak struct {
	servertest.Fleet // for its client's side only
	daemons          []*daemon
	links            map[string]*transporttest.Relay

	jobs, events, reconnections int
}

func TestNothingGrows(t *testing.T) {
	s := startSoak(t)
	stalled := &stalledSubscriber{serverDir: s.Dir}
	stalled.subscribe(t)
	heard := s.follow()

	began, rounds := time.Now(), 0
	for ; rounds < leastRounds || time.Since(began) < *soakFor; rounds++ {
		host, next := hosts[rounds%len(hosts)], time.Now().Add(roundTime)
		s.round(host)
		if rounds%4 == 0 {
			s.reconnect(host)
		}
		s.Await("the subscriber that reads has every event", func() bool { return heard.Load() == int64(s.events) })
		stalled.replaceIfDropped(t)
		for _, d := range s.daemons {
			d.measure(t)
		}
		if *soakFor > 0 {
			time.Sleep(time.Until(next))
		}
	}

	t.Logf("%v: %d jobs, %d events, %d reconnections; the stalled subscriber was dropped %d times",
		time.Since(began).Round(time.Second), s.jobs, s.events, s.reconnections, stalled.dropped)
	if unread, _ := stalled.look(t); stalled.dropped == 0 && (unread < eventBytes || unread > s.events*eventBytes/2 || *soakFor >= surelyDropped) {
		t.Errorf("the subscriber did not stall, or was never dropped: %d bytes wait for it", unread)
	}
	for _, d := range s.daemons {
		grew := false
		for _, found := range trends(d.samples) {
			t.Logf("%-6s %-11s %8d early, %8d late", d.name, found.measure, found.early, found.late)
			grew = grew || found.grew()
		}
		if grew {
			t.Errorf("%s has grown: %v\nIts goroutines:\n%s", d.name, d.samples, d.stacks)
		}
	}
}

func startSoak(t *testing.T) *soak {
	home := t.TempDir()
	s := &soak{Fleet: servertest.Fleet{T: t, Dir: filepath.Join(home, "server")}, links: map[string]*transporttest.Relay{}}
	// The age also bounds how long the store remembers each write, to know it if it comes again.
	servertest.Write(t, filepath.Join(s.Dir, "config.yml"), "{keep_jobs_bytes: 1048576, keep_jobs_seconds: 45, timeout: 60}")
	server := startDaemon(t, home, "server", "server", "--listen", "127.0.0.1:0")
	s.Await("the server is ready", func() bool { return strings.Contains(server.Log.String(), "msg=ready") })
	s.daemons, s.Client = append(s.daemons, server), servertest.Must(api.NewClient(api.Address{Dir: s.Dir}))(t)
	for _, id := range hosts {
		s.links[id] = transporttest.NewRelay(t, s.Address())
		s.daemons = append(s.daemons, startDaemon(t, home, id,
			agent.Mode, "--dir", id, "--id", id, "--join", s.Token(api.TokenRequest{}), "--server", s.links[id].Address))
		s.AwaitState(id, api.Connected)
	}
	return s
}

// follow counts the soak's events, as a subscriber that does read.
func (s *soak) follow() *atomic.Int64 {
	var heard atomic.Int64
	var subscribed atomic.Bool
	var following sync.WaitGroup
	s.T.Cleanup(following.Wait)
	following.Go(func() {
		for e, err := range s.Client.Events(s.T.Context(), api.EventQuery{Tag: "soak/*"}) {
			subscribed.Store(true)
			if err == nil && e.Tag != "" {
				heard.Add(1)
			}
		}
	})
	s.Await("the subscription", subscribed.Load)
	return &heard
}

// round takes each path that holds something for a while.
func (s *soak) round(host string) {
	s.succeed(servertest.Request("*", "test.ping"))
	s.succeed(servertest.Request("*", "cmd.run", "echo soak"))
	s.succeed(servertest.Request(host, "cmd.run", fmt.Sprintf("printf %%0%dd 0", link.MaxInlineReturn/2))) // pulled, since a result has it twice
	private := servertest.Request("*", "test.echo", "secret")
	private.NoLog, private.Batch = true, "2"
	s.succeed(private)
	s.succeed(servertest.Request(host, "event.send", "soak/agent", map[string]string{"text": "hello"}))
	s.events++
	for range 8 {
		servertest.Must(0, s.Client.SendEvent(s.T.Context(), "soak/client", value.DictOf("text", strings.Repeat("x", eventBytes))))(s.T)
		s.events++
	}
	s.play(host)
	s.abandonAFollow()
}

func (s *soak) succeed(request *job.Request) {
	s.jobs++
	for host, r := range s.Run(request) {
		if r.Outcome != event.OK && r.Outcome != event.Changed {
			s.T.Fatalf("%v on %s: %+v", request.Functions(), host, r)
		}
	}
}

func (s *soak) play(host string) {
	s.jobs++
	relay := &relay.Dialer{Client: s.Client, About: *servertest.Request(host, "play", "soak.yml")}
	conn := servertest.Must(relay.Dial(s.T.Context(), transport.Endpoint{Connection: transport.Agent, Address: host}))(s.T)
	servertest.Must(conn.Call(s.T.Context(), &wire.Call{Function: "ping", Args: value.NewDict(0)}, wire.Streams{}))(s.T)
	relay.History.Event(event.HostDone{Task: &event.Task{}, Result: &event.Result{Host: host, Outcome: event.OK, Data: value.NewDict(0)}})
	conn.Close()
	servertest.Must(0, relay.Close())(s.T)
}

func (s *soak) abandonAFollow() {
	ctx, cancel := context.WithCancel(s.T.Context())
	defer cancel()
	for _, err := range s.Client.Events(ctx, api.EventQuery{}) {
		servertest.Must(0, err)(s.T)
		break
	}
}

func (s *soak) reconnect(host string) {
	s.reconnections++
	s.links[host].Cut()
	s.AwaitState(host, api.Lost)
	s.links[host].Mend()
	s.AwaitState(host, api.Connected)
}
