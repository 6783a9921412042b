package plugins

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Find implements jinja.Foreign.
func (p *Plugins) Find(kind, name string, notFound error) (*jinja.Filter, error) {
	found, err := p.require(kind, name, notFound)
	if err != nil {
		return nil, err
	}
	filter := jinja.NewFilter("*args, **kwargs", func(c *jinja.Call, input any) (any, error) {
		jinja.Looking(c.Context()) // a Python plugin may read anything
		args, err := withDicts(value.NewList(append([]any{input}, c.Rest...)...), 0)
		if err != nil {
			return nil, err
		}
		keywords, err := withDicts(c.Keywords.Clone(), 0)
		if err != nil {
			return nil, err
		}
		return p.call(c.Context(), decoder{}, "apply", kind, name, args, keywords, c.Scope().Raw())
	}).Accepting(jinja.NestedUndefined).Encoding()
	if found.acceptsUndefined {
		filter = filter.Accepting(jinja.AnyUndefined)
	}
	return &filter, nil
}

// withDicts copies v with a real dict, which filters test for, in place of each
// Mapping. An entry that cannot be evaluated fails only the filter that uses it.
func withDicts(v any, depth int) (_ any, err error) {
	if depth > value.MaxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case value.Mapping:
		entries := value.NewDict(0)
		for _, name := range v.Names() {
			entry, _, err := v.Lookup(name)
			if jinja.IsUndefined(err) {
				entry = jinja.NewUndefined(err.Error())
			} else if err != nil {
				return nil, err
			}
			entries.Set(name, entry)
		}
		return withDicts(entries, depth)
	case *value.Dict:
		copied := value.NewDict(v.Len())
		for key, entry := range v.All() {
			if entry, err = withDicts(entry, depth+1); err != nil {
				return nil, err
			}
			copied.Set(key, entry)
		}
		return copied, nil
	case *value.List:
		items := slices.Clone(v.Items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = withDicts(items[i], depth+1)
		}
		return value.NewList(items...), err
	}
	return v, nil
}

// CheckLookup implements lookup.Foreign.
func (p *Plugins) CheckLookup(name string, notFound error) error {
	_, err := p.require("lookup", name, notFound)
	return err
}

// Lookup implements lookup.Foreign.
func (p *Plugins) Lookup(ctx context.Context, name string, terms []any, keywords *value.Dict, variables value.Mapping) ([]any, error) {
	result, err := p.call(ctx, decoder{}, "lookup", name, value.NewList(terms...), keywords.Clone(), variables)
	if result == nil {
		return nil, err
	}
	return value.AsList(result), err
}

// Overrides implements jinja.Foreign and lookup.Foreign.
func (p *Plugins) Overrides(kind, name string) bool {
	name = strings.TrimPrefix(name, "ansible.legacy.")
	places := p.library.Places()
	own := p.own(kind)
	file := own.mentions[name]
	if file == "" || kind == "lookup" {
		return file != ""
	}
	return once(&p.overrides, pluginKey{places, kind, name}, func() bool {
		overrides, err := p.defines(own, kind, name)
		if err != nil && own.declares[name] {
			return true // using it then gives the error; ours would give another result
		}
		if err != nil {
			p.warnOnce("the " + kind + " plugins in " + filepath.Dir(file) + " are not loaded, so none replaces a built-in one: " + err.Error())
		}
		return overrides
	})
}

// Version implements jinja.Foreign. A role that is included later may bring plugins.
func (p *Plugins) Version() any { return p.library.Places() }

func (p *Plugins) own(kind string) *ownFiles {
	places := p.library.Places()
	return once(&p.ownFiles, pluginKey{places: places, kind: kind}, func() *ownFiles { return readOwnFiles(kind, p.folders(places, kind)) })
}

func once[T any](known *sync.Map, key pluginKey, find func() T) T {
	f, ok := known.Load(key)
	if !ok {
		f, _ = known.LoadOrStore(key, sync.OnceValue(find))
	}
	return f.(func() T)()
}

// defines reports whether the user's own files define the plugin. The answer is cached on disk until
// those files or Python's packages change.
func (p *Plugins) defines(own *ownFiles, kind, name string) (defined bool, err error) {
	ansible, err := p.library.Ansible()
	if err != nil {
		return false, err
	}
	key := slices.Concat([]string{"overrides", kind, name, ansible.Stamp()}, own.contents)
	if python.Recall(key, &defined) {
		return defined, nil
	}
	found, err := p.describe(kind, name)
	if err == nil {
		python.Remember(key, found.own)
	}
	return found.own, err
}

// ownFiles are the user's own plugins of one kind.
type ownFiles struct {
	contents []string // each path, then what is there
	// mentions has a file for each name that might be a plugin's. Only those are
	// worth starting Python for.
	mentions map[string]string
	// declares has the names that certainly are plugins: the keys that follow "def filters" or "def tests".
	declares map[string]bool
}

var mention = regexp.MustCompile(`['"](\w+)['"]|\bdef\s+(\w+)|[(,]\s*(\w+)\s*=`)

var declaration = regexp.MustCompile(`['"](\w+)['"]\s*:`)

func readOwnFiles(kind string, dirs []string) *ownFiles {
	own := &ownFiles{mentions: map[string]string{}, declares: map[string]bool{}}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // Python cannot read it either
		for _, entry := range entries {
			name, isPython := strings.CutSuffix(entry.Name(), ".py")
			path := filepath.Join(dir, entry.Name())
			if !isPython {
				continue
			}
			if kind == "lookup" { // named after its file
				own.mentions[name], own.declares[name] = path, true
				continue
			}
			content, _ := os.ReadFile(path)
			own.contents = append(own.contents, path, string(content))
			for _, match := range mention.FindAllStringSubmatch(string(content), -1) {
				own.mentions[match[1]+match[2]+match[3]] = path
			}
			_, table, _ := strings.Cut(string(content), "def "+kind+"s(")
			table, _, _ = strings.Cut(table, "}")
			for _, match := range declaration.FindAllStringSubmatch(table, -1) {
				own.declares[match[1]] = true
			}
		}
	}
	return own
}
