package report

import (
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/protocol/event"
)

// fullVerbosity is where Ansible stops leaving anything out of a result.
const fullVerbosity = 3

func isBad(r *event.Result) bool { return r.Outcome == event.Failed || r.Outcome.Lost() }

// isCommand reports whether r is best shown as what a program wrote.
func isCommand(r *event.Result) bool {
	switch r.Module {
	case "command", "shell", "raw":
		return !r.Data.Has("ansible_job_id") && !r.NoLog
	}
	return false
}

// field returns an entry as text, or "" if there is none.
func field(data *value.Dict, name string) string {
	if v := data.Get(name); v != nil {
		return value.Str(v)
	}
	return ""
}

func without(data *value.Dict, names ...string) *value.Dict {
	kept := value.NewDict(data.Len())
	for key, v := range data.All() {
		if name, _ := key.(string); !slices.Contains(names, name) && !strings.HasPrefix(name, "_ansible_") {
			kept.Set(key, v)
		}
	}
	return kept
}

// shown returns the part of a result that Ansible prints.
func (o Options) shown(r *event.Result) *value.Dict {
	data := without(r.Data, "failed", "skipped", "exception", "warnings", "deprecations")
	if o.Verbosity < fullVerbosity {
		data.Delete("invocation")
		data.Delete("diff")
	}
	if r.Module != "debug" {
		return data
	}
	if msg, found := data.Field("msg"); found {
		return value.DictOf("msg", msg)
	}
	return without(data, "changed", "skip_reason", "ansible_loop_var")
}

// dump returns what follows Ansible's "=> ".
func (o Options) dump(r *event.Result, multiline bool) string {
	data := o.shown(r)
	if !o.YAML {
		return ansibleJSON(data, multiline || r.ShowData || o.Verbosity >= fullVerbosity)
	}
	for _, name := range []string{"stdout", "stderr"} {
		if o.Verbosity < fullVerbosity && data.Has(name) && data.Has(name+"_lines") {
			data.Set(name+"_lines", "<omitted>")
		}
	}
	return "\n" + indent(dumpYAML(yaml.Style{SortKeys: true, Indent: 4, LiteralLines: true}, data), "    ")
}

func ansibleJSON(v any, multiline bool) string {
	style := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", SortKeys: true}
	if multiline {
		style.Multiline = true
		style.Indent = "    "
		style.ItemSeparator = ","
	}
	return dumpJSON(style, v)
}

// dumpJSON always gives something to read, since a report cannot decline a result.
func dumpJSON(style value.JSONStyle, v any) string {
	out, err := style.Append(nil, v)
	if err != nil && style.SortKeys {
		style.SortKeys = false // keys of mixed types have no order
		return dumpJSON(style, v)
	}
	if err != nil {
		return value.Repr(v)
	}
	return string(out)
}

func dumpYAML(style yaml.Style, v any) string {
	text, err := style.Dump(v)
	if err != nil {
		return ansibleJSON(v, true) + "\n"
	}
	return text
}
