package python

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Unloaded is a plugin of a kind that Drover does not run.
type Unloaded struct {
	Kind, Path string
	// Active is set if Ansible would use it without being asked, so that a run without it could differ.
	Active bool
}

func (u Unloaded) name() string { return strings.TrimSuffix(filepath.Base(u.Path), ".py") }

// Err says that the plugin does not run, and what to do.
func (u Unloaded) Err() error {
	return fmt.Errorf("Ansible would use this %s plugin, and Drover cannot: %s", u.Kind, howToSkip(u.name()))
}

func howToSkip(name string) string {
	return "to run without it, add " + name + " to skip_plugins under [drover] in ansible.cfg, or to DROVER_SKIP_PLUGINS"
}

// replaceable has, for each kind, the plugins whose work Drover does itself.
// A file of the same name takes their place in Ansible.
var replaceable = map[string][]string{
	"action":     {"normal"}, // the others are refused task by task
	"become":     {"sudo", "su", "doas"},
	"cache":      {"memory", "jsonfile"},
	"callback":   nil,
	"connection": {"ssh", "local"},
	"shell":      {"sh"},
	"strategy":   {"linear", "free", "host_pinned"},
	"vars":       {"host_group_vars"},
}

var (
	waitsToBeEnabled = regexp.MustCompile(`(?m)^\s+(CALLBACK_NEEDS_(ENABLED|WHITELIST)|REQUIRES_ENABLED)\s*=\s*True`)
	callbackType     = regexp.MustCompile(`(?m)^\s+CALLBACK_TYPE\s*=\s*['"](\w+)`)
	extendsDefault   = regexp.MustCompile(`ansible\.plugins\.callback(\.| import )default\b`)
)

// isActive reads a plugin's text, since importing it would run it.
func (u Unloaded) isActive() bool {
	if slices.Contains(replaceable[u.Kind], u.name()) {
		return true
	}
	class := map[string]string{"vars": "VarsModule", "callback": "CallbackModule"}[u.Kind]
	if class == "" {
		return false
	}
	content, err := os.ReadFile(u.Path)
	if err != nil {
		return true
	}
	// A callback for the standard output is used only if stdout_callback names it.
	isStdout := extendsDefault.Match(content)
	if declared := callbackType.FindSubmatch(content); declared != nil {
		isStdout = string(declared[1]) == "stdout"
	}
	return strings.Contains(string(content), class) && !isStdout && !waitsToBeEnabled.Match(content)
}

// UnloadedIn returns such plugins in the folder of a playbook or a role.
func (l *Library) UnloadedIn(dir string) []Unloaded {
	var found []Unloaded
	for _, kind := range slices.Sorted(maps.Keys(replaceable)) {
		found = append(found, l.unloaded(kind, filepath.Join(dir, kind+"_plugins"))...)
	}
	return found
}

// stdoutCallbacks are those of Ansible, ansible.posix and community.general.
var stdoutCallbacks = strings.Fields("default minimal oneline yaml debug skippy counter_enabled default_without_diff dense diy null selective " +
	"tasks_only timestamp unixy json jsonl")

// CheckStdoutCallback returns an error if stdout_callback names one that does not exist, as Ansible does.
func (l *Library) CheckStdoutCallback() error {
	name := l.Config.StdoutCallback
	if slices.Contains(stdoutCallbacks, name) || l.skips(lastName(name)) {
		return nil
	}
	places := l.Places()
	own := l.unloaded("callback", l.Config.CallbackPlugins...)
	for _, dir := range slices.Concat(places.Playbooks, places.Roles) {
		own = append(own, l.unloaded("callback", filepath.Join(dir, "callback_plugins"))...)
	}
	if slices.ContainsFunc(own, func(u Unloaded) bool { return u.name() == name }) {
		return nil
	}
	const format = "%s: Could not load '%s' callback plugin: choose default, yaml, minimal or oneline; %s"
	return fmt.Errorf(format, l.Config.Origin("DEFAULT_STDOUT_CALLBACK"), name, howToSkip(lastName(name)))
}

// UnloadedConfigured returns those in the folders that the settings name.
func (l *Library) UnloadedConfigured() []Unloaded {
	cfg := l.Config
	return slices.Concat(
		l.unloaded("action", cfg.ActionPlugins...), l.unloaded("become", cfg.BecomePlugins...), l.unloaded("cache", cfg.CachePlugins...),
		l.unloaded("callback", cfg.CallbackPlugins...), l.unloaded("connection", cfg.ConnectionPlugins...),
		l.unloaded("strategy", cfg.StrategyPlugins...), l.unloaded("vars", cfg.VarsPlugins...),
	)
}

func (l *Library) unloaded(kind string, dirs ...string) []Unloaded {
	var found []Unloaded
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // most do not exist
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".py") && name != "__init__.py" {
				u := Unloaded{Kind: kind, Path: filepath.Join(dir, name)}
				u.Active = !l.skips(u.name()) && u.isActive()
				found = append(found, u)
			}
		}
	}
	return found
}

func lastName(plugin string) string { return plugin[strings.LastIndexByte(plugin, '.')+1:] }

func (l *Library) skips(plugin string) bool {
	return slices.ContainsFunc(l.Config.SkipPlugins, func(name string) bool { return lastName(name) == lastName(plugin) })
}

// RefuseActive returns an error that names each active plugin.
func RefuseActive(plugins []Unloaded) error {
	var errs []error
	for _, u := range plugins {
		if u.Active {
			errs = append(errs, value.Position{File: u.Path}.Errorf("%w", u.Err()))
		}
	}
	return errors.Join(errs...)
}

// onlyPrint lists the well-known callbacks that do nothing but add to what a person sees.
var onlyPrint = []string{
	"default", "minimal", "oneline", "yaml", "debug", "skippy", "dense", "unixy", "selective", "counter_enabled",
	"timer", "profile_tasks", "profile_roles", "timestamp", "context_demo", "print_task", "say",
}

// EnabledCallbacks checks callbacks_enabled. A callback that only prints gives a warning. Any other is
// an error, since it may report to another system or stop a run.
func (l *Library) EnabledCallbacks() (warnings []string, err error) {
	origin := l.Config.Origin("CALLBACKS_ENABLED")
	for _, name := range l.Config.CallbacksEnabled {
		switch {
		case l.skips(name):
		case slices.Contains(onlyPrint, lastName(name)):
			warnings = append(warnings, fmt.Sprintf("%s: the callback %s is not run, so its lines are not shown", origin, name))
		default:
			const format = "%s: Drover cannot run the callback %s: use --junit or --output for reports; %s"
			err = errors.Join(err, fmt.Errorf(format, origin, name, howToSkip(lastName(name))))
		}
	}
	return warnings, err
}
