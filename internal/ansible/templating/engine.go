// Package templating evaluates variables, task arguments, conditions and
// template files as Ansible does. It joins the language of package jinja to
// Ansible's filters, tests and lookups.
package templating

import (
	"slices"
	"sync"

	"example.com/drover/internal/ansible/filter"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/lookup"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Options connect an Engine to the rest of a run. Each may be left out, and the
// functions must be safe for concurrent use.
type Options struct {
	// Files reads and decrypts, and knows which text the operator wrote.
	Files *loader.Loader
	// Warn is given each distinct warning once.
	Warn func(string)
	// AnsibleManaged is the configured ansible_managed, before its {file},
	// {host}, {uid} and strftime codes are filled in. The default is
	// "Ansible managed".
	AnsibleManaged string
	// Setting returns a configuration setting by Ansible's name. It answers
	// lookup('config'), and DEFAULT_JINJA2_EXTENSIONS enables do and break.
	Setting func(name string) (v any, found bool)
	// SettingOrigin says where a setting was set, for that lookup.
	SettingOrigin func(name string) string
	// StrictConditions refuses the conditions that only Ansible before 2.19 accepts.
	StrictConditions bool
	// Hosts answers lookup('inventory_hostnames', pattern).
	Hosts func(pattern string) ([]string, error)
	// Plugins has the filters, tests and lookups that are not built in.
	Plugins Plugins
	// Inert withholds the lookups that run a command, write a file or use the network.
	Inert bool
}

// Plugins are filters, tests and lookups from elsewhere.
type Plugins interface {
	jinja.Foreign
	lookup.Foreign
}

func (o *Options) enables(extension string) bool {
	if o.Setting == nil {
		return false
	}
	setting, _ := o.Setting("DEFAULT_JINJA2_EXTENSIONS")
	names, _ := value.Items(value.From(setting))
	return slices.Contains(names, any("jinja2.ext."+extension))
}

// Engine holds what a run's hosts share. It is safe for concurrent use.
type Engine struct {
	options Options
	env     *jinja.Environment
	lookups *lookup.Sources
	warned  sync.Map
}

// New returns an engine.
func New(options Options) *Engine {
	if options.Files == nil {
		options.Files = loader.NewLoader(nil, nil)
	}
	e := &Engine{options: options}
	e.lookups = &lookup.Sources{
		Files:   options.Files,
		Warn:    e.warn,
		Setting: options.Setting, SettingOrigin: options.SettingOrigin,
		Hosts:   options.Hosts,
		Render:  e.render,
		Foreign: options.Plugins,
		Inert:   options.Inert,
	}
	filters := filter.Filters()
	tests := filter.Tests()
	filter.AddVault(filters, tests, options.Files)
	for _, name := range []string{"password_hash", "vault", "type_debug"} {
		filters[name] = filters[name].OneWay()
	}
	e.env = jinja.NewEnvironment(jinja.Options{
		Filters: filters, Tests: tests, Functions: e.functions(), Foreign: options.Plugins,
		Do: options.enables("do"), LoopControls: options.enables("loopcontrols"),
		Load: func(scope *jinja.Scope, name string) (jinja.File, error) {
			return e.include(lookup.SearchPath(scope), name)
		},
		Decrypt: options.Files.Decrypt, Secrets: options.Files.Secrets(), Warn: e.warn,
	})
	return e
}

func (e *Engine) warn(message string) {
	if _, repeated := e.warned.LoadOrStore(message, true); !repeated && e.options.Warn != nil {
		e.options.Warn(message)
	}
}

// Check returns the syntax error in a template or a condition, or else an error
// for each filter, test and literally named lookup in it that we lack.
func (e *Engine) Check(text string, isExpression bool, at value.Position) []error {
	kind := jinja.InlineKind
	if isExpression && e.isBareCondition(text) {
		kind = jinja.ConditionKind
	}
	return e.env.Check(kind, text, at, e.checkCall)
}

// CheckFile is Check for the content of a template file.
func (e *Engine) CheckFile(text, path string) []error {
	return e.env.Check(jinja.FileKind, text, value.Position{File: path}, e.checkCall)
}

func (e *Engine) checkCall(function, name string) error {
	if function == "lookup" || function == "query" || function == "q" {
		return e.lookups.Check(name)
	}
	return nil
}
