package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"example.com/drover/internal/agent/filecache"
	"example.com/drover/internal/agent/schedule"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/runlock"
	"example.com/drover/internal/salt/state"
)

// errStatesAsOther refuses a state run with become or sudo_user, because the other user's helper
// cannot reach the server.
var errStatesAsOther = errors.New("through an agent, states run only as the agent's own user: " +
	"leave out become and sudo_user, and give `runas` to the states that need another user")

func newStateSystem(config *Config) *state.System {
	dir := cmp.Or(config.sharedDir, config.Dir)
	if root := config.Raw.Text("root_dir"); config.SaltLayout && filepath.Clean("/"+root) != "/" {
		dir = filepath.Join(root, DefaultDir)
	}
	system := state.NewSystem(builtin.States)
	system.Locks = runlock.Locks(filepath.Join(dir, runlock.Folder))
	return system
}

// runHost is the host as one run of states sees it.
type runHost struct {
	*Host
	roots module.Roots
	// settings are the server's.
	settings *value.Dict
}

func (r *runHost) Roots() module.Roots { return r.roots }

// Config adds the server's settings to the host's. The host's own win, except for nodegroups.
func (r *runHost) Config() *value.Dict {
	config := r.Host.Config()
	for key, v := range r.settings.Fields() {
		if key == "nodegroups" || !r.config.Raw.Has(key) {
			config.Set(key, v)
		}
	}
	return config
}

// Prepare implements module.Preparer.
func (h *Host) Prepare(ctx context.Context, request *module.StateRequest) (module.Agent, []*module.Module, error) {
	run := &runHost{Host: h, roots: h.Roots()}
	env := cmp.Or(request.Env, h.config.Env)
	if !h.config.Masterless {
		view, err := filecache.Open(ctx, h.source, run.roots, h.config.Dir, env)
		if err != nil {
			return nil, nil, err
		}
		run.roots = view
		run.settings = view.Settings()
	}
	// A guest is new for each call, so it has never synced.
	if request.IsHighstate() || h.config.isGuest {
		if err := h.syncFrom(ctx, run.roots, env); err != nil {
			return nil, nil, fmt.Errorf("cannot sync %s: %w", link.ModulesDir, err)
		}
	}
	var functions []*module.Module
	for _, name := range h.Modules() {
		functions = append(functions, h.ownFunction(name))
	}
	return run, functions, nil
}

type ownArgs struct {
	Positional []any       `arg:"_args"`
	Named      *value.Dict `arg:"*"`
}

// ownFunction lets templates and states call one of the user's own modules.
func (h *Host) ownFunction(name string) *module.Module {
	run := func(ctx context.Context, call *module.Call, args *ownArgs) (any, error) {
		bound, err := h.bind(&job.Call{Function: name, Args: value.NewList(args.Positional...), Kwargs: args.Named})
		if err != nil {
			return nil, err
		}
		result, err := h.Call(ctx, &wire.Call{Function: name, Args: bound, Check: call.Check, Diff: call.Diff}, wire.Streams{})
		if err != nil {
			return nil, err
		}
		answer, code := (&job.Return{Results: []*value.Dict{result}}).Answer(0)
		if code != 0 {
			return nil, fmt.Errorf("%s failed: %s", name, cmp.Or(result.Text("msg"), value.Str(answer)))
		}
		return module.Changed(value.Truthy(result.Get("changed")), answer), nil
	}
	m := module.Function("own "+module.RestParam, "One of your own modules.", run)
	m.Name = name // which may have a space
	return m
}

// startupCall returns the call for startup_states, or nil if there are none. It queues behind any
// other state run, because nobody would retry it.
func (s *Settings) startupCall() (*job.Call, error) {
	call := &job.Call{Kwargs: value.DictOf("queue", true)}
	switch {
	case s.StartupStates == "":
		return nil, nil
	case s.StartupStates == "highstate":
		call.Function = "state.highstate"
	case s.StartupStates == "sls" && len(s.StartupSLS) > 0:
		call.Function = "state.sls"
		call.Args = value.NewList(value.Strings(s.StartupSLS))
	case s.StartupStates == "top" && s.StartupTop != "":
		call.Function = "state.top"
		call.Args = value.NewList(s.StartupTop)
	default:
		return nil, errors.New("startup_states must be highstate, or sls with sls_list, or top with top_file")
	}
	return call, nil
}

// applyStartupStates runs startup_states once per daemon, even if it has several servers.
func (a *automation) applyStartupStates() {
	config := a.host.config
	if call, _ := config.startupCall(); call != nil && config.family.started.CompareAndSwap(false, true) { // NewConfig has checked it
		a.runScheduled(&schedule.Task{Name: "startup_states", Work: job.Work{Calls: []job.Call{*call}}, ReturnJob: true})
	}
}
