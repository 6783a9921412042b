package rpm

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource"
)

// splitGroups separates the specs that begin with @, which name groups, environments and module streams, from the others.
func splitGroups(specs []string) (groups, others []string) {
	for _, spec := range specs {
		if strings.HasPrefix(spec, "@") {
			groups = append(groups, spec)
		} else {
			others = append(others, spec)
		}
	}
	return groups, others
}

// stream is what @MODULE[:STREAM[:VERSION]][/PROFILE] says of a module's stream.
type stream struct{ module, name string }

func parseStream(spec string) stream {
	spec, _, _ = strings.Cut(spec[1:], "/")
	module, rest, _ := strings.Cut(spec, ":")
	name, _, _ := strings.Cut(rest, ":")
	return stream{module, name}
}

// isEnabled reads the file in which dnf keeps a module's state.
func (m *Manager) isEnabled(s stream) bool {
	content, _ := os.ReadFile(filepath.Join(m.options.InstallRoot, "etc/dnf/modules.d", s.module+".module")) // an untouched module has none
	for _, section := range ParseSections(string(content)) {
		if section.ID == s.module {
			settings := section.Settings()
			return settings["state"] == "enabled" && (s.name == "" || s.name == settings["stream"])
		}
	}
	return false
}

// upgradeGroups upgrades the groups that are installed. Each gets a run of its own, since dnf stops at
// the first that is not.
func (m *Manager) upgradeGroups(ctx context.Context, specs []string) error {
	for _, spec := range specs {
		var err error
		if m.program == dnf4 && m.isEnabled(parseStream(spec)) {
			err = m.transact(ctx, append(m.fetching("module", "update"), spec[1:]))
		} else {
			err = m.upgrade(ctx, spec)
		}
		if err := ignore(err, errGroupNotInstalled); err != nil {
			return err
		}
	}
	return nil
}

// removeStreams removes the packages of each enabled stream and resets its
// module. It returns the specs that may name groups.
func (m *Manager) removeStreams(ctx context.Context, specs []string) (groups []string, err error) {
	for _, spec := range specs {
		s := parseStream(spec)
		if !m.isEnabled(s) {
			if s.name == "" {
				groups = append(groups, spec)
			}
			continue
		}
		if m.program == dnf4 { // dnf5 knows no profiles
			command := resource.Argv{"module", "remove", "--setopt=clean_requirements_on_remove=false", spec[1:]}
			if err := m.transact(ctx, command); err != nil {
				return nil, err
			}
		}
		if err := m.transact(ctx, resource.Argv{"module", "reset", s.module}); err != nil {
			return nil, err
		}
	}
	return groups, nil
}
