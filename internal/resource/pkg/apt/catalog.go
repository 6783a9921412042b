package apt

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource/pkg"
)

// Database implements pkg.Catalog.
func (m *Manager) Database() []string {
	return []string{m.host.Root + "/var/lib/dpkg/status", m.host.Root + "/var/lib/dpkg/updates"}
}

// CompareVersions implements pkg.Catalog.
func (m *Manager) CompareVersions(a, b string) int { return compareVersions(a, b) }

// Offered implements pkg.Catalog.
func (m *Manager) Offered(ctx context.Context, names []string) (map[string]pkg.Versions, error) {
	offers, err := m.readOffers(ctx, names)
	versions := map[string]pkg.Versions{}
	for name, o := range offers {
		versions[name] = o.versions
	}
	return versions, err
}

// Provided implements pkg.Catalog.
func (m *Manager) Provided(ctx context.Context, names []string) ([]string, error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(db.providers(name)) == 0 })
	// Until the lists have been fetched, every name looks virtual.
	lists, _ := filepath.Glob(m.host.Root + "/var/lib/apt/lists/*Packages*")
	if len(names) == 0 || len(lists) == 0 {
		return nil, nil
	}
	offers, err := m.Candidates(ctx, names)
	return slices.DeleteFunc(names, func(name string) bool { return offers[name] != "" }), err
}

// Holds implements pkg.Catalog.
func (m *Manager) Holds(ctx context.Context) ([]string, error) {
	selections, err := m.Selections(ctx)
	return selections["hold"], err
}

// Selections lists the packages by what dpkg is to do with them: install, hold, deinstall or purge.
func (m *Manager) Selections(ctx context.Context) (map[string][]string, error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	selections := map[string][]string{}
	for _, e := range db.entries {
		selections[e.selection] = append(selections[e.selection], db.nameOf(e))
	}
	return selections, nil
}

// Leftovers lists the packages that were removed, and whose configuration files remain.
func (m *Manager) Leftovers(ctx context.Context) (packages []pkg.Package, err error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	for _, e := range db.entries {
		if e.hasFiles() && !e.unpacked() {
			packages = append(packages, pkg.Package{Name: db.nameOf(e), Version: e.version})
		}
	}
	return packages, nil
}

// Records returns dpkg's record of each installed package.
func (m *Manager) Records(ctx context.Context) (map[string]Stanza, error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	records := map[string]Stanza{}
	for _, e := range db.entries {
		if e.installed() {
			records[db.nameOf(e)] = e.Stanza
		}
	}
	return records, nil
}

// Downloaded lists the packages in apt's cache.
func (m *Manager) Downloaded(context.Context) (packages []pkg.Package, err error) {
	paths, err := filepath.Glob(m.host.Root + "/var/cache/apt/archives/*.deb")
	for _, path := range paths {
		name, _ := url.PathUnescape(filepath.Base(path)) // an epoch's colon is escaped
		if parts := strings.Split(name, "_"); len(parts) == 3 {
			packages = append(packages, pkg.Package{Name: parts[0], Version: parts[1]})
		}
	}
	return packages, err
}

// FileVersion returns the version of the package in a file.
func (m *Manager) FileVersion(ctx context.Context, path string) (string, error) {
	text, err := m.host.Output(ctx, "dpkg-deb", "--field", path, "Version")
	return strings.TrimSpace(text), err
}

// Owner returns the package that has a file, or "".
func (m *Manager) Owner(ctx context.Context, path string) (string, error) {
	output, err := m.host.Run(ctx, "dpkg-query", "--search", "--", path)
	for line := range strings.Lines(output.Stdout) {
		if !strings.HasPrefix(line, "diversion ") && !strings.HasPrefix(line, "local diversion ") {
			name, _, _ := strings.Cut(line, ":")
			return name, err
		}
	}
	return "", err
}
