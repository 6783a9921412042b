package rpm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/sys/draft"
)

// target is one spec, and how it stands on the host.
type target struct {
	spec     string // for a file, the full name of its package
	argument string // for dnf: the spec, or the file's path
	isFile   bool

	present   bool // an installed package answers to it
	outranked bool // it names an older version than the one installed
	upgrades  bool // it names a newer one
}

func isFile(spec string) bool {
	return strings.HasSuffix(spec, ".rpm") || strings.Contains(spec, "://")
}

func isPattern(spec string) bool { return strings.ContainsAny(spec, "*?[") }

// isBoolean holds for a dependency such as (a or b), which only dnf can evaluate.
func isBoolean(spec string) bool { return strings.HasPrefix(spec, "(") }

// survey finds how specs stand. It asks the repositories, once, only about those
// that rpm's database leaves in doubt, so most tasks with nothing to do start no dnf.
// Only if ranked does it compare the versions that specs name with the installed ones.
func (m *manager) survey(ctx context.Context, specs []string, ranked bool) (targets []*target, err error) {
	var doubtful []*target
	for _, spec := range specs {
		t := &target{spec: spec, argument: spec, isFile: isFile(spec)}
		targets = append(targets, t)
		switch {
		case t.isFile:
			err = m.openFile(ctx, t)
		case len(matching(m.installed, spec)) > 0:
			t.present = true
		default:
			t.present, err = m.isProvided(ctx, spec)
			if t.present && !strings.ContainsAny(spec, "/<=>(") || ranked && m.mayBeAVersion(spec) {
				doubtful = append(doubtful, t)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return targets, m.settle(ctx, doubtful)
}

// mayBeAVersion holds for java-17 beside an installed java, and also for java-17-openjdk, which is a name.
func (m *manager) mayBeAVersion(spec string) bool {
	return !isPattern(spec) && slices.ContainsFunc(m.installed, func(p Package) bool {
		rest, ok := strings.CutPrefix(spec, p.Name+"-")
		return ok && strings.ContainsAny(rest, "0123456789")
	})
}

// settle looks targets up in the repositories. A package's own name comes before
// what another provides: curl is not curl-minimal, if there is a curl.
func (m *manager) settle(ctx context.Context, targets []*target) error {
	if len(targets) == 0 {
		return nil
	}
	words := []string{"--showduplicates"}
	for _, t := range targets {
		words = append(words, t.spec)
	}
	offers, err := m.list(ctx, "available", words...)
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
func (m *manager) rank(t *target, named []Package) {
	t.outranked = slices.ContainsFunc(m.installed, func(p Package) bool { return p.outranks(named) })
	t.upgrades = slices.ContainsFunc(named, func(p Package) bool { return p.outranks(m.installed) })
}

// isProvided reports whether an installed package has a file, or provides a capability such as "editor >= 2".
func (m *manager) isProvided(ctx context.Context, spec string) (bool, error) {
	wanted := parseCapability(spec)
	argv := []string{"rpm", "--query", "--root=" + m.InstallRoot, `--queryformat=[%{PROVIDENEVRS}\n]`, "--whatprovides", wanted.name}
	isPath := strings.HasPrefix(spec, "/")
	switch {
	case isPattern(spec) && isPath:
		argv = append(argv[:3], `--queryformat=[%{FILENAMES}\n]`, "--all")
	case isPattern(spec):
		argv = append(argv[:4], "--all")
	}
	output, err := m.Run(ctx, argv...)
	if err != nil || output.ExitCode != 0 {
		return false, err
	}
	if isPath && !isPattern(spec) {
		return true, nil
	}
	for line := range strings.Lines(output.Stdout) {
		if parseCapability(line).meets(wanted) {
			return true, nil
		}
	}
	return false, nil
}

// capability is NAME, or NAME OPERATOR VERSION.
type capability struct{ name, operator, version string }

func parseCapability(text string) capability {
	i := strings.IndexAny(text, "<=>")
	// An operator may be part of a name, as in font(:lang=en).
	if space := strings.IndexByte(text, ' '); strings.Contains(text, "(") && i < strings.IndexByte(text, ')') {
		i = space
	}
	if i < 0 {
		return capability{name: strings.TrimSpace(text)}
	}
	comparison := strings.TrimSpace(text[i:])
	version := strings.TrimLeft(comparison, "<=>")
	return capability{strings.TrimSpace(text[:i]), comparison[:len(comparison)-len(version)], strings.TrimSpace(version)}
}

// meets reports whether c, as a package provides it, is what is wanted. One without a version meets any.
func (c capability) meets(wanted capability) bool {
	if c.name != wanted.name && (!isPattern(wanted.name) || !pyre.Fnmatch(wanted.name, c.name)) {
		return false
	}
	order := parseEVR(c.version).compare(parseEVR(wanted.version))
	return c.operator == "" || wanted.operator == "" || strings.Contains(wanted.operator, []string{"<", "=", ">"}[order+1])
}

// openFile reads the name of the package in a file, which it downloads if need be.
func (m *manager) openFile(ctx context.Context, t *target) (err error) {
	if strings.Contains(t.spec, "://") {
		t.argument, err = m.download(ctx, t.spec)
		if err != nil {
			return err
		}
	}
	packages, err := query(ctx, m.Host, "--nosignature", "--nomanifest", "--package", t.argument)
	if err != nil || len(packages) != 1 {
		return errors.Join(fmt.Errorf("Could not open %s as an RPM package", filepath.Base(t.spec)), err)
	}
	t.spec = packages[0].String()
	t.present = len(matching(m.installed, t.spec)) > 0
	m.rank(t, packages)
	return nil
}

func (m *manager) download(ctx context.Context, url string) (path string, err error) {
	if m.downloads == "" {
		m.downloads, err = draft.Folder(m.Env.TempDir(), "rpm")
		if err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(m.downloads, "*.rpm")
	if err != nil {
		return "", err
	}
	request := download.Request{URL: url, Env: m.Env, Insecure: !m.ValidateCerts}
	return file.Name(), errors.Join(download.To(ctx, file, request), file.Close())
}
