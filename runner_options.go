package drover

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// RunnerOptions configure a [Runner]. A field left at its zero value is taken
// from ansible.cfg and the ANSIBLE_* variables, as on the command line.
type RunnerOptions struct {
	// Inventory lists files, folders, programs, or hosts with commas ("a,b,").
	Inventory []string
	// Groups, shaped like a YAML inventory, stands in for Inventory.
	Groups map[string]any
	// VaultPasswordFiles open the encrypted files and values of the inventory.
	VaultPasswordFiles []string

	// ModulePath lists folders that hold your own modules.
	ModulePath []string
	// BaseDir stands in for a playbook's folder: files/, templates/, library/,
	// group_vars/ and host_vars/ are looked for there.
	BaseDir string
	// Helper is the drover-agent to upload to hosts, or a folder with one for
	// each platform. Without it or $DROVER_HELPER, only raw and script work over SSH.
	Helper string

	// Forks is how many hosts one call works on at once.
	Forks int
	// Timeout is the time allowed for connecting.
	Timeout time.Duration
	// Transport is "ssh" or "local". Like the fields below, it gives way to a
	// host's ansible_* variables.
	Transport      string
	User, Password string
	Port           int
	KeyFile        string
	// AcceptNewHostKeys records unknown host keys. Changed ones are still refused.
	AcceptNewHostKeys bool

	Become                                   bool
	BecomeMethod, BecomeUser, BecomePassword string

	Callbacks Callbacks
}

// Callbacks hear of results as they arrive. Any may be nil. A Runner calls one
// at a time, so they must not wait for a call on the same Runner.
type Callbacks struct {
	OK          func(Result) // also for Changed
	Failed      func(Result)
	Skipped     func(Result)
	Unreachable func(Result) // also for Unknown
	NoHosts     func(pattern string)
	Warning     func(text string)
}

func (c *Callbacks) of(outcome Outcome) func(Result) {
	switch outcome {
	case OK, Changed:
		return c.OK
	case Failed:
		return c.Failed
	case Skipped:
		return c.Skipped
	}
	return c.Unreachable
}

func (o *RunnerOptions) open(ctx context.Context, warn func(string)) (*workspace.Workspace, error) {
	if o.Groups != nil && len(o.Inventory) > 0 {
		return nil, errors.New("drover: give Inventory or Groups, not both")
	}
	if o.Forks < 0 || o.Timeout < 0 || o.Port < 0 {
		return nil, errors.New("drover: Forks, Timeout and Port cannot be negative")
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	cfg, warnings, err := config.Load(os.Getenv, workDir)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		warn(warning)
	}
	o.override(cfg)

	options := workspace.Options{Config: cfg, Sources: o.Inventory, Sink: func(e event.Event) {
		if warning, ok := e.(event.Warning); ok {
			warn(warning.Text)
		}
	}}
	options.Password = o.Password
	options.BecomePassword = o.BecomePassword
	options.AcceptNewHostKeys = o.AcceptNewHostKeys
	if o.Groups != nil {
		options.InventoryData = authored(value.From(o.Groups)).(*value.Dict)
	}
	files := slices.Clone(o.VaultPasswordFiles)
	if cfg.VaultPasswordFile != "" {
		files = append(files, cfg.VaultPasswordFile)
	}
	options.Keyring, err = vault.Load(ctx, vault.Options{
		IDs: cfg.VaultIdentityList, PasswordFiles: files, DefaultID: cfg.VaultIdentity, MatchID: cfg.VaultIDMatch,
		Prompt: func(string) (string, error) { return "", errors.New("a program has no prompt: use VaultPasswordFiles") },
	})
	if err != nil {
		return nil, err
	}
	return workspace.Open(ctx, options)
}

func (o *RunnerOptions) override(cfg *config.Config) {
	cfg.Library = slices.Concat(o.ModulePath, cfg.Library)
	cfg.PlaybookDir = cmp.Or(o.BaseDir, cfg.PlaybookDir)
	cfg.Helper = cmp.Or(o.Helper, cfg.Helper)
	cfg.Forks = cmp.Or(o.Forks, cfg.Forks)
	cfg.Timeout = cmp.Or(o.Timeout, cfg.Timeout)
	cfg.Transport = cmp.Or(o.Transport, cfg.Transport)
	cfg.RemoteUser = cmp.Or(o.User, cfg.RemoteUser)
	cfg.RemotePort = cmp.Or(o.Port, cfg.RemotePort)
	cfg.PrivateKeyFile = cmp.Or(o.KeyFile, cfg.PrivateKeyFile)
	cfg.Become = cfg.Become || o.Become
	cfg.BecomeMethod = cmp.Or(o.BecomeMethod, cfg.BecomeMethod)
	if o.BecomeUser != "" {
		cfg.SetBecomeUser(o.BecomeUser)
	}
}
