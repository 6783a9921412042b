package apk

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource/pkg"
)

// database is what apk has installed.
type database struct {
	packages []pkg.Package
	// names has each package's own name, and those that it provides.
	names map[string]bool
}

func (m *Manager) readDatabase() (*database, error) {
	content, err := os.ReadFile(m.host.Root + "/lib/apk/db/installed")
	if err != nil {
		return nil, fmt.Errorf("cannot read apk's database; is this an Alpine system? %w", err)
	}
	db := &database{names: map[string]bool{}}
	for record := range strings.SplitSeq(string(content), "\n\n") {
		var p pkg.Package
		for line := range strings.Lines(record) {
			switch key, text, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
			case "P":
				p.Name = text
			case "V":
				p.Version = text
			case "p":
				for provided := range strings.FieldsSeq(text) {
					db.names[bare(provided)] = true
				}
			}
		}
		if p.Name != "" {
			db.packages = append(db.packages, p)
			db.names[p.Name] = true
		}
	}
	return db, nil
}

func (db *database) has(constraint string) bool { return db.names[bare(constraint)] }

// bare drops the version and repository from a constraint such as foo@edge>=1.
func bare(constraint string) string {
	if i := strings.IndexAny(constraint, "@<>=~"); i >= 0 {
		return constraint[:i]
	}
	return constraint
}

// Step is a line of apk's output, such as "(1/2) Upgrading foo (1.0-r0 -> 1.1-r0)".
type Step struct {
	Verb, Name string
	// Version is the last one on the line.
	Version string
}

func parseSteps(stdout string) (steps []Step) {
	for line := range strings.Lines(stdout) {
		_, text, _ := strings.Cut(line, ") ")
		words := strings.Fields(text)
		if strings.HasPrefix(line, "(") && len(words) > 1 {
			steps = append(steps, Step{Verb: words[0], Name: words[1], Version: strings.Trim(words[len(words)-1], "()")})
		}
	}
	return steps
}

// simulate returns the packages as they would be after some steps.
func (db *database) simulate(steps []Step) []pkg.Package {
	packages := slices.Clone(db.packages)
	for _, s := range steps {
		name := bare(s.Name)
		isOld := func(p pkg.Package) bool { return p.Name == name }
		switch s.Verb {
		case "Purging":
			packages = slices.DeleteFunc(packages, isOld)
		case "Installing", "Upgrading", "Downgrading":
			packages = append(slices.DeleteFunc(packages, isOld), pkg.Package{Name: name, Version: s.Version})
		}
	}
	return packages
}
