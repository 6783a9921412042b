package rpm

import (
	"cmp"
	"context"
	"strings"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

// offer is a package as `dnf list` gives it.
type offer struct {
	Package
	repository string
	installed  bool
}

// list returns the packages that are "installed", "available" or "updates", or with "" all.
func (m *manager) list(ctx context.Context, kind string, words ...string) ([]offer, error) {
	command := resource.Argv{"-y", "--quiet", "list"} // -y accepts the key of a repository's metadata
	switch {
	case m.program == yum3:
		command = append(command, cmp.Or(kind, "all"))
	case kind == "updates":
		command = append(command, "--upgrades")
	default:
		command.Option("--", kind)
	}
	argv, output, err := m.run(ctx, append(command, words...)...)
	if err != nil || strings.Contains(strings.ToLower(output.Stderr), "no matching packages") {
		return nil, err
	}
	return parseList(output.Stdout), ignore(explain(argv, output), errNoRepositories)
}

// parseList reads rows of NAME.ARCH, version and repository.
func parseList(text string) (offers []offer) {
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
				offers = append(offers, offer{p, words[2], installed})
			}
		}
	}
	return offers
}

// repositories returns the ids of those that are enabled.
func (m *manager) repositories(ctx context.Context) (ids []string, err error) {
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
func Upgrades(ctx context.Context, h tool.Host) (map[string]string, error) {
	return newest(ctx, h, "updates")
}

// Candidates returns the newest version on offer of each name, unless that is installed.
func Candidates(ctx context.Context, h tool.Host, names []string) (map[string]string, error) {
	return newest(ctx, h, "available", names...)
}

func newest(ctx context.Context, h tool.Host, kind string, names ...string) (map[string]string, error) {
	offers, err := newManager(h, options{InstallRoot: "/", SSLVerify: true}).list(ctx, kind, names...)
	versions := map[string]string{}
	for _, o := range offers {
		versions[o.Name] = o.FullVersion()
	}
	return versions, err
}
