package taskexec

import (
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
)

// qualified returns the full names that name may stand for.
func qualified(name string, collections ...string) []string {
	if _, _, ok := playbook.SplitCollection(name); ok {
		return []string{name}
	}
	names := make([]string, len(collections))
	for i, collection := range collections {
		names[i] = collection + "." + name
	}
	return names
}

// actionGroup returns the modules of a group, and of those that it extends.
func (c *Catalogue) actionGroup(name string, frame *playbook.Frame, baseDir string) []string {
	var modules []string
	groups := qualified(name, frame.Collections...)
	for i := 0; i < len(groups); i++ {
		collection, short, _ := playbook.SplitCollection(groups[i])
		members, _ := value.Items(c.Library.Runtime(baseDir, collection).Dict("action_groups").Get(short))
		for _, member := range members {
			details, isDict := member.(*value.Dict)
			if !isDict {
				modules = append(modules, qualified(value.Str(member), collection)...)
			}
			for _, extended := range Flatten(details.Dict("metadata").Get("extend_group")) {
				if full := qualified(extended, collection)[0]; !slices.Contains(groups, full) {
					groups = append(groups, full)
				}
			}
		}
	}
	return modules
}
