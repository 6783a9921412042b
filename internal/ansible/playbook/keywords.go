package playbook

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Setting is a keyword's value as it was written. A nil *Setting is not set.
type Setting struct {
	Value any
	Name  string
	At    value.Position
	// Outer is the setting that this one hides, which counts if Value is `omit`.
	Outer *Setting
}

// Keywords are those that pass from a play through roles and blocks to tasks.
type Keywords struct {
	// These add up, outermost first.
	When           []Condition
	Tags           []any
	Environment    []*Setting
	ModuleDefaults []*Setting
	// Collections are searched for short names, innermost first.
	Collections []string

	Become, BecomeUser, BecomeMethod, BecomeFlags, BecomeExe *Setting
	Connection, Port, RemoteUser                             *Setting
	CheckMode, Diff, NoLog, Timeout, Throttle                *Setting
	IgnoreErrors, IgnoreUnreachable, AnyErrorsFatal          *Setting
	RunOnce, DelegateTo, DelegateFacts, Notify               *Setting
}

func (k *Keywords) setting(name string) **Setting {
	switch name {
	case "become":
		return &k.Become
	case "become_user":
		return &k.BecomeUser
	case "become_method":
		return &k.BecomeMethod
	case "become_flags":
		return &k.BecomeFlags
	case "become_exe":
		return &k.BecomeExe
	case "connection":
		return &k.Connection
	case "port":
		return &k.Port
	case "remote_user":
		return &k.RemoteUser
	case "check_mode":
		return &k.CheckMode
	case "diff":
		return &k.Diff
	case "no_log":
		return &k.NoLog
	case "timeout":
		return &k.Timeout
	case "throttle":
		return &k.Throttle
	case "ignore_errors":
		return &k.IgnoreErrors
	case "ignore_unreachable":
		return &k.IgnoreUnreachable
	case "any_errors_fatal":
		return &k.AnyErrorsFatal
	case "run_once":
		return &k.RunOnce
	case "delegate_to":
		return &k.DelegateTo
	case "delegate_facts":
		return &k.DelegateFacts
	case "notify":
		return &k.Notify
	}
	return nil
}

// entry is one key of a play, role, block or task.
type entry struct {
	name  string
	value any
	at    value.Position
}

func entriesOf(d *value.Dict) []entry {
	entries := make([]entry, 0, d.Len())
	for name, v := range d.Fields() {
		entries = append(entries, entry{name, v, d.PositionOf(name)})
	}
	return entries
}

// over returns the entry as a setting that hides outer.
func (e entry) over(outer *Setting) *Setting {
	if e.value == nil {
		return outer
	}
	return &Setting{Value: e.value, Name: e.name, At: e.at, Outer: outer}
}

func (e entry) errorf(format string, args ...any) error {
	return e.at.Errorf("%s: %s", e.name, fmt.Sprintf(format, args...))
}

func (e entry) conditions() []Condition {
	var conditions []Condition
	for _, v := range listOf(e.value) {
		conditions = append(conditions, Condition{v, e.at})
	}
	return conditions
}

func (e entry) strings() []string {
	var texts []string
	for _, v := range listOf(e.value) {
		texts = append(texts, value.Str(v))
	}
	return texts
}

// variables reads `vars`. A list of dicts is how older playbooks wrote it.
func (e entry) variables() (*value.Dict, error) {
	if d, ok := e.value.(*value.Dict); ok {
		return d, checkNames(d)
	}
	merged := value.NewDict(0)
	for _, item := range listOf(e.value) {
		d, ok := item.(*value.Dict)
		if !ok {
			return nil, e.errorf("must be a dictionary of variables, and is a %s", value.TypeName(e.value))
		}
		for _, variable := range entriesOf(d) {
			merged.SetAt(variable.name, variable.value, variable.at)
		}
	}
	return merged, checkNames(merged)
}

func checkNames(variables *value.Dict) error {
	for name := range variables.Fields() {
		if err := value.CheckVariableName(name); err != nil {
			return variables.PositionOf(name).Errorf("%w", err)
		}
	}
	return nil
}

// listOf reads a keyword that takes one value or a list of them.
func listOf(v any) []any {
	if v == nil {
		return nil
	}
	return value.AsList(v)
}

// inherit applies e to f if it is a keyword that tasks inherit, and reports whether it was.
func (l *Loader) inherit(f *Frame, e entry) (bool, error) {
	switch e.name {
	case "when":
		f.When = extend(f.When, e.conditions()...)
	case "tags":
		f.Tags = extend(f.Tags, tagsOf(e.value)...)
	case "environment":
		if e.value != nil {
			f.Environment = extend(f.Environment, e.over(nil))
		}
	case "module_defaults":
		if e.value != nil {
			f.ModuleDefaults = extend(f.ModuleDefaults, e.over(nil))
		}
	case "collections":
		f.Collections = slices.Concat(e.strings(), f.Collections)
	case "vars":
		variables, err := e.variables()
		f.Vars = extend(f.Vars, variables)
		return true, err
	case "sudo", "sudo_user":
		modern := strings.Replace(e.name, "sudo", "become", 1)
		l.deprecated(e.at, "%s is an early spelling: write %s", e.name, modern)
		return l.inherit(f, entry{modern, e.value, e.at})
	case "debugger":
		if e.value != nil && value.Str(e.value) != "never" {
			return true, e.errorf("the task debugger is not supported: remove the keyword, and use --step or --resume")
		}
	default:
		setting := f.setting(e.name)
		if setting == nil {
			return false, nil
		}
		*setting = e.over(*setting)
	}
	return true, nil
}

func tagsOf(v any) []any {
	text, ok := v.(string)
	if !ok {
		return listOf(v)
	}
	var tags []any
	for tag := range strings.SplitSeq(text, ",") {
		tags = append(tags, strings.TrimSpace(tag))
	}
	return tags
}
