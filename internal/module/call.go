package module

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/process"
)

// Call is what a module knows of the call that it serves. Many calls share one
// process, so a module never changes the working folder, environment or umask.
type Call struct {
	Check, Diff bool
	Env         process.Environment
	// Files are what the controller offers; Receive fetches their content.
	Files   []wire.File
	Streams wire.Streams
	// Agent is nil unless the call runs in an agent.
	Agent Agent
	// Modules are those that Invoke can reach.
	Modules *Registry
	// StateSystem is nil in a program that links none.
	StateSystem StateSystem
	// State is set for a state, and for the functions that it invokes.
	State *StateCall
	// Invoked says that a template, a state or another function makes the call, rather than the operator.
	Invoked bool

	given    *value.Dict
	warnings []string
}

// Warn adds a warning to the result.
func (c *Call) Warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// Host returns the part of the call that the resource packages need.
func (c *Call) Host() resource.Host { return resource.Host{Check: c.Check, Env: c.Env, Warn: c.Warn} }

// HostAt is Host with its system files under root, which is empty but in tests.
func (c *Call) HostAt(root string) resource.Host {
	h := c.Host()
	h.Root = root
	return h
}

// FindTool returns the path of a system program, looking in the sbin folders too.
func (c *Call) FindTool(name string) (string, error) { return c.Host().FindTool(name) }

// RunTool runs a system program in the C locale, so that its output can be
// parsed. An exit code other than 0 is not an error.
func (c *Call) RunTool(ctx context.Context, argv ...string) (process.Output, error) {
	path, err := c.FindTool(argv[0])
	if err != nil {
		return process.Output{}, err
	}
	return process.Run(ctx, process.Command{Argv: argv, Path: path, Env: c.Env.With("LC_ALL=C", "LANGUAGE=C")})
}

// ExpandPath expands $NAME, ${NAME} and a leading ~ or ~user. What is not
// known stays as it is.
func (c *Call) ExpandPath(path string) string {
	return c.ExpandHome(ExpandVariables(path, c.Env.Lookup))
}

// ExpandVariables is Python's os.path.expandvars, over any environment.
func ExpandVariables(text string, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := len(rest) - len(strings.TrimLeftFunc(rest, isNameRune))
		name := rest[:end]
		if closing := strings.IndexByte(rest, '}'); strings.HasPrefix(rest, "{") && closing > 0 {
			name, end = rest[1:closing], closing+1
		}
		if content, ok := lookup(name); ok && name != "" {
			out.WriteString(content)
		} else {
			out.WriteString("$" + rest[:end])
		}
		text = rest[end:]
	}
}

func isNameRune(r rune) bool {
	return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

// ExpandHome expands only a leading ~ or ~user.
func (c *Call) ExpandHome(path string) string { return passwd.ExpandHomeIn(path, c.Env.Lookup) }
