// Package lookup holds Ansible's lookups, which gather data on the controller
// for lookup(), query() and the with_ loops. What they return is data: none of
// it is ever evaluated as a template.
package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Sources is what lookups need from the rest of the program. One serves a whole
// run, so its functions must be safe for concurrent use.
type Sources struct {
	Files *loader.Loader
	Warn  func(string)
	// Setting returns a configuration setting by Ansible's name. It may be nil.
	Setting func(name string) (v any, found bool)
	// SettingOrigin says where a setting was set, in Ansible's words. It may be nil.
	SettingOrigin func(name string) string
	// Hosts returns the names of the hosts that match a pattern. It may be nil.
	Hosts func(pattern string) ([]string, error)
	// Render evaluates a template file.
	Render func(scope *jinja.Scope, template Template) (any, error)
	// Foreign may be nil.
	Foreign Foreign
	// Inert lets only the lookups that have no effect run.
	Inert bool
}

// ErrWithheld is why a lookup or a filter that could have an effect gave no result.
var ErrWithheld = errors.New("is not run by a check")

// withoutEffect lists the lookups that only compute, or read local files.
const withoutEffect = `cartesian config csvfile dict env file fileglob filetree first_found flattened indexed_items ini
	inventory_hostnames items list nested random_choice sequence subelements template together unvault varnames vars`

// Foreign supplies the lookups that are not in this package.
type Foreign interface {
	// Overrides reports whether a plugin replaces the built-in lookup of that name. kind is "lookup".
	Overrides(kind, name string) bool
	// CheckLookup returns an error, which wraps lacking, if there is none of that name.
	CheckLookup(name string, lacking error) error
	// Lookup runs one. The variables are as they were written, unevaluated.
	Lookup(ctx context.Context, name string, terms []any, keywords *value.Dict, variables value.Mapping) ([]any, error)
}

// Template is a template file to evaluate.
type Template struct {
	Path   string // where it is
	Name   string // what it was called, which is the variable template_path
	Syntax jinja.Syntax
	Vars   *value.Dict // these hide variables of the same names
}

// Request is one use of a lookup.
type Request struct {
	Scope *jinja.Scope
	// Terms and Keywords are resolved. A keyword may be undefined.
	Terms    []any
	Keywords *value.Dict
	// Action is the module of the task if the lookup feeds a with_ loop.
	Action string
}

// call is the state of one running lookup.
type call struct {
	*Sources
	Request
	name string
	// readVault says that the results come out of a vaulted file.
	readVault bool
}

type plugin struct {
	run func(*call) ([]any, error)
	// options are the keywords it knows.
	options string
}

// anyOptions means that the lookup checks its own keywords.
const anyOptions = "*"

func find(name string) (plugin, bool) {
	switch Canonical(name) {
	case "cartesian":
		return plugin{cartesian, ""}, true
	case "config":
		return plugin{setting, "on_missing plugin_type plugin_name show_origin"}, true
	case "csvfile":
		return plugin{csvFile, csvOptions}, true
	case "dict":
		return plugin{dict, ""}, true
	case "env":
		return plugin{env, "default"}, true
	case "file":
		return plugin{file, "lstrip rstrip"}, true
	case "fileglob":
		return plugin{fileGlob, ""}, true
	case "filetree":
		return plugin{fileTree, ""}, true
	case "first_found":
		return plugin{firstFound, "files paths skip"}, true
	case "flattened":
		return plugin{flattened, ""}, true
	case "indexed_items":
		return plugin{indexedItems, ""}, true
	case "ini":
		return plugin{ini, iniOptions}, true
	case "inventory_hostnames":
		return plugin{hostNames, ""}, true
	case "items":
		return plugin{items, ""}, true
	case "lines":
		return plugin{lines, ""}, true
	case "list":
		return plugin{list, ""}, true
	case "nested":
		return plugin{nested, ""}, true
	case "password":
		return plugin{password, passwordOptions}, true
	case "pipe":
		return plugin{pipe, ""}, true
	case "random_choice":
		return plugin{randomChoice, ""}, true
	case "sequence":
		return plugin{sequence, sequenceOptions}, true
	case "subelements":
		return plugin{subelements, ""}, true
	case "template":
		return plugin{template, templateSyntaxOptions + " template_vars convert_data jinja2_native"}, true
	case "together":
		return plugin{together, ""}, true
	case "unvault":
		return plugin{unvault, ""}, true
	case "url":
		return plugin{fetchURLs, urlOptions}, true
	case "varnames":
		return plugin{variableNames, ""}, true
	case "vars":
		return plugin{variables, "default"}, true
	}
	return plugin{}, false
}

// Canonical returns a lookup's name without its collection, if it is one of ours.
func Canonical(name string) string {
	short, _ := strings.CutPrefix(name, "community.general.")
	if short == "flattened" || short == "cartesian" || short == "filetree" {
		return short
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
}

// Check returns an error if there is no lookup of that name.
func (s *Sources) Check(name string) error {
	_, err := s.find(name)
	return err
}

func (s *Sources) find(name string) (plugin, error) {
	if p, ok := find(name); ok && (s.Foreign == nil || !s.Foreign.Overrides("lookup", name)) {
		return p, nil
	}
	lacking := fmt.Errorf("The lookup plugin '%s' was not found", name)
	if s.Foreign == nil {
		return plugin{}, lacking
	}
	return plugin{foreign, anyOptions}, s.Foreign.CheckLookup(name, lacking)
}

func foreign(c *call) ([]any, error) {
	return c.Foreign.Lookup(c.Scope.Context(), c.name, c.Terms, c.Keywords, c.Scope.Raw())
}

// Run runs the lookup of that name.
func (s *Sources) Run(name string, request Request) ([]any, error) {
	p, err := s.find(name)
	if err != nil {
		return nil, err
	}
	if s.Inert && !hasWord(withoutEffect, Canonical(name)) {
		return nil, fmt.Errorf("the lookup '%s' %w", name, ErrWithheld)
	}
	for keyword, v := range request.Keywords.Fields() {
		if err := jinja.Defined(v); err != nil && keyword != "default" {
			return nil, err
		}
		if p.options != anyOptions && !hasWord(p.options, keyword) {
			s.Warn(fmt.Sprintf("the lookup '%s' has no option '%s'; Ansible ignores it too", name, keyword))
		}
	}
	jinja.Looking(request.Scope.Context())
	c := &call{Sources: s, Request: request, name: name}
	results, err := p.run(c)
	if c.readVault {
		for _, result := range results {
			if !value.Equal(result, request.Keywords.Get("default")) {
				s.Files.Secrets().Add(value.Str(result))
			}
		}
	}
	if err != nil && !jinja.IsUndefined(err) && !jinja.IsRunaway(err) {
		err = fmt.Errorf("The lookup plugin '%s' failed: %w", name, err)
	}
	return results, err
}

func hasWord(options, name string) bool { return slices.Contains(strings.Fields(options), name) }

// eachText gathers what run returns for each term, which must be a string or a number.
func (c *call) eachText(run func(term string) ([]any, error)) ([]any, error) {
	var results []any
	for _, term := range c.Terms {
		if kind := value.TypeName(term); kind == "list" || kind == "dict" || term == nil {
			return nil, fmt.Errorf("each term must be a string, not %s", kind)
		}
		more, err := run(value.Str(term))
		if err != nil {
			return nil, err
		}
		results = append(results, more...)
	}
	return results, nil
}

// SearchPath returns the folders in which a task's relative paths are looked for.
func SearchPath(scope *jinja.Scope) []string {
	v, _, _ := scope.Variable("ansible_search_path")
	folders, _ := value.Items(v)
	path := make([]string, len(folders))
	for i, folder := range folders {
		path[i] = value.Str(folder)
	}
	if base := playbookDir(scope); len(path) == 0 || base != "" && !slices.Contains(path, base) {
		path = append(path, cmp.Or(base, "."))
	}
	return path
}

func playbookDir(scope *jinja.Scope) string {
	v, _, _ := scope.Variable("playbook_dir")
	dir, _ := v.(string)
	return dir
}

func (c *call) locate(folder, name string) (string, error) {
	return loader.Find(SearchPath(c.Scope), folder, name)
}
