package rpm

import (
	"context"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// Listed is a package as `dnf list` gives it. Its Epoch and Arch are never nil.
type Listed struct {
	Package
	Repository string
	Installed  bool
}

// Scope is a part of all the packages that dnf knows.
type Scope string

// The scopes, as yum spells them.
const (
	All       Scope = "all"
	Installed Scope = "installed"
	Available Scope = "available"
	Updates   Scope = "updates"
)

// List returns every version of the packages in a scope, or of those among them that some specs name.
func (m *Manager) List(ctx context.Context, scope Scope, specs ...string) ([]Listed, error) {
	if err := resource.CheckNames(specs...); err != nil {
		return nil, err
	}
	return m.list(ctx, scope, append([]string{"--showduplicates"}, specs...)...)
}

func (m *Manager) list(ctx context.Context, scope Scope, words ...string) ([]Listed, error) {
	command := resource.Argv{"-y", "--quiet", "list"} // -y accepts the key of a repository's metadata
	switch {
	case m.program == yum3:
		command = append(command, string(scope))
	case scope == Updates:
		command = append(command, "--upgrades")
	case scope != All:
		command = append(command, "--"+string(scope))
	}
	argv, output, err := m.run(ctx, append(command, words...)...)
	if err != nil || m.listedNothing(output) {
		return nil, err
	}
	return parseList(output.Stdout), ignore(explain(argv, output), ErrNoRepositories)
}

// listedNothing reports whether `list` failed only because no package matched. Under --quiet, dnf5 does so without a word.
func (m *Manager) listedNothing(output process.Output) bool {
	isSilent := output.ExitCode == 1 && output.Stdout == "" && output.Stderr == ""
	return m.program == dnf5 && isSilent || strings.Contains(strings.ToLower(output.Stderr), "no matching packages")
}

// parseList reads rows of NAME.ARCH, version and repository.
func parseList(text string) (offers []Listed) {
	text, _, _ = strings.Cut(text, "\nObsoleting")
	installed := false
	for line := range strings.Lines(strings.ReplaceAll(text, "\n ", " ")) { // long names wrap
		words := strings.Fields(line)
		switch len(words) {
		case 2: // a heading
			installed = words[0] == "Installed"
		case 3:
			name, arch := cutArch(words[0])
			if p, ok := parsePackage(name, arch, words[1]); ok && arch != "" && arch != "src" {
				offers = append(offers, Listed{Package: p, Repository: words[2], Installed: installed})
			}
		}
	}
	return offers
}

// Repositories returns the ids of those that are enabled.
func (m *Manager) Repositories(ctx context.Context) (ids []string, err error) {
	text, err := m.output(ctx, "--quiet", "repolist")
	_, rows, _ := strings.Cut(text, "repo name")
	_, rows, _ = strings.Cut(rows, "\n")
	for line := range strings.Lines(rows) {
		id, _, _ := strings.Cut(line, " ")
		id, _, _ = strings.Cut(id, "/") // yum adds the release and architecture, and marks stale metadata
		ids = append(ids, strings.TrimLeft(id, "!*"))
	}
	return ids, err
}

// Upgrades returns the newer version of each package that has one.
func (m *Manager) Upgrades(ctx context.Context) (map[string]string, error) {
	return m.newest(ctx, Updates)
}

// Candidates returns the newest version on offer of each name, unless that is installed.
func (m *Manager) Candidates(ctx context.Context, names []string) (map[string]string, error) {
	if err := resource.CheckNames(names...); err != nil {
		return nil, err
	}
	return m.newest(ctx, Available, names...)
}

func (m *Manager) newest(ctx context.Context, scope Scope, names ...string) (map[string]string, error) {
	offers, err := m.list(ctx, scope, names...)
	versions := map[string]string{}
	for _, o := range offers {
		versions[o.Name] = o.FullVersion()
	}
	return versions, err
}
