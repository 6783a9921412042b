package signin

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/conf"
)

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

type configured struct {
	*Gate
	rest *value.Dict
	log  *strings.Builder
}

func configure(t *testing.T, dir, settings string) (c configured, err error) {
	t.Helper()
	raw, file, err := conf.Read(write(t, dir, "config.yml", settings), "")
	if err != nil {
		t.Fatal(err)
	}
	c.log = new(strings.Builder)
	c.Gate, c.rest, err = Configure(raw, file, slog.New(slog.NewTextHandler(c.log, nil)))
	return c, err
}

func mustConfigure(t *testing.T, dir, settings string) configured {
	t.Helper()
	c, err := configure(t, dir, settings)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// try returns the code of the error, which is empty for a success.
func (c configured) try(t *testing.T, address, user, password string) api.Code {
	t.Helper()
	account, err := c.Check(t.Context(), address, &api.Login{User: user, Password: password})
	if (account == nil) != (api.CodeOf(err) != "") {
		t.Errorf("got %+v with %v", account, err)
	}
	return api.CodeOf(err)
}

func wantError(t *testing.T, about string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", about, err, want)
	}
}

// slowBackend takes a tenth of a second to admit the password "right".
type slowBackend struct{ asked atomic.Int32 }

func (b *slowBackend) Verify(ctx context.Context, _, password string) (*Entry, error) {
	b.asked.Add(1)
	time.Sleep(100 * time.Millisecond)
	switch {
	case password == "hang" || ctx.Err() != nil:
		<-ctx.Done()
		return nil, ctx.Err()
	case password == "broken":
		return nil, errors.New("the disk is on fire")
	case password == "right":
		return &Entry{Groups: []string{"staff"}}, nil
	}
	return nil, ErrDenied
}

func (*slowBackend) Lookup(context.Context, string) (*Entry, error) {
	return nil, errors.New("the disk is on fire")
}

func slowGate() (configured, *slowBackend) {
	backend, log := new(slowBackend), new(strings.Builder)
	sources := map[string]*source{"slow": {Backend: backend, turns: make(chan struct{}, atOnce)}}
	return configured{Gate: &Gate{Recheck: time.Minute, sources: sources, guesses: newThrottle(), log: slog.New(slog.NewTextHandler(log, nil))}, log: log}, backend
}

func TestConfigureTakesOnlyItsOwnKeys(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "users", "")
	c := mustConfigure(t, dir, "port: 1\nexternal_auth: {ldap: {}, file: {^filename: users, ann: ['.*']}}\nauth.ldap.binddn: 'uid={{ username }},dc=x'")
	if got := c.rest.Keys(); !slices.Equal(got, []any{"port", "external_auth"}) || !slices.Equal(c.Backends(), []string{"file", "ldap"}) {
		t.Errorf("the keys %v are left, and the backends are %v", got, c.Backends())
	}
	for _, name := range []string{"", "pam"} {
		_, err := c.Choose(name)
		wantError(t, name, err, "has the account: file, ldap")
	}
	if got, err := c.Choose("ldap"); got != "ldap" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := mustConfigure(t, dir, "port: 1").Choose("")
	wantError(t, "no backend", err, "has no external_auth")
}

func TestConfigureRefuses(t *testing.T) {
	for settings, want := range map[string]string{
		"external_auth: {yubico: {}}":                               "yubico is not supported: use file, ldap, pam",
		"port: 1\nauth.ldap.server: x":                              "config.yml:2",
		"auth.pam.service: x":                                       "auth.pam.service has no effect",
		"external_auth: {file: {}}":                                 "filename",
		"external_auth: {file: {^filename: absent}}":                "no such file",
		"external_auth: {file: {^filename: .}}":                     "must be a file",
		"external_auth: {file: {^filename: x, ^hashtype: md5}}":     "only bcrypt",
		"external_auth: {file: {^filename: x, ^password_field: 2}}": "password_field",
	} {
		_, err := configure(t, t.TempDir(), settings)
		wantError(t, settings, err, want)
	}
}

func TestCheckReturnsTheAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, _ := slowGate()
		got, err := gate.Check(t.Context(), "a", &api.Login{User: "Ann", Password: "right"})
		if diff := cmp.Diff(&Proof{Account: api.Account{Name: "Ann", Auth: "slow", Groups: []string{"staff"}}}, got); diff != "" || err != nil {
			t.Error(err, diff)
		}
	})
}

func TestALastAnswerStandsOnlyForAWhileInAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, _ := slowGate()
		proof, _ := gate.Check(t.Context(), "a", &api.Login{User: "ann", Password: "right"})
		time.Sleep(outageGrace - time.Minute)
		if entry, err := gate.Lookup(t.Context(), proof.Account); err != nil || !proof.HoldsFor(entry) {
			t.Errorf("got %v, %v", entry, err)
		}
		time.Sleep(time.Minute)
		_, err := gate.Known(t.Context(), proof.Account)
		wantError(t, "past the grace", err, "cannot confirm the account of ann")
	})
}

func TestOddInputNeverReachesABackend(t *testing.T) {
	gate, backend := slowGate()
	for _, c := range [][2]string{
		{"", "right"}, {" ann", "right"}, {"a\nb", "right"}, {"\xff", "right"}, {strings.Repeat("a", maxName+1), "right"},
		{"ann", ""}, {"ann", "right\x00"}, {"ann", strings.Repeat("a", maxPassword+1)},
	} {
		if got := gate.try(t, "a", c[0], c[1]); got != api.Unauthenticated || backend.asked.Load() != 0 {
			t.Errorf("%.20q: got %q after %d questions", c, got, backend.asked.Load())
		}
	}
}

func TestAnOutageIsLoggedAndIsNoGuess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, _ := slowGate()
		for range 10 {
			_, err := gate.Check(t.Context(), "a", &api.Login{User: "ann", Password: "broken"})
			if api.CodeOf(err) != api.Unavailable || strings.Contains(err.Error(), "fire") || !strings.Contains(gate.log.String(), "fire") {
				t.Fatalf("got %v, and the log has %q", err, gate.log)
			}
		}
		began := time.Now()
		if got := gate.try(t, "a", "ann", "hang"); got != api.Unavailable || time.Since(began) != checkTimeout {
			t.Errorf("a silent backend gives %q after %v", got, time.Since(began))
		}
	})
}
