package apt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource/download"
	"example.com/drover/internal/sys/draft"
)

// install makes one transaction of all the packages that need any work.
func (t *task) install(ctx context.Context, requests []request) error {
	if t.State == "build-dep" && len(requests) > 0 {
		var names []string
		for _, r := range requests {
			names = append(names, r.String())
		}
		t.result.cacheInfo = &t.cache
		return t.transact(ctx, t.fetching("build-dep"), names...)
	}
	db, err := readStatus(ctx, t.Host)
	if err != nil {
		return err
	}
	p, err := t.plan(ctx, db, requests)
	if _, unknown := errors.AsType[unknownError](err); unknown && t.ansibleWouldUpdate(db) {
		if err = t.update(ctx); err == nil {
			p, err = t.plan(ctx, db, requests)
		}
	}
	if _, unknown := errors.AsType[unknownError](err); unknown {
		return err
	}
	if t.result.cacheInfo = &t.cache; err != nil {
		return err
	}
	if len(p.targets) > 0 || t.State == "fixed" {
		action := t.fetching("install")
		action.Flag(t.State == "fixed", "--fix-broken")
		action.Flag(t.OnlyUpgrade, "--only-upgrade")
		if err := t.transact(ctx, action, p.targets...); err != nil {
			return err
		}
	}
	// What a task asks for by name must survive the next autoremove.
	if automatic := db.automatic(t.Host, p.installed); len(automatic) > 0 && !t.Check {
		_, err = t.Output(ctx, append([]string{"apt-mark", "manual", "--"}, automatic...)...)
	}
	return err
}

// ansibleWouldUpdate reports whether Ansible would have updated the lists to
// install its own library. Roles lean on that, unawares, on fresh images.
func (t *task) ansibleWouldUpdate(db *status) bool {
	return t.AutoInstall && t.UpdateCache == nil && !t.Check && !t.cache.Updated && !db.find("python3-apt").installed()
}

// plan is the work that some requests need.
type plan struct {
	targets   []string // for apt-get install
	installed []string // the requested packages that are there already
}

// plan starts no program if dpkg's database shows that all is as asked.
func (t *task) plan(ctx context.Context, db *status, requests []request) (p plan, err error) {
	if requests, err = expand(ctx, t.Host, db, requests); err != nil {
		return p, err
	}
	var open []request
	var names []string
	for _, r := range requests {
		e := db.find(r.name)
		if e.installed() {
			p.installed = append(p.installed, r.name)
		}
		if !e.installed() || !r.accepts(e.version) || t.State == "latest" || r.hasWildVersion() {
			open, names = append(open, r), append(names, r.name)
		}
	}
	if len(open) == 0 {
		return p, nil
	}
	offers, err := readOffers(ctx, t.Host, t.DefaultRelease, names)
	if err != nil {
		return p, err
	}
	for _, r := range open {
		targets, err := t.targets(db, r, offers[db.shortName(r.name)])
		if err != nil {
			return p, err
		}
		p.targets = append(p.targets, targets...)
	}
	return p, nil
}

// targets returns what apt-get must be given to meet one request.
func (t *task) targets(db *status, r request, o *offer) ([]string, error) {
	e := db.find(r.name)
	switch {
	case t.OnlyUpgrade && !e.installed() && o != nil:
		return nil, nil
	case o == nil:
		return nil, unknownError(fmt.Sprintf("No package matching '%s' is available", r.name))
	case len(o.versions) == 0 || o.candidate == "" && r.operator == "" && !e.installed(): // virtual
		providers := db.providers(r.name)
		if len(providers) == 0 {
			return []string{r.String()}, nil
		}
		if t.State == "latest" {
			return providers, nil
		}
		return nil, nil
	}
	switch version := o.best(r); {
	case e.installed() && r.accepts(e.version) && (version == "" || version == e.version):
		return nil, nil
	case version == "":
		return nil, fmt.Errorf("no available installation candidate for %s", r)
	case r.operator == "":
		return []string{r.name}, nil
	default:
		return []string{r.name + "=" + version}, nil
	}
}

// installFile installs .deb files, and what they depend on, in one transaction.
func (t *task) installFile(ctx context.Context) error {
	db, err := readStatus(ctx, t.Host)
	if err != nil {
		return err
	}
	folder, err := draft.Folder(t.Env.TempDir(), "deb")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	sources := []string{t.Deb}
	if !strings.Contains(t.Deb, "://") {
		sources = strings.Split(t.Deb, ",")
	}
	var paths []string
	for i, source := range sources {
		// apt-get knows a file by its slash and its suffix.
		path := filepath.Join(folder, fmt.Sprintf("%d.deb", i))
		if err := t.obtain(ctx, source, path); err != nil {
			return err
		}
		needed, err := t.isNeeded(ctx, db, path)
		if err != nil {
			return err
		}
		if needed {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		t.result.Transcript, t.result.Diff = &tool.Transcript{}, &prepared{}
		return nil
	}
	if err := t.checkRemovals(ctx, paths); err != nil {
		return err
	}
	return t.transact(ctx, t.fetching("install"), paths...)
}

// checkRemovals refuses files for which apt would remove a package that they do not replace, as dpkg -i does.
func (t *task) checkRemovals(ctx context.Context, paths []string) error {
	if t.Force {
		return nil
	}
	var replaced []string
	for _, path := range paths {
		text, err := t.Output(ctx, "dpkg-deb", "--field", path, "Replaces")
		if err != nil {
			return err
		}
		for _, relation := range tool.SplitNames(text) { // NAME[:ARCH] [(OPERATOR VERSION)]
			replaced = append(replaced, bareName(relation))
		}
	}
	// If this fails, so will the real run, which says why.
	output, err := t.Run(ctx, slices.Concat([]string{"apt-get", "--simulate"}, t.fetching("install"), []string{"--"}, paths)...)
	for line := range strings.Lines(output.Stdout) {
		if rest, ok := strings.CutPrefix(line, "Remv "); ok && !slices.Contains(replaced, bareName(rest)) {
			return fmt.Errorf("Conflicts with the installed package '%s'", bareName(rest))
		}
	}
	return err
}

func bareName(text string) string { return text[:strings.IndexAny(text+" ", " :(")] }

// obtain makes a URL's content, or a file, appear at path.
func (t *task) obtain(ctx context.Context, source, path string) error {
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
	return errors.Join(download.To(ctx, file, download.Request{URL: source, Env: t.Env}), file.Close())
}

func (t *task) isNeeded(ctx context.Context, db *status, path string) (bool, error) {
	text, err := t.Output(ctx, "dpkg-deb", "--field", path, "Package", "Version", "Architecture")
	if err != nil {
		return false, fmt.Errorf("Unable to install package: %w", err)
	}
	control := stanza(text)
	e := db.find(control.field("Package") + ":" + control.field("Architecture"))
	if !e.installed() {
		return !t.OnlyUpgrade, nil
	}
	order := compareVersions(control.field("Version"), e.version)
	if order < 0 && !t.Force && !t.AllowDowngrade {
		return false, errors.New("A later version is already installed")
	}
	// As with dpkg -i, a hold does not stop a file that is given by name.
	t.AllowHeld = t.AllowHeld || e.selection == "hold"
	return order != 0, nil
}
