package apt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/sys/draft"
)

// InstallFiles installs .deb files, given by path or URL, and what they depend on, in one transaction.
func (m *Manager) InstallFiles(ctx context.Context, sources []string) (resource.Changes, error) {
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	folder, err := draft.Folder(m.host.Env.TempDir(), "deb")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	var paths []string
	anyHeld := false
	for i, source := range sources {
		// apt-get treats an argument as a file only if it has a slash and ends in .deb.
		path := filepath.Join(folder, fmt.Sprintf("%d.deb", i))
		if err := m.obtain(ctx, source, path); err != nil {
			return nil, err
		}
		text, err := m.host.Output(ctx, "dpkg-deb", "--field", path, "Package", "Version", "Architecture")
		if err != nil {
			return nil, fmt.Errorf("Unable to install package: %w", err)
		}
		control := Stanza(text)
		current := db.find(control.Field("Package") + ":" + control.Field("Architecture"))
		needed, err := m.isNeeded(current, control.Field("Version"))
		if err != nil {
			return nil, err
		}
		if needed {
			paths = append(paths, path)
		}
		anyHeld = anyHeld || current.installed() && current.held()
	}
	if len(paths) == 0 {
		return nil, nil
	}
	if err := m.checkRemovals(ctx, paths); err != nil {
		return nil, err
	}
	action := m.fetching("install")
	action.Flag(anyHeld, "--allow-change-held-packages") // as with dpkg -i, a hold does not stop a file
	return m.change(ctx, db, action, paths...)
}

// obtain downloads a URL to path, or links path to a local file.
func (m *Manager) obtain(ctx context.Context, source, path string) error {
	if !strings.Contains(source, "://") {
		source, err := filepath.Abs(source)
		if err == nil {
			_, err = os.Stat(source)
		}
		if err != nil {
			return fmt.Errorf("Unable to install package: %w", err)
		}
		return os.Symlink(source, path)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(download.To(ctx, file, download.Request{URL: source, Env: m.host.Env}), file.Close())
}

// isNeeded reports whether a file of some version should replace what the host has.
func (m *Manager) isNeeded(current *entry, version string) (bool, error) {
	if !current.installed() {
		return !m.options.OnlyUpgrade, nil
	}
	order := compareVersions(version, current.version)
	if order < 0 && !m.options.Force && !m.options.AllowDowngrade {
		return false, errors.New("A later version is already installed")
	}
	return order != 0, nil
}

// checkRemovals refuses files for which apt would remove a package that they do not replace, as dpkg -i does.
func (m *Manager) checkRemovals(ctx context.Context, paths []string) error {
	if m.options.Force || m.options.ReplaceConflicts {
		return nil
	}
	var replaced []string
	for _, path := range paths {
		text, err := m.host.Output(ctx, "dpkg-deb", "--field", path, "Replaces")
		if err != nil {
			return err
		}
		for relation := range strings.SplitSeq(text, ",") {
			replaced = append(replaced, bareName(strings.TrimSpace(relation)))
		}
	}
	// If this fails, so will the real run, which says why.
	argv := slices.Concat([]string{"apt-get", "--simulate"}, m.fetching("install"), []string{"--"}, paths)
	output, err := m.host.Run(ctx, argv...)
	for _, s := range parseSteps(output.Stdout) {
		if s.verb == "Remv" && !slices.Contains(replaced, bareName(s.name)) {
			return fmt.Errorf("Conflicts with the installed package '%s'", bareName(s.name))
		}
	}
	return err
}

// bareName returns the name in NAME[:ARCH] [(OPERATOR VERSION)].
func bareName(relation string) string { return relation[:strings.IndexAny(relation+" ", " :(")] }
