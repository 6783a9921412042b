package server_test

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/servertest"
)

// rogue speaks the protocol, and does what an agent would not.
type rogue struct {
	*link.Session
	f    *servertest.Fleet
	conn *nats.Conn
	name string

	mu       sync.Mutex
	heard    []link.Kind
	refusals int
}

func dial(f *servertest.Fleet, id string, sign func(pin, secret string, key nkeys.KeyPair, nonce []byte) ([]byte, error)) (*rogue, error) {
	key, secret, pin := must(nkeys.CreateUser())(f.T), rand.Text(), ""
	r := &rogue{f: f, name: link.SessionName(secret)}
	options := nats.GetDefaultOptions()
	options.Url, options.Secure, options.TLSHandshakeFirst, options.TLSConfig = f.Address(), true, true, trust.Pinned(&pin)
	options.Name, options.Token, options.Nkey, options.AllowReconnect = id, secret, must(key.PublicKey())(f.T), false
	options.Timeout = servertest.Timeout
	options.SignatureCB = func(nonce []byte) ([]byte, error) { return sign(pin, secret, key, nonce) }
	options.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if errors.Is(err, nats.ErrPermissionViolation) {
			r.refusals++
		}
	}
	var err error
	if r.conn, err = options.Connect(); err != nil {
		return nil, err
	}
	f.T.Cleanup(r.conn.Close)
	r.Session = link.NewSession(link.AgentSide, secret, func(frame []byte) error { return r.conn.Publish(link.UpPrefix+r.name, frame) }, r, func(error) {})
	r.conn.SetClosedHandler(func(*nats.Conn) { r.End(io.EOF) })
	_, err = r.conn.Subscribe(link.DownPrefix+r.name, func(m *nats.Msg) { r.Receive(m.Data) })
	return r, err
}

func newRogue(f *servertest.Fleet, id string, accepted bool) *rogue {
	r := must(dial(f, id, func(pin, secret string, key nkeys.KeyPair, nonce []byte) ([]byte, error) {
		return key.Sign(link.Challenge(pin, id, secret, nonce))
	}))(f.T)
	hello := link.Hello{Protocol: link.Protocol}
	if accepted {
		hello.JoinSecret = must(trust.ParseToken(trust.Join, f.Token(api.TokenRequest{})))(f.T).Secret
	}
	r.say(link.KindHello, hello)
	r.await(link.KindStatus, 1)
	if accepted {
		r.say(link.KindProfile, link.Profile{Grains: value.DictOf("id", "victim")})
		f.AwaitState(id, api.Connected)
	}
	return r
}

func (r *rogue) Message(kind link.Kind, _ []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, kind)
	return nil
}

func (*rogue) Serve(*link.Ask, *link.Stream) error { return errors.New("no") }

func (r *rogue) say(kind link.Kind, v any) { must(0, r.Send(kind, v))(r.f.T) }

func (r *rogue) count(kind link.Kind) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, heard := range r.heard {
		if heard == kind {
			count++
		}
	}
	return count
}

func (r *rogue) await(kind link.Kind, count int) {
	r.f.T.Helper()
	r.f.Await("a message", func() bool { return r.count(kind) >= count })
}

func (r *rogue) ask(ask *link.Ask) (string, error) {
	stream, err := r.Open(ask)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(stream)
	return string(content), err
}

func guardedFleet(t *testing.T) *servertest.Fleet {
	t.Parallel()
	f := servertest.New(t, "{file_roots: {base: files}, pillar_roots: {base: pillar}}",
		"files/motd", "for the fleet", "pillar/top.sls", "base: {'*': [all], victim: [own]}", "pillar/all.sls", "me: {{ grains.id }}", "pillar/own.sls", "key: s3cret")
	f.Join("victim", "")
	return f
}

func TestAPendingAgentGetsNothing(t *testing.T) {
	f := guardedFleet(t)
	for _, ask := range []*link.Ask{{File: &link.FileAsk{Path: "motd"}}, {Pillar: &link.PillarAsk{}}, {Event: &link.Event{Tag: "mine"}}, {Modules: &link.FileAsk{}}} {
		r := newRogue(f, "p"+rand.Text(), false)
		want(t, outcomes(f.Run(request("*", "test.ping"))), "victim:ok")
		answer, err := r.ask(ask)
		want(t, answer == "" && err != nil, true)
		<-r.Ended()
		want(t, r.count(link.KindOrder)+r.count(link.KindWelcome), 0)
	}
	r := newRogue(f, "eager", false)
	r.say(link.KindProfile, link.Profile{})
	<-r.Ended()
	want(t, len(replay(t, f, "mine")), 0)
}

func TestAKeyMustBeProved(t *testing.T) {
	f := guardedFleet(t)
	for name, sign := range map[string]func(string, string, nkeys.KeyPair, []byte) ([]byte, error){
		"by another key": func(pin, secret string, _ nkeys.KeyPair, nonce []byte) ([]byte, error) {
			return must(nkeys.CreateUser())(t).Sign(link.Challenge(pin, "x", secret, nonce))
		},
		"for another server": func(_, secret string, key nkeys.KeyPair, nonce []byte) ([]byte, error) {
			return key.Sign(link.Challenge("other", "x", secret, nonce))
		},
		"for an earlier connection": func(pin, secret string, key nkeys.KeyPair, _ []byte) ([]byte, error) {
			return key.Sign(link.Challenge(pin, "x", secret, []byte("old")))
		},
	} {
		if _, err := dial(f, "x", sign); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("a signature %s: %v", name, err)
		}
	}
}

func TestAnAgentCannotReadAnothers(t *testing.T) {
	f := guardedFleet(t)
	r := newRogue(f, "rogue", true)
	overheard := make(chan *nats.Msg, 1000)
	subjects := []string{">", "down.*", "up.*", "$SYS.>", "$JS.>", "_INBOX.>", "history.>", "$KV.>"}
	for _, subject := range subjects {
		must(r.conn.ChanSubscribe(subject, overheard))(t)
		must(0, r.conn.PublishRequest(strings.NewReplacer("*", "x", ">", "API.INFO").Replace(subject), link.DownPrefix+r.name, nil))(t)
	}
	f.Await("NATS refuses each", func() bool { r.mu.Lock(); defer r.mu.Unlock(); return r.refusals >= 2*len(subjects) })
	want(t, f.Value("victim", "pillar.get", "key"), "s3cret")
	must(0, r.conn.FlushTimeout(servertest.Timeout))(t)
	want(t, len(overheard)+r.count(link.KindOrder), 0)

	want(t, must(r.ask(&link.Ask{Pillar: &link.PillarAsk{}}))(t), `{"me":"rogue"}`+"\n")
	want(t, must(r.ask(&link.Ask{File: &link.FileAsk{Path: "motd"}}))(t), "for the fleet")
	for _, path := range []string{"../pillar/own.sls", filepath.Join(f.Dir, "pillar/own.sls"), "../private/authority.pem"} {
		answer, err := r.ask(&link.Ask{File: &link.FileAsk{Path: path}})
		want(t, answer == "" && err != nil, true)
	}
}

func TestAnAgentCannotForgeOrSuppressAnothersResult(t *testing.T) {
	f := guardedFleet(t)
	r, g := newRogue(f, "rogue", true), newGate(f)
	alone, shared := f.Begin(request("victim", "cmd.run", g.command())), f.Begin(request("*", "cmd.run", g.command()))
	g.await(2)

	deep := strings.Repeat(`{"a":`, 190) + "1" + strings.Repeat("}", 190)
	r.say(link.KindReturn, link.Return{ID: alone.ID, Return: &job.Return{Host: "victim", Outcome: event.Failed}})
	r.say(link.KindStored, link.Ref{ID: alone.ID})
	r.say(link.KindStop, link.Ref{ID: alone.ID})
	r.say(link.KindReturn, json.RawMessage(`{"id":"`+shared.ID+`","return":{"host":"victim","outcome":"ok","results":[`+deep+`]}}`))
	r.say(link.KindReturn, link.Return{ID: shared.ID, Return: &job.Return{Outcome: event.OK}})
	r.await(link.KindStored, 3)

	g.open()
	want(t, outcomes(f.Wait(alone)), "victim:changed")
	want(t, outcomes(f.Wait(shared)), "rogue:failed victim:changed")
	want(t, len(replay(t, f, "salt/job/*/ret/*")), 3)
}

func TestASilentAgentBecomesUnknown(t *testing.T) {
	f := guardedFleet(t)
	r := newRogue(f, "frozen", true)
	quick := request("*", "test.ping")
	quick.Timeout = job.Seconds((100 * time.Millisecond).Seconds())
	want(t, outcomes(f.Run(quick)), "frozen:unknown/unknown victim:ok")
	want(t, r.count(link.KindProbe), 1)
}
