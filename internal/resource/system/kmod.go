package system

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// The properties of a kernel module, which are bools.
const (
	LoadedProperty resource.Property = "loaded"
	AtBootProperty resource.Property = "at boot"
)

// IsLoaded reports whether a module is loaded or built in. The kernel treats - and _ in a name alike.
func IsLoaded(h resource.Host, name string) bool {
	read := func(path string) string {
		text, _, _ := managed.ReadText(h.Root + path) // a kernel without modules has neither list
		return text
	}
	plain := strings.NewReplacer("-", "_").Replace
	builtIn := read("/lib/modules/" + strings.TrimSpace(read("/proc/sys/kernel/osrelease")) + "/modules.builtin")
	return strings.Contains("\n"+read("/proc/modules"), "\n"+plain(name)+" ") || strings.Contains(plain(builtIn), "/"+plain(name)+".ko\n")
}

// ModuleGoal is what is wanted of a kernel module.
type ModuleGoal struct {
	Name   string
	Loaded bool
	// List, if set, is a file of modules for the next boot, which must agree.
	List string
	// Comment takes it off that list by commenting it out.
	Comment bool
}

// EnsureModule loads or unloads a module.
func EnsureModule(ctx context.Context, h resource.Host, goal ModuleGoal) (changes resource.Changes, err error) {
	if strings.ContainsAny(goal.Name, "/ \t\r\n") || resource.CheckNames(goal.Name) != nil {
		return nil, fmt.Errorf("%q is not the name of a kernel module", goal.Name)
	}
	change := resource.Change{Subject: goal.Name, Property: LoadedProperty, Old: !goal.Loaded, New: goal.Loaded}
	if IsLoaded(h, goal.Name) != goal.Loaded {
		argv := resource.Argv{"modprobe"}
		argv.Flag(!goal.Loaded, "-r")
		err = changes.Apply(h, change, func() error {
			_, err := h.Output(ctx, append(argv, goal.Name)...)
			return err
		})
	}
	if err != nil || goal.List == "" {
		return changes, err
	}
	text, _, err := managed.ReadText(goal.List)
	lines := goal.edit(managed.Lines(text))
	if err != nil || slices.Equal(lines, managed.Lines(text)) {
		return changes, err
	}
	change.Property = AtBootProperty
	err = changes.Apply(h, change, func() error {
		_, err := managed.EnsureText(ctx, h, goal.List, managed.JoinLines(lines), managed.Attributes{})
		return err
	})
	return changes, err
}

func (g ModuleGoal) edit(lines []string) (edited []string) {
	found := false
	for _, line := range lines {
		fields := strings.Fields(line)
		isOurs := len(fields) > 0 && fields[0] == g.Name
		found = found || isOurs
		if !isOurs || g.Loaded {
			edited = append(edited, line)
		} else if g.Comment {
			edited = append(edited, "#"+line)
		}
	}
	if g.Loaded && !found {
		edited = append(edited, g.Name)
	}
	return edited
}
