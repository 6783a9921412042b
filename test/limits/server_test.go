//go:build linux

package limits

import (
	"context"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
)

func cappedServer(ctx context.Context, t *testing.T) *api.Client {
	t.Helper()
	cmd := attempt{args: []string{"server", "--dir", "d", "--listen", "127.0.0.1:0"}, cap: 512}.command(ctx, t)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // ctx has ended it
	client, err := api.NewClient(api.Address{Dir: cmd.Dir + "/d"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	for _, err = client.Keys(ctx); err != nil; _, err = client.Keys(ctx) {
		if ctx.Err() != nil {
			t.Fatalf("the server did not start: %v", err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return client
}

func TestServer(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), hangGuard)
	defer cancel()
	client := cappedServer(ctx, t)
	start := func(calls, size int) error {
		request := &job.Request{Target: job.Target{Expression: "*"}}
		for range calls {
			request.Calls = append(request.Calls, job.Call{Function: "test.echo", Kwargs: value.DictOf("text", strings.Repeat("x", size))})
		}
		_, err := client.Start(ctx, request)
		return err
	}
	deep := value.NewDict(0)
	for range 151 {
		deep = value.DictOf("a", deep)
	}
	for want, err := range map[string]error{
		"512 KiB":        start(1, 512<<10),
		"100 calls":      start(101, 1),
		"32 MiB":         start(1, 32<<20),
		"256 KiB":        client.SendEvent(ctx, "tag", value.DictOf("a", strings.Repeat("x", 256<<10))),
		"150 levels":     client.SendEvent(ctx, "tag", deep),
		"512 characters": client.SendEvent(ctx, strings.Repeat("t", 513), value.NewDict(0)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got %.400v", want, err)
		}
	}
	if err := client.SendEvent(ctx, "tag", value.NewDict(0)); err != nil {
		t.Errorf("the server did not outlast them: %v", err)
	}
}
