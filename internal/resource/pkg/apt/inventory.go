package apt

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Installed reads dpkg's database.
func (m *Manager) Installed(ctx context.Context) ([]pkg.Package, error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	return db.packages(), nil
}

// Package describes an installed package.
type Package struct {
	Name, Version, Arch, Section string
	// Origin is the publisher. It is empty for a version that no repository has.
	Origin string
}

// Describe is Installed with more detail, for which it reads all the lists of packages.
func (m *Manager) Describe(ctx context.Context) (packages []Package, err error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	for _, e := range db.entries {
		if e.unpacked() {
			packages = append(packages, Package{Name: db.nameOf(e), Version: e.version, Arch: e.arch, Section: e.Field("Section")})
		}
	}
	fillOrigins(ctx, m.host, packages)
	return packages, nil
}

// fillOrigins finds who publishes each package's version. The publisher's section overrides the package's own.
func fillOrigins(ctx context.Context, h resource.Host, packages []Package) {
	byName := map[string][]*Package{}
	for i := range packages {
		name, _, _ := strings.Cut(packages[i].Name, ":")
		byName[name] = append(byName[name], &packages[i])
	}
	releases, _ := filepath.Glob(h.Root + "/var/lib/apt/lists/*Release")
	for _, release := range releases {
		content, _ := os.ReadFile(release) // without it there is no origin to give
		origin := Stanza(content).Field("Origin")
		if origin == "" {
			continue
		}
		lists, _ := filepath.Glob(strings.TrimSuffix(strings.TrimSuffix(release, "Release"), "In") + "*Packages*")
		for _, list := range lists {
			scanList(ctx, h, list, func(name, version, section []byte) {
				for _, p := range byName[string(name)] {
					if p.Origin == "" && p.Version == string(version) {
						p.Origin = origin
						p.Section = cmp.Or(string(section), p.Section)
					}
				}
			})
		}
	}
}

// scanList calls found for each entry of a list, as far as it can be read.
func scanList(ctx context.Context, h resource.Host, path string, found func(name, version, section []byte)) {
	var lines *bufio.Scanner
	if strings.HasSuffix(path, "Packages") {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		lines = bufio.NewScanner(file)
	} else { // compressed, as in containers
		text, _ := h.Output(ctx, "/usr/lib/apt/apt-helper", "cat-file", path)
		lines = bufio.NewScanner(strings.NewReader(text))
	}
	lines.Buffer(make([]byte, 256<<10), 16<<20)
	var name, version, section []byte
	for lines.Scan() {
		switch key, text, _ := bytes.Cut(lines.Bytes(), []byte(": ")); string(key) {
		case "Package":
			name = append(name[:0], text...)
		case "Version":
			version = append(version[:0], text...)
		case "Section":
			section = append(section[:0], text...)
		case "":
			found(name, version, section)
			section = section[:0]
		}
	}
	found(name, version, section) // the last entry may lack its blank line
}

// Candidates returns the version that apt would install of each name that it knows.
func (m *Manager) Candidates(ctx context.Context, names []string) (map[string]string, error) {
	offers, err := m.readOffers(ctx, names)
	versions := map[string]string{}
	for name, o := range offers {
		versions[name] = o.candidate
	}
	return versions, err
}

// Upgrades returns the version of each package that a full upgrade would install.
func (m *Manager) Upgrades(ctx context.Context) (map[string]string, error) {
	text, err := m.host.Output(ctx, append([]string{"apt-get", "--simulate"}, m.fetching("dist-upgrade")...)...)
	versions := map[string]string{}
	for _, s := range parseSteps(text) {
		if s.verb == "Conf" {
			versions[s.name] = s.version
		}
	}
	return versions, err
}
