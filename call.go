package drover

import (
	"errors"
	"time"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
)

// Call is a module and its arguments.
//
// Module, Args, When and the strings in Params are Jinja templates, as in a
// playbook. Vars and Items never are, so pass text from elsewhere through those:
//
//	Call{Module: "copy", Args: "dest=/etc/motd content={{ text }}", Vars: map[string]any{"text": untrusted}}
type Call struct {
	// Module is "command" if empty.
	Module string
	// Args is a command line or key=value pairs, as `drover run -a` takes them.
	Args string
	// Params are arguments by name. One that Args also gives is taken from Args.
	Params map[string]any

	// Vars win over the inventory's variables and over facts.
	Vars map[string]any
	// When is a condition. Where it is false, the host is skipped.
	When string
	// Items, if not nil, runs the module once for each, as the variable `item`.
	Items []any
	// Register keeps each host's result for the Runner's later calls, under this name.
	Register string

	// Check changes nothing, and reports what would change. Diff adds how.
	Check, Diff bool
	Env         map[string]string
	// Timeout ends the work on a host, with every process that it started.
	Timeout time.Duration
}

// program stands for the file in errors about a Call.
var program = value.Position{File: "drover.Call"}

func (c *Call) task() (*playbook.Task, error) {
	if c.Module == "" && c.Args == "" && c.Params == nil {
		return nil, errors.New("drover: the call names no module and no command")
	}
	name := c.Module
	if name == "" {
		name = "command"
	}
	frame := playbook.Frame{Params: []*value.Dict{value.From(c.Vars).(*value.Dict)}}
	frame.CheckMode = setting("check_mode", c.Check)
	frame.Diff = setting("diff", c.Diff)
	frame.Environment = []*playbook.Setting{setting("environment", value.From(c.Env))}
	if c.Timeout > 0 {
		frame.Timeout = setting("timeout", c.Timeout.Seconds())
	}
	if c.When != "" {
		frame.When = []playbook.Condition{{Value: c.When, At: program}}
	}
	task, err := playbook.NewTask(frame, value.Authored(name, program), value.Authored(c.Args, program), program)
	if err != nil {
		return nil, err
	}
	task.ExtraArgs = authored(value.From(c.Params))
	task.Register = c.Register
	if c.Items != nil {
		task.Loop = &playbook.Loop{Terms: value.From(c.Items), At: program}
	}
	if c.Register != "" {
		err = value.CheckVariableName(c.Register)
	}
	return task, err
}

func setting(name string, v any) *playbook.Setting {
	return &playbook.Setting{Name: name, Value: v, At: program}
}

// authored makes templates of the strings in v, which must not be shared.
func authored(v any) any {
	switch v := v.(type) {
	case string:
		return value.Authored(v, program)
	case *value.List:
		items, _ := value.Items(v)
		for i, item := range items {
			items[i] = authored(item)
		}
	case *value.Dict:
		for _, key := range v.Keys() {
			item, _ := v.Lookup(key)
			v.Set(key, authored(item))
		}
	}
	return v
}
