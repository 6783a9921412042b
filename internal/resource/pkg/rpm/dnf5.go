package rpm

import (
	"context"
	"slices"
	"strings"
)

// removable returns what `remove` must be given for a target. dnf5 takes only names
// there, and succeeds without removing what provides a capability such as `old < 6`.
func (m *Manager) removable(ctx context.Context, t *target) ([]string, error) {
	if m.program != dnf5 || len(matching(m.work.installed, t.spec)) > 0 {
		return []string{t.spec}, nil
	}
	providers, err := m.output(ctx, "--quiet", "repoquery", "--installed", "--whatprovides="+t.spec, `--queryformat=%{full_nevra}\n`)
	return strings.Fields(providers), err
}

// withGroupIDs replaces the names of groups and environments, such as "@Development Tools", by
// their ids for dnf5, which takes nothing else.
func (m *Manager) withGroupIDs(ctx context.Context, specs []string) ([]string, error) {
	if m.program != dnf5 || len(specs) == 0 {
		return specs, nil
	}
	groups, err := m.output(ctx, "-y", "--quiet", "group", "list", "--hidden")
	if err != nil {
		return nil, err
	}
	environments, err := m.output(ctx, "-y", "--quiet", "environment", "list")
	if err != nil {
		return nil, err
	}
	known := parseGroups(groups + environments)
	resolved := slices.Clone(specs)
	for i, spec := range specs {
		if slices.ContainsFunc(known, func(g group) bool { return g.id == spec[1:] }) {
			continue
		}
		if at := slices.IndexFunc(known, func(g group) bool { return strings.EqualFold(g.name, spec[1:]) }); at >= 0 {
			resolved[i] = "@" + known[at].id
		}
	}
	return resolved, nil
}

type group struct{ id, name string }

// parseGroups reads rows of an id, a name and whether the group is installed.
func parseGroups(text string) (groups []group) {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if last := len(words) - 1; last >= 2 && (words[last] == "yes" || words[last] == "no") {
			groups = append(groups, group{words[0], strings.Join(words[1:last], " ")})
		}
	}
	return groups
}
