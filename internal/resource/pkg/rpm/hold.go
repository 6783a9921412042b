package rpm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// lockLine finds the name in NAME-EPOCH:VERSION-RELEASE.*, in yum's EPOCH:NAME-VERSION-RELEASE.*, and in dnf5's name = "NAME".
var lockLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:(?:\d+:)?([^\s!#]+)-[^\s-]+-[^\s-]+|name = "(.+)")\s*$`)
})

// lockList returns the path of the file in which versionlock keeps its holds.
func (m *Manager) lockList() string {
	if m.program == dnf5 {
		return "/etc/dnf/versionlock.toml"
	}
	folder := "/etc/dnf/plugins/"
	if m.program == yum3 {
		folder = "/etc/yum/pluginconf.d/"
	}
	content, _ := os.ReadFile(filepath.Join(m.options.InstallRoot, folder, "versionlock.conf")) // the plugin is optional
	for _, section := range ParseSections(string(content)) {
		if path := section.Settings()["locklist"]; path != "" {
			return strings.TrimPrefix(path, "file://")
		}
	}
	return folder + "versionlock.list"
}

// Holds implements pkg.Catalog.
func (m *Manager) Holds(context.Context) (names []string, err error) {
	content, err := os.ReadFile(filepath.Join(m.options.InstallRoot, m.lockList()))
	if os.IsNotExist(err) {
		return nil, nil
	}
	for _, match := range lockLine().FindAllStringSubmatch(string(content), -1) {
		names = append(names, match[1]+match[2])
	}
	return slices.Compact(names), err
}

// Hold holds packages with versionlock, which before dnf5 is a plugin.
func (m *Manager) Hold(ctx context.Context, names []string, held bool) (changes resource.Changes, err error) {
	holds, err := m.Holds(ctx)
	if err != nil {
		return nil, err
	}
	verb, old, wanted := "add", "", "hold"
	if !held {
		verb, old, wanted = "delete", "hold", ""
	}
	for _, name := range names {
		if slices.Contains(holds, name) == held {
			continue
		}
		change := resource.Change{Subject: name, Property: pkg.SelectionProperty, Old: old, New: wanted}
		if err := changes.Apply(m.host, change, func() error { return m.versionlock(ctx, verb, name, held) }); err != nil {
			return changes, err
		}
	}
	return changes, nil
}

func (m *Manager) versionlock(ctx context.Context, verb, name string, held bool) error {
	if err := resource.CheckNames(name); err != nil {
		return err
	}
	spec := name
	if m.program == yum3 && !held { // yum matches the whole line
		spec = "*:" + name + "-[0-9]*"
	}
	if _, err := m.output(ctx, "versionlock", verb, spec); err != nil {
		return fmt.Errorf("holding packages needs %s's plugin versionlock: %w", m.program, err)
	}
	// The plugin exits with 0 for a name that it does not know.
	holds, err := m.Holds(ctx)
	if err == nil && slices.Contains(holds, name) != held {
		return fmt.Errorf("'%s versionlock %s %s' changed nothing: is that a package's name?", m.program, verb, spec)
	}
	return err
}
