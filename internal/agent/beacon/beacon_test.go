package beacon

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/saltutil/beacons"
	"example.com/drover/internal/module/saltutil/entrylist"
)

type bench struct {
	*testing.T
	module.Agent
	dir     string
	set     *Set
	playing atomic.Bool
	answers sync.Map // YAML, by function
	// heard has the events and the log, with DIR for dir.
	heard chan string
}

func (b *bench) Beacons() *entrylist.Roster { return b.set.Roster }

func (*bench) BeaconKinds() []string { return Kinds() }

func (b *bench) Write(line []byte) (int, error) {
	b.heard <- strings.ReplaceAll(string(line), b.dir, "DIR")
	return len(line), nil
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func newBench(t *testing.T) *bench {
	return &bench{T: t, dir: t.TempDir(), heard: make(chan string, 1000)}
}

func (b *bench) open(beacons string) error {
	config, err := yaml.Parse("beacons: {"+strings.ReplaceAll(beacons, "DIR", b.dir)+"}", "config.yml")
	b.must(err)
	b.set, err = Open(Options{
		Dir: b.TempDir(), Config: config.(*value.Dict), Playing: b.playing.Load,
		Log: slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Call: func(_ context.Context, function string, _ ...any) (any, error) {
			answer, _ := b.answers.Load(function)
			return yaml.ParseData(answer.(string))
		},
		Raise: func(tag string, data *value.Dict) error {
			_, err := b.Write([]byte(tag + " " + value.Repr(data)))
			return err
		},
	})
	return err
}

func (b *bench) start(beacons string) {
	b.must(b.open(beacons))
	b.set.Start(b.Context())
	b.Cleanup(b.set.Wait)
}

// expect compares all that is heard within some time in a bubble.
func (b *bench) expect(within time.Duration, want ...string) {
	b.Helper()
	time.Sleep(within)
	synctest.Wait()
	if len(b.heard) != len(want) {
		b.Errorf("heard %d, want %q", len(b.heard), want)
	}
	for i := 0; len(b.heard) > 0; i++ {
		if got := <-b.heard; i >= len(want) || !strings.Contains(got, want[i]) {
			b.Errorf("heard %s, want %q", got, want)
		}
	}
}

// await returns what is heard before want.
func (b *bench) await(want string) (before string) {
	b.Helper()
	for {
		select {
		case got := <-b.heard:
			if strings.Contains(got, want) {
				return before
			}
			before += got + "\n"
		case <-time.After(time.Minute):
			b.Fatalf("never heard %s, only:\n%s", want, before)
		}
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) append(name, text string) {
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	file, err := os.OpenFile(b.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	b.must(err)
	_, err = file.WriteString(text)
	b.must(err)
	b.must(file.Close())
}

func (b *bench) rename(from, to string) { b.must(os.Rename(b.path(from), b.path(to))) }

func inBubble(t *testing.T, name string, test func(*bench)) {
	// Matching starts a goroutine that keeps time for a while, which must be outside the bubble.
	pattern, _ := pyre.Compile("a.*b", 0)
	if match, err := pattern.FullMatch("ab"); match == nil {
		t.Fatal(err)
	}
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(newBench(t)) }) })
}

func TestPolledBeacons(t *testing.T) {
	const second = time.Second
	inBubble(t, "memusage", func(b *bench) {
		b.answers.Store("status.meminfo", "{MemTotal: {value: '1000'}, MemAvailable: {value: '887'}}")
		b.start("memusage: [percent: 11%, interval: 5, disable_during_state_run: true], high: [beacon_module: memusage, percent: 12]")
		b.expect(5*second, "memusage/ {'memusage': 11.3}", "11.3")
		b.playing.Store(true)
		b.expect(20 * second)
		b.playing.Store(false)
		b.expect(5*second, "11.3")
	})
	inBubble(t, "diskusage", func(b *bench) {
		b.answers.Store("disk.usage", "{/: {used: 1, available: 9}, /mnt/a: {used: 2, available: 1}, /var: {used: 9, available: 0}}")
		b.start("diskusage: [/: 50%, /mnt/.*: 60%, /gone: 1%]")
		b.expect(second, "diskusage/ {'diskusage': 66.7, 'mount': '/mnt/a'}", "no mount point matches /gone", "66.7")
	})
	inBubble(t, "load", func(b *bench) {
		b.answers.Store("status.loadavg", "{1-min: 1, 5-min: 9, 15-min: 9}")
		b.start("load: [averages: {1m: [0, 2]}], edge: [beacon_module: load, averages: {5m: [0, 2]}, onchangeonly: true, emitatstartup: false]")
		b.expect(3 * second)
		b.answers.Store("status.loadavg", "{1-min: 1, 5-min: 1, 15-min: 9}")
		b.expect(3*second, "edge/ {'1m': 1.0, '5m': 1.0, '15m': 9.0}")
		b.answers.Store("status.loadavg", "{1-min: 3, 5-min: 1, 15-min: 9}")
		b.expect(2*second, "load/ {'1m': 3.0", "load/")
	})
	inBubble(t, "service", func(b *bench) {
		b.answers.Store("service.status", "true")
		b.append("pid", "1")
		b.start("service: [services: {web: {onchangeonly: true, uncleanshutdown: DIR/pid}}]")
		b.expect(3*second, "service/web {'web': {'running': True}, 'service_name': 'web'}")
		b.answers.Store("service.status", "false")
		b.expect(3*second, "{'running': False, 'uncleanshutdown': True}")
	})
	inBubble(t, "ps", func(b *bench) {
		self := filepath.Base(os.Args[0])
		b.start("ps: [processes: {" + self + ": running, no-such-program: stopped, nor-this: running}]")
		b.expect(0, "ps/ {'"+self+"': 'Running'}", "{'no-such-program': 'Stopped'}")
	})
	inBubble(t, "log", func(b *bench) {
		b.append("log", "ERR old\n")
		b.start("log: [file: DIR/log, tags: {bad: {regex: ERR}}]")
		b.expect(0)
		b.append("log", "fine\nERR one\r\nERR ha")
		b.expect(second, "log/bad {'match': 'yes', 'raw': 'ERR one', 'error': ''}")
		b.append("log", "lf\n")
		b.rename("log", "log.1")
		b.append("log", "ERR new\n")
		b.expect(second, "'ERR half'", "'ERR new'")
		b.append("log.1", "ERR straggler\n")
		b.append("log", "ERR "+strings.Repeat("x", 3*maxLine)+"\n")
		b.expect(second, "straggler", "'ERR "+strings.Repeat("x", maxLine-4)+"'")
		b.must(os.Truncate(b.path("log"), 0))
		b.append("log", "ERR cut\n")
		b.expect(second, "'ERR cut'")
	})
	inBubble(t, "at run time", func(b *bench) {
		call := func(want string, words ...string) {
			if got := value.Repr(moduletest.Function(b, beacons.Modules(), &module.Call{Agent: b}, words...)); !strings.Contains(got, want) {
				b.Errorf("%v gave %s, want %s", words, got, want)
			}
		}
		b.answers.Store("status.meminfo", "{MemTotal: {value: 2}, MemAvailable: {value: 1}}")
		b.start("")
		call("Added beacon: memusage.", "beacons.add", "memusage", "[{percent: 0%}, {interval: 5}]")
		b.expect(0, "50.0")
		call("not a percentage", "beacons.modify", "memusage", "[{percent: lots}]")
		b.expect(5*second, "50.0")
		call("Disabled beacon", "beacons.disable_beacon", "memusage")
		call(`- interval: 5\n  - enabled: false`, "beacons.list")
		b.expect(time.Minute)
		call("Enabled beacon", "beacons.enable_beacon", "memusage")
		b.expect(0, "50.0")
		call("Deleted beacon", "beacons.delete", "memusage")
		b.expect(time.Minute)
	})
}

func TestAProgramAsABeacon(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.append("check", `echo '{"tag": "queue", "depth": 7}'; echo oops`)
	b.start("mine: [command: [sh, DIR/check]]")
	b.await("mine/queue {'depth': 7}")
	b.await("must be a JSON object")
	b = newBench(t)
	b.start("loud: [command: head -c 2000000 /dev/zero]")
	b.await("printed more than 1 MiB")
}

func TestWatchedFiles(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	b.append("conf", "")
	b.append("real/target", "")
	b.append("tree/old/file", "")
	b.must(os.Symlink("real/target", b.path("link")))
	b.start(`inotify: [files: {DIR/conf: {mask: [modify]}, DIR/link: {}, DIR/not/yet/there: ,
		DIR/tree: {recurse: true, auto_add: true, exclude: ['*.swp']}}, disable_during_state_run: true]`)
	b.await("is watching")
	for range 2 {
		b.append("conf.new", "x")
		b.rename("conf.new", "conf")
		if before := b.await("inotify/DIR/conf {'path': 'DIR/conf', 'change': 'IN_MODIFY'}"); before != "" {
			t.Error("heard", before)
		}
		b.append("real/new", "x")
		b.rename("real/new", "real/target")
		b.await("{'path': 'DIR/link', 'change': 'IN_MODIFY'}")
	}
	b.append("not/yet/there", "")
	b.await("{'path': 'DIR/not/yet/there', 'change': 'IN_CREATE'}")
	b.append("tree/a.swp", "x")
	b.append("tree/new/deep/file", "")
	if before := b.await("inotify/DIR/tree/new/deep {'path': 'DIR/tree/new/deep/file'"); strings.Contains(before, "swp") || !strings.Contains(before, "IN_CREATE|IN_ISDIR") {
		t.Error("heard", before)
	}
	b.must(os.Remove(b.path("tree/old/file")))
	b.await("{'path': 'DIR/tree/old/file', 'change': 'IN_DELETE'}")
}

func TestFaults(t *testing.T) {
	for beacons, want := range map[string]string{
		"wtmp: []":                                   `no beacon "wtmp"`,
		"load: yes":                                  "must be a list",
		"load: [averages: {2m: [0, 1]}]":             "1m, 5m or 15m",
		"memusage: [percent: 5, interval: 0]":        "at least 0.1",
		"inotify: [files: {etc: {}}]":                "absolute",
		"inotify: [files: {/etc: {mask: [access]}}]": "access",
		"service: [services: {a: {delay: 3}}]":       "delay",
		"ps: [processes: {a: up}]":                   "running or stopped",
		"log: [file: /a, tags: {a: {regex: '('}}]":   "tags: a",
		"mine: [command: []]":                        "must name a program",
	} {
		if err := newBench(t).open(beacons); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.yml:1") {
			t.Errorf("%s: got %v, want %s", beacons, err, want)
		}
	}
}
