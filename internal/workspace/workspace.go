// Package workspace puts the parts of a run together: inventory, variables,
// templates, modules and transports. The command line and the Go API both start here.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/api"
	"example.com/drover/internal/bridge"
	"example.com/drover/internal/bridge/plugins"
	"example.com/drover/internal/config"
	"example.com/drover/internal/datafile"
	"example.com/drover/internal/event"
	"example.com/drover/internal/executor"
	"example.com/drover/internal/helper/locate"
	"example.com/drover/internal/inventory"
	"example.com/drover/internal/play"
	"example.com/drover/internal/playbook"
	"example.com/drover/internal/redact"
	"example.com/drover/internal/runner"
	"example.com/drover/internal/target"
	"example.com/drover/internal/templating"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/bus"
	"example.com/drover/internal/transport/local"
	"example.com/drover/internal/transport/ssh"
	"example.com/drover/internal/value"
	"example.com/drover/internal/vars"
	"example.com/drover/internal/vault"
	"example.com/drover/internal/words"
)

// Options describe a run.
type Options struct {
	runner.Options
	// Config has the command line's flags folded in, tags and verbosity included.
	Config *config.Config
	// Sources are the inventory's; with none, Config's count.
	Sources []string
	// InventoryData, shaped like a YAML inventory, stands in for Sources.
	InventoryData *value.Dict
	Limit         string
	// Playbooks are those that will be loaded, beside which inventory plugins may be.
	Playbooks []string
	// ExtraVars are the values of -e as they were typed.
	ExtraVars []string
	Keyring   *vault.Keyring
	// IsDrover says that the running program is drover, and so can be the helper.
	IsDrover bool
	Server   Server
	// Sink receives the run's events, one at a time and redacted. It may be nil.
	Sink event.Sink
}

// Workspace is a run that is ready. Close it to end its connections.
type Workspace struct {
	*runner.Runner
	Loader *playbook.Loader
	// Emit passes an event to Options.Sink. It is safe for concurrent use.
	Emit  event.Sink
	Limit string
	// Keyring is nil or empty if no vault password was given.
	Keyring *vault.Keyring
	// Client connects to nothing until it is used.
	Client *api.Client
	// Agents are the server's, if Server.Agents was set: pending ones too.
	Agents []api.Host

	added   map[string]bool // the hosts that are in the inventory only as agents
	plugins *plugins.Plugins
}

// Open reads the inventory and the extra variables. It connects to nothing.
func Open(ctx context.Context, o Options) (_ *Workspace, err error) {
	secrets := new(redact.Secrets)
	secrets.Add(o.Password)
	secrets.Add(o.BecomePassword)
	w := &Workspace{Emit: func(event.Event) {}, Limit: o.Limit, Keyring: o.Keyring}
	if o.Sink != nil {
		w.Emit = event.Redacted(secrets, event.Serialised(o.Sink))
	}
	client, err := api.NewClient(o.Server.Address)
	if err != nil {
		return nil, err
	}
	relay := &bus.Dialer{Client: client, About: o.Server.About}
	w.Client, w.Emit = client, noting(relay, w.Emit)
	warn := func(text string) { w.Emit(event.Warning{Text: text}) }
	files := datafile.NewLoader(o.Keyring, secrets)
	files.Warn = warn
	o.Diff = o.Diff || o.Config.DiffAlways

	library := newLibrary(&o)
	w.plugins = plugins.New(library, files, warn)
	defer func() {
		if err != nil {
			w.plugins.Close()
		}
	}()
	load := func(ctx context.Context) (*inventory.Inventory, error) {
		inv, err := loadInventory(ctx, &o, inventory.Options{Files: files, Config: o.Config, Warn: warn, Plugins: w.plugins})
		if err == nil && o.Server.Agents {
			err = w.addAgents(ctx, inv, o.Server.Pending)
		}
		return inv, err
	}
	inv, err := load(ctx)
	if err != nil {
		return nil, err
	}
	store := &vars.Store{Config: o.Config, Inventory: inv, Files: files, Run: runVariables(&o, library), Warn: warn}
	if store.BaseDir, err = filepath.Abs(o.Config.PlaybookDir); err != nil {
		return nil, err
	}
	if store.Extra, err = extraVars(files, o.ExtraVars); err != nil {
		return nil, err
	}
	store.Engine = templating.New(templating.Options{
		Files: files, Warn: warn, AnsibleManaged: o.Config.AnsibleManaged, Setting: o.Config.Get, Plugins: w.plugins,
		Hosts: func(pattern string) ([]string, error) {
			hosts, _, err := target.Resolve(inv, pattern, "")
			return runner.Names(hosts), err
		},
	})
	w.Loader = &playbook.Loader{Files: files, Config: o.Config, Warn: warn, Library: library, Resolve: func(frame *playbook.Frame, v any) (any, error) {
		return resolveStatic(ctx, store, frame, v)
	}}
	helpers := &locate.Helpers{Path: o.Config.Helper, Self: o.IsDrover}
	w.Runner = &runner.Runner{
		Options: o.Options, Config: o.Config, Inventory: inv, Vars: store, Files: files, Secrets: secrets, Warn: warn, LoadInventory: load,
		IsAgent:   w.isAgent,
		Catalogue: runner.NewCatalogue(executor.Modules(), library),
		Pool: transport.NewPool(map[string]transport.Dialer{
			transport.Local: local.Dialer{Helpers: helpers},
			transport.Agent: relay,
			transport.SSH:   &ssh.Dialer{Helpers: helpers, Prompter: o.Prompter, Warn: warn},
		}),
	}
	return w, nil
}

// Close ends every connection, and the process that runs Python plugins.
func (w *Workspace) Close() error {
	w.plugins.Close()
	return errors.Join(w.Pool.Close(), w.Client.Close())
}

// Hosts returns the hosts that patterns name, within the limit.
func (w *Workspace) Hosts(patterns ...string) ([]*inventory.Host, error) {
	hosts, warnings, err := target.ResolveList(w.Inventory, patterns, w.Limit)
	for _, warning := range warnings {
		w.Warn(warning)
	}
	return hosts, err
}

// Player returns what runs playbooks in the workspace.
func (w *Workspace) Player() *play.Player {
	return &play.Player{Runner: w.Runner, Loader: w.Loader, Emit: w.Emit, Hosts: w.Hosts, Keyring: w.Keyring}
}

// Builtin returns a catalogue of the built-in modules alone, for documentation.
func Builtin() *runner.Catalogue {
	return runner.NewCatalogue(executor.Modules(), bridge.New(config.Defaults()))
}

func newLibrary(o *Options) *bridge.Library {
	library := bridge.New(o.Config)
	if dir, err := filepath.Abs(o.Config.PlaybookDir); err == nil && o.Config.PlaybookDir != "" {
		library.AddPlaybook(dir)
	}
	for _, name := range o.Playbooks {
		path, _ := filepath.Abs(datafile.ExpandHome(name))
		if datafile.Exists(path) { // it may be a collection's, by name
			library.AddPlaybook(filepath.Dir(path))
		}
	}
	return library
}

func loadInventory(ctx context.Context, o *Options, options inventory.Options) (*inventory.Inventory, error) {
	if o.InventoryData != nil {
		return inventory.FromData(o.InventoryData, options)
	}
	return inventory.Load(ctx, o.Sources, options)
}

func resolveStatic(ctx context.Context, store *vars.Store, frame *playbook.Frame, v any) (any, error) {
	if !value.HasDeferred(v) {
		return v, nil
	}
	scope, err := store.Scope(ctx, store.NewPlay(frame.Play), frame, nil)
	if err != nil {
		return nil, err
	}
	return scope.Evaluator().Resolve(v)
}

func extraVars(files *datafile.Loader, typed []string) ([]*value.Dict, error) {
	var all []*value.Dict
	for _, text := range typed {
		var parsed any
		var err error
		switch text = strings.TrimSpace(text); {
		case text == "":
			continue
		case text[0] == '@':
			parsed, err = files.LoadVars(datafile.ExpandHome(text[1:]))
		case text[0] == '{' || text[0] == '[':
			parsed, err = files.Parse(text, "-e")
		default:
			parsed, err = words.ParseArgs(text, false, value.Position{File: "-e"})
		}
		if err != nil {
			return nil, err
		}
		variables, ok := parsed.(*value.Dict)
		if !ok || variables.Has(words.RawParams) {
			return nil, fmt.Errorf("-e takes name=value, a JSON or YAML dictionary, or @FILE; check %s", value.Repr(text[:min(len(text), 20)]))
		}
		files.Vouch(variables)
		all = append(all, variables)
	}
	return all, nil
}

// runVariables returns the variables that describe the run itself.
func runVariables(o *Options, library *bridge.Library) *value.Dict {
	cfg := o.Config
	version := value.DictOf("string", cfg.AnsibleVersion, "full", cfg.AnsibleVersion)
	parts := strings.Split(cfg.AnsibleVersion+".0.0", ".")
	for i, name := range []string{"major", "minor", "revision"} {
		number, _ := value.ToInt(parts[i]) // a part such as "0rc1" counts as 0
		version.Set(name, number)
	}
	tags, sources := cfg.TagsRun, o.Sources
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	if len(sources) == 0 {
		sources = cfg.Inventory
	}
	absolute := make([]string, len(sources))
	for i, source := range sources {
		if datafile.Exists(source) {
			source, _ = filepath.Abs(source) // it exists, so there is a working folder
		}
		absolute[i] = source
	}
	configFile, _ := cfg.Get("CONFIG_FILE")
	python, _ := library.Interpreter() // without one, the usual path makes the clearest error
	run := value.DictOf(
		"ansible_version", version, "ansible_check_mode", o.Check, "ansible_diff_mode", o.Diff, "ansible_forks", cfg.Forks,
		"ansible_verbosity", cfg.Verbosity, "ansible_run_tags", tags, "ansible_skip_tags", cfg.TagsSkip,
		"ansible_inventory_sources", absolute, "ansible_config_file", configFile,
		"ansible_playbook_python", cmp.Or(python, "/usr/bin/python3"),
	)
	if o.Limit != "" {
		run.Set("ansible_limit", o.Limit)
	}
	return run
}
