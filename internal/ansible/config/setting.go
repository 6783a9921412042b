package config

import (
	"reflect"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
)

// Support is what Drover does about a setting.
type Support int

const (
	// Works marks the settings that take effect, which are the fields of Config.
	Works Support = iota
	// Harmless settings are accepted, and have no effect.
	Harmless
	// Refused settings are an error unless they have their default, or one of their Choices.
	Refused
)

// Setting describes one of Ansible's settings, or of Drover's own.
type Setting struct {
	Name    string   // empty for one that Get does not reveal, such as a secret
	Keys    []string // in ansible.cfg, as SECTION.KEY
	Env     []string
	Default string
	Choices []string
	Support Support
	Doc     string // for a refused one, what to do instead

	kind  string
	field int
}

// Settings lists every setting: first those that work, in the order of Config's fields.
// Callers must not change the result.
var Settings = sync.OnceValue(func() []Setting {
	var all []Setting
	fields := reflect.TypeFor[Config]()
	for i := range fields.NumField() {
		tag := fields.Field(i).Tag
		if tag == "" {
			continue
		}
		all = append(all, Setting{
			Name:    tag.Get("name"),
			Keys:    splitList(tag.Get("ini")),
			Env:     splitList(tag.Get("env")),
			Default: tag.Get("default"),
			Choices: splitList(tag.Get("choices")),
			Doc:     tag.Get("doc"),
			kind:    tag.Get("kind"),
			field:   i,
		})
	}
	for _, o := range harmless {
		all = append(all, o.setting(Harmless))
	}
	for _, r := range refused {
		s := r.setting(Refused)
		s.Choices = splitList(r.accepted)
		s.Doc = r.instead
		all = append(all, s)
	}
	return all
})

// in returns a pointer to the setting's value in c, or nil.
func (s Setting) in(c *Config) any {
	if s.Support != Works {
		return c.others[s.Name]
	}
	return reflect.ValueOf(c).Elem().Field(s.field).Addr().Interface()
}

// Get returns a setting by Ansible's name for it, such as DEFAULT_FORKS, or by
// the name of a plugin's option, such as remote_tmp. One with no value is nil.
func (c *Config) Get(name string) (v any, found bool) {
	if name == "CONFIG_FILE" {
		return textOrNil(c.File), true
	}
	for _, s := range Settings() {
		if s.Name != "" && (s.Name == name || s.Name == "DEFAULT_"+strings.ToUpper(name)) {
			return c.get(s), true
		}
	}
	return nil, false
}

func (c *Config) get(s Setting) any {
	switch field := s.in(c).(type) {
	case nil:
		return nil
	case *string:
		return textOrNil(*field)
	case *time.Duration:
		return int64(*field / time.Second)
	case *int:
		if field == &c.RemotePort && *field == 0 {
			return nil
		}
	}
	return value.From(s.in(c))
}

func textOrNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Origin says where the named setting was set: "FILE:LINE", the name of an
// environment variable, or "" if it has its default.
func (c *Config) Origin(name string) string { return c.origins[name] }

// AnsibleOrigin is Origin as the config lookup shows it: the file, "env: NAME" or "default".
func (c *Config) AnsibleOrigin(name string) string {
	switch origin := c.Origin(name); {
	case origin == "":
		return "default"
	case strings.Contains(origin, ":"):
		return c.File
	default:
		return "env: " + origin
	}
}
