package playbook

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

func (l *Loader) tasks(list entry, frame Frame, found *gathered) ([]*Task, error) {
	items, ok := value.Items(list.value)
	if !ok && list.value != nil {
		return nil, list.errorf("must be a list of tasks, each beginning with `- `, and is a %s", value.TypeName(list.value))
	}
	tasks := make([]*Task, 0, len(items))
	for _, item := range items {
		source, ok := item.(*value.Dict)
		if !ok {
			return nil, list.errorf("a task must be a dictionary, and this is %s", value.Repr(item))
		}
		l.taskCount++
		if l.taskCount > MaxTasks {
			return nil, limitError{list.errorf("imports come to more than %d tasks", MaxTasks)}
		}
		load := l.task
		if source.Has("block") || source.Has("rescue") || source.Has("always") {
			load = l.block
		}
		task, err := load(source, frame, found)
		if l.leftOut(source.Position(), err) {
			continue
		} else if err != nil {
			return nil, err
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}

func (l *Loader) block(source *value.Dict, frame Frame, found *gathered) (*Task, error) {
	task := &Task{Frame: frame, At: source.Position(), Name: source.Get("name"), Block: &Block{}}
	sections := map[string]*[]*Task{"block": &task.Block.Tasks, "rescue": &task.Block.Rescue, "always": &task.Block.Always}
	entries := entriesOf(source)
	for _, e := range entries {
		if sections[e.name] != nil || e.name == "name" {
			continue
		}
		if known, err := l.inherit(&task.Frame, e); err != nil {
			return nil, err
		} else if !known {
			return nil, e.at.Errorf("'%s' is not a valid attribute for a Block", e.name)
		}
	}
	if !source.Has("block") {
		return nil, task.At.Errorf("'rescue' and 'always' cannot be used without 'block'")
	}
	for _, e := range entries {
		if into := sections[e.name]; into != nil {
			var err error
			*into, err = l.tasks(e, task.Frame, found)
			if err != nil {
				return nil, err
			}
		}
	}
	return task, nil
}

func (l *Loader) task(source *value.Dict, frame Frame, found *gathered) (*Task, error) {
	task := &Task{Frame: frame, At: cmp.Or(source.Position(), value.Position{File: frame.Files[len(frame.Files)-1]}), Source: source}
	var actions []entry
	for _, e := range entriesOf(source) {
		known, err := l.taskKeyword(task, e)
		if err != nil {
			return nil, err
		} else if !known {
			actions = append(actions, e)
		}
	}
	if len(actions) == 0 {
		return nil, task.At.Errorf("no module/action detected in task: add one, such as `command: ...`")
	} else if len(actions) > 1 {
		const format = "conflicting action statements: %s, %s: one of them is a misspelled keyword, or an argument that is not indented far enough"
		return nil, actions[1].at.Errorf(format, actions[0].name, actions[1].name)
	}
	if err := task.setAction(actions[0]); err != nil {
		return nil, err
	}
	if _, isDict := actions[0].value.(*value.Dict); !isDict && !l.Files.Unsafe(value.Str(actions[0].value)) {
		l.Files.Vouch(task.args) // the parts of a=1 b=2 are the operator's words too
	}
	if task.Loop != nil && task.Loop.At == (value.Position{}) { // loop_control alone
		task.Loop = nil
	}
	if source.Has("first_available_file") {
		task.useFoundFile()
	}
	return l.expand(task, frame, found)
}

func (t *Task) setting(name string) **Setting {
	switch name {
	case "retries":
		return &t.Retries
	case "delay":
		return &t.Delay
	case "async":
		return &t.Async
	case "poll":
		return &t.Poll
	}
	return nil
}

// taskKeyword applies e, and reports whether it is a keyword at all.
func (l *Loader) taskKeyword(t *Task, e entry) (known bool, err error) {
	switch setting := t.setting(e.name); {
	case setting != nil:
		*setting = e.over(nil)
	case e.name == "name":
		t.Name = e.value
	case e.name == "args":
		t.ExtraArgs = e.value
	case e.name == "register" && e.value != nil:
		t.Register = value.Str(e.value)
		if err := value.CheckVariableName(t.Register); err != nil {
			return true, e.errorf("%v", err)
		}
	case e.name == "register":
	case e.name == "changed_when":
		t.ChangedWhen = e.conditions()
	case e.name == "failed_when":
		t.FailedWhen = e.conditions()
	case e.name == "until":
		t.Until = e.conditions()
	case e.name == "listen" && t.handlers:
		t.Listen = e.strings()
	case e.name == "loop", strings.HasPrefix(e.name, "with_"):
		err = t.setLoop(strings.TrimPrefix(strings.TrimPrefix(e.name, "loop"), "with_"), e)
	case e.name == "first_available_file":
		l.deprecated(e.at, "first_available_file is an early spelling: write with_first_found, with src: \"{{ item }}\"")
		err = t.setLoop("first_found", e)
	case e.name == "loop_control":
		err = t.setLoopControl(e)
	default:
		return l.inherit(&t.Frame, e)
	}
	return true, err
}

func (t *Task) loop() *Loop {
	if t.Loop == nil {
		t.Loop = &Loop{}
	}
	return t.Loop
}

func (t *Task) setLoop(lookup string, e entry) error {
	switch loop := t.loop(); {
	case loop.At != value.Position{}:
		return e.errorf("duplicate loop in task: a task has one loop")
	case e.value == nil && lookup != "":
		return e.errorf("you must specify a value")
	case e.value != nil:
		loop.Lookup = lookup
		loop.Terms = e.value
		loop.At = e.at
	}
	return nil
}

func (t *Task) setLoopControl(control entry) error {
	source, ok := control.value.(*value.Dict)
	if !ok {
		return control.errorf("must be a dictionary written in place, though its values may be variables")
	}
	loop := t.loop()
	settings := map[string]**Setting{
		"loop_var": &loop.Var, "index_var": &loop.IndexVar, "label": &loop.Label, "pause": &loop.Pause,
		"extended": &loop.Extended, "extended_allitems": &loop.ExtendedAllItems,
	}
	for _, e := range entriesOf(source) {
		switch {
		case e.name == "break_when":
			loop.BreakWhen = e.conditions()
		case settings[e.name] != nil:
			*settings[e.name] = e.over(nil)
		default:
			return e.at.Errorf("'%s' is not a valid attribute for a LoopControl", e.name)
		}
	}
	return nil
}

// useFoundFile makes the file that first_available_file finds the task's src.
func (t *Task) useFoundFile() {
	t.args = t.args.Clone()
	t.args.Set("src", &value.Template{Text: "{{ item }}", At: t.At})
}

// checkIncludeKeywords refuses keywords that look as if they applied to the included tasks, but would not.
func checkIncludeKeywords(t *Task) error {
	allowed := []string{
		"action", "args", "collections", "debugger", "ignore_errors", "listen", "loop", "loop_control", "name",
		"no_log", "register", "run_once", "tags", "timeout", "vars", "when", value.Str(t.Module),
	}
	for _, e := range entriesOf(t.Source) {
		if !slices.Contains(allowed, e.name) && !strings.HasPrefix(e.name, "with_") {
			return e.at.Errorf("'%s' is not a valid attribute for %s: put it under `apply`, or on a block around the include", e.name, t.Module)
		}
	}
	return nil
}
