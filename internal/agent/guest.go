package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	"example.com/drover/internal/executor"
	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/statefile"
)

// RunIfHelper is executor.RunIfHelper for a program that can also act as an agent, for a controller.
func RunIfHelper() { executor.RunIfHelperWith(guests{}) }

// guests handles calls on a host that has no agent. Each call gets a temporary Host, with the
// controller in the role of its server. The pillar is kept only in memory.
type guests struct{}

// Call implements wire.Handler.
func (guests) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	if call.Async != nil {
		return wire.Failure(fmt.Errorf("%s needs the controller while it runs, so it cannot be a background job", call.Function)), nil
	}
	config, err := guestConfig()
	if err != nil {
		return wire.Failure(err), nil
	}
	source := &controller{ask: streams.Ask, dir: config.Dir}
	source.host, err = NewHost(ctx, config, call.Guest.ID, source)
	if err != nil {
		return wire.Failure(err), nil
	}
	defer source.host.Close()
	own := *call
	own.Guest, own.Become = nil, nil
	return source.host.Call(ctx, &own, streams)
}

// guestConfig uses the same folder as the host's agent or salt-call, so that they share their grains
// and the lock on state runs.
func guestConfig() (*Config, error) {
	place := FindPlace()
	if cache, isCached := helper.CacheDir(); isCached && os.Geteuid() != 0 && statefile.OwnFolder(place.Dir) != nil {
		place = Place{Dir: cache} // a user without a home
	}
	settings, from, err := place.Read("")
	if err != nil && !errors.Is(err, os.ErrPermission) {
		return nil, err
	}
	static := value.NewDict(1)
	if grains := settings.Dict("grains"); grains != nil {
		static.Set("grains", grains)
	}
	config, err := NewConfig(place.Dir, static, from, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	config.isGuest = true
	return config, nil
}

// controller is the Source of a guest.
type controller struct {
	host *Host
	dir  string

	mu  sync.Mutex
	ask func(question []byte, w io.Writer) error
}

// Ask reads the whole answer before it returns, because a call can have only one request outstanding.
func (c *controller) Ask(_ context.Context, ask *link.Ask) (io.ReadCloser, error) {
	switch {
	case ask.Profile != nil:
		return io.NopCloser(new(bytes.Buffer)), nil
	case ask.Pillar != nil:
		ask = &link.Ask{Pillar: &link.PillarAsk{Env: ask.Pillar.Env, Escaped: ask.Pillar.Escaped, Grains: c.host.Grains()}}
	}
	question, err := json.Marshal(ask)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ask.File != nil {
		return c.spool(question)
	}
	answer := new(bytes.Buffer)
	return io.NopCloser(answer), c.ask(question, answer)
}

// spool keeps an answer that may be large in a file without a name.
func (c *controller) spool(question []byte) (io.ReadCloser, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := draft.Create(c.dir)
	if err != nil {
		return nil, err
	}
	err = os.Remove(file.Name())
	if err == nil {
		err = c.ask(question, file)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
