package moduletest

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/args"
)

// Function runs one of Salt's functions with the words that an operator would type.
func Function(t testing.TB, modules []*module.Module, call *module.Call, words ...string) *value.Dict {
	t.Helper()
	m := module.NewRegistry(modules...).Find(words[0])
	if m == nil {
		t.Fatalf("there is no function %s", words[0])
	}
	bound, err := m.Bind(args.Parse(m, words[1:]))
	if err != nil {
		t.Fatal(err)
	}
	var pairs []any
	for name, v := range bound.Fields() {
		pairs = append(pairs, name, v)
	}
	return RunCall(t, modules, m.Name, call, pairs...)
}

// Step is a call and its expected answer. The call is the function and its arguments, separated by
// "|". The answer is one of: the value as Python prints it, preceded by "changed " if the host
// changes; "failed: " and a part of the message; or "skipped".
type Step [2]string

// Steps runs the steps in order, each in a copy of call.
func Steps(t *testing.T, modules []*module.Module, call module.Call, steps []Step) {
	t.Helper()
	for _, step := range steps {
		own := call
		result := Function(t, modules, &own, strings.Split(step[0], "|")...)
		got := value.Repr(result.Get("return"))
		switch part, wantsFailure := strings.CutPrefix(step[1], "failed: "); {
		case result.Has("failed") && wantsFailure && strings.Contains(result.Text("msg"), part):
			continue
		case result.Has("failed"):
			got = "failed: " + result.Text("msg")
		case result.Has("skipped"):
			got = "skipped"
		case result.Get("changed") == true:
			got = "changed " + got
		}
		if got != step[1] {
			t.Errorf("%s\n got %s\nwant %s", step[0], got, step[1])
		}
	}
}

// Agent is a module.Agent in memory.
type Agent struct {
	Settings, Facts *value.Dict
	// Cached is the pillar as of the last refresh, and Pillars what each environment renders to.
	Cached  *value.Dict
	Pillars map[string]*value.Dict
	// Files holds the content of file_roots, under ENV:PATH.
	Files map[string]string
	// Own are the modules that it has, and Served those that it would fetch.
	Own, Served []string
	Running     []*value.Dict
	// Log records the requests that change no other field.
	Log []string
}

func (a *Agent) note(words ...string) error {
	a.Log = append(a.Log, strings.Join(words, " "))
	return nil
}

func (a *Agent) Config() *value.Dict                         { return a.Settings }
func (a *Agent) Grains() *value.Dict                         { return a.Facts }
func (a *Agent) RefreshGrains(context.Context) error         { return a.note("grains") }
func (a *Agent) Pillar(context.Context) (*value.Dict, error) { return a.Cached, nil }
func (a *Agent) RefreshPillar(context.Context) error         { return a.note("pillar") }
func (a *Agent) Modules() []string                           { return a.Own }
func (a *Agent) Logger() *slog.Logger                        { return slog.New(slog.DiscardHandler) }
func (a *Agent) RefreshModules() error                       { return a.note("modules") }
func (a *Agent) Jobs(context.Context) []*value.Dict          { return a.Running }

func (a *Agent) SetGrains(_ context.Context, set *value.Dict, drop ...string) error {
	a.Facts = a.Facts.Clone()
	a.Facts.Update(set)
	for _, name := range drop {
		a.Facts.Delete(name)
	}
	return nil
}

func (a *Agent) RenderPillar(_ context.Context, env string) (*value.Dict, error) {
	if a.Pillars[env] == nil {
		return nil, fs.ErrNotExist
	}
	return a.Pillars[env], nil
}

func (a *Agent) Roots() module.Roots { return a }

func (a *Agent) Environments(context.Context) (names []string, err error) {
	for key := range a.Files {
		env, _, _ := strings.Cut(key, ":")
		names = append(names, env)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (a *Agent) List(_ context.Context, env, dir string) (files []wire.File, err error) {
	for _, key := range slices.Sorted(maps.Keys(a.Files)) {
		if name, found := strings.CutPrefix(key, env+":"); found && (dir == "" || strings.HasPrefix(name, dir+"/")) {
			files = append(files, wire.File{Name: name, Size: int64(len(a.Files[key])), Mode: 0o644})
		}
	}
	return files, nil
}

func (a *Agent) Open(_ context.Context, env, path string) (io.ReadCloser, error) {
	content, found := a.Files[env+":"+path]
	if !found {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(strings.NewReader(content)), nil
}

func (a *Agent) SyncModules(context.Context, string) (changed []string, err error) {
	changed = a.Served
	a.Own = append(a.Own, a.Served...)
	a.Served = nil
	return changed, nil
}

func (a *Agent) SendEvent(_ context.Context, tag string, data *value.Dict) error {
	return a.note(tag, value.Repr(data))
}

func (a *Agent) StopJob(id string, _ syscall.Signal) bool {
	before := len(a.Running)
	a.Running = slices.DeleteFunc(slices.Clone(a.Running), func(job *value.Dict) bool { return job.Text("jid") == id })
	return len(a.Running) < before
}
