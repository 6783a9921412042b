package apt

import (
	"context"
	"fmt"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
)

// InstallBuildDependencies installs what is needed to build some source packages.
func (m *Manager) InstallBuildDependencies(ctx context.Context, specs []pkg.Spec) (resource.Changes, error) {
	requests, err := parseRequests(specs)
	if err != nil {
		return nil, err
	}
	db, err := readStatus(ctx, m.host)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, r := range requests {
		names = append(names, r.String())
	}
	return m.change(ctx, db, m.fetching("build-dep"), names...)
}

// Reinstall installs packages, or files, again.
func (m *Manager) Reinstall(ctx context.Context, specs []pkg.Spec) error {
	return m.transact(ctx, m.fetching("install", "--reinstall"), pkg.Arguments(specs, "=")...)
}

// Download puts packages, and the dependencies that the host lacks, into apt's cache.
func (m *Manager) Download(ctx context.Context, specs []pkg.Spec) error {
	return m.transact(ctx, m.fetching("install", "--reinstall", "--download-only"), pkg.Arguments(specs, "=")...)
}

// install makes one transaction of all the packages that need any work.
func (m *Manager) install(ctx context.Context, db *status, requests []request, latest bool) (changes resource.Changes, err error) {
	requests, err = expand(ctx, m.host, db, requests)
	if err != nil {
		return nil, err
	}
	targets, err := m.plan(ctx, db, requests, latest)
	if err != nil {
		return nil, err
	}
	if len(targets) > 0 || m.options.FixBroken {
		action := m.fetching("install")
		action.Flag(m.options.FixBroken, "--fix-broken")
		action.Flag(m.options.OnlyUpgrade, "--only-upgrade")
		changes, err = m.change(ctx, db, action, targets...)
		if err != nil {
			return changes, err
		}
	}
	marks, err := m.markRequested(ctx, db, requests)
	return append(changes, marks...), err
}

// markRequested marks as manual the dependencies that have now been asked for by name, so that
// autoremove keeps them.
func (m *Manager) markRequested(ctx context.Context, db *status, requests []request) (changes resource.Changes, err error) {
	automatic := db.automatic(m.host)
	var names []string
	for _, r := range requests {
		if db.find(r.name).installed() && automatic[db.shortName(r.name)] {
			names = append(names, r.name)
			changes = append(changes, resource.Change{Subject: r.name, Property: pkg.RequestedProperty, Old: false, New: true})
		}
	}
	if len(names) == 0 || m.host.Check {
		return changes, nil
	}
	if _, err := m.host.Output(ctx, append([]string{"apt-mark", "manual", "--"}, names...)...); err != nil {
		return nil, err
	}
	return changes, nil
}

// plan returns the arguments for apt-get install. It starts no program if dpkg's database shows that all is as asked.
func (m *Manager) plan(ctx context.Context, db *status, requests []request, latest bool) (targets []string, err error) {
	var open []request
	var names []string
	for _, r := range requests {
		e := db.find(r.name)
		if !e.installed() || !r.accepts(e.version) || latest || r.hasVersionPattern() {
			open = append(open, r)
			names = append(names, r.name)
		}
	}
	if len(open) == 0 {
		return nil, nil
	}
	offers, err := m.readOffers(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, r := range open {
		more, err := m.targets(db, r, offers[db.shortName(r.name)], latest)
		if err != nil {
			return nil, err
		}
		targets = append(targets, more...)
	}
	return targets, nil
}

// targets returns what apt-get must be given to meet one request.
func (m *Manager) targets(db *status, r request, o *offer, latest bool) ([]string, error) {
	e := db.find(r.name)
	switch {
	case o == nil:
		return nil, UnknownError(fmt.Sprintf("No package matching '%s' is available", r.name))
	case m.options.OnlyUpgrade && !e.installed():
		return nil, nil
	case len(o.versions) == 0 || o.candidate == "" && r.operator == "" && !e.installed(): // a virtual package
		providers := db.providers(r.name)
		if len(providers) == 0 {
			return []string{r.String()}, nil
		}
		if latest {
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
