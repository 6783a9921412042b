package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"syscall"

	"example.com/drover/internal/executor"
	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/salt/returner"
)

// Source is where a host's pillar, files and modules come from, and its events go.
type Source interface {
	Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error)
}

// Ask implements Source.
func (a *Agent) Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error) {
	a.mu.Lock()
	c := a.current
	a.mu.Unlock()
	if c == nil {
		return nil, errNotConnected
	}
	return c.Ask(ctx, ask)
}

var errNotConnected = errors.New("the agent is not connected to its server")

// Host is this machine as its functions see it, in the daemon or in `drover
// call`. It implements module.Agent.
type Host struct {
	*grainStore
	*library
	id       string
	config   *Config
	source   Source
	executor *executor.Executor
	jobs     *jobs           // nil outside the daemon
	spool    *returner.Spool // nil there too, and without returners

	automation *automation // nil outside the daemon

	pillarTurn sync.Mutex
	pillar     *value.Dict // nil until it is fetched

	announcing sync.Mutex
	announced  *link.Profile
}

// NewHost reads what is stored in the agent's folder, which need not exist.
func NewHost(ctx context.Context, config *Config, id string, source Source) (h *Host, err error) {
	h = &Host{id: id, config: config, source: source, executor: executor.New(sync.OnceValues(helper.Self), "")}
	h.executor.Agent = h
	h.executor.StateSystem = newStateSystem(config)
	h.library = &library{host: h}
	h.grainStore, err = openGrains(ctx, h)
	if err != nil {
		return nil, err
	}
	return h, h.RefreshModules()
}

// Close ends the helpers of other users, or the connection to the device.
func (h *Host) Close() error {
	if h.config.Device != nil {
		return h.config.Device.Close()
	}
	return h.executor.Close()
}

// Config implements module.Agent.
func (h *Host) Config() *value.Dict {
	config := conf.WithDefaults(h.config.Raw, h.config.Dir)
	config.Set("id", h.id)
	config.Set("__cli", "salt-minion")
	if h.jobs == nil {
		config.Set("__cli", "salt-call")
	}
	if h.config.FileClient != "" {
		config.Set("file_client", h.config.FileClient)
	}
	return config
}

// Logger implements module.Agent.
func (h *Host) Logger() *slog.Logger { return cmp.Or(h.config.TemplateLog, h.config.Log) }

// ask decodes the answer into v, unless that is nil.
func (h *Host) ask(ctx context.Context, ask *link.Ask, v any) error {
	answer, err := h.source.Ask(ctx, ask)
	if err != nil {
		return err
	}
	defer answer.Close()
	content, err := io.ReadAll(answer)
	if err != nil || v == nil {
		return err
	}
	return json.Unmarshal(content, v)
}

// Pillar implements module.Agent.
func (h *Host) Pillar(ctx context.Context) (*value.Dict, error) {
	h.pillarTurn.Lock()
	defer h.pillarTurn.Unlock()
	if h.pillar == nil {
		return h.fetchPillar(ctx)
	}
	return h.pillar, nil
}

// RefreshPillar implements module.Agent.
func (h *Host) RefreshPillar(ctx context.Context) error {
	h.pillarTurn.Lock()
	defer h.pillarTurn.Unlock()
	_, err := h.fetchPillar(ctx)
	return err
}

// fetchPillar needs h.pillarTurn.
func (h *Host) fetchPillar(ctx context.Context) (*value.Dict, error) {
	pillar, err := h.askPillar(ctx, link.PillarAsk{Env: h.config.PillarEnv, Refresh: true})
	if err != nil {
		return nil, err
	}
	h.pillar = pillar
	h.automation.adopt(pillar)
	return pillar, nil
}

func (h *Host) forgetPillar() {
	h.pillarTurn.Lock()
	defer h.pillarTurn.Unlock()
	h.pillar = nil
}

// RenderPillar implements module.Agent.
func (h *Host) RenderPillar(ctx context.Context, env string) (*value.Dict, error) {
	return h.askPillar(ctx, link.PillarAsk{Env: cmp.Or(env, h.config.PillarEnv)})
}

func (h *Host) askPillar(ctx context.Context, ask link.PillarAsk) (*value.Dict, error) {
	ask.Escaped = true
	escaped := new(value.Dict)
	if err := h.ask(ctx, &link.Ask{Pillar: &ask}, escaped); err != nil {
		return nil, err
	}
	return value.Unescape(escaped).(*value.Dict), nil
}

// Jobs implements module.Agent.
func (h *Host) Jobs(ctx context.Context) []*value.Dict {
	if h.jobs == nil {
		return nil
	}
	return h.jobs.describe(ctx)
}

// StopJob implements module.Agent.
func (h *Host) StopJob(id string, signal syscall.Signal) bool {
	return h.jobs != nil && h.jobs.stop(id, fmt.Errorf("%w with signal %d", errKilled, signal))
}

// TransportStats answers transport.stats.
func (h *Host) TransportStats() (*value.Dict, error) {
	if h.jobs == nil {
		return nil, errors.New("only the daemon has a connection to count: ask it through the server, with `drover run`")
	}
	h.jobs.mu.Lock()
	running, spooled := len(h.jobs.running), 0
	h.jobs.mu.Unlock()
	if h.spool != nil {
		spooled = h.spool.Len()
	}
	stats := h.config.traffic.Describe()
	stats.Set("queues", value.DictOf("running_jobs", running, "unstored_returns", h.jobs.outbox.len(), "returner_spool", spooled,
		"backlog", h.automation.backlog.Len()))
	return stats, nil
}
