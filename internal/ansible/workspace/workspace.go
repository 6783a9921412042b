// Package workspace puts the parts of a run together: inventory, variables,
// templates, modules and transports. The command line and the Go API both start here.
package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/hostpattern"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/ansible/python/plugins"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/local"
	"example.com/drover/internal/transport/relay"
	"example.com/drover/internal/transport/ssh"
)

// Options describe a run.
type Options struct {
	taskexec.Options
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
	// Inert is for checking a project that may not be trusted. Nothing is written, and no
	// command, plugin or inventory script is run, except those in Sources themselves.
	Inert bool
	// IsDrover says that the running program is drover, and so can be the helper.
	IsDrover bool
	Server   Server
	// Sink receives the run's events, one at a time and redacted. It may be nil.
	Sink event.Sink
}

// Workspace is a run that is ready. Close it to end its connections.
type Workspace struct {
	*taskexec.Runner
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
	history *relay.History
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
	relay := &relay.Dialer{Client: client, About: o.Server.About}
	w.Client = client
	w.history = &relay.History
	w.Emit = recording(&relay.History, w.Emit)
	warn := func(text string) { w.Emit(event.Warning{Text: text}) }
	relay.Warn = warn
	files := loader.NewLoader(o.Keyring, secrets)
	files.Warn, files.DuplicateKeys = warn, o.Config.DuplicateKeys
	o.Diff = o.Diff || o.Config.DiffAlways

	library := newLibrary(&o)
	if !o.Inert { // a check lists them
		if err := refuseUnloaded(library); err != nil {
			return nil, err
		}
	}
	w.plugins = plugins.New(library, files, warn)
	defer func() {
		if err != nil {
			w.plugins.Close()
		}
	}()
	load := func(ctx context.Context) (*inventory.Inventory, error) {
		loading := inventory.Options{Files: files, Config: o.Config, Warn: warn, Plugins: w.plugins, MayRun: o.mayRun, Python: playbookPython(library)}
		inv, err := loadInventory(ctx, &o, loading)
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
	store.BaseDir, err = filepath.Abs(o.Config.PlaybookDir)
	if err != nil {
		return nil, err
	}
	store.Extra, err = extraVars(files, o.ExtraVars)
	if err != nil {
		return nil, err
	}
	var foreign templating.Plugins = w.plugins
	if o.Inert {
		foreign = plugins.Survey{Plugins: w.plugins}
	}
	store.Engine = templating.New(templating.Options{
		Files: files, Warn: warn, AnsibleManaged: o.Config.AnsibleManaged, Plugins: foreign, Inert: o.Inert,
		Setting: o.Config.Get, SettingOrigin: o.Config.AnsibleOrigin,
		StrictConditions: !o.Config.BrokenConditionals && o.Config.Origin("ALLOW_BROKEN_CONDITIONALS") != "",
		Hosts: func(pattern string) ([]string, error) {
			hosts, _, err := hostpattern.Resolve(inv, pattern, "")
			if _, isMismatch := errors.AsType[hostpattern.MismatchError](err); isMismatch { // a lookup gives an empty list instead
				return nil, nil
			}
			return taskexec.Names(hosts), err
		},
	})
	w.Loader = &playbook.Loader{Files: files, Config: o.Config, Warn: warn, Library: library, Resolve: func(frame *playbook.Frame, v any) (any, error) {
		return resolveStatic(ctx, store, frame, v)
	}}
	if !o.Inert {
		w.Loader.Admit = w.admitter(library)
	}
	helpers := &locate.Helpers{Path: o.Config.Helper, Self: o.IsDrover}
	w.Runner = &taskexec.Runner{
		Options: o.Options, Config: o.Config, Inventory: inv, Vars: store, Files: files, Secrets: secrets, Warn: warn, LoadInventory: load,
		IsAgent: w.isAgent, Supply: w.supplier(),
		Catalogue: taskexec.NewCatalogue(builtin.Modules(), library),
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
	hosts, warnings, err := hostpattern.ResolveList(w.Inventory, patterns, w.Limit)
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
func Builtin() *taskexec.Catalogue {
	return taskexec.NewCatalogue(builtin.Modules(), python.New(config.Defaults()))
}

func newLibrary(o *Options) *python.Library {
	library := python.New(o.Config)
	library.NoCache = o.Inert
	if dir, err := filepath.Abs(o.Config.PlaybookDir); err == nil && o.Config.PlaybookDir != "" {
		library.AddPlaybook(dir)
	}
	for _, name := range o.Playbooks {
		path, _ := filepath.Abs(passwd.ExpandHome(name))
		if loader.Exists(path) { // it may be a collection's, by name
			library.AddPlaybook(filepath.Dir(path))
		}
	}
	return library
}

// mayRun reports whether the inventory script or plugin at path may be run.
func (o *Options) mayRun(path string) bool {
	return !o.Inert || slices.ContainsFunc(o.Sources, func(source string) bool {
		named, err := filepath.Abs(passwd.ExpandHome(source))
		return err == nil && named == path
	})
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
