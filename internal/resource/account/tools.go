package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// command is a tool with its options, and the changes that running it makes. As with resource.Argv,
// its methods are not inlined, to keep the program small.
type command struct {
	argv    []string
	changes resource.Changes
}

func newCommand(argv ...string) *command { return &command{argv: argv} }

func (c *command) options() []string { return c.argv[1:] }

//go:noinline
func (c *command) flag(given bool, words ...string) {
	if given {
		c.argv = append(c.argv, words...)
	}
}

//go:noinline
func (c *command) text(flag string, text *string) {
	if text != nil {
		c.argv = append(c.argv, flag, *text)
	}
}

//go:noinline
func (c *command) number(flag string, n *int) {
	if n != nil {
		c.argv = append(c.argv, flag, strconv.Itoa(*n))
	}
}

// override overrides a number in login.defs.
func (c *command) override(name string, n *int) {
	if n != nil {
		c.argv = append(c.argv, "-K", fmt.Sprintf("%s=%d", name, *n))
	}
}

// makes notes a change that the command makes. Its subject is filled in when it is run.
func (c *command) makes(property resource.Property, old, wanted any) {
	c.changes = append(c.changes, resource.Change{Property: property, Old: old, New: wanted})
}

// set adds the option that changes a property, unless that is as wanted.
func set[T int | string](c *command, flag string, property resource.Property, old T, wanted *T) {
	if differs(wanted, old) {
		c.flag(true, flag, fmt.Sprint(*wanted))
		c.makes(property, old, *wanted)
	}
}

// differs reports whether wanted is set, and is not equal to now.
func differs[T comparable](wanted *T, now T) bool { return wanted != nil && *wanted != now }

// shadowCommand begins a command for one of shadow's tools, or libuser's twin of it.
func (a *Accounts) shadowCommand(name string) *command {
	if a.local {
		return newCommand("l" + name)
	}
	return newCommand(name)
}

// onlyBusyBox reports whether the host lacks one of shadow's tools, and has BusyBox's instead.
func (a *Accounts) onlyBusyBox(tool string) bool {
	return !a.local && !a.host.Has(tool) && a.host.Has("adduser")
}

// editor changes one user or group, and gathers the changes.
type editor struct {
	*Accounts
	name    string
	changes resource.Changes
}

// run runs a command on the user or group, unless this is a dry run.
func (e *editor) run(ctx context.Context, c *command) error { return e.runOn(ctx, c, e.name) }

// runOn puts the names after a "--", so that none can pass for an option.
func (e *editor) runOn(ctx context.Context, c *command, names ...string) error {
	return e.feed(ctx, &command{slices.Concat(c.argv, []string{"--"}, names), c.changes}, "")
}

func (e *editor) feed(ctx context.Context, c *command, input string) error {
	if !e.host.Check {
		output, err := runTool(ctx, e.host, c.argv, input)
		e.Output.ExitCode = output.ExitCode
		if err != nil {
			return err
		}
		e.Output.Stdout += output.Stdout
		e.Output.Stderr += output.Stderr
	}
	for _, change := range c.changes {
		change.Subject = e.name
		e.changes = append(e.changes, change)
	}
	return nil
}

// runTool runs a tool. If it does not exit with 0, the error is what it printed.
func runTool(ctx context.Context, h resource.Host, argv []string, input string) (process.Output, error) {
	path, err := h.FindTool(argv[0])
	if err != nil {
		return process.Output{}, err
	}
	// With no display and no askpass program, ssh-keygen reads a passphrase from its input.
	env := h.Env.With("LC_ALL=C", "LANGUAGE=C", "DISPLAY=", "SSH_ASKPASS_REQUIRE=never")
	output, err := process.Run(ctx, process.Command{Argv: argv, Path: path, Env: env, Stdin: strings.NewReader(input)})
	if err != nil {
		return process.Output{}, err
	}
	if output.ExitCode != 0 {
		return output, errors.New(cmp.Or(output.Stderr, output.Stdout, fmt.Sprintf("%s exited with %d", argv[0], output.ExitCode)))
	}
	return output, nil
}
