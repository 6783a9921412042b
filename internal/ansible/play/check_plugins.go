package play

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/hostpattern"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/executor/become"
	"example.com/drover/internal/lang/value"
)

// unloaded notes the Python plugins that will not run, in every folder that has been loaded from.
func (s findingSet) unloaded(library *python.Library) {
	plugins := library.UnloadedConfigured()
	places := library.Places()
	for _, dir := range slices.Concat(places.Playbooks, places.Roles) {
		plugins = append(plugins, library.UnloadedIn(dir)...)
	}
	for _, plugin := range plugins {
		at := value.Position{File: plugin.Path}
		if plugin.Active {
			s.block(at, "plugin", plugin.Err())
		} else {
			s.add(Finding{At: at, Kind: "plugin", Text: "this " + plugin.Kind + " plugin is not loaded"})
		}
	}
	_, err := library.EnabledCallbacks()
	s.block(value.Position{File: library.Config.File}, "plugin", err)
}

// pluginVariables choose a plugin, as the keywords connection and become_method do.
var pluginVariables = []string{"ansible_connection", "ansible_become_method"}

// chosen notes a plugin that one of pluginVariables names and that Drover lacks.
func (c *checker) chosen(variable string, v any, at value.Position) {
	name, isText := v.(string)
	switch {
	case !isText:
	case variable == "ansible_connection" && !c.runner.Pool.Has(taskexec.ConnectionName(name)):
		c.findings.block(at, "plugin", fmt.Errorf("the connection %s is not supported", name))
	case variable == "ansible_become_method" && !slices.Contains(become.Methods(), name[strings.LastIndexByte(name, '.')+1:]):
		c.findings.block(at, "plugin", fmt.Errorf("the become method %s is not supported", name))
	}
}

func (c *checker) chosenByKeyword(variable string, setting *playbook.Setting) {
	if setting != nil {
		c.chosen(variable, setting.Value, setting.At)
	}
}

func (c *checker) chosenIn(variables *value.Dict, at value.Position) {
	for _, name := range pluginVariables {
		c.chosen(name, variables.Get(name), cmp.Or(variables.PositionOf(name), at))
	}
}

// chosenForHosts looks at the value that wins for each of the play's hosts.
func (c *checker) chosenForHosts() {
	// A play's hosts need not be known to a check, so nothing is said of a pattern without any.
	patterns, _ := c.patterns()
	hosts, _, _ := hostpattern.ResolveList(c.runner.Inventory, patterns, "")
	if len(hosts) == 0 {
		hosts = []*inventory.Host{nil} // the variables of the play and of -e still count
	}
	variables := c.runner.Vars.NewPlay(c.play)
	for _, host := range hosts {
		scope, err := c.runner.Vars.Scope(c.ctx, variables, &c.play.Frame, host)
		if err != nil {
			continue // it is noted with the file that has the fault
		}
		for _, name := range pluginVariables {
			if definitions := scope.Definitions(name); len(definitions) > 0 {
				v, _, _ := scope.Evaluator().Var(name) // it may need facts
				c.chosen(name, v, cmp.Or(definitions[0].At, c.play.At))
			}
		}
	}
}
