// Package action is the controller's half of a task: reading and rendering the
// operator's files, saving fetched ones, and the modules that need no host.
package action

import (
	"context"
	"slices"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// Action is a module with a half on the controller.
type Action struct {
	// Module gives the name, and the arguments as the user writes them.
	*module.Module
	// Verbatim names arguments that reach Run as they were written, unevaluated.
	Verbatim []string
	// Once runs the action for the first host only. Every host gets that result.
	Once bool
	// Local marks an action that never uses Conn or Call's Env and Become.
	Local bool
	// Async marks an action that makes one call, which may run in the background.
	Async bool
	// Gives says what the run stores from the action's result.
	Gives Output
	// Refers says what the arguments refer to, so that `drover check` can follow it.
	Refers Reference
	// Shown, if set, reports whether the result is printed even without -v, as debug's is.
	Shown func(args *value.Dict) bool

	// Run returns the task's result. An error fails the task, unless it wraps a
	// *wire.Error, which keeps its meaning; a result beside it is kept.
	Run func(context.Context, *Request) (*value.Dict, error)
}

// Output is what a run stores from a result.
type Output int

// The outputs. A module that is not an action always gives Facts.
const (
	Facts Output = iota
	// Nothing is for an action that only prints. Facts in its result are not stored.
	Nothing
	// Variables have the precedence of registered results. IncludedVariables have a lower one.
	Variables
	IncludedVariables
	// NewHost and NewGroup are for ChangeInventory.
	NewHost
	NewGroup
	// Stats are figures for the recap.
	Stats
)

// Reference is the kind of thing that an action's arguments refer to.
type Reference int

// The references.
const (
	NoReference Reference = iota
	// Conditions are under `that`, an Expression under `var`, and a TemplateFile under `src`.
	Conditions
	Expression
	TemplateFile
	// HostVariables are the arguments themselves.
	HostVariables
	// A VarsFile or a TasksFile is under `file`, or is the free-form text.
	VarsFile
	TasksFile
	Role
)

// Request is one run of an action for one host.
type Request struct {
	Host   string // its name in the inventory
	Module string // as the task spells it
	Args   *value.Dict
	At     value.Position // of the task
	InPlay bool
	NoLog  bool
	// Call has the task's Check, Diff, Env and Become; Send fills in the rest.
	Call wire.Call
	// Conn reaches the host, connecting when it is first used.
	Conn wire.Handler
	// Live has Stdout and Stderr set if the operator is watching.
	Live wire.Streams

	Files   *loader.Loader
	Sources *Sources
	Library *python.Library
	// SearchPath is where relative sources are looked for: see loader.Find.
	SearchPath []string
	// BaseDir is the playbook's folder, to which local destinations are relative.
	BaseDir string
	Eval    *templating.Evaluator

	// Worker is the host that does the work, which under delegate_to is not Host.
	Worker *inventory.Host
	// Connection is the kind of Conn, as transport.Endpoint names it.
	Connection string
	// Delegator is set under delegate_to. It returns the request as it would be without that.
	Delegator func() (*Request, error)
	// HostVar returns a variable of Worker.
	HostVar func(name string) (v any, found bool, err error)

	Config    *config.Config
	Inventory *inventory.Inventory
	// Prompter is nil if there is no terminal.
	Prompter transport.Prompter
	Warn     func(string)
}

// Send runs a function on the host, and offers it some files.
func (r *Request) Send(ctx context.Context, function string, args *value.Dict, offers ...Offer) (*value.Dict, error) {
	call := r.Call
	call.Function, call.Args = function, args
	return r.send(ctx, &call, offers)
}

func (r *Request) send(ctx context.Context, call *wire.Call, offers []Offer) (*value.Dict, error) {
	streams := r.Live
	call.Files = manifest(offers)
	streams.Upload = uploader(offers)
	return r.Conn.Call(ctx, call, streams)
}

// Actions returns every action.
func Actions() []*Action {
	return slices.Concat(fileActions(), shellActions(), reportActions(), variableActions(), inventoryActions(),
		uploadActions(), reconnectActions())
}

// define makes an action of a function whose arguments are a struct, as
// module.Define does for the host.
func define[A, R any](spec module.Spec, a Action, run func(context.Context, *Request, *A) (R, error)) *Action {
	a.Module = module.Describe[A](spec)
	a.Run = func(ctx context.Context, r *Request) (*value.Dict, error) {
		args := new(A)
		if err := a.Decode(r.Args, args, nil); err != nil {
			return nil, err
		}
		typed, err := run(ctx, r, args)
		result, _ := value.From(typed).(*value.Dict)
		return result, err
	}
	return &a
}
