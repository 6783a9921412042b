package rpm

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// Database implements pkg.Catalog.
func (m *Manager) Database() (paths []string) {
	for _, folder := range []string{"var/lib/rpm", "usr/lib/sysimage/rpm"} {
		for _, name := range []string{"rpmdb.sqlite", "rpmdb.sqlite-wal", "Packages", "Packages.db"} {
			paths = append(paths, filepath.Join(m.options.InstallRoot, folder, name))
		}
	}
	return paths
}

// CompareVersions implements pkg.Catalog. Releases count only if both versions have one.
func (m *Manager) CompareVersions(a, b string) int { return parseEVR(a).compare(parseEVR(b)) }

// Offered implements pkg.Catalog.
func (m *Manager) Offered(ctx context.Context, names []string) (map[string]pkg.Versions, error) {
	offers, err := m.List(ctx, All, names...)
	versions := map[string]pkg.Versions{}
	for _, o := range offers {
		versions[o.Name] = append(versions[o.Name], o.FullVersion())
	}
	return versions, err
}

// Provided implements pkg.Catalog. A package also provides its files, and its name with an
// architecture or a version.
func (m *Manager) Provided(ctx context.Context, names []string) (provided []string, err error) {
	m.work.installed, err = m.Describe(ctx)
	if err != nil {
		return nil, err
	}
	targets, err := m.survey(ctx, slices.DeleteFunc(slices.Clone(names), isFile), false)
	for _, t := range targets {
		if t.present {
			provided = append(provided, t.spec)
		}
	}
	return provided, err
}

// Downloaded lists the packages in the cache.
func (m *Manager) Downloaded(ctx context.Context) ([]pkg.Package, error) {
	var paths []string
	for _, repositories := range []string{"dnf/*", "libdnf5/*", "yum/*/*/*"} {
		found, _ := filepath.Glob(filepath.Join(m.options.InstallRoot, "var/cache", repositories, "packages/*.rpm"))
		paths = append(paths, found...)
	}
	if len(paths) == 0 {
		return nil, nil
	}
	packages, err := m.queryFiles(ctx, paths...)
	return summarize(packages), err
}

func (m *Manager) queryFiles(ctx context.Context, paths ...string) ([]Package, error) {
	return query(ctx, m.host, append([]string{"--nosignature", "--nomanifest", "--package"}, paths...)...)
}

// FileVersion returns the version of the package in a file.
func (m *Manager) FileVersion(ctx context.Context, path string) (string, error) {
	packages, err := m.queryFiles(ctx, path)
	if len(packages) == 0 {
		return "", err
	}
	return packages[0].FullVersion(), err
}

// Owner returns the package that has a file, or "".
func (m *Manager) Owner(ctx context.Context, path string) (string, error) {
	output, err := m.host.Run(ctx, m.queryCommand(`--queryformat=%{NAME}\n`, "--file", "--", path)...)
	if output.ExitCode != 0 {
		return "", err
	}
	name, _, _ := strings.Cut(output.Stdout, "\n")
	return name, err
}

// Tags returns some of an installed package's tags, such as SUMMARY. One that it lacks is empty.
func (m *Manager) Tags(ctx context.Context, name string, tags []string) ([]string, error) {
	const separator = "\x1f"
	format := "--queryformat=%{" + strings.Join(tags, "}"+separator+"%{") + "}" + separator
	text, err := m.host.Output(ctx, m.queryCommand(format, "--", name)...)
	if err != nil {
		return nil, fmt.Errorf("cannot describe %s: %w", name, err)
	}
	values := strings.Split(strings.ReplaceAll(text, "(none)", ""), separator)
	if len(values) < len(tags) {
		return nil, fmt.Errorf("cannot describe %s: rpm printed %q", name, text)
	}
	return values[:len(tags)], nil
}

// Group is the packages of a group, or of an environment's groups.
type Group struct{ Mandatory, Default, Optional []string }

// Group returns the packages of a group or an environment.
func (m *Manager) Group(ctx context.Context, name string) (Group, error) {
	lists, err := m.groupLists(ctx, name)
	if err != nil {
		return Group{}, err
	}
	for _, inner := range slices.Concat(lists["mandatory groups"], lists["required groups"]) {
		more, err := m.groupLists(ctx, inner)
		if err != nil {
			return Group{}, err
		}
		for heading, names := range more {
			lists[heading] = append(lists[heading], names...)
		}
	}
	return Group{lists["mandatory packages"], lists["default packages"], lists["optional packages"]}, nil
}

// groupLists returns what `group info` lists under each heading. dnf5 puts a colon before every item.
func (m *Manager) groupLists(ctx context.Context, name string) (map[string][]string, error) {
	if err := resource.CheckNames(name); err != nil {
		return nil, err
	}
	text, err := m.output(ctx, "-y", "--quiet", "group", "info", name)
	lists, heading := map[string][]string{}, ""
	for line := range strings.Lines(text) {
		label, item, hasColon := strings.Cut(line, ":")
		if !hasColon {
			label, item = "", line
		}
		label = strings.TrimSpace(label)
		if label != "" {
			heading = strings.ToLower(label)
		}
		item = strings.TrimLeft(strings.TrimSpace(item), "=+-")
		if item != "" { // yum marks how each was installed
			lists[heading] = append(lists[heading], item)
		}
	}
	if err == nil && len(lists) == 0 {
		err = fmt.Errorf("Group '%s' not found", name)
	}
	return lists, err
}
