package playbook

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
)

// NewTask returns a task that is not part of a playbook. args is a *value.Dict, the text of key=value
// arguments, or nil.
func NewTask(frame Frame, name, args any, at value.Position) (*Task, error) {
	task := &Task{Frame: frame, At: at, Module: name}
	return task, task.setArgs(entry{value.Str(name), args, at})
}

// ShortModule returns the module's name without Ansible's own collection.
func (t *Task) ShortModule() string { return module.ShortName(value.Str(t.Module)) }

// Args returns the task's unevaluated arguments. name is the evaluated Module. Callers must not change the result.
func (t *Task) Args(name string) (*value.Dict, error) {
	if t.argText == nil {
		return t.args, nil
	}
	return words.ParseArgs(*t.argText, takesCommandLine(name), t.At)
}

// Describe returns the task in the form of the variable ansible_failed_task. name is its evaluated name.
func (t *Task) Describe(name string) *value.Dict {
	if t.Name == nil {
		name = ""
	}
	described := t.Source.Clone()
	described.Delete(value.Str(t.Module))
	described.Update(value.DictOf("name", name, "action", value.Str(t.Module), "args", t.args.Clone(), "tags", t.Tags))
	return asWritten(described).(*value.Dict)
}

// asWritten replaces templates by their text.
func asWritten(v any) any {
	switch v := v.(type) {
	case value.Deferred:
		return v.Source()
	case *value.Dict:
		written := value.NewDict(v.Len())
		for key, item := range v.All() {
			written.Set(asWritten(key), asWritten(item))
		}
		return written
	case *value.List:
		written := value.NewList()
		for _, item := range v.Items {
			written.Append(asWritten(item))
		}
		return written
	}
	return v
}

// takesCommandLine reports whether key=value in a module's text is part of a command. It decides by
// name, because a task is parsed before its module is found, and the module may be the user's own.
func takesCommandLine(name string) bool {
	return slices.Contains([]string{"command", "shell", "raw", "script"}, module.ShortName(name))
}

func (t *Task) setAction(e entry) error {
	if e.name != "action" && e.name != "local_action" {
		t.Module = e.name
		return t.setArgs(e)
	}
	if e.name == "local_action" {
		if t.Source.Has("delegate_to") {
			return e.errorf("cannot be used with delegate_to")
		}
		t.DelegateTo = entry{e.name, "localhost", e.at}.over(t.DelegateTo)
	}
	named, isDict := e.value.(*value.Dict)
	if !isDict {
		return t.setCommandLine(e)
	}
	if !named.Has("module") {
		return e.errorf("needs the key `module`")
	}
	if err := t.setCommandLine(entry{e.name, named.Get("module"), e.at}); err != nil {
		return err
	}
	args, err := t.Args("")
	if err != nil {
		return err
	}
	t.args = args.Clone()
	t.argText = nil
	t.args.Update(named)
	t.args.Delete("module")
	if inner, ok := t.args.Get("args").(*value.Dict); ok {
		t.args.Delete("args")
		t.args.Update(inner)
	} else if whole, ok := t.args.Get("args").(*value.Template); ok && t.args.Len() == 1 && t.ExtraArgs == nil {
		t.args.Delete("args")
		t.ExtraArgs = whole
	}
	return nil
}

// setCommandLine reads "MODULE ARGUMENTS", where the module may be a template.
func (t *Task) setCommandLine(e entry) error {
	text := strings.TrimSpace(value.Str(e.value))
	end := 0
	for depth := 0; end < len(text) && (depth > 0 || !strings.ContainsRune(" \t\n", rune(text[end]))); end++ {
		if strings.HasPrefix(text[end:], "{{") {
			depth++
		} else if strings.HasPrefix(text[end:], "}}") {
			depth--
		}
	}
	if e.value == nil || end == 0 {
		return e.errorf("names no module")
	}
	t.Module = value.Authored(text[:end], e.at)
	return t.setArgs(entry{e.name, value.Authored(strings.TrimSpace(text[end:]), e.at), e.at})
}

func (t *Task) setArgs(e entry) (err error) {
	switch args := e.value.(type) {
	case nil:
	case *value.Dict:
		t.args = args
	case *value.Encrypted:
		t.args = value.DictOf(module.RawParams, args)
	case string, *value.Template:
		text := value.Str(args)
		name, known := t.Module.(string)
		_, isTemplate := args.(*value.Template)
		if _, looksLikeOne := value.Authored(text, e.at).(*value.Template); looksLikeOne && !isTemplate { // !unsafe
			t.args, err = literalArgs(text, name, e.at)
		} else if known {
			t.args, err = words.ParseArgs(text, takesCommandLine(name), e.at)
		} else {
			t.argText = &text
		}
	default:
		return e.errorf("arguments must be a dictionary or text, and these are a %s: put quotes around them", value.TypeName(args))
	}
	return err
}

// literalArgs parses text that is not a template, even if it has braces.
func literalArgs(text, name string, at value.Position) (*value.Dict, error) {
	args, err := words.ParseArgs(text, takesCommandLine(name), at)
	for key, v := range args.All() {
		args.Set(value.Str(key), value.Str(v))
	}
	return args, err
}
