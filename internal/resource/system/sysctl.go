package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// The properties of a kernel setting, which are strings.
const (
	RunningProperty resource.Property = "running"
	SavedProperty   resource.Property = "saved"
)

// SameWords compares two values as the kernel does, whatever space is between their words.
func SameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// ReadSysctl reads the kernel's value. In a name that begins with dots, a slash stands for a dot.
func ReadSysctl(h resource.Host, name string) (text string, known bool) {
	path := strings.TrimPrefix(name, "-")
	if first := strings.IndexAny(path, "./"); first >= 0 && path[first] == '.' {
		path = strings.NewReplacer(".", "/", "/", ".").Replace(path)
	}
	content, err := os.ReadFile(h.Root + "/proc/sys/" + path)
	return string(content), !managed.IsMissing(err)
}

// RunSysctl runs sysctl, and returns an error if the kernel refuses a value.
func RunSysctl(ctx context.Context, h resource.Host, ignoreUnknown bool, operands ...string) error {
	argv := resource.Argv{"sysctl"}
	argv.Flag(ignoreUnknown, "-e")
	argv = append(argv, operands...)
	output, err := h.Run(ctx, argv...)
	// procps exits with 0 after some refusals.
	isRefused := strings.Contains(output.Stderr, "Invalid argument") || strings.Contains(output.Stderr, "Read-only file system")
	if strings.Contains(output.Stderr, "setting key") && isRefused {
		output.ExitCode = 1
	}
	return errors.Join(err, resource.Failure(argv, output))
}

// EnsureSysctl sets a value in the kernel and then, if file is not empty, saves it there. In that
// order, a value that the kernel refuses is not kept for the next boot.
func EnsureSysctl(ctx context.Context, h resource.Host, name, wanted, file string) (changes resource.Changes, err error) {
	if strings.ContainsAny(name+wanted, "\r\n") {
		return nil, errors.New("a line break in the name or value would begin another setting: remove it")
	}
	running, known := ReadSysctl(h, name)
	if !known && !h.Check { // an earlier step may load the module that has it
		return nil, fmt.Errorf("sysctl %s does not exist", name)
	}
	if !SameWords(running, wanted) {
		change := resource.Change{Subject: name, Property: RunningProperty, Old: strings.TrimSpace(running), New: wanted}
		err = changes.Apply(h, change, func() error { return RunSysctl(ctx, h, false, "-w", "--", name+"="+wanted) })
	}
	if err != nil || file == "" {
		return changes, err
	}
	text, _, err := managed.ReadText(file)
	if err != nil {
		return changes, err
	}
	lines, old := withSetting(managed.Lines(text), name, wanted)
	if slices.Equal(lines, managed.Lines(text)) {
		return changes, nil
	}
	err = changes.Apply(h, resource.Change{Subject: name, Property: SavedProperty, Old: old, New: wanted}, func() error {
		_, err := managed.EnsureText(ctx, h, file, managed.JoinLines(lines), managed.Attributes{})
		return err
	})
	return changes, err
}

// withSetting corrects the lines that give the setting another value, or adds one. It also returns the old value.
func withSetting(lines []string, name, wanted string) (edited []string, old any) {
	for i, line := range lines {
		if key, text, found := strings.Cut(line, "="); found && strings.TrimSpace(key) == name {
			old = strings.TrimSpace(text)
			if !SameWords(text, wanted) {
				lines[i] = name + " = " + wanted
			}
		}
	}
	if old == nil {
		lines = append(lines, name+" = "+wanted)
	}
	return lines, old
}
