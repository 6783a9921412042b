package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// other is one of Ansible's settings that has no field in Config. Its parts are
// as in Config's tags, and kind may also be bool, int, float or list. A plugin's
// option has no name, since the config lookup does not know it by one.
type other struct{ name, keys, env, kind, fallback string }

func (o other) setting(support Support) Setting {
	return Setting{Name: o.name, Keys: splitList(o.keys), Env: splitList(o.env), Default: o.fallback, Support: support, kind: o.kind}
}

// newValue returns a pointer to a value of the setting's kind.
func (s Setting) newValue() any {
	switch s.kind {
	case "bool":
		return new(bool)
	case "int":
		return new(int)
	case "float":
		return new(float64)
	case "list", "pathspec":
		return new([]string)
	}
	return new(string)
}

// keepOther stores a setting that has no field, for the config lookup. It returns an error if the
// setting is refused.
func (l *loader) keepOther(s Setting, from source) error {
	if s.Support == Refused && !s.accepts(from.text) {
		return fmt.Errorf("%s is not supported: %s", from.label, s.Doc)
	}
	if s.Name == "" || from.text == "" && s.kind != "list" {
		return nil
	}
	l.cfg.others[s.Name] = s.newValue()
	quiet := *l // nothing acts on the value, so a fault in it is not worth a warning or an error
	_ = quiet.assign(s, from)
	return nil
}

// accepts reports whether text is a refused setting's default, or another value that asks for what
// Drover does anyway.
func (s Setting) accepts(text string) bool {
	if s.kind == "bool" {
		truth, _ := value.ToBool(text) // an invalid value is false, as in Ansible
		return truth == (s.Default == "true")
	}
	items := splitList(text)
	for i, item := range items {
		items[i] = strings.TrimPrefix(strings.TrimPrefix(item, "ansible.builtin."), "ansible.legacy.")
	}
	return slices.Equal(items, splitList(s.Default)) || len(items) > 0 && containsAll(s.Choices, items)
}

func containsAll(set, items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(set, item) })
}

// checkUnknownKeys warns of unknown keys in the file. Under [drover], one is an error.
func (l *loader) checkUnknownKeys() error {
	var problems []error
	var ignored []string
	for _, e := range l.file.entries {
		switch {
		case isKnown(e):
		case e.section == "drover":
			problems = append(problems, e.at.Errorf("[drover] has no setting named %s", e.key))
		default:
			ignored = append(ignored, fmt.Sprintf("%s (line %d)", e.key, e.at.Line))
		}
	}
	if ignored != nil {
		l.warnf("%s: these settings have no effect: %s", l.cfg.File, strings.Join(ignored, ", "))
	}
	return errors.Join(problems...)
}

func isKnown(e *entry) bool {
	if e.section == defaultSection || strings.HasPrefix(e.section, "galaxy_server.") {
		return true
	}
	name := e.section + "." + e.key
	return slices.ContainsFunc(Settings(), func(s Setting) bool { return slices.Contains(s.Keys, name) })
}
