// Package plugins runs Ansible's filter, test, lookup and inventory plugins in
// one Python process on the controller, which starts when the first is needed.
package plugins

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/lang/value"
)

// loadTimeout bounds starting Python and importing a plugin, but not running one.
const loadTimeout = time.Minute

// Plugins is safe for concurrent use. Close it to end the process.
type Plugins struct {
	library *python.Library
	files   *loader.Loader
	warn    func(string)

	descriptions sync.Map // pluginKey to func() (description, error)
	overrides    sync.Map // pluginKey to func() bool
	ownFiles     sync.Map // pluginKey, with places or with a folder for its name, to func() *ownFiles
	warned       sync.Map

	mu     sync.Mutex
	python *peer
	told   *python.Places // what python knows of
	closed bool
}

// pluginKey includes the search folders, since a role that is loaded later may add the plugin.
type pluginKey struct {
	places     *python.Places
	kind, name string
}

// New starts nothing.
func New(library *python.Library, files *loader.Loader, warn func(string)) *Plugins {
	return &Plugins{library: library, files: files, warn: warn}
}

// Close ends the process, and any that its plugins are waiting for.
func (p *Plugins) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.python != nil {
		p.python.stop()
	}
}

func (p *Plugins) folders(places *python.Places, kind string) []string {
	cfg := p.library.Config
	configured := map[string][]string{
		"filter":    cfg.FilterPlugins,
		"test":      cfg.TestPlugins,
		"lookup":    cfg.LookupPlugins,
		"inventory": cfg.InventoryPlugins,
	}
	return slices.DeleteFunc(places.Folders(kind+"_plugins", configured[kind]), func(dir string) bool { return !loader.Exists(dir) })
}

// ready returns a Python process that has been told of every folder. It starts a new one if the last has exited.
func (p *Plugins) ready(ctx context.Context) (*peer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the run has ended")
	}
	if p.python == nil || !p.python.alive() {
		ansible, err := p.library.Ansible()
		if err != nil {
			return nil, err
		}
		python, err := startPython(ansible.Python, p.environment(), p.pass)
		if err != nil {
			return nil, err
		}
		p.python, p.told = python, nil
	}
	if places := p.library.Places(); places != p.told {
		folders := value.NewDict(4)
		for _, kind := range []string{"filter", "test", "lookup", "inventory"} {
			folders.Set(kind, value.Strings(p.folders(places, kind)))
		}
		if _, err := p.python.call(ctx, new(encoder), "configure", value.Strings(places.Playbooks), folders); err != nil {
			return nil, err
		}
		p.told = places
	}
	return p.python, nil
}

func (p *Plugins) environment() []string {
	env := append(os.Environ(), "PYTHONUTF8=1")
	if file := p.library.Config.File; file != "" {
		env = append(env, "ANSIBLE_CONFIG="+file)
	}
	return env
}

func (p *Plugins) pass(m message) {
	if !m.Deprecation || p.library.Config.DeprecationWarnings {
		p.warnOnce(m.Warning)
	}
}

func (p *Plugins) warnOnce(text string) {
	if _, repeated := p.warned.LoadOrStore(text, true); !repeated {
		p.warn(text)
	}
}

func (p *Plugins) call(ctx context.Context, d decoder, op string, args ...any) (any, error) {
	python, err := p.ready(ctx)
	if err != nil {
		return nil, err
	}
	e := &encoder{decrypt: p.files.Decrypt}
	result, err := python.call(ctx, e, op, args...)
	d.undefined = e.undefined
	if failure, ok := errors.AsType[*pluginError](err); ok && failure.undefined {
		return nil, d.undefinedFor(failure.text).Err()
	} else if err != nil {
		return nil, err
	}
	return d.decode(result)
}

type description struct{ found, own, acceptsUndefined bool }

// pluginName matches a plain name. Nothing else is passed to Python, since map() and lookup() can take
// a name from data.
var pluginName = regexp.MustCompile(`^\w[\w-]*(\.\w+)*$`)

// describe returns an error if Python could not be asked, or could not load the plugin.
func (p *Plugins) describe(kind, name string) (description, error) {
	if !pluginName.MatchString(name) {
		return description{}, nil
	}
	ask, _ := p.descriptions.LoadOrStore(pluginKey{p.library.Places(), kind, name}, sync.OnceValues(func() (description, error) {
		ctx, cancel := context.WithTimeoutCause(context.Background(), loadTimeout, fmt.Errorf("Python did not load it within %v", loadTimeout))
		defer cancel()
		answer, err := p.call(ctx, decoder{}, "describe", kind, name)
		traits, _ := answer.(*value.Dict)
		return description{traits.Get("found") == true, traits.Get("own") == true, traits.Get("accepts_undefined") == true}, err
	}))
	return ask.(func() (description, error))()
}

// require is describe for a plugin that is not built in. If there is none, the error wraps notFound.
func (p *Plugins) require(kind, name string, notFound error) (description, error) {
	if _, err := p.library.Ansible(); err != nil {
		return description{}, lacksAnsible(notFound, err)
	}
	found, err := p.describe(kind, name)
	switch {
	case err != nil:
		return found, fmt.Errorf("the %s plugin '%s' cannot be loaded: %w", kind, name, err)
	case !found.found:
		return found, p.library.Lacking(notFound, name)
	}
	return found, nil
}

func lacksAnsible(notFound, why error) error {
	return fmt.Errorf("%w (one in Python needs Ansible, and %w)", notFound, why)
}
