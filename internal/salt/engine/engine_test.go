package engine

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/link"
)

// flood has events without end, and keeps those that are published.
type flood struct {
	offered   int
	published chan link.Event
}

func (f *flood) Subscribe(context.Context) (func(func(link.Event) error) error, error) {
	return func(send func(link.Event) error) (err error) {
		for ; err == nil; f.offered++ {
			err = send(link.Event{Tag: "noise", Data: value.DictOf("text", strings.Repeat("x", 1<<10))})
		}
		return err
	}, nil
}

func (f *flood) Publish(_ context.Context, tag string, data *value.Dict) error {
	f.published <- link.Event{Tag: tag, Data: data}
	return nil
}

func TestAnEngineThatReadsNothing(t *testing.T) {
	const script = `sleep 600 & echo not JSON; head -c 3000000 /dev/zero; echo; echo trouble >&2; printf '{"tag": "up", "data": {"pid": %s}}\r\n' $!; wait`
	var log strings.Builder
	bus := &flood{published: make(chan link.Event, 8)}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var up link.Event
	go func() { up = <-bus.published; stop() }()
	Supervise(ctx, []Engine{{Name: "deaf", Argv: []string{"sh", "-c", script}, Events: []string{"*"}}}, bus, slog.New(slog.NewTextHandler(&log, nil)))

	if up.Tag != "up" || bus.offered > 1<<10 {
		t.Fatalf("it sent %v, and %d events were taken for it", up, bus.offered)
	}
	if stat, err := os.ReadFile("/proc/" + value.Str(up.Data.Get("pid")) + "/stat"); err == nil && !strings.Contains(string(stat), ") Z ") {
		t.Errorf("its child lives on: %s", stat)
	}
	for _, want := range []string{"it must be JSON", "longer than 1 MiB", "text=trouble"} {
		if strings.Count(log.String(), want) != 1 {
			t.Errorf("the log should have %q once:\n%s", want, &log)
		}
	}
}

func TestPausesGrowUntilARunLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		var pauses []float64
		ended := time.Now()
		restarting(ctx, slog.New(slog.DiscardHandler), func() error {
			switch pauses = append(pauses, time.Since(ended).Seconds()); len(pauses) {
			case 9:
				time.Sleep(time.Hour)
			case 11:
				stop()
			}
			ended = time.Now()
			return errors.New("exit status 1")
		})
		if want := []float64{0, 1, 2, 4, 8, 16, 32, 60, 60, 1, 2}; !slices.Equal(pauses, want) {
			t.Errorf("paused %v, want %v", pauses, want)
		}
	})
}

func TestMistakesInTheConfiguration(t *testing.T) {
	for text, want := range map[string]string{
		"[slack]":                        "each engine must be",
		"[logstash: {host: x}]":          "Python engines are not supported",
		"[a: {cmd: ''}]":                 "must name a program",
		"[a: {cmd: x, output: yaml}]":    "json",
		"[a: {cmd: x, onchange: true}]":  "onchange",
		"[a: {cmd: x}, a: {cmd: [y,z]}]": "another has that name",
	} {
		settings, err := yaml.Parse("engines: "+text, "config.yml")
		if err == nil {
			_, err = Configure(settings.(*value.Dict), "config.yml")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
