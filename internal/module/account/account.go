// Package account holds the modules that manage users and groups on Linux. They
// read the account files themselves, and run the system's tools only to change them.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

// Modules returns the package's modules.
func Modules() []*module.Module { return database("/etc").modules() }

// database is the folder that holds passwd, group and shadow.
type database string

func (db database) modules() []*module.Module {
	return append(module.MindingProcesses(db.saltFunctions()),
		module.Define(module.Spec{
			Name: "user", Summary: "Manage a user account.",
			Effect: module.Ensures, Batchable: true, MindsProcesses: module.Always,
		}, db.runUser),
		module.Define(module.Spec{
			Name: "group", Summary: "Manage a group.",
			Effect: module.Ensures, Batchable: true,
		}, db.runGroup),
	)
}

// entries returns the fields of each line of a file, or none if it cannot be read.
func (db database) entries(file string) (entries [][]string) {
	content, _ := os.ReadFile(filepath.Join(string(db), file))
	for line := range strings.Lines(string(content)) {
		entries = append(entries, strings.Split(strings.TrimSuffix(line, "\n"), ":"))
	}
	return entries
}

func (db database) entry(file, name string) []string {
	for _, fields := range db.entries(file) {
		if fields[0] == name {
			return fields
		}
	}
	return nil
}

// groupsOf returns the local groups that list a user as a member.
func (db database) groupsOf(user string) (names []string) {
	for _, fields := range db.entries("group") {
		if len(fields) > 3 && slices.Contains(strings.Split(fields[3], ","), user) {
			names = append(names, fields[0])
		}
	}
	return names
}

// setting returns a value of login.defs, or "".
func (db database) setting(name string) (text string) {
	for _, line := range db.entries("login.defs") {
		if words := strings.Fields(line[0]); len(words) > 1 && words[0] == name {
			text = words[1]
		}
	}
	return text
}

// findGroup looks a group up by number or name.
func findGroup(name string) (*passwd.Group, error) {
	var group *passwd.Group
	if gid, err := strconv.Atoi(name); err == nil {
		group = passwd.GroupByID(gid)
	}
	if group == nil {
		group = passwd.GroupByName(name)
	}
	if group == nil {
		return nil, fmt.Errorf("Group %s does not exist", name)
	}
	return group, nil
}

// command is a tool's name and options. The names that it acts on come after a
// "--", so that none can pass for an option. As with resource.Argv, its methods are
// kept out of line for the sake of the program's size.
type command []string

//go:noinline
func (c *command) flag(given bool, flag string) {
	if given {
		*c = append(*c, flag)
	}
}

//go:noinline
func (c *command) text(flag string, text *string) {
	if text != nil {
		*c = append(*c, flag, *text)
	}
}

//go:noinline
func (c *command) number(flag string, n *int) {
	if n != nil {
		*c = append(*c, flag, strconv.Itoa(*n))
	}
}

// override overrides a number in login.defs.
func (c *command) override(name string, n *int) {
	if n != nil {
		*c = append(*c, "-K", fmt.Sprintf("%s=%d", name, *n))
	}
}

// unlessEqual returns wanted, or nil if that is how things are.
func unlessEqual[T comparable](wanted *T, now T) *T {
	if wanted != nil && *wanted == now {
		return nil
	}
	return wanted
}

// outcome is the part of a result that tells of the tools that were run.
type outcome struct {
	module.Result
	RC     int    `json:"rc,omitempty"`
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// tools runs the programs that change accounts.
type tools struct {
	call *module.Call
	// local asks for libuser's tools, which pass over any directory service.
	local   bool
	outcome *outcome
}

func newTools(call *module.Call, local bool, outcome *outcome) (*tools, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("users and groups are managed only on Linux, not on %s: run the system's own tool with the command module", runtime.GOOS)
	}
	return &tools{call, local, outcome}, nil
}

// command begins a command for one of shadow's tools, or libuser's twin of it.
func (t *tools) command(name string) command {
	if t.local {
		return command{"l" + name}
	}
	return command{name}
}

// onlyBusyBox reports whether the host lacks one of shadow's tools, and has BusyBox's instead.
func (t *tools) onlyBusyBox(tool string) bool {
	_, noShadow := t.call.FindTool(tool)
	_, noBusyBox := t.call.FindTool("adduser")
	return !t.local && noShadow != nil && noBusyBox == nil
}

// run runs a command on some names, unless this is a dry run.
func (t *tools) run(ctx context.Context, c command, names ...string) error {
	return t.feed(ctx, slices.Concat(c, command{"--"}, names), "")
}

func (t *tools) feed(ctx context.Context, argv command, input string) error {
	if t.call.Check {
		t.outcome.Changed = true
		return nil
	}
	path, err := t.call.FindTool(argv[0])
	if err != nil {
		return err
	}
	// Without a way to ask, ssh-keygen reads a passphrase from its input.
	env := t.call.Env.With("LC_ALL=C", "LANGUAGE=C", "DISPLAY=", "SSH_ASKPASS_REQUIRE=never")
	output, err := process.Run(ctx, process.Command{Argv: argv, Path: path, Env: env, Stdin: strings.NewReader(input)})
	if err != nil {
		return err
	}
	if t.outcome.RC = output.ExitCode; output.ExitCode != 0 {
		return errors.New(cmp.Or(output.Stderr, output.Stdout, fmt.Sprintf("%s exited with %d", argv[0], output.ExitCode)))
	}
	t.outcome.Changed = true
	t.outcome.Stdout += output.Stdout
	t.outcome.Stderr += output.Stderr
	return nil
}

func beyondBusyBox(what string) error {
	return fmt.Errorf("BusyBox's tools cannot %s: install the shadow package", what)
}
