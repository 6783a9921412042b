package server_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server"
	"example.com/drover/internal/server/servertest"
)

// scene is a stopped server that has revoked a token, and rejected the key b.
type scene struct {
	// older is its folder as it was before that, and killed as a crash would have left it after.
	dir, older, killed string
	backup             []byte
	revoked, kept      string
}

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	must(0, os.CopyFS(filepath.Join(copied, "private"), os.DirFS(filepath.Join(dir, "private"))))(t)
	return copied
}

func newScene(t *testing.T) *scene {
	f, agents := fleetOf(t, "", "a", "b")
	revoked := must(f.Client.NewToken(t.Context(), api.TokenRequest{Admin: "revoked"}))(t)
	echo := request("a", "test.echo", "HISTORY")
	echo.ID = "early"
	f.Run(echo)
	var backup bytes.Buffer
	must(f.Client.Backup(t.Context(), &backup))(t)
	agents["a"].Stop()
	agents["b"].Stop()
	f.Server.Close()
	s := &scene{dir: f.Dir, older: copyOf(t, f.Dir), backup: backup.Bytes(), revoked: revoked.Text}
	f.Start()
	s.kept = f.Token(api.TokenRequest{Admin: "MARKER"})
	want(t, f.Client.RevokeToken(t.Context(), revoked.ID), nil)
	want(t, f.Client.ChangeKeys(t.Context(), api.Reject, must(f.Client.Keys(t.Context()))(t)[1:]), nil)
	s.killed = copyOf(t, f.Dir)
	f.Server.Close()
	return s
}

func admits(t *testing.T, f *servertest.Fleet, token string) bool {
	client := must(api.NewClient(api.Address{Dir: f.Dir, Token: token}))(t)
	defer client.Close()
	_, err := client.Session(t.Context())
	return err == nil
}

func failedStart(t *testing.T, dir string) error {
	config := must(servertest.LoadConfig(dir, slog.New(slog.DiscardHandler)))(t)
	config.Listen = "127.0.0.1:0"
	started, err := server.Start(t.Context(), config)
	if err == nil {
		started.Close()
	}
	return err
}

func flipBit(t *testing.T, path, text string) {
	content := must(os.ReadFile(path))(t)
	content[bytes.Index(content, []byte(text))] ^= 1
	servertest.Write(t, path, string(content))
}

const streams = "jetstream/store/streams/"

func TestADamagedStoreIsRefusedAndRecovered(t *testing.T) {
	s := newScene(t)
	const block, both, rejected = streams + "KV_state/msgs/1.blk", "a:accepted b:rejected", "b:rejected"
	remove := func(t *testing.T, private, name string) { must(0, os.RemoveAll(filepath.Join(private, name)))(t) }
	putBack := func(t *testing.T, private string, names ...string) {
		older := copyOf(t, s.older)
		for _, name := range names {
			remove(t, private, name)
			must(0, os.Rename(filepath.Join(older, "private", name), filepath.Join(private, name)))(t)
		}
	}
	for name, c := range map[string]struct {
		damage func(t *testing.T, private string)
		keys   string
	}{
		"a flipped bit":    {func(t *testing.T, p string) { flipBit(t, filepath.Join(p, block), "MARKER") }, both},
		"a cut block":      {func(t *testing.T, p string) { must(0, os.Truncate(filepath.Join(p, block), 500))(t) }, both},
		"a deleted block":  {func(t *testing.T, p string) { remove(t, p, block) }, both},
		"a deleted stream": {func(t *testing.T, p string) { remove(t, p, streams+"KV_state") }, both},
		"a deleted store":  {func(t *testing.T, p string) { remove(t, p, "jetstream") }, both},
		"nor a witness":    {func(t *testing.T, p string) { remove(t, p, "jetstream"); remove(t, p, "witness") }, both},
		"no witness":       {func(t *testing.T, p string) { remove(t, p, "witness") }, both},
		"an older store":   {func(t *testing.T, p string) { putBack(t, p, "jetstream") }, both},
		"older keys too":   {func(t *testing.T, p string) { putBack(t, p, "jetstream", "keys.json") }, ""},
		"damaged keys too": {func(t *testing.T, p string) {
			remove(t, p, block)
			flipBit(t, filepath.Join(p, "keys.json"), "127.0.0.1")
		}, rejected},
	} {
		t.Run(name, func(t *testing.T) {
			dir := copyOf(t, s.killed)
			keysFile := filepath.Join(dir, "private", "keys.json")
			c.damage(t, filepath.Join(dir, "private"))
			keys := must(os.ReadFile(keysFile))(t)
			for range 2 {
				wantIn(t, failedStart(t, dir), "drover server recover")
			}
			want(t, must(os.ReadFile(keysFile))(t), keys)
			_, err := server.Recover(t.Context(), dir, server.Recovery{KeepTokens: true})
			wantIn(t, err, "cannot be kept")
			must(server.Recover(t.Context(), dir, server.Recovery{}))(t)
			f := servertest.Open(t, dir)
			want(t, keyStates(f), c.keys)
			want(t, admits(t, f, s.revoked), false)
			if _, err := f.Client.Status(t.Context(), "early", ""); (err != nil) != (name == "a deleted store" || name == "nor a witness") {
				t.Errorf("the job from before: %v", err)
			}
		})
	}
}

func TestAWholeStoreRaisesNoAlarm(t *testing.T) {
	s := newScene(t)
	recovered := copyOf(t, s.killed)
	must(server.Recover(t.Context(), recovered, server.Recovery{}))(t)
	_, err := server.Recover(t.Context(), recovered, server.Recovery{})
	wantIn(t, err, "start the server")
	for _, dir := range []string{s.dir, s.killed, recovered} {
		f := servertest.Open(t, dir)
		f.Server.Close()
		f.Start()
		want(t, []any{keyStates(f), admits(t, f, s.revoked), admits(t, f, s.kept)}, []any{"a:accepted b:rejected", false, true})
		want(t, len(must(f.Client.Server(t.Context()))(t).Losses), 0)
		f.Server.Close()
	}
	must(0, os.Remove(filepath.Join(s.dir, "private", "authority.pem")))(t)
	wantIn(t, failedStart(t, s.dir), "every agent has pinned it")
}

func TestABackupBringsNoRevokedTokenBack(t *testing.T) {
	s := newScene(t)
	restored := t.TempDir()
	must(server.Restore(restored, bytes.NewReader(s.backup), false))(t)
	must(0, os.RemoveAll(filepath.Join(s.dir, "private", "jetstream")))(t)
	must(server.Recover(t.Context(), s.dir, server.Recovery{Backup: bytes.NewReader(s.backup)}))(t)
	for dir, keys := range map[string]string{restored: "a:accepted b:accepted", s.dir: "a:accepted b:rejected"} {
		f := servertest.Open(t, dir)
		want(t, []any{keyStates(f), admits(t, f, s.revoked)}, []any{keys, false})
		want(t, must(f.Client.Status(t.Context(), "early", ""))(t).Returns[0].Results[0].Get("return"), "HISTORY")
		want(t, len(must(f.Client.Server(t.Context()))(t).Losses), 0)
		wantIn(t, must(f.Client.Audit(t.Context(), api.AuditQuery{}))(t), "for the administrator revoked")
	}
	other := servertest.New(t, "")
	other.Server.Close()
	_, err := server.Recover(t.Context(), other.Dir, server.Recovery{Backup: bytes.NewReader(s.backup)})
	wantIn(t, err, "another server")
}

func TestARestoreKeepsWhatItsFolderStillKnows(t *testing.T) {
	s := newScene(t)
	want(t, must(server.Restore(t.TempDir(), bytes.NewReader(s.backup), false))(t).Accepted, []string{"a", "b"})
	for lost, keys := range map[string]string{"jetstream": "a:accepted b:rejected", "keys.json": ""} {
		dir := copyOf(t, s.dir)
		must(0, os.Remove(filepath.Join(dir, "private", "authority.pem")))(t)
		must(0, os.RemoveAll(filepath.Join(dir, "private", lost)))(t)
		_, err := server.Restore(dir, bytes.NewReader(s.backup), true)
		wantIn(t, err, "leave out --keep-tokens")
		wantIn(t, must(server.Restore(dir, bytes.NewReader(s.backup), false))(t).Withheld, "b")
		f := servertest.Open(t, dir)
		want(t, []any{keyStates(f), admits(t, f, s.revoked)}, []any{keys, false})
		f.Server.Close()
	}
}

func TestLostHistoryIsReportedAndStopsNothing(t *testing.T) {
	s := newScene(t)
	for _, dir := range []string{s.dir, s.killed} {
		flipBit(t, filepath.Join(dir, "private", streams, "history/msgs/1.blk"), "HISTORY")
		f := servertest.Open(t, dir)
		losses := func() int { return len(must(f.Client.Server(t.Context()))(t).Losses) }
		want(t, losses(), 1)
		wantIn(t, f.Log, `level=ERROR msg="the store has lost data`)
		c := f.Join("c", "")
		want(t, f.Value("c", "test.ping"), "True")
		c.Stop()
		f.Server.Close()
		f.Start()
		want(t, losses(), 1)
		want(t, f.Client.AcknowledgeLosses(t.Context()), nil)
		f.Server.Close()
		f.Start()
		want(t, []any{losses(), admits(t, f, s.kept)}, []any{0, true})
		f.Server.Close()
	}
}

func TestTheAuditTrailOutlastsTheHistory(t *testing.T) {
	f, _ := fleetOf(t, "keep_jobs_bytes: 1048576")
	token := must(f.Client.NewToken(t.Context(), api.TokenRequest{}))(t)
	a := f.NewAgent("a", "")
	a.Token = token.Text
	a.Start()
	f.AwaitState("a", api.Connected)
	for range 4 {
		f.Run(request("a", "test.echo", strings.Repeat("x", 200_000)))
	}
	want(t, len(replay(t, f, "salt/key")), 0)
	trail := must(f.Client.Audit(t.Context(), api.AuditQuery{}))(t)
	want(t, []string{trail[0].Action, trail[1].Action, trail[1].Address}, []string{"token.issue", "key.join", "127.0.0.1"})
	wantIn(t, trail[1].Details, "a with the token "+token.ID+", key "+must(f.Client.Keys(t.Context()))(t)[0].Fingerprint)
}
