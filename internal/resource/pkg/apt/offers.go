package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// request is a package as it was asked for: NAME, NAME=VERSION or NAME>=VERSION.
type request struct{ name, operator, version string }

func parseRequests(specs []pkg.Spec) (requests []request, err error) {
	for _, text := range pkg.Arguments(specs, "=") {
		r, err := parseRequest(text)
		if err != nil {
			return nil, err
		}
		requests = append(requests, r)
	}
	return requests, nil
}

func parseRequest(text string) (request, error) {
	name, version, pinned := strings.Cut(text, "=")
	r := request{name: strings.TrimSpace(name), version: strings.TrimSpace(version)}
	if pinned {
		r.operator = "="
		if bare, ok := strings.CutSuffix(r.name, ">"); ok {
			r.name = strings.TrimSpace(bare)
			r.operator = ">="
		}
	}
	if r.name == "" || strings.Contains(version, "=") {
		return r, fmt.Errorf("invalid package spec: %s", text)
	}
	if r.version == "" {
		r.operator = ""
	}
	return r, resource.CheckNames(r.name)
}

func (r request) String() string { return r.name + r.operator + r.version }

func (r request) isPattern() bool { return strings.ContainsAny(r.name, "*?[]!") }

// hasVersionPattern is true of foo=1.*, which asks for the newest such version even if another is installed.
func (r request) hasVersionPattern() bool {
	return r.operator == "=" && strings.ContainsAny(r.version, "*?[")
}

func (r request) accepts(version string) bool {
	switch r.operator {
	case "=":
		return r.version == version || pyre.Fnmatch(r.version, version)
	case ">=":
		return compareVersions(version, r.version) >= 0
	}
	return true
}

// offer is what the repositories hold of a package. A virtual one has no versions.
type offer struct {
	candidate string
	versions  []string // newest first
}

// best returns the version to install for a request, or "".
func (o *offer) best(r request) string {
	allowed := []string{o.candidate}
	if r.operator == "=" { // only this overrides the host's own pins
		allowed = o.versions
	}
	if i := slices.IndexFunc(allowed, r.accepts); i >= 0 {
		return allowed[i]
	}
	return ""
}

// readOffers asks apt about some packages, all at once. Unknown ones are left out.
func (m *Manager) readOffers(ctx context.Context, names []string) (map[string]*offer, error) {
	argv := resource.Argv{"apt-cache"}
	argv.Option("--target-release=", m.options.Repository)
	text, err := m.host.Output(ctx, slices.Concat(argv, []string{"policy", "--"}, names)...)
	return parsePolicy(text), err
}

func parsePolicy(text string) map[string]*offer {
	offers, current := map[string]*offer{}, &offer{}
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.Replace(line, "***", "", 1))
		switch {
		case len(words) == 1 && line[0] != ' ':
			current = &offer{}
			offers[strings.TrimSuffix(words[0], ":")] = current
		case len(words) == 2 && words[0] == "Candidate:" && words[1] != "(none)":
			current.candidate = words[1]
		case len(words) > 1 && isVersionRow(line):
			current.versions = append(current.versions, words[0])
		}
	}
	return offers
}

// isVersionRow tells a version in the table from its sources, which are indented further. Stars mark the installed one.
func isVersionRow(line string) bool {
	return len(line) > 5 && line[5] != ' ' && (line[:5] == "     " || line[:5] == " *** ")
}

// expand replaces each pattern by the packages that match it.
func expand(ctx context.Context, h resource.Host, db *status, requests []request) (expanded []request, err error) {
	if !slices.ContainsFunc(requests, request.isPattern) {
		return requests, nil
	}
	text, err := h.Output(ctx, "apt-cache", "pkgnames")
	if err != nil {
		return nil, err
	}
	known := strings.Fields(text)
	for _, e := range db.entries {
		known = append(known, db.nameOf(e))
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, r := range requests {
		if !r.isPattern() {
			expanded = append(expanded, r)
			continue
		}
		count, pattern := len(expanded), db.shortName(r.name)
		for _, name := range known {
			if strings.Contains(name, ":") == strings.Contains(pattern, ":") && pyre.Fnmatch(pattern, name) {
				expanded = append(expanded, request{name, r.operator, r.version})
			}
		}
		if len(expanded) == count {
			return nil, UnknownError(fmt.Sprintf("No package(s) matching '%s' available", r.name))
		}
	}
	return expanded, nil
}

// UnknownError says that the lists of packages lack a name.
type UnknownError string

func (e UnknownError) Error() string { return string(e) }
