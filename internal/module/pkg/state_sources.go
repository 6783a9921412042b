package pkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/sys/draft"
)

// surveySources is survey for packages that come from files.
func (n *installation) surveySources(ctx context.Context) error {
	if len(n.Pkgs) > 0 {
		return errors.New(`Only one of "pkgs" and "sources" is permitted.`)
	}
	n.addresses, n.fetched = map[string]string{}, map[string]string{}
	for _, item := range n.Sources {
		pair, isDict := item.(*value.Dict)
		if !isDict {
			return fmt.Errorf("Invalidly formatted 'sources' parameter: %s is not {NAME: ADDRESS}", value.Repr(item))
		}
		for name := range pair.Fields() {
			spec := n.spec(n.m.family, name, nil)
			n.desired, n.addresses[spec.Name] = append(n.desired, spec), pair.Text(name)
		}
	}
	for _, spec := range n.desired {
		switch isCurrent, err := n.hasFile(ctx, spec.Name); {
		case err != nil:
			return err
		case !isCurrent:
			n.targets = append(n.targets, spec)
		case n.Reinstall:
			n.again = append(n.again, spec)
		}
	}
	return nil
}

// hasFile reports whether a package is installed in the version that its file has.
func (n *installation) hasFile(ctx context.Context, name string) (bool, error) {
	files, canRead := n.m.backend.(archiver)
	if isInstalled := n.have.whole[name] != nil; !isInstalled || !canRead {
		return isInstalled, nil
	}
	path, err := n.fetch(ctx, name)
	if err != nil {
		return false, err
	}
	version, err := files.FileVersion(ctx, path)
	return n.isMet(n.m, pkg.Spec{Version: version}, n.have.whole[name]), err
}

// fetch returns the path of a package's file, which has the suffix that its manager knows it by.
func (n *installation) fetch(ctx context.Context, name string) (path string, err error) {
	if path, isFetched := n.fetched[name]; isFetched {
		return path, nil
	}
	file, err := source.Find(ctx, n.call, source.Request{Source: n.addresses[name], SkipVerify: true, Refresh: true})
	if err != nil {
		return "", err
	}
	copied, err := file.Path(ctx)
	if err == nil && n.folder == "" {
		n.folder, err = draft.Folder(n.call.Env.TempDir(), "pkg")
	}
	if err != nil {
		return "", err
	}
	n.fetched[name] = filepath.Join(n.folder, fmt.Sprintf("%d.%s", len(n.fetched), n.m.family))
	return n.fetched[name], os.Symlink(copied, n.fetched[name])
}

func (n *installation) installSources(ctx context.Context) error {
	var paths []string
	for _, spec := range slices.Concat(n.targets, n.again) {
		path, err := n.fetch(ctx, spec.Name)
		if err != nil {
			return err
		}
		paths = append(paths, path)
	}
	var err error
	if len(n.targets) > 0 {
		_, err = n.m.InstallFiles(ctx, paths[:len(n.targets)])
	}
	if err == nil && len(n.again) > 0 {
		err = n.m.Reinstall(ctx, pkg.Named(paths[len(n.targets):]...))
	}
	return err
}
