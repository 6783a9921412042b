package sls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/roots"
)

// maxFile bounds an sls file, or one that a template imports, in bytes.
const maxFile = 64 << 20

// Session is a host as one run of states sees it. It has its own copies of the grains, pillar and configuration,
// since templates may change those for the rest of the run. It implements module.Agent, and belongs to one goroutine.
type Session struct {
	module.Agent
	request                 module.StateOptions
	env                     string
	grains, pillar, options *value.Dict
	// templateData has the variables grains and pillar, or is nil. As in Salt they are copies, of which the functions know nothing.
	templateData *value.Dict

	roots     module.Roots
	jinja     *jinja.Environment
	files     map[location]string
	documents map[string]any
}

type location struct{ env, path string }

// Open starts a session with a pillar that the caller has fetched, and lays the request's values over that.
func Open(agent module.Agent, pillar *value.Dict, request module.StateOptions) *Session {
	s := &Session{Agent: agent, request: request, roots: agent.Roots(), grains: grainsOf(agent), options: own(agent.Config())}
	s.pillar = s.overridden(pillar)
	s.env = cmp.Or(request.Env, s.options.Text("saltenv"), roots.Base)
	s.options.Set("saltenv", orNone(cmp.Or(request.Env, s.options.Text("saltenv"))))
	s.options.Set("pillarenv", orNone(cmp.Or(request.PillarEnv, s.options.Text("pillarenv"))))
	if request.Test != nil || !s.options.Has("test") {
		s.options.Set("test", request.Test != nil && *request.Test)
	}
	s.startCaches()
	return s
}

func (s *Session) startCaches() {
	s.jinja, s.files, s.documents = s.newJinja(), map[location]string{}, map[string]any{}
}

// Fork returns a copy for another goroutine.
func (s *Session) Fork() *Session {
	forked := *s
	forked.grains, forked.pillar, forked.options = own(s.grains), own(s.pillar), own(s.options)
	forked.templateData = nil
	forked.startCaches()
	return &forked
}

// grainsOf returns a copy in which osrelease_info is a tuple, as templates compare it. JSON has made it a list.
func grainsOf(agent module.Agent) *value.Dict {
	grains := own(agent.Grains())
	if release, isList := grains.Get("osrelease_info").(*value.List); isList {
		grains.Set("osrelease_info", value.Tuple(release.Items))
	}
	return grains
}

func own(shared *value.Dict) *value.Dict { return value.DeepCopy(shared).(*value.Dict) }

func orNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (s *Session) overridden(pillar *value.Dict) *value.Dict {
	merged := own(value.Merged(pillar, value.Unescape(s.request.Pillar)).(*value.Dict))
	if s.options.Text("file_client") == "local" { // Salt's dicts stay ordered ones unless they travel from a master
		for _, v := range merged.Values() {
			value.MarkOrdered(v)
		}
	}
	return merged
}

// Env is the environment of file_roots that was asked for, or else base.
func (s *Session) Env() string { return s.env }

// Unwrap returns the agent that the session is a view of.
func (s *Session) Unwrap() module.Agent { return s.Agent }

// Config implements module.Agent.
func (s *Session) Config() *value.Dict { return s.options }

// Grains implements module.Agent.
func (s *Session) Grains() *value.Dict { return s.grains }

// SetGrains implements module.Agent.
func (s *Session) SetGrains(ctx context.Context, set *value.Dict, drop ...string) error {
	err := s.Agent.SetGrains(ctx, own(set), drop...)
	s.grains, s.templateData = grainsOf(s.Agent), nil
	return err
}

// RefreshGrains implements module.Agent.
func (s *Session) RefreshGrains(ctx context.Context) error {
	err := s.Agent.RefreshGrains(ctx)
	s.grains, s.templateData = grainsOf(s.Agent), nil
	return err
}

// Pillar implements module.Agent.
func (s *Session) Pillar(context.Context) (*value.Dict, error) { return s.pillar, nil }

// RenderPillar implements module.Agent.
func (s *Session) RenderPillar(ctx context.Context, env string) (*value.Dict, error) {
	pillar, err := s.Agent.RenderPillar(ctx, cmp.Or(env, s.request.PillarEnv))
	if err != nil {
		return nil, err
	}
	return s.overridden(pillar), nil
}

// ReloadPillar renders the session's pillar anew.
func (s *Session) ReloadPillar(ctx context.Context) error {
	pillar, err := s.RenderPillar(ctx, "")
	if err == nil {
		s.pillar, s.templateData = pillar, nil
	}
	return err
}

// Roots implements module.Agent. All of a session has one view.
func (s *Session) Roots() module.Roots { return defaultEnv{s.roots, s.env} }

// defaultEnv gives the environment "" a session's meaning.
type defaultEnv struct {
	module.Roots
	env string
}

func (d defaultEnv) Open(ctx context.Context, env, path string) (io.ReadCloser, error) {
	return d.Roots.Open(ctx, cmp.Or(env, d.env), path)
}

func (d defaultEnv) List(ctx context.Context, env, dir string) ([]wire.File, error) {
	return d.Roots.List(ctx, cmp.Or(env, d.env), dir)
}

// Read returns the text of a file of file_roots. A missing one is fs.ErrNotExist.
func (s *Session) Read(ctx context.Context, env, path string) (string, error) {
	text, err := s.readMarked(ctx, env, path)
	return textfile.TrimBOM(text), err
}

// readMarked is Read that keeps UTF-8's byte order mark.
func (s *Session) readMarked(ctx context.Context, env, path string) (string, error) {
	if text, known := s.files[location{env, path}]; known {
		return text, nil
	}
	file, err := s.roots.Open(ctx, env, path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is not in the environment %s of file_roots: %w", path, env, fs.ErrNotExist)
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	if len(content) > maxFile {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFile>>20)
	}
	mark := content[:len(content)-len(textfile.TrimBOM(content))]
	text := string(mark) + textfile.Decode(content)
	s.files[location{env, path}] = text
	return text, nil
}
