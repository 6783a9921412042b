package module

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// Spec describes a module.
type Spec struct {
	Name    string
	Aliases []string // other short or fully qualified names
	Summary string   // one line
	Kind    Kind
	// FreeForm marks a module whose argument is a command line, found under RawParams.
	FreeForm bool
	// IgnoresUnknown marks a module of Ansible's that does not look at options it lacks. They warn.
	IgnoresUnknown bool
	// Lacks names the arguments that Salt has for a state, and Drover does not.
	Lacks []string
	// NoCheckMode makes a dry run skip the module rather than call it.
	NoCheckMode bool
	// Positional names the parameters that may be given without a name, in
	// order. It is how Salt's functions are called.
	Positional []string
	// Private keeps the result out of the job history: only the live caller sees it.
	Private bool

	// Effect says what repeating a call would do. A resumed run uses it to decide what to repeat.
	Effect Effect
	// Batchable marks a module that makes one call and sets no fact, so that a loop's items can be
	// sent in one request.
	Batchable bool
	// MindsProcesses says which calls could be disturbed by an idle helper process of another user:
	// userdel, for one, refuses to remove a user who has a process.
	MindsProcesses When
	// HalfOf names the modules that call this one to do their work on the host. Permission for one of
	// them covers it.
	HalfOf []string
	// Agent is set for a function that works on an agent's own state, rather than on its host.
	Agent AgentUse
	// NeedsRoots marks a function that reads file_roots or the pillar. For a host that has no agent, the controller supplies them.
	NeedsRoots bool
	// RunsStates marks a function whose result so far is still reported if it is cancelled.
	RunsStates bool
	// RunsAnything marks a function whose arguments are states, and CodeArg names an argument that
	// is rendered into them. Either lets the caller run any command, so a pattern does not permit it.
	RunsAnything bool
	CodeArg      string

	// These tell the controller what to do for a task.
	// VariableArg is an argument that a variable of the host supplies, unless the task gives it.
	VariableArg VariableArg
	// UsesShell marks a module whose `executable` defaults to the host's shell.
	UsesShell bool
	// Backend is set for a generic module, such as package, that delegates to one of several.
	Backend Backend
	// GathersFacts marks the module that runs before any fact is defined.
	GathersFacts bool
}

// AgentUse says how an agent treats one of the functions that are about itself.
type AgentUse uint8

// The flags of AgentUse.
const (
	// AboutAgent runs as the agent's own user, whatever sudo_user says. Each of the others implies it.
	AboutAgent AgentUse = 1 << iota
	// InDaemon needs state that only the daemon has, so `drover call` forwards it there.
	InDaemon
	// ForDevices marks a function that reveals nothing about the machine, so a proxy may answer it for its device.
	ForDevices
)

// ForAgent sets Agent for some functions, and returns them.
func ForAgent(use AgentUse, functions []*Module) []*Module {
	for _, m := range functions {
		m.Agent = use | AboutAgent
	}
	return functions
}

// VariableArg names an argument, and the variable that supplies it.
type VariableArg struct{ Name, Variable string }

// Backend is the fact whose value names the module to run in place of a generic one, such as apt for package.
type Backend string

// The backends.
const (
	PackageManager Backend = "pkg_mgr"
	ServiceManager Backend = "service_mgr"
)

// Kind says whose conventions a module follows, in its arguments and its result.
type Kind int

// The kinds.
const (
	AnsibleModule Kind = iota
	SaltFunction
	SaltState
)

// Effect classes modules by what a second call does.
type Effect int

// The effects.
const (
	// Converges changes nothing the second time, but may undo what a later task has done.
	Converges Effect = iota
	// Reads only looks at the host.
	Reads
	// Ensures looks at something or keeps it as it should be, unless its state removes or replaces that.
	Ensures
	// Restarts is Ensures, unless its state restarts or reloads a service.
	Restarts
	// Requests is Ensures, unless its HTTP method may change something.
	Requests
	// RunsCommand does what it is told each time, unless creates or removes guards it.
	RunsCommand
	// Acts does its work each time, without looking first.
	Acts
)

// When selects some of a module's calls.
type When int

// The values of When.
const (
	Never When = iota
	Always
	// WhenRemoving is for a package manager, because a package's removal scripts may delete its user.
	WhenRemoving
)

// Holds reports whether w selects a call with these arguments.
func (w When) Holds(args *value.Dict) bool {
	if w == WhenRemoving {
		return args.Has("upgrade") || !slices.Contains([]string{"", "present", "installed"}, args.Text("state"))
	}
	return w == Always
}

// MindingProcesses sets MindsProcesses for all the calls of some modules, and returns them.
func MindingProcesses(modules []*Module) []*Module {
	for _, m := range modules {
		m.MindsProcesses = Always
	}
	return modules
}

// NeedingRoots sets NeedsRoots for some functions, and returns them.
func NeedingRoots(functions ...*Module) []*Module {
	for _, m := range functions {
		m.NeedsRoots = true
	}
	return functions
}

// IsFunction reports whether m is one of Salt's functions. m may be nil.
func (m *Module) IsFunction() bool { return m != nil && m.Kind == SaltFunction }
