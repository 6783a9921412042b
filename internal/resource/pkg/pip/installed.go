package pip

import (
	"maps"
	"os"
	"slices"
	"strings"
)

// Project is an installed project.
type Project struct{ Name, Version string }

func (p Project) String() string { return p.Name + "==" + p.Version }

// Installed has each project under its canonical name.
type Installed map[string]Project

// ParseList reads the output of `pip list --format=freeze`.
func ParseList(listed string) Installed {
	installed := Installed{}
	for line := range strings.Lines(listed) {
		if name, version, ok := strings.Cut(strings.TrimSpace(line), "=="); ok {
			installed[Canonical(name)] = Project{name, version}
		}
	}
	return installed
}

// Scan finds projects by the names of their metadata in Python's search path, far sooner than pip could start.
// It misses a project whose metadata has no version in its name, such as one in development mode.
func Scan(searchPath []string) Installed {
	installed, seen := Installed{}, map[string]bool{}
	for _, folder := range searchPath {
		entries, _ := os.ReadDir(folder) // the path lists folders that need not exist
		for _, entry := range entries {
			stem, isMetadata := cutAnySuffix(entry.Name(), ".dist-info", ".egg-info", ".egg-link")
			parts := strings.Split(stem, "-")
			name := Canonical(parts[0])
			if !isMetadata || seen[name] {
				continue
			}
			seen[name] = true
			if len(parts) > 1 && strings.IndexAny(parts[1], "0123456789") == 0 {
				installed[name] = Project{parts[0], parts[1]}
			}
		}
	}
	return installed
}

func cutAnySuffix(text string, suffixes ...string) (string, bool) {
	for _, suffix := range suffixes {
		if stem, found := strings.CutSuffix(text, suffix); found {
			return stem, true
		}
	}
	return text, false
}

// Meets reports whether a requirement's project is installed in a version that it accepts.
func (i Installed) Meets(r Requirement) bool {
	project, isInstalled := i[Canonical(r.Project())]
	return isInstalled && r.Accepts(project.Version)
}

// Without returns the projects that are not in other, or not in that version, in order.
func (i Installed) Without(other Installed) (projects []Project) {
	for _, name := range slices.Sorted(maps.Keys(i)) {
		if i[name].Version != other[name].Version {
			projects = append(projects, i[name])
		}
	}
	return projects
}
