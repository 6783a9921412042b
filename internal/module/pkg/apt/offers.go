package apt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

// request is a package as a task names it: NAME, NAME=VERSION or NAME>=VERSION.
type request struct{ name, operator, version string }

func parseRequest(text string) (request, error) {
	name, version, pinned := strings.Cut(text, "=")
	r := request{name: strings.TrimSpace(name), version: strings.TrimSpace(version)}
	if pinned {
		r.operator = "="
		if bare, ok := strings.CutSuffix(r.name, ">"); ok {
			r.name, r.operator = strings.TrimSpace(bare), ">="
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

// hasWildVersion holds for foo=1.*, which asks for the newest such version even if another is installed.
func (r request) hasWildVersion() bool {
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
func readOffers(ctx context.Context, h tool.Host, release string, names []string) (map[string]*offer, error) {
	argv := resource.Argv{"apt-cache"}
	argv.Option("--target-release=", release)
	text, err := h.Output(ctx, slices.Concat(argv, []string{"policy", "--"}, names)...)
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
		case len(words) > 1 && len(line) > 5 && line[5] != ' ' && (line[:5] == "     " || line[:5] == " *** "):
			current.versions = append(current.versions, words[0])
		}
	}
	return offers
}

// expand replaces each pattern by the packages that match it.
func expand(ctx context.Context, h tool.Host, db *status, requests []request) (expanded []request, err error) {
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
			return nil, unknownError(fmt.Sprintf("No package(s) matching '%s' available", r.name))
		}
	}
	return expanded, nil
}

// unknownError says that the lists of packages lack a name.
type unknownError string

func (e unknownError) Error() string { return string(e) }
