// Package beacon watches a host and raises events, and holds Salt's beacons.* functions.
package beacon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/saltutil/entrylist"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/sys/delay"
)

const (
	minInterval = 100 * time.Millisecond
	// pollTimeout bounds one poll, which may hang on a dead mount or in a user's program.
	pollTimeout = time.Minute
	retryPause  = 10 * time.Second
)

// Options are what beacons work with.
type Options struct {
	// Dir is the agent's folder, and Config its configuration.
	Dir    string
	Config *value.Dict
	// Call returns the value of one of Salt's functions.
	Call func(ctx context.Context, function string, args ...any) (any, error)
	// Raise takes an event, whose tag begins with the beacon's name.
	Raise func(tag string, data *value.Dict) error
	// Playing reports whether a play is at work on the host.
	Playing func() bool
	Log     *slog.Logger
}

// Set is a host's beacons. It is safe for concurrent use.
type Set struct {
	options Options
	Roster  *entrylist.Roster

	mu     sync.Mutex
	ctx    context.Context // nil until Start
	active map[string]*beacon
	ended  sync.WaitGroup
}

// common are the settings that every beacon has.
type common struct {
	Kind              string  `arg:"beacon_module"`
	Interval          float64 `arg:"interval"`
	DisableDuringPlay bool    `arg:"disable_during_state_run"`
	Enabled           bool    `arg:"enabled"`
}

type beacon struct {
	*Options
	common
	name   string
	config any
	watch  watcher
	stop   context.CancelFunc
	// failure is the last error that was logged, so that it is not repeated.
	failure string
}

// watcher raises a beacon's events until ctx ends or it cannot go on.
type watcher func(ctx context.Context, b *beacon) error

// kind is one type of beacon. read parses its settings, and has no side effects.
type kind struct {
	name string
	read func(settings *value.Dict) (watcher, error)
}

func kinds() []kind {
	return []kind{
		{"command", readCommand}, {"diskusage", readDiskUsage}, {"inotify", readInotify}, {"load", readLoad},
		{"log", readLog}, {"memusage", readMemUsage}, {"ps", readProcesses}, {"service", readServices},
	}
}

// Kinds names the sorts of beacon.
func Kinds() (names []string) {
	for _, k := range kinds() {
		names = append(names, k.name)
	}
	return names
}

func parse(name string, config any) (b *beacon, err error) {
	own := entrylist.Settings(config)
	shared := value.NewDict(0)
	if own == nil {
		return nil, errors.New("a beacon's settings must be a list of `- key: value` lines")
	}
	for _, key := range []string{"beacon_module", "interval", "disable_during_state_run", "enabled"} {
		if v, found := own.Delete(key); found {
			shared.Set(key, v)
		}
	}
	b = &beacon{name: name, config: config}
	if err := schema.Decode(name, shared, &b.common); err != nil {
		return nil, err
	}
	if shared.Has("interval") && !(b.Interval >= minInterval.Seconds()) {
		return nil, fmt.Errorf("interval must be at least %g seconds", minInterval.Seconds())
	}
	if b.Kind == "" && own.Has("command") {
		b.Kind = "command"
	}
	b.Kind = cmp.Or(b.Kind, name)
	for _, k := range kinds() {
		if k.name == strings.TrimSuffix(b.Kind, "_beacon") {
			b.watch, err = k.read(own)
			return b, err
		}
	}
	return nil, fmt.Errorf("there is no beacon %q: give a program as command, or as beacon_module one of %s", b.Kind, strings.Join(Kinds(), ", "))
}

// Open reads the beacons, and runs none before Start.
func Open(options Options) (s *Set, err error) {
	s = &Set{options: options}
	s.Roster, err = entrylist.Open(entrylist.Options{
		Key: "beacons", Path: filepath.Join(options.Dir, "beacons.json"), Changed: s.reload, Log: options.Log,
		Check: func(name string, config any, _ entrylist.Origin) error {
			_, err := parse(name, config)
			return err
		},
	}, options.Config)
	return s, err
}

// Start runs the beacons until ctx ends.
func (s *Set) Start(ctx context.Context) {
	s.mu.Lock()
	s.ctx = ctx
	s.mu.Unlock()
	s.reload()
}

// Wait returns once the context has ended, and every beacon with it.
func (s *Set) Wait() {
	s.mu.Lock()
	s.ctx = nil
	s.mu.Unlock()
	s.ended.Wait()
}

// reload leaves a beacon whose settings are the same undisturbed.
func (s *Set) reload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx == nil {
		return
	}
	entries, enabled := s.Roster.Entries()
	active := map[string]*beacon{}
	for _, entry := range entries {
		if !enabled || !entry.Enabled {
			continue
		}
		if b := s.active[entry.Name]; b != nil && value.Equal(b.config, entry.Config) {
			active[entry.Name] = b
			continue
		}
		b, err := parse(entry.Name, entry.Config)
		if err != nil {
			s.options.Log.Error("a stored beacon is left out", "name", entry.Name, "reason", err)
			continue
		}
		ctx, stop := context.WithCancel(s.ctx)
		b.Options = &s.options
		b.stop = stop
		active[entry.Name] = b
		s.ended.Go(func() { b.run(ctx) })
	}
	for name, b := range s.active {
		if active[name] != b {
			b.stop()
		}
	}
	s.active = active
}

func (b *beacon) run(ctx context.Context) {
	for {
		if err := b.watch(ctx, b); ctx.Err() == nil {
			b.report(err)
		}
		if delay.Sleep(ctx, retryPause) != nil {
			return
		}
	}
}

func (b *beacon) report(err error) {
	if err != nil && err.Error() != b.failure {
		b.failure = err.Error()
		b.Log.Warn("a beacon has failed, and goes on trying", "name", b.name, "reason", err)
	}
}

func (b *beacon) raise(detail string, data *value.Dict) { b.report(b.Raise(b.name+"/"+detail, data)) }

func (b *beacon) isPaused() bool { return b.DisableDuringPlay && b.Playing() }

func (b *beacon) interval(otherwise time.Duration) time.Duration {
	return cmp.Or(job.Seconds(b.Interval).Duration(), otherwise)
}

// polled makes a watcher that looks at once, and then after each interval.
func polled(look watcher) watcher {
	return func(ctx context.Context, b *beacon) error {
		for range delay.Poll(ctx, b.interval(time.Second)) {
			if b.isPaused() {
				continue
			}
			limited, cancel := context.WithTimeout(ctx, pollTimeout)
			err := look(limited, b)
			cancel()
			if ctx.Err() == nil {
				b.report(err)
			}
		}
		return nil
	}
}

// decodeEach reads the settings of each thing that a beacon watches. A thing may have none.
func decodeEach(key string, things *value.Dict, target func(name string) any) error {
	if things.Len() == 0 {
		return fmt.Errorf("%s must name at least one", key)
	}
	for name, v := range things.All() {
		settings := entrylist.Settings(v)
		if settings == nil && v != nil {
			return fmt.Errorf("%s: %s must have `key: value` lines", key, value.Str(name))
		}
		if err := schema.Decode(key, settings, target(value.Str(name))); err != nil {
			return fmt.Errorf("%s: %s: %w", key, value.Str(name), err)
		}
	}
	return nil
}
