package rpm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/sys/draft"
)

// target is one spec, and its state on the host.
type target struct {
	spec     string // for a file, the full name of its package
	argument string // for dnf: the spec, or the file's path
	isFile   bool

	present     bool // an installed package matches or provides it
	isDowngrade bool // it names an older version than the one installed
	upgrades    bool // it names a newer one
}

func isFile(spec string) bool {
	return strings.HasSuffix(spec, ".rpm") || strings.Contains(spec, "://")
}

func isPattern(spec string) bool { return strings.ContainsAny(spec, "*?[") }

// isBoolean is true of a dependency such as (a or b), which only dnf can evaluate.
func isBoolean(spec string) bool { return strings.HasPrefix(spec, "(") }

// survey finds the state of each spec. It queries the repositories at most once, and only for specs
// that rpm's database cannot decide, so most tasks with nothing to do start no dnf. With ranked, it
// also compares the versions that specs name with the installed ones.
func (m *Manager) survey(ctx context.Context, specs []string, ranked bool) (targets []*target, err error) {
	var unmatched []*target
	for _, spec := range specs {
		t := &target{spec: spec, argument: spec, isFile: isFile(spec)}
		targets = append(targets, t)
		switch {
		case t.isFile:
			if err := m.openFile(ctx, t); err != nil {
				return nil, err
			}
		case len(matching(m.work.installed, spec)) > 0:
			t.present = true
		default:
			unmatched = append(unmatched, t)
		}
	}
	if err := m.findProviders(ctx, unmatched); err != nil {
		return nil, err
	}
	var ambiguous []*target
	for _, t := range unmatched {
		mayBeAName := t.present && !strings.ContainsAny(t.spec, "/<=>(")
		if mayBeAName || ranked && m.mayBeAVersion(t.spec) {
			ambiguous = append(ambiguous, t)
		}
	}
	return targets, m.lookUpInRepositories(ctx, ambiguous)
}

// mayBeAVersion reports whether spec could be an installed package's name with a version, such as
// java-17. It is also true of some plain names, such as java-17-openjdk.
func (m *Manager) mayBeAVersion(spec string) bool {
	return !isPattern(spec) && slices.ContainsFunc(m.work.installed, func(p Package) bool {
		rest, ok := strings.CutPrefix(spec, p.Name+"-")
		return ok && strings.ContainsAny(rest, "0123456789")
	})
}

// lookUpInRepositories decides ambiguous targets. A package's own name wins over what another
// provides: if there is a package curl, then curl-minimal does not satisfy it.
func (m *Manager) lookUpInRepositories(ctx context.Context, targets []*target) error {
	if len(targets) == 0 {
		return nil
	}
	var specs []string
	for _, t := range targets {
		specs = append(specs, t.spec)
	}
	offers, err := m.List(ctx, Available, specs...)
	var available []Package
	for _, o := range offers {
		available = append(available, o.Package)
	}
	for _, t := range targets {
		if named := matching(available, t.spec); len(named) > 0 {
			t.present = false
			m.rank(t, named)
		}
	}
	return err
}

// rank compares the packages that a target names with the installed ones.
func (m *Manager) rank(t *target, named []Package) {
	t.isDowngrade = slices.ContainsFunc(m.work.installed, func(p Package) bool { return p.isNewerThan(named) })
	t.upgrades = slices.ContainsFunc(named, func(p Package) bool { return p.isNewerThan(m.work.installed) })
}

// openFile reads the name of the package in a file, which it downloads if need be.
func (m *Manager) openFile(ctx context.Context, t *target) (err error) {
	if strings.Contains(t.spec, "://") {
		t.argument, err = m.download(ctx, t.spec)
		if err != nil {
			return err
		}
	}
	packages, err := m.queryFiles(ctx, t.argument)
	if err != nil || len(packages) != 1 {
		return errors.Join(fmt.Errorf("Could not open %s as an RPM package", filepath.Base(t.spec)), err)
	}
	t.spec = packages[0].String()
	t.present = len(matching(m.work.installed, t.spec)) > 0
	m.rank(t, packages)
	return nil
}

func (m *Manager) download(ctx context.Context, url string) (path string, err error) {
	if m.work.downloads == "" {
		m.work.downloads, err = draft.Folder(m.host.Env.TempDir(), "rpm")
		if err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(m.work.downloads, "*.rpm")
	if err != nil {
		return "", err
	}
	request := download.Request{URL: url, Env: m.host.Env, Insecure: m.options.InsecureURLs}
	return file.Name(), errors.Join(download.To(ctx, file, request), file.Close())
}
