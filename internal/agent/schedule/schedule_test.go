package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/saltutil/schedules"
	"example.com/drover/internal/protocol/job"
)

// bench is a scheduler in a bubble, whose time begins at midnight on Saturday, 1 January 2000.
type bench struct {
	*testing.T
	module.Agent
	dir, config string
	scheduler   *Scheduler
	began       time.Time

	mu     sync.Mutex
	offset time.Duration
	runs   []string
}

func (b *bench) Scheduler() schedules.Scheduler { return b.scheduler }

func document(t testing.TB, text string) *value.Dict {
	t.Helper()
	parsed, err := yaml.Parse(text, "config.yml")
	if err != nil {
		t.Fatal(err)
	}
	dict, _ := parsed.(*value.Dict)
	return dict
}

func (b *bench) open() (*Scheduler, error) {
	return Open(Options{
		Dir: b.dir, Config: document(b, b.config), Log: slog.New(slog.DiscardHandler),
		Check: func(*job.Call, bool) error { return nil },
		Clock: func() time.Time {
			b.mu.Lock()
			defer b.mu.Unlock()
			return time.Now().Add(b.offset).UTC()
		},
		Run: func(task *Task) {
			b.mu.Lock()
			b.runs = append(b.runs, fmt.Sprint(task.Name, "@", time.Since(b.began)))
			b.mu.Unlock()
			if task.Calls[0].Function == "slow" {
				time.Sleep(25 * time.Second)
			}
		},
	})
}

func (b *bench) start() {
	var err error
	if b.scheduler, err = b.open(); err != nil {
		b.Fatal(err)
	}
	b.scheduler.Start(context.Background())
}

func (b *bench) restartAfter(down time.Duration) {
	b.scheduler.Stop()
	time.Sleep(down)
	b.start()
}

func (b *bench) setClock(by time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.offset += by
}

func (b *bench) ranWithin(length time.Duration) []string {
	time.Sleep(length)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	runs := b.runs
	b.runs = nil
	slices.Sort(runs)
	return runs
}

// expect lets time pass, and compares the runs, each with the time elapsed since the test began.
func (b *bench) expect(length time.Duration, want string) {
	b.Helper()
	if got := b.ranWithin(length); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
		b.Errorf("these ran: %v, want %s", got, want)
	}
}

func (b *bench) call(want string, words ...string) {
	b.Helper()
	if got := value.Repr(moduletest.Function(b, schedules.Modules(), &module.Call{Agent: b}, words...)); !strings.Contains(got, want) {
		b.Errorf("%v gave %s, want %s", words, got, want)
	}
}

func onBench(t *testing.T, name, entries string, test func(*bench)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			b := &bench{T: t, dir: t.TempDir(), config: "schedule: {" + entries + "}", began: time.Now()}
			b.start()
			test(b)
			b.scheduler.Stop()
			time.Sleep(time.Minute) // for slow runs
		})
	})
}

func TestTimes(t *testing.T) {
	for _, c := range []struct {
		settings string
		within   time.Duration
		want     string
	}{
		{"seconds: 30, minutes: 1", 3 * time.Minute, "1m30s 3m0s"},
		{"days: 1, hours: 1, run_on_start: true", 26 * time.Hour, "0s 25h0m0s"},
		{"run_on_start: true", time.Hour, "0s"},
		{"seconds: 5, enabled: false, run_on_start: true", time.Minute, ""},
		{"cron: '*/20 1 * * *'", 3 * time.Hour, "1h0m0s 1h20m0s 1h40m0s"},
		{"cron: '0 1 * * 7'", 50 * time.Hour, "25h0m0s"},
		{"cron: '0 1 * * 6-7'", 50 * time.Hour, "1h0m0s 25h0m0s"},
		{"when: 5:00pm", 48 * time.Hour, "17h0m0s 41h0m0s"},
		{"when: [Monday 1:00 AM, '2000-01-01 02:30']", 80 * time.Hour, "2h30m0s 49h0m0s"},
		{"once: 2000-01-01T03:00:00", 48 * time.Hour, "3h0m0s"},
		{"once: '02.01.2000 04', once_fmt: '%d.%m.%Y %H'", 48 * time.Hour, "28h0m0s"},
		{"once: '1999-01-01T03:00:00'", time.Hour, ""},
		{"hours: 1, after: '1/1/2000 2:00am', until: '2000-01-01 03:30'", 9 * time.Hour, "2h0m0s 3h0m0s"},
		{"hours: 6, range: {start: 8:00am, end: 5:00pm}", 24 * time.Hour, "12h0m0s"},
		{"hours: 6, range: {start: 5:00pm, end: 7am, invert: true}", 24 * time.Hour, "12h0m0s"},
		{"seconds: 10, splay: {start: 3, end: 3}", 25 * time.Second, "13s 23s"},
	} {
		onBench(t, c.settings, "a: {function: f, "+c.settings+"}", func(b *bench) {
			b.expect(c.within, strings.TrimSuffix("a@"+strings.ReplaceAll(c.want, " ", " a@"), "a@"))
		})
	}
	onBench(t, "one function twice", "a: {function: slow, args: [1], seconds: 10}, b: {function: slow, args: [2], seconds: 10, maxrunning: 2}", func(b *bench) {
		b.expect(45*time.Second, "a@10s a@40s b@10s b@20s b@40s")
	})
	onBench(t, "splay", "a: {function: f, seconds: 50, splay: 5}", func(b *bench) {
		delays := map[time.Duration]bool{}
		for _, run := range b.ranWithin(510 * time.Second) {
			at, _ := time.ParseDuration(run[2:])
			delays[at%(50*time.Second)] = true
			if at%(50*time.Second) > 5*time.Second {
				b.Error("too late:", run)
			}
		}
		if len(delays) < 9 {
			b.Error("the delays are", delays)
		}
	})
}

func TestRestartsAndClocks(t *testing.T) {
	const both = "i: {function: f, hours: 2}, c: {function: f, cron: '0 3 * * *'}"
	onBench(t, "restart", both, func(b *bench) {
		b.expect(time.Hour, "")
		b.restartAfter(time.Minute)
		b.expect(109*time.Minute, "i@2h0m0s")
		b.restartAfter(20 * time.Minute)
		b.expect(0, "c@3h10m0s")
		b.restartAfter(0)
		b.expect(0, "")
		b.restartAfter(100 * time.Hour)
		b.expect(time.Hour, "i@103h10m0s")
	})
	onBench(t, "a little back", both, func(b *bench) {
		b.expect(3*time.Hour, "i@2h0m0s c@3h0m0s")
		b.setClock(-time.Hour)
		b.restartAfter(0)
		b.expect(3*time.Hour, "i@4h0m0s i@6h0m0s")
	})
	onBench(t, "far back", both, func(b *bench) {
		b.setClock(-240 * time.Hour)
		b.expect(3*time.Hour, "i@2h0m0s c@3h0m0s")
	})
	onBench(t, "forward", both, func(b *bench) {
		b.setClock(243 * time.Hour)
		b.expect(2*time.Hour, "c@1m0s i@2h0m0s")
	})
	onBench(t, "once only", "o: {function: f, once: '2000-01-01 05:00'}", func(b *bench) {
		b.expect(5*time.Hour, "o@5h0m0s")
		b.setClock(-4 * time.Hour)
		b.restartAfter(0)
		b.expect(9*time.Hour, "")
	})
}

func TestSummerTimeNeitherSkipsNorRepeats(t *testing.T) {
	for _, c := range []struct{ zone, cron, from, want string }{
		{"Europe/Berlin", "30 2 * * *", "2026-03-28 12:00", "29 03:30, 30 02:30"},
		{"America/New_York", "30 2 * * *", "2026-03-07 12:00", "08 03:30, 09 02:30"},
		{"Europe/Berlin", "30 2 * * *", "2026-10-24 12:00", "25 02:30, 26 02:30"},
		{"America/New_York", "30 1 * * *", "2026-10-31 12:00", "01 01:30, 02 01:30"},
		{"America/New_York", "30 * * * *", "2026-11-01 00:45", "01 01:30, 01 01:30"},
	} {
		zone, zoneErr := time.LoadLocation(c.zone)
		next, err := parseCron(c.cron)
		if zoneErr != nil || err != nil {
			t.Fatal(zoneErr, err)
		}
		from, _ := parseMoment(c.from, zone)
		if got := next(from.Time).Format("02 15:04, ") + next(next(from.Time)).Format("02 15:04"); got != c.want {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestChanges(t *testing.T) {
	onBench(t, "switches", "a: {function: f, seconds: 10}, b: {function: f, seconds: 10, enabled: false}", func(b *bench) {
		b.call("Disabled schedule", "schedule.disable")
		b.restartAfter(0)
		b.expect(15*time.Second, "")
		b.call("Enabled schedule", "schedule.enable")
		b.expect(10*time.Second, "a@20s")
		b.call("is disabled", "schedule.run_job", "b")
		b.call("Scheduling Job b", "schedule.run_job", "b", "force=True")
		b.call("Disabled Job a", "schedule.disable_job", "a")
		b.expect(time.Minute, "b@25s")
	})
	onBench(t, "run time", "file: {function: f, days: 9}", func(b *bench) {
		b.call("Added job", "schedule.add", "kept", "function=f", "seconds=10")
		b.call("Added job", "schedule.add", "brief", "function=f", "seconds=10", "persist=False")
		b.call("Only a test", "schedule.add", "dry", "function=f", "seconds=10", "test=True")
		b.call("already exists", "schedule.add", "kept", "function=f", "seconds=1")
		b.call("has passed", "schedule.add", "old", "function=f", "once=1999-01-01T00:00:00")
		b.call("2000-01-01T00:00:10", "schedule.show_next_fire_time", "kept")
		b.expect(10*time.Second, "kept@10s brief@10s")
		b.call("correct state", "schedule.modify", "kept", "seconds=10")
		b.call("give one of", "schedule.modify", "kept", "cron=@daily")
		b.call("Modified job", "schedule.modify", "kept", "seconds=None", "minutes=1")
		b.restartAfter(0)
		b.expect(time.Minute, "kept@1m10s")
		b.call("{'file': 'removed', 'kept': 'removed'}", "schedule.purge")
		b.call("schedule: {}", "schedule.list")
		b.restartAfter(0)
		b.call("does not exist", "schedule.delete", "kept")
		b.call("'days': 9", "schedule.show_job", "file")
	})
	onBench(t, "pillar", "", func(b *bench) {
		b.scheduler.Roster.SetPillar(document(b, "schedule: {p: {function: f, seconds: 10}, bad: {function: f}}"))
		b.scheduler.Roster.SetPillar(document(b, "schedule: {p: {function: f, secnods: 20}}"))
		b.restartAfter(0)
		b.expect(10*time.Second, "p@10s")
		b.call("in the pillar", "schedule.delete", "p")
		if info, err := os.Stat(b.scheduler.Roster.Path); err != nil || info.Mode() != 0o600 {
			b.Error("the pillar's copy is not private:", info, err)
		}
		b.scheduler.Roster.SetPillar(nil)
		b.expect(time.Minute, "")
	})
}

func TestFaultsNameTheirLine(t *testing.T) {
	for settings, want := range map[string]string{
		"seconds: 5, cron: '@daily'":            "give one of",
		"seconds: -5":                           "between a second",
		"seconds: .nan":                         "between a second",
		"cron: '0 0 30 2 *'":                    "never comes",
		"cron: TZ=UTC":                          "five fields",
		"when: 17:00":                           "in quotes",
		"once: 5pm":                             "not a date",
		"seconds: 5, splay: {start: 9, end: 1}": "splay must",
		"seconds: 5, maxrunning: 0":             "at least 1",
		"seconds: 5, skip_function: f":          "skip_function",
		"seconds: 5, range: {start: 5pm}":       "missing required arguments: end",
	} {
		b := &bench{T: t, dir: t.TempDir(), config: "schedule:\n  a: {function: f, " + settings + "}"}
		if _, err := b.open(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "config.yml:2") {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestWhatIsAcceptedMovesForward(t *testing.T) {
	field := rapid.SampledFrom([]string{"*", "*", "*", "1", "7", "*/7", "5-7", "7-7", "1,7", "-7", "0/0", "mon", "@daily", "TZ=x", "5pm", "17:00"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(field, 1, 5).Draw(t, "fields"), " ")
		from := time.Unix(rapid.Int64Range(1e9, 3e9).Draw(t, "from"), 0).UTC()
		for _, key := range []string{"cron", "when"} {
			if p, err := parse("a", value.DictOf("function", "f", key, text), time.UTC); err == nil && !p.next(from).After(from) {
				t.Fatalf("%s: after %v comes %v", key, from, p.next(from))
			}
		}
	})
}

func (b *bench) ApplyInDaemon(context.Context, string, *value.Dict, bool) (*module.StateResult, error) {
	return nil, errors.New("the bench is the daemon")
}
