package proxy_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"example.com/drover"
	"example.com/drover/internal/agent/caller"
	"example.com/drover/internal/agent/proxy"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/server/servertest"
)

const driver = `read -r request
case $request in
*'"describe"'*) echo '{"grains": {"model": "PDU-8"}, "functions": ["outlet.on", "outlet.jam", "outlet.mumble"]}' ;;
*outlet.on*) echo "{\"changed\": true, \"return\": $request}" ;;
*outlet.jam*) echo the relay is stuck >&2; exit 3 ;;
*) echo OK ;;
esac`

// newSwitch serves SSH without a shell, and returns the options that reach it.
func newSwitch(t *testing.T, dir string) string {
	key := servertest.Must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))(t)
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if string(password) != "hunter2" {
			return nil, errors.New("denied")
		}
		return nil, nil
	}}
	config.AddHostKey(key)
	listener := servertest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if _, channels, requests, err := ssh.NewServerConn(conn, config); err == nil {
				go ssh.DiscardRequests(requests)
				go answerCommands(channels)
			}
		}
	}()
	known := filepath.Join(dir, "known_hosts")
	servertest.Write(t, known, knownhosts.Line([]string{listener.Addr().String()}, key.PublicKey())+"\n")
	return fmt.Sprintf("{proxytype: ssh, host: 127.0.0.1, port: %d, username: admin, password: hunter2, grain_commands: {os: show version}, "+
		"ssh_args: -F /dev/null -o IdentityAgent=none -o PubkeyAuthentication=no -o UserKnownHostsFile=%s}", listener.Addr().(*net.TCPAddr).Port, known)
}

func answerCommands(channels <-chan ssh.NewChannel) {
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			_ = request.Reply(true, nil)
			if request.Type != "exec" {
				continue
			}
			answer, status := "% Unknown command\r\n", uint32(1)
			if string(request.Payload[4:]) == "show version" {
				answer, status = "SwitchOS 7\r\n", 0
			}
			_, _ = channel.Write([]byte(answer))
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{status}))
			channel.Close()
		}
	}
}

func TestDevicesThroughAServerAndDirectly(t *testing.T) {
	f, dir := servertest.New(t, ""), t.TempDir()
	servertest.Write(t, filepath.Join(dir, "pdu.sh"), driver)
	servertest.Write(t, filepath.Join(dir, "config.yml"), `
grains: {site: ams}
devices:
  pdu1: {grains: {rack: 4}, proxy: {proxytype: driver, cmd: sh pdu.sh, address: north}}
  sw1: {proxy: `+newSwitch(t, dir)+`}`)
	config := servertest.Must(proxy.Load(dir, "", slog.New(slog.NewTextHandler(f.Log, nil))))(t)
	ctx, stop := context.WithCancel(t.Context())
	ended, token := make(chan error), f.Token(api.TokenRequest{Uses: 2})
	go func() { ended <- config.Run(ctx, token) }()
	defer func() { stop(); servertest.Must(0, <-ended)(t) }()
	f.AwaitState("pdu1", api.Connected)
	f.AwaitState("sw1", api.Connected)

	marker := filepath.Join(dir, "touched")
	for _, c := range []struct {
		host, function string
		args           []any
		outcome        event.Outcome
		want           string
	}{
		{"pdu1", "grains.items", nil, event.OK, "{'proxytype': 'driver', 'model': 'PDU-8', 'site': 'ams', 'rack': 4, 'id': 'pdu1'}"},
		{"pdu1", "outlet.on", []any{3}, event.Changed, "'address': 'north'}, 'function': 'outlet.on', 'args': {'_args': [3]}"},
		{"pdu1", "outlet.jam", nil, event.Failed, "exited with 3: the relay is stuck"},
		{"pdu1", "outlet.mumble", nil, event.Unknown, "must print one JSON object"},
		{"pdu1", "cmd.run", []any{"touch " + marker}, event.Failed, "not available on this device"},
		{"pdu1", "sys.list_functions", nil, event.OK, "'outlet.on'"},
		{"sw1", "grains.get", []any{"os"}, event.OK, "SwitchOS 7"},
		{"sw1", "config.get", []any{"proxy", "hidden"}, event.OK, "hidden"},
		{"sw1", "test.ping", nil, event.OK, "True"},
		{"sw1", "cmd.run", []any{"show version"}, event.Changed, "SwitchOS 7"},
		{"sw1", "cmd.run_all", []any{"touch " + marker}, event.Failed, "{'retcode': 1, 'stdout': '% Unknown command'"},
		{"sw1", "file.touch", []any{marker}, event.Failed, "not available on this device"},
	} {
		r := f.Run(servertest.Request(c.host, c.function, c.args...))[c.host]
		if got, _ := r.Answer(0); r.Outcome != c.outcome || !strings.Contains(value.Str(got), c.want) {
			t.Errorf("%s on %s: %s, %s; want %s, %s", c.function, c.host, r.Outcome, value.Str(got), c.outcome, c.want)
		}
	}
	dry := servertest.Request("pdu1", "outlet.on")
	dry.Check = true
	if f.Run(dry)["pdu1"].Outcome != event.Skipped {
		t.Error("a driver without a check mode was given a dry run")
	}

	direct := servertest.Must(drover.NewCaller(t.Context(), drover.CallerOptions{Dir: dir, ProxyID: "sw1"}))(t)
	defer direct.Close()
	if r := direct.Call(t.Context(), drover.Func("cmd.run", "show version")); r.Value != "SwitchOS 7" || r.Host != "sw1" {
		t.Errorf("directly: %+v", r)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a device's work ran on the proxy's machine")
	}
}

func TestAPlayCannotReachTheProxysMachine(t *testing.T) {
	dir := t.TempDir()
	marker := filepath.Join(dir, "touched")
	servertest.Write(t, filepath.Join(dir, "pdu.sh"), driver)
	servertest.Write(t, filepath.Join(dir, "config.yml"), "devices: {pdu1: {proxy: {proxytype: driver, cmd: sh pdu.sh}}}")
	config := servertest.Must(servertest.Must(proxy.Load(dir, "", slog.New(slog.DiscardHandler)))(t).Agent("pdu1"))(t)
	host := servertest.Must(caller.Open(t.Context(), config, true))(t)
	defer host.Close()
	for _, call := range []wire.Call{
		{Function: "file", Args: value.DictOf("path", marker, "state", "touch")},
		{Function: "grains.items", Shell: &wire.Shell{Command: "touch " + marker}},
		{Function: "grains.items", Program: new(wire.Program)},
		{Function: "event.send", Args: value.DictOf("tag", "x", "with_env", true)},
	} {
		result, err := host.Call(t.Context(), &call, wire.Streams{})
		if _, absent := os.Stat(marker); absent == nil || !strings.Contains(result.Text("msg"), "is not available on") {
			t.Errorf("%+v: %s, %v", call, value.Repr(result), err)
		}
	}
}

func TestMistakesInTheConfiguration(t *testing.T) {
	for text, want := range map[string]string{
		"master: x":           "names no device",
		"devices: {a: {}}":    "proxytype of ssh or driver",
		"devices: {'..': {}}": "the device ..",
		"devices: {a: {proxy: {proxytype: ssh}}}":    "missing required arguments: host",
		"devices: {a: {proxy: {proxytype: driver}}}": "must name a program",
		"beacons: {load: []}\ndevices: {a: {}}":      "beacons is not a setting of a device",
	} {
		dir := t.TempDir()
		servertest.Write(t, filepath.Join(dir, "config.yml"), text)
		config, err := proxy.Load(dir, "", slog.New(slog.DiscardHandler))
		if err == nil {
			err = config.Run(t.Context(), "")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
