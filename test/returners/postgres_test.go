//go:build lab

// Package returners tests the PostgreSQL returner against Debian's server.
package returners

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/returner/pgjsonb"
	"example.com/drover/internal/server/servertest"
)

const password = `it's a \secret`

// postgres returns the port of a new cluster, and what starts it.
func postgres(t *testing.T) (port int, start func()) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(found) == 0 {
		t.Fatal("this test needs Debian's package postgresql")
	}
	owner := servertest.Must(user.Lookup("postgres"))(t)
	uid, gid := servertest.Must(strconv.Atoi(owner.Uid))(t), servertest.Must(strconv.Atoi(owner.Gid))(t)
	dir := servertest.Must(os.MkdirTemp("/var/tmp", "drover-postgres"))(t) //nolint:usetesting // another user must reach it
	t.Cleanup(func() { os.RemoveAll(dir) })
	servertest.Write(t, filepath.Join(dir, "password"), password)
	servertest.Must(0, os.Chown(filepath.Join(dir, "password"), uid, gid))(t)
	servertest.Must(0, os.Chown(dir, uid, gid))(t)
	run := func(program string, args ...string) {
		cmd := exec.Command(filepath.Join(found[0], program), append([]string{"-D", "data"}, args...)...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	run("initdb", "--no-sync", "--username=salt", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C")
	free := servertest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer free.Close()
	port = free.Addr().(*net.TCPAddr).Port
	return port, func() {
		run("pg_ctl", "start", "-l", "log", "-o", fmt.Sprintf("-F -h 127.0.0.1 -p %d -k ''", port))
		t.Cleanup(func() { run("pg_ctl", "stop", "-m", "immediate") })
	}
}

func TestPostgreSQLCatchesUp(t *testing.T) {
	port, start := postgres(t)
	options := value.DictOf("host", "127.0.0.1", "port", port, "db", "postgres", "pass", password)
	settings := "ext_job_cache: pgjsonb\n"
	for key, v := range options.Fields() {
		settings += fmt.Sprintf("returner.pgjsonb.%s: %q\n", key, value.Str(v))
	}
	f := servertest.New(t, settings)
	f.Join("web1", "")
	f.Value("web1", "test.echo", `'); DROP TABLE jids; -- \u0000`)
	f.Value("web1", "test.echo", "a\x00b")
	f.Value("web1", "no.such")
	f.Await("the outage is logged", func() bool { return strings.Contains(f.Log.String(), "a returner is down") })
	start()
	f.Await("it catches up", func() bool { return strings.Contains(f.Log.String(), "has caught up") })

	config := servertest.Must(pgx.ParseConfig(fmt.Sprintf("host=127.0.0.1 port=%d user=salt dbname=postgres", port)))(t)
	config.Password = password
	db := servertest.Must(pgx.ConnectConfig(t.Context(), config))(t)
	defer db.Close(t.Context())
	ask := func(query string) (text string) {
		servertest.Must(0, db.QueryRow(t.Context(), query).Scan(&text))(t)
		return text
	}
	const rows = `SELECT string_agg(concat_ws('|', id, fun, success, return #>> '{}', load->>'tgt'), E'\n' ORDER BY alter_time) FROM salt_returns JOIN jids USING (jid)`
	want := `web1|test.echo|true|'); DROP TABLE jids; -- \u0000|web1` + "\nweb1|test.echo|true|a\ufffdb|web1\nweb1|no.such|false|'no.such' is not available.|web1"
	if got := ask(rows); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}

	stored := new(value.Dict)
	servertest.Must(0, stored.UnmarshalJSON([]byte(ask(`SELECT full_ret::text FROM salt_returns LIMIT 1`))))(t)
	tooLong := stored.Clone()
	tooLong.Set("id", strings.Repeat("x", 300))
	sink := servertest.Must(pgjsonb.Kind()(options, ""))(t)
	defer sink.Close()
	sent, err := sink.Send(t.Context(), value.DictOf("jid", stored.Get("jid")), []*value.Dict{stored, tooLong})
	if got := ask(rows); sent != 1 || err == nil || !strings.Contains(err.Error(), "rejected") || got != want {
		t.Errorf("a repeated record and a bad one: sent %d, %v, and the rows are\n%s", sent, err, got)
	}
}
