package plugins

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/lookup"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// maxRedirects ends a circle of redirects between collections.
const maxRedirects = 10

// Survey knows which plugins exist from the text of their files, and runs none:
// even importing one would run its code.
type Survey struct{ Plugins *Plugins }

// Find implements jinja.Foreign.
func (s Survey) Find(kind, name string, notFound error) (*jinja.Filter, error) {
	if err := s.require(kind, name, notFound); err != nil {
		return nil, err
	}
	filter := jinja.NewFilter("*args, **kwargs", func(*jinja.Call, any) (any, error) { return nil, withheld(kind, name) })
	return &filter, nil
}

// Overrides implements jinja.Foreign and lookup.Foreign.
func (s Survey) Overrides(kind, name string) bool {
	return s.Plugins.own(kind).declares[strings.TrimPrefix(name, "ansible.legacy.")]
}

// CheckLookup implements lookup.Foreign.
func (s Survey) CheckLookup(name string, notFound error) error {
	return s.require("lookup", name, notFound)
}

// Lookup implements lookup.Foreign.
func (Survey) Lookup(_ context.Context, name string, _ []any, _ *value.Dict, _ value.Mapping) ([]any, error) {
	return nil, withheld("lookup", name)
}

func withheld(kind, name string) error {
	return fmt.Errorf("the %s plugin '%s' %w", kind, name, lookup.ErrWithheld)
}

func (s Survey) require(kind, name string, notFound error) error {
	library := s.Plugins.library
	ansible, err := library.Ansible()
	if err != nil {
		return lacksAnsible(notFound, err)
	}
	if !pluginName.MatchString(name) {
		return notFound
	}
	name = strings.TrimPrefix(name, "ansible.legacy.")
	if s.Plugins.own(kind).mentions[name] != "" {
		return nil
	}
	for range maxRedirects {
		collection, short, isFull := playbook.SplitCollection(name)
		if !isFull {
			collection, short = python.Builtin, name
		}
		dir := ansible.Dir
		if collection != python.Builtin {
			dir = library.CollectionDir("", collection)
		}
		relative := filepath.Join(dir, "plugins", kind, strings.ReplaceAll(short, ".", "/"))
		if dir != "" && s.filesIn(kind, filepath.Dir(relative)).mentions[filepath.Base(relative)] != "" {
			return nil
		}
		redirect := library.Route("", collection, kind, short).Redirect
		if redirect == "" {
			break
		}
		name = redirect
	}
	return library.Lacking(notFound, name)
}

func (s Survey) filesIn(kind, dir string) *ownFiles {
	return once(&s.Plugins.ownFiles, pluginKey{kind: kind, name: dir}, func() *ownFiles { return readOwnFiles(kind, []string{dir}) })
}

// Version implements jinja.Foreign.
func (s Survey) Version() any { return s.Plugins.Version() }
