package rpm

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
)

const (
	providesFormat = `--queryformat=[%{PROVIDENEVRS}\n]`
	filesFormat    = `--queryformat=[%{FILENAMES}\n]`
)

// findProviders marks a target as present if an installed package has that file, or provides
// that capability, such as "editor >= 2". One query serves all the capabilities.
func (m *Manager) findProviders(ctx context.Context, targets []*target) error {
	var capabilities []*target
	selection := []string{"--whatprovides"}
	for _, t := range targets {
		if !strings.HasPrefix(t.spec, "/") {
			capabilities = append(capabilities, t)
			selection = append(selection, parseCapability(t.spec).name)
		} else if err := m.findFile(ctx, t); err != nil {
			return err
		}
	}
	if len(capabilities) == 0 {
		return nil
	}
	if slices.ContainsFunc(selection, isPattern) {
		selection = []string{"--all"}
	}
	// rpm fails if any name is not provided, but it still prints the others.
	output, err := m.host.Run(ctx, m.queryCommand(providesFormat, selection...)...)
	for _, t := range capabilities {
		t.present = provides(output.Stdout, t.spec)
	}
	return err
}

func (m *Manager) findFile(ctx context.Context, t *target) error {
	if isPattern(t.spec) {
		output, err := m.host.Run(ctx, m.queryCommand(filesFormat, "--all")...)
		t.present = provides(output.Stdout, t.spec)
		return err
	}
	output, err := m.host.Run(ctx, m.queryCommand(providesFormat, "--whatprovides", parseCapability(t.spec).name)...)
	t.present = err == nil && output.ExitCode == 0
	return err
}

func (m *Manager) queryCommand(format string, selection ...string) []string {
	return append([]string{"rpm", "--query", "--root=" + m.options.InstallRoot, format}, selection...)
}

// provides reports whether any line of a list of capabilities meets a spec.
func provides(list, spec string) bool {
	wanted := parseCapability(spec)
	for line := range strings.Lines(list) {
		if parseCapability(line).meets(wanted) {
			return true
		}
	}
	return false
}

// capability is NAME, or NAME OPERATOR VERSION.
type capability struct{ name, operator, version string }

func parseCapability(text string) capability {
	i := strings.IndexAny(text, "<=>")
	// An operator may be part of a name, as in font(:lang=en).
	if space := strings.IndexByte(text, ' '); strings.Contains(text, "(") && i < strings.IndexByte(text, ')') {
		i = space
	}
	if i < 0 {
		return capability{name: strings.TrimSpace(text)}
	}
	comparison := strings.TrimSpace(text[i:])
	version := strings.TrimLeft(comparison, "<=>")
	return capability{strings.TrimSpace(text[:i]), comparison[:len(comparison)-len(version)], strings.TrimSpace(version)}
}

// meets reports whether c, as a package provides it, is what is wanted. One without a version meets any.
func (c capability) meets(wanted capability) bool {
	if c.name != wanted.name && (!isPattern(wanted.name) || !pyre.Fnmatch(wanted.name, c.name)) {
		return false
	}
	order := parseEVR(c.version).compare(parseEVR(wanted.version))
	return c.operator == "" || wanted.operator == "" || strings.Contains(wanted.operator, []string{"<", "=", ">"}[order+1])
}
