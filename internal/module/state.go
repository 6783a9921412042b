package module

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// State makes one of Salt's states. A is tagged as for any module, and has the argument `name`. An argument that
// A lacks is ignored, since real trees rely on that; see Lacking for those that must not be.
//
// The one function serves a dry run too. An error fails the state, and becomes its comment. The result beside an
// error may be nil, or hold the changes that were made before it.
//
// A state MODULE.mod_watch, if there is one, is what `watch` and `listen` call. It gets the watcher's arguments,
// and its function as `sfun`.
func State[A any](name, summary string, run func(context.Context, *Call, *A) (*StateResult, error)) *Module {
	return define(Spec{Name: name, Summary: summary, Kind: SaltState, IgnoresUnknown: true}, run)
}

// Lacking names, with spaces between, the arguments that Salt has and this state does not. Giving one is an error.
func (m *Module) Lacking(arguments string) *Module {
	m.Lacks = strings.Fields(arguments)
	return m
}

// Verdict is a state's `result`.
type Verdict int

// The verdicts, which Salt writes as True, False and None.
const (
	Succeeded Verdict = iota
	Failed
	// Pending is for a dry run of a state that would change something.
	Pending
)

// StateResult is what became of a state.
type StateResult struct {
	Verdict Verdict
	// Changes have Salt's shape. Requisites such as onchanges go by whether there are any. It may be nil.
	Changes *value.Dict
	Comment string
	// SkipWatch keeps mod_watch from being called.
	SkipWatch bool
	Warnings  []string
}

// Unchanged is the result of a state that found the host as it should be.
func Unchanged(format string, args ...any) *StateResult {
	return &StateResult{Comment: fmt.Sprintf(format, args...)}
}

// WouldChange is the result of a dry run for which Salt gives only a comment, and no changes.
func WouldChange(format string, args ...any) *StateResult {
	return &StateResult{Verdict: Pending, Comment: fmt.Sprintf(format, args...)}
}

// Changes is the result of a state that has made changes, with the comment done, or in a dry run would, with the comment pending.
func (c *Call) Changes(changes *value.Dict, done, pending string) *StateResult {
	if c.Check {
		return &StateResult{Verdict: Pending, Changes: changes, Comment: pending}
	}
	return &StateResult{Changes: changes, Comment: done}
}

// Declared is one state as its tree declares it.
type Declared struct {
	Module, Function, ID, Name string
	// SLS and Env say where. Env is that of its salt:// addresses too.
	SLS, Env string
	// Args has every argument, requisites and all. It is shared: do not change it.
	Args *value.Dict
}

// StateCall is what a state knows of its run.
type StateCall struct {
	*Declared
	// RequiredFiles are the states that it requires or watches as files. Their names are paths that `clean` keeps.
	RequiredFiles []*Declared
	// Triggers are the states that it watches and that have changed.
	Triggers []*Declared
	// Memory lasts for the run, and is for what states tell later ones. Key it by a type of your own.
	Memory *sync.Map
}

type environmentKey struct{}

// SetEnvironment gives the rest of the run another environment.
func (s *StateCall) SetEnvironment(env process.Environment) { s.Memory.Store(environmentKey{}, env) }

// Environment returns what an earlier state has set, or else inherited.
func (s *StateCall) Environment(inherited process.Environment) process.Environment {
	if env, isSet := s.Memory.Load(environmentKey{}); isSet {
		return env.(process.Environment)
	}
	return inherited
}

// CheckLacking returns an error if args has one that Salt knows and the state lacks.
func (m *Module) CheckLacking(args *value.Dict) error {
	for _, name := range m.Lacks {
		if value.Truthy(args.Get(name)) {
			return args.PositionOf(name).Errorf("Drover's %s does not have Salt's argument %s: see docs/salt/differences.md", m.Name, name)
		}
	}
	return nil
}

// RunState runs a state. call.State must be set. The result is never nil.
func (m *Module) RunState(ctx context.Context, call *Call, args *value.Dict) *StateResult {
	call.given = args
	err := m.CheckLacking(args)
	var typed any
	if err == nil {
		typed, err = m.run(ctx, call, m.asSaltReads(args))
	}
	result, _ := typed.(*StateResult)
	if result == nil {
		result = &StateResult{}
	}
	if err != nil {
		result.Verdict, result.Comment = Failed, err.Error()
	}
	result.Warnings = append(result.Warnings, call.warnings...)
	return result
}

// asSaltReads converts the arguments that Ansible's rules would misread: to Salt, text is never
// a list with commas, and any value is true or false.
func (m *Module) asSaltReads(args *value.Dict) *value.Dict {
	converted := args.Clone()
	for name, v := range args.Fields() {
		p := m.Param(name)
		if p == nil || v == nil {
			continue
		}
		if _, isList := value.Items(v); !isList && strings.HasPrefix(p.Type, "list") {
			converted.Set(name, value.NewList(v))
		}
		if _, err := value.ToBool(v); err != nil && p.Type == "bool" {
			converted.Set(name, value.Truthy(v) && v != "None")
		}
	}
	return converted
}

// Declares reports whether the module has a parameter of that very name.
func (m *Module) Declares(name string) bool {
	p := m.Param(name)
	return p != nil && p.Name != OtherParams
}
