package ssh

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	helpers := transporttest.Helpers(t)
	binary := must(helpers.Native())
	transporttest.Run(t, func(t *testing.T) transporttest.Target {
		s := startServer(t)
		// Cached already: the test binary is too large to send for each test.
		must(0, errors.Join(os.Mkdir(s.home+"/.drover", 0o700), os.Symlink(binary.Path, s.home+"/.drover/"+must(binary.Name()))))
		return transporttest.Target{Dialer: &Dialer{Helpers: helpers}, Endpoint: s.endpoint, Drop: s.Drop}
	})
}

// operator gives prepared answers, in order.
type operator struct {
	mu      sync.Mutex
	answers []string
	asked   []string
}

func (o *operator) Ask(_ context.Context, question string, _ bool) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.asked = append(o.asked, question); len(o.asked) > len(o.answers) {
		return "", errors.New("asked too often")
	}
	return o.answers[len(o.asked)-1], nil
}

func rawCall(command string) *wire.Call { return &wire.Call{Shell: &wire.Shell{Command: command}} }

func newPool(t *testing.T, d *Dialer) *transport.Pool {
	d.Helpers = new(locate.Helpers)
	pool := transport.NewPool(map[string]transport.Dialer{transport.SSH: d})
	t.Cleanup(func() { pool.Close() })
	return pool
}

// login runs a command with a dialer that knows nothing yet.
func login(t *testing.T, d *Dialer, endpoint transport.Endpoint) error {
	_, err := newPool(t, d).Handler("host", endpoint).Call(t.Context(), rawCall("true"), wire.Streams{})
	return err
}

// wantError checks that err mentions part, or is nil if part is "".
func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || err != nil && !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want %q", err, part)
	}
}

func TestPasswordIsTriedOnce(t *testing.T) {
	s := startServer(t)
	s.endpoint.Retries, s.endpoint.SSHArgs = 3, s.endpoint.SSHArgs+" -o PubkeyAuthentication=no"
	s.endpoint.Password = "wrong"
	wantError(t, login(t, &Dialer{}, s.endpoint), "the password is wrong")
	if tried := s.passwords.Load(); tried != 1 {
		t.Errorf("the password was tried %d times", tried)
	}
	s.endpoint.Password = serverPassword
	wantError(t, login(t, &Dialer{}, s.endpoint), "")
	s.endpoint.SSHArgs += " -o PasswordAuthentication=no"
	wantError(t, login(t, &Dialer{}, s.endpoint), "")
}

func TestARefusalSaysWhatBecameOfTheKeys(t *testing.T) {
	s := startServer(t)
	other, _ := keyOf(9)
	write(t, s.endpoint.KeyFile, string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(other, "")))))
	wantError(t, login(t, &Dialer{}, s.endpoint), "(1 key was offered)")
	for _, option := range []string{"PubkeyAuthentication=no", "PreferredAuthentications=password"} {
		endpoint := s.endpoint
		endpoint.SSHArgs += " -o " + option
		wantError(t, login(t, &Dialer{}, endpoint), "(PubkeyAuthentication or PreferredAuthentications rules out keys)")
	}
}

func TestChangedHostKeyGetsNoPassword(t *testing.T) {
	s := startServer(t)
	_, other := keyOf(9)
	write(t, s.knownHosts, keyLine(s.name(), other))
	var warning string
	s.endpoint.HostKeys = transport.HostKeysUnchecked
	wantError(t, login(t, &Dialer{Warn: func(text string) { warning = text }}, s.endpoint), "")
	wantError(t, errors.New(warning), "has changed")

	s.endpoint.Password, s.endpoint.SSHArgs = serverPassword, s.endpoint.SSHArgs+" -o PubkeyAuthentication=no"
	wantError(t, login(t, &Dialer{}, s.endpoint), "no password is sent")
	if s.passwords.Load() != 0 {
		t.Error("the server saw the password")
	}
}

func TestUnknownHostKeyIsAskedAboutAndRecorded(t *testing.T) {
	s := startServer(t)
	write(t, s.knownHosts, "# no final newline")
	wantError(t, login(t, &Dialer{}, s.endpoint), "--accept-new-host-keys")
	wantError(t, login(t, &Dialer{Prompter: &operator{answers: []string{"y"}}}, s.endpoint), "was not accepted")
	asked := &operator{answers: []string{"yes"}}
	wantError(t, login(t, &Dialer{Prompter: asked}, s.endpoint), "")
	wantError(t, errors.New(asked.asked[0]), ssh.FingerprintSHA256(s.hostKey.PublicKey()))
	if got, want := string(must(os.ReadFile(s.knownHosts))), "# no final newline\n"+keyLine(s.name(), s.hostKey); got != want {
		t.Errorf("known_hosts holds %q, want %q", got, want)
	}
}

func TestPassphraseIsAskedOnceForAllHosts(t *testing.T) {
	s := startServer(t)
	private, _ := keyOf(1)
	write(t, s.endpoint.KeyFile, string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("right"))))))
	wantError(t, login(t, &Dialer{}, s.endpoint), "is encrypted")

	pool := newPool(t, &Dialer{Prompter: &operator{answers: []string{"right"}}})
	var hosts sync.WaitGroup
	for _, host := range []string{"a", "b", "c"} {
		hosts.Go(func() {
			if _, err := pool.Handler(host, s.endpoint).Call(t.Context(), rawCall("true"), wire.Streams{}); err != nil {
				t.Error(err)
			}
		})
	}
	hosts.Wait()
}

func TestSilentServerTimesOut(t *testing.T) {
	s := startServer(t)
	s.Stall()
	s.endpoint.Timeout = 50 * time.Millisecond
	err := login(t, &Dialer{}, s.endpoint)
	wantError(t, err, "timed out after 50ms")
	if wire.CodeOf(err) != wire.Unreachable {
		t.Errorf("got the code %q", wire.CodeOf(err))
	}
}

func TestSlowLoginCostsNoOtherCall(t *testing.T) {
	s := startServer(t)
	s.endpoint.Shell = "cat >/dev/null; :" // never answers
	host := newPool(t, &Dialer{}).Handler("host", s.endpoint)
	must(host.Call(t.Context(), rawCall("true"), wire.Streams{}))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := host.Call(ctx, &wire.Call{Function: "ping"}, wire.Streams{}); wire.CodeOf(err) != wire.Unreachable {
		t.Errorf("got %v", err)
	}
	must(host.Call(t.Context(), rawCall("true"), wire.Streams{}))
	if s.Connections() != 1 {
		t.Errorf("there were %d connections", s.Connections())
	}
}

func TestFilesThatATaskWritesAreReadAgain(t *testing.T) {
	s := startServer(t)
	config, key := t.TempDir()+"/config", string(must(os.ReadFile(s.endpoint.KeyFile)))
	s.endpoint.Address, s.endpoint.SSHArgs = "new", s.endpoint.SSHArgs+" -F "+config
	write(t, config, "HostName 127.0.0.1\nConnectionAttempts many")
	write(t, s.knownHosts, "")
	write(t, s.endpoint.KeyFile, "")
	host := newPool(t, &Dialer{}).Handler("host", s.endpoint)
	for _, step := range []struct{ err, path, content string }{
		{"connectionattempts", config, "HostName 127.0.0.1"},
		{"is unknown", s.knownHosts, keyLine(s.name(), s.hostKey)},
		{"Permission denied", s.endpoint.KeyFile, key},
		{"", config, ""},
	} {
		_, err := host.Call(t.Context(), rawCall("true"), wire.Streams{})
		wantError(t, err, step.err)
		write(t, step.path, step.content)
	}
}

func TestConnectionAttempts(t *testing.T) {
	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	closed.Close()
	endpoint := transport.Endpoint{Address: "127.0.0.1", Port: closed.Addr().(*net.TCPAddr).Port, Timeout: time.Minute}
	endpoint.SSHArgs = "-F none -o IdentityAgent=none -o ConnectionAttempts=3"
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := new(Dialer).dialBuiltin(t.Context(), endpoint)
		wantError(t, err, "refused")
		if time.Since(start) != 2*time.Second {
			t.Errorf("it paused for %v", time.Since(start))
		}
	})
}
