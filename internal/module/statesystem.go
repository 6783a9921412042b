package module

import (
	"context"
	"errors"

	"example.com/drover/internal/lang/value"
)

// ErrNoStateSystem is the error of a call that needs a StateSystem, in a program that links none.
var ErrNoStateSystem = errors.New("this needs Salt's state system, which only drover-agent has")

// ErrEndlessRendering is the error of a template that renders itself, through functions such as slsutil.renderer.
var ErrEndlessRendering = errors.New("templates render one another without end")

// StateSystem renders Salt's files and runs their states. It is an interface so that
// modules need not import Jinja, which the helper for playbooks does without.
type StateSystem interface {
	// Do carries out one of the state.* functions.
	Do(ctx context.Context, call *Call, request *StateRequest) (*Return, error)
	// Running describes the runs that are going on, in Salt's words.
	Running() ([]string, error)
	// Render returns text, or data if the last of the renderers makes that.
	Render(ctx context.Context, call *Call, template Template) (any, error)
	// Matches reports whether a target means the call's host.
	Matches(ctx context.Context, call *Call, target Target) (bool, error)
}

// Target is one of Salt's targets.
type Target struct {
	Kind, Expression string
	// Delimiter and ID, if set, replace the colon and the host's own id.
	Delimiter, ID string
}

// Template is text of the operator's own, to be rendered with the host's grains, pillar and functions.
type Template struct {
	// Address says where Text is from, for errors and relative imports. It may be empty.
	Address, Text string
	// Env is the environment of file_roots that it imports from.
	Env string
	// Renderers is a pipeline, such as jinja or jinja|yaml.
	Renderers string
	// HonourShebang lets a first line such as #!yaml replace Renderers.
	HonourShebang bool
	Variables     *value.Dict
}

// RenderText runs a template through the engine that a `template` argument names.
func (c *Call) RenderText(ctx context.Context, engine string, template Template) (string, error) {
	switch {
	case c.StateSystem == nil:
		return "", ErrNoStateSystem
	case engine != "jinja":
		return "", errors.New("Specified template format " + engine + " is not supported: Drover has jinja")
	}
	template.Renderers = engine
	rendered, err := c.StateSystem.Render(ctx, c, template)
	return value.Str(rendered), err
}

// StateRequest says which states to compile, and what to do with them.
type StateRequest struct {
	// Function is the one that was called.
	Function string

	// The states are those of the first of these that is set, or else those that the top file gives the host.
	SLS      []string
	Template *Template
	High     *value.Dict
	// Top names another top file.
	Top string

	// Show asks for what was compiled. Nothing is run.
	Show StateView
	// Only, if set, is the ID to run, with its requisites.
	Only string

	StateOptions
}

// IsHighstate reports whether a top file chooses the states.
func (r *StateRequest) IsHighstate() bool {
	return len(r.SLS) == 0 && r.Template == nil && r.High == nil
}

// DisabledGrain lists what state.disable has turned off.
const DisabledGrain = "state_runs_disabled"

// DisabledStates returns the entries of DisabledGrain.
func DisabledStates(agent Agent) (names []string) {
	items, _ := value.Items(agent.Grains().Get(DisabledGrain))
	for _, item := range items {
		names = append(names, value.Str(item))
	}
	return names
}

// StateView is a step of compiling, as data.
type StateView int

// The views.
const (
	ShowTop StateView = iota + 1
	ShowHigh
	ShowLow
	ShowSLSNames
)

// StateOptions are the arguments that all the state.* functions take.
type StateOptions struct {
	Test       *bool       `arg:"test" doc:"Only say what would change."`
	Pillar     *value.Dict `arg:"pillar,escaped" doc:"Values to lay over the pillar."`
	Env        string      `arg:"saltenv" doc:"The environment of file_roots."`
	PillarEnv  string      `arg:"pillarenv" doc:"The environment of pillar_roots."`
	Exclude    any         `arg:"exclude" doc:"What to leave out: sls names with commas between, or a list of {sls: NAME} and {id: ID}."`
	Queue      *bool       `arg:"queue" doc:"Wait for a run that is going on, rather than fail. The default is the setting state_queue."`
	Concurrent bool        `arg:"concurrent" doc:"Run even beside another run."`
	FailHard   bool        `arg:"failhard" doc:"Stop at the first state that fails."`
}
