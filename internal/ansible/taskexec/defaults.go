package taskexec

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// defaults returns the entries of module_defaults that are for the module, not
// yet evaluated, lowest precedence first. An inner entry hides an outer one of
// the same name.
func (c *call) defaults(name string) []any {
	ofHost := c.hostDefaults()
	if len(c.Task.ModuleDefaults) == 0 {
		return ofHost
	}
	entries := value.NewDict(0)
	for _, setting := range c.Task.ModuleDefaults {
		sets := value.AsList(setting.Value)
		for _, set := range sets {
			byModule, ok := set.(*value.Dict)
			if !ok {
				byModule, _ = c.settings.Value(&playbook.Setting{Value: set, Name: setting.Name}).(*value.Dict)
			}
			for key, args := range byModule.Fields() {
				entries.Delete(key) // so that the innermost comes last
				entries.Set(key, args)
			}
		}
	}
	var ofGroups []any
	var ofBackend, own any
	backend := c.backend()
	for key, args := range entries.Fields() {
		if group, isGroup := strings.CutPrefix(key, "group/"); isGroup {
			if slices.ContainsFunc(c.runner.Catalogue.actionGroup(group, &c.Task.Frame, c.scope.BaseDir()), c.isModule) {
				ofGroups = append(ofGroups, args)
			}
		} else if key == name || c.isModule(key) && isGatherFacts(key) == isGatherFacts(name) {
			own = args
		} else if backend != "" && c.runner.Catalogue.Modules.Find(key) == c.runner.Catalogue.Modules.Find(backend) {
			ofBackend = args
		}
	}
	return slices.Concat(ofHost, ofGroups, []any{ofBackend, own})
}

// hostDefaults returns the argument that a variable of the working host supplies, if any.
func (c *call) hostDefaults() []any {
	if c.found.Builtin == nil || c.found.Builtin.VariableArg.Name == "" {
		return nil
	}
	arg := c.found.Builtin.VariableArg
	scope := c.scope
	var err error
	if c.delegate != nil {
		scope, err = c.scope.For(c.delegate)
	}
	var chosen any
	if err == nil {
		chosen, _, err = scope.Evaluator().Var(arg.Variable)
	}
	c.settings.Err = cmp.Or(c.settings.Err, err)
	if !value.Truthy(chosen) || strings.HasPrefix(value.Str(chosen), "auto") {
		return nil
	}
	return []any{value.DictOf(arg.Name, value.Str(chosen))}
}

// foreignManager returns the module that serves a package task whose manager is
// not built in, such as zypper, and that module's name. Any other task keeps its own.
func (c *call) foreignManager(name string) (Found, string) {
	if c.found.Builtin == nil || c.found.Builtin.Backend != module.PackageManager {
		return c.found, name
	}
	manager := c.request.Args.Text("use")
	if manager == "" || manager == "auto" {
		// The fact comes from the host, which must not get to name just any module.
		known := []string{"zypper", "pacman", "portage", "pkgng", "homebrew", "macports", "xbps", "opkg", "swupd"}
		manager = c.facts().Text(string(module.PackageManager))
		if c.delegate != nil || !slices.Contains(known, manager) {
			return c.found, name
		}
	}
	found, err := c.runner.Catalogue.Find(manager, &c.Task.Frame, c.scope.BaseDir())
	if err != nil || found.Program == "" {
		return c.found, name
	}
	c.request.Args.Delete("use")
	return found, manager
}

func (c *call) facts() *value.Dict {
	known, _, _ := c.scope.Lookup("ansible_facts") // it cannot fail
	facts, _ := known.(*value.Dict)
	return facts
}

// isModule reports whether name is one of the names of the call's module.
func (c *call) isModule(name string) bool {
	found, err := c.runner.Catalogue.Find(name, &c.Task.Frame, c.scope.BaseDir())
	return err == nil && found.Builtin == c.found.Builtin && found.Program == c.found.Program
}

// backend returns the built-in module that a generic one stands for, whose defaults count too, or "".
func (c *call) backend() string {
	var name string
	if isGatherFacts(c.Task.ShortModule()) {
		name = "setup"
	} else if generic := c.runner.Catalogue.Modules.Find(c.Task.ShortModule()); generic != nil && generic.Backend != "" {
		name = c.facts().Text(string(generic.Backend))
	}
	if c.runner.Catalogue.Modules.Find(name) == nil {
		return ""
	}
	return name
}
