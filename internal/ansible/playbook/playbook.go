// Package playbook reads playbooks and roles into trees of tasks. Everything a
// task inherits is worked out here, once; nothing that depends on a host is
// evaluated.
package playbook

import (
	"path/filepath"
	"slices"

	"example.com/drover/internal/lang/value"
)

// Play is a list of tasks for some hosts.
type Play struct {
	// Frame is what the play's tasks start from.
	Frame
	At value.Position
	// Dir is the folder of the playbook that the play is written in.
	Dir string

	Name  any
	Hosts any

	PlayVars  *value.Dict
	VarsFiles []any // each a path, or a list of paths of which the first found counts
	Prompts   []Prompt

	GatherFacts, GatherSubset, GatherTimeout, FactPath        *Setting
	Serial, Strategy, Order, MaxFailPercentage, ForceHandlers *Setting

	// PreTasks, Tasks and PostTasks are each followed by the notified handlers.
	// Tasks begins with those of the roles.
	PreTasks, Tasks, PostTasks []*Task
	Handlers                   []*Task
	// Roles are those of `roles` and import_role, whose variables the whole play sees.
	Roles []*Role
}

// AllTasks returns the tasks of every section, handlers aside.
func (p *Play) AllTasks() []*Task { return slices.Concat(p.PreTasks, p.Tasks, p.PostTasks) }

// Prompt is an entry of vars_prompt.
type Prompt struct {
	Name, Encrypt, Salt      string
	Text, Default            any
	Private, Confirm, Unsafe bool
	SaltSize                 int64
	At                       value.Position
}

// Frame holds what a task inherits from its play, roles and blocks, together with its own keywords.
type Frame struct {
	Keywords
	Play *Play // nil for an ad-hoc call
	Role *Role // nil outside roles
	// Vars are those of the enclosing blocks and the task, outermost first.
	Vars []*value.Dict
	// Params are the variables given to the enclosing includes, outermost first.
	Params []*value.Dict
	// Files are the task files on the way here, outermost first.
	Files []string

	handlers bool // whether these are in a handlers section
}

// SearchPath returns the folders in which a task's relative paths are looked
// for, innermost role first and baseDir last.
func (f *Frame) SearchPath(baseDir string) []string {
	var path []string
	for role := f.Role; role != nil; role = role.Parent {
		path = append(path, role.Path)
	}
	if len(f.Files) > 0 {
		path = append(path, filepath.Dir(f.Files[len(f.Files)-1]))
	}
	if !slices.Contains(path, baseDir) {
		path = append(path, baseDir)
	}
	return path
}

// Task is a call of a module, or if Block is set, a group of tasks.
type Task struct {
	Frame
	At    value.Position
	Name  any
	Block *Block

	// Module is a string, or a template that gives one.
	Module any
	// ExtraArgs is the `args` keyword; the module's own arguments win over it.
	ExtraArgs any
	args      *value.Dict
	argText   *string // in place of args, while the module's name is not known

	Register                       string
	ChangedWhen, FailedWhen, Until []Condition
	Retries, Delay, Async, Poll    *Setting
	Loop                           *Loop
	Listen                         []string

	// Outer, in a dynamic include, is the frame that its tasks start from.
	Outer *Frame
	// Source is the task as it was written.
	Source *value.Dict
}

// Block is a `block`, an imported file or a role.
type Block struct {
	Tasks, Rescue, Always []*Task
	// Role is set if the block is that role's own tasks.
	Role *Role
}

// Condition is one expression of when, until, changed_when, failed_when or break_when.
type Condition struct {
	Value any
	At    value.Position
}

// Loop is `loop` or a `with_*`, and its loop_control.
type Loop struct {
	Lookup string // "" for `loop`
	Terms  any
	At     value.Position

	Var, IndexVar, Label, Pause, Extended, ExtendedAllItems *Setting
	BreakWhen                                               []Condition
}

// Walk calls visit for each task that is not a block, in the order written.
func Walk(tasks []*Task, visit func(*Task)) {
	for _, task := range tasks {
		if task.Block == nil {
			visit(task)
			continue
		}
		Walk(task.Block.Tasks, visit)
		Walk(task.Block.Rescue, visit)
		Walk(task.Block.Always, visit)
	}
}

// extend appends to a list that other frames share, without touching theirs.
func extend[T any](shared []T, more ...T) []T { return append(slices.Clip(shared), more...) }
