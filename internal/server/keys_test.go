package server_test

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server"
	"example.com/drover/internal/server/servertest"
	"example.com/drover/internal/sys/statefile"
)

func keyStates(f *servertest.Fleet) string {
	var all []string
	for _, key := range must(f.Client.Keys(f.T.Context()))(f.T) {
		all = append(all, fmt.Sprint(key.ID, ":", key.State))
	}
	return strings.Join(all, " ")
}

func decide(f *servertest.Fleet, action api.KeyAction, id string, state link.KeyState) {
	f.T.Helper()
	keys := slices.DeleteFunc(must(f.Client.Keys(f.T.Context()))(f.T), func(k api.Key) bool { return k.ID != id || k.State != state })
	must(0, f.Client.ChangeKeys(f.T.Context(), action, keys[:1]))(f.T)
}

func hello(f *servertest.Fleet, id, token string) *servertest.Agent {
	a := f.NewAgent(id, f.Master())
	a.Token, a.Servers = token, []string{"127.0.0.1:1", f.Address()} // the first does not answer
	a.Start()
	return a
}

func TestAKeyWaitsUntilItIsAccepted(t *testing.T) {
	f, _ := fleetOf(t, "")
	a := hello(f, "new", "")
	a.AwaitLog("pending")
	f.AwaitState("new", api.Pending)
	wantIn(t, a.Log, must(f.Client.Keys(t.Context()))(t)[0].Fingerprint)
	_, err := f.Client.Start(t.Context(), request("*", "test.ping"))
	want(t, api.CodeOf(err), api.NoMatch)

	err = f.Client.ChangeKeys(t.Context(), api.Accept, []api.Key{{ID: "new", Fingerprint: "another"}})
	want(t, api.CodeOf(err), api.NotFound)
	decide(f, api.Accept, "new", link.Pending)
	f.AwaitState("new", api.Connected)
	want(t, f.Value("new", "test.ping"), "True")
}

func TestRevokingCutsOneAgentAtOnce(t *testing.T) {
	f, agents := fleetOf(t, "", "bad", "good", "gone")
	decide(f, api.Reject, "bad", link.Accepted)
	decide(f, api.Delete, "gone", link.Accepted)
	want(t, outcomes(f.Run(request("*", "test.ping"))), "good:ok")
	agents["bad"].AwaitLog("rejected")
	agents["gone"].AwaitLog("pending")
	want(t, strings.Count(agents["good"].Log.String(), "msg=connected"), 1)
	want(t, keyStates(f), "bad:rejected gone:pending good:accepted")
}

func TestADeletedKeyDoesNotReturnByItsToken(t *testing.T) {
	f, _ := fleetOf(t, "")
	a := hello(f, "a", f.Token(api.TokenRequest{Uses: 9}))
	f.AwaitState("a", api.Connected)
	a.Stop()
	decide(f, api.Delete, "a", link.Accepted)
	a.Start()
	f.AwaitState("a", api.Pending)
}

func TestASecondKeyIsDenied(t *testing.T) {
	f, agents := fleetOf(t, "auto_accept: true", "a")
	wantIn(t, f.Log, "auto_accept is on")
	second := hello(f, "a", f.Token(api.TokenRequest{Host: "a"}))
	second.AwaitLog("denied")
	want(t, keyStates(f), "a:accepted a:denied")
	want(t, f.Value("a", "test.ping"), "True")

	decide(f, api.Accept, "a", link.Denied)
	agents["a"].AwaitLog("denied")
	hello(f, "b", "")
	f.AwaitState("b", api.Connected)
}

func TestJoinTokens(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "inventory: hosts", "hosts", "db1 password=x\n")
	once := f.Token(api.TokenRequest{})
	hello(f, "first", once).AwaitLog("msg=connected")
	hello(f, "second", once).AwaitLog("used up")
	hello(f, "late", f.Token(api.TokenRequest{TTL: 0.001})).AwaitLog("expired")
	hello(f, "other", f.Token(api.TokenRequest{Host: "web"})).AwaitLog("is for the id web")
	hello(f, "db1", f.Token(api.TokenRequest{})).AwaitLog("--host db1")

	revoked := must(f.Client.NewToken(t.Context(), api.TokenRequest{}))(t)
	want(t, f.Client.RevokeToken(t.Context(), revoked.ID), nil)
	hello(f, "revoked", revoked.Text).AwaitLog("revoked")

	// The stranger who waits under that id does not keep the real host out.
	hello(f, "db1", f.Token(api.TokenRequest{Host: "db1"})).AwaitLog("msg=connected")
	want(t, f.Value("db1", "pillar.get", "password"), "x")
}

func TestAnAgentObeysOnlyThePinnedServer(t *testing.T) {
	f, agents := fleetOf(t, "", "a")
	other, a := servertest.New(t, "auto_accept: true"), agents["a"]
	takeDown(f, a)
	a.Servers = []string{other.Address()}
	a.Start()
	a.AwaitLog("not the one that was pinned")
	want(t, keyStates(other), "")
}

func TestASecondServerIsRefused(t *testing.T) {
	f, _ := fleetOf(t, "", "a")
	config := must(servertest.LoadConfig(f.Dir, slog.New(slog.DiscardHandler)))(t)
	_, err := server.Start(t.Context(), config)
	want(t, errors.Is(err, statefile.ErrInUse), true)

	config.Dir, config.Listen = t.TempDir(), f.Address()
	_, err = server.Start(t.Context(), config)
	wantIn(t, err, "address already in use")
	want(t, f.Value("a", "test.ping"), "True")
}

func TestBadSettingsAreNamed(t *testing.T) {
	for settings, message := range map[string]string{
		"\n\nopen_mode: True":          "config.yml:3",
		"open_mode: True":              "auto_accept",
		"nodegrups: {}":                "nodegrups is not a setting",
		"publish_port: many":           "publish_port",
		"file_roots: {base: [[x]]}":    "must list folders",
		"- a list":                     "key: value",
		"keep_jobs_bytes: 1":           "keep_jobs_bytes",
		"\ufeffopen_mode: False\r\na:": "a is not a setting",
	} {
		dir := t.TempDir()
		servertest.Write(t, filepath.Join(dir, "config.yml"), settings)
		_, err := servertest.LoadConfig(dir, slog.New(slog.DiscardHandler))
		wantIn(t, err, message)
	}
}
