package pkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg"
)

type installedArgs struct {
	selectionArgs
	managerArgs
	Sources      []any `arg:"sources" doc:"Files to install, each as {NAME: ADDRESS}."`
	AllowUpdates bool  `arg:"allow_updates" doc:"Accept a version that is newer than the given one."`
	Reinstall    bool  `arg:"reinstall" doc:"Install again what is installed."`
	Hold         bool  `arg:"hold" doc:"Whether to keep the packages at their versions. If not given, holds stay as they are."`
	UpdateHolds  bool  `arg:"update_holds" doc:"Let dnf change a package that is held. apt always does."`
	Capabilities bool  `arg:"resolve_capabilities" doc:"Accept a name that an installed package provides. That is always done."`
}

// installation is one run of pkg.installed.
type installation struct {
	*installedArgs
	m    *manager
	call *module.Call
	have *inventory
	// desired are all the packages. Of those, targets are missing or in another version, and again are to be reinstalled.
	desired, targets, again []pkg.Spec
	// newest names the packages whose version is latest.
	newest []string
	// addresses has the source of each package, if they come from files, and fetched the links to their files, in folder.
	addresses map[string]string
	fetched   map[string]string
	folder    string
}

func installed(ctx context.Context, call *module.Call, args *installedArgs) (*module.StateResult, error) {
	if args.isEmptyList() {
		return module.Unchanged("No packages to install provided"), nil
	}
	m, err := args.open(call)
	if err != nil {
		return nil, err
	}
	n := &installation{installedArgs: args, m: m, call: call}
	defer func() { _ = os.RemoveAll(n.folder) }()
	switch err := n.survey(ctx); {
	case err != nil:
		return nil, err
	case len(n.targets)+len(n.again) == 0:
		return n.leave(ctx)
	case call.Check:
		return n.predict(), nil
	}
	return n.apply(ctx)
}

func (n *installation) survey(ctx context.Context) (err error) {
	n.have, err = n.m.inventory(ctx)
	if err != nil {
		return err
	}
	if len(n.Sources) > 0 {
		return n.surveySources(ctx)
	}
	n.desired, err = n.specs(n.m.family)
	if err != nil {
		return err
	}
	if err := n.resolveLatest(ctx); err != nil {
		return err
	}
	n.targets, err = n.unmet(ctx, n.desired)
	if n.Reinstall {
		n.again = filter(n.desired, func(spec pkg.Spec) bool { return n.have.whole[spec.Name] != nil && !slices.Contains(n.targets, spec) })
	}
	return err
}

// resolveLatest puts a version in place of the word latest.
func (n *installation) resolveLatest(ctx context.Context) error {
	n.newest = namesOf(filter(n.desired, func(spec pkg.Spec) bool { return spec.Version == "latest" }))
	if len(n.newest) == 0 {
		return nil
	}
	if err := n.m.refreshIfDue(ctx); err != nil {
		return err
	}
	newer, err := n.m.newer(ctx, n.newest, n.have)
	for i, spec := range n.desired {
		if spec.Version == "latest" {
			current := pkg.Constraint{Compare: n.m.CompareVersions}.Newest(n.have.whole[spec.Name])
			n.desired[i].Version = cmp.Or(newer[spec.Name], current)
		}
	}
	return err
}

// unmet returns the specs that the host does not meet. If it meets all by name, no program is started.
func (n *installation) unmet(ctx context.Context, specs []pkg.Spec) ([]pkg.Spec, error) {
	unmet := filter(specs, func(spec pkg.Spec) bool {
		constraint := n.constraint(n.m, spec)
		constraint.OrNewer = n.AllowUpdates
		return !slices.ContainsFunc(n.have.whole[spec.Name], constraint.Accepts)
	})
	unknown := filter(unmet, func(spec pkg.Spec) bool { return !hasVersion(spec) && n.have.all[spec.Name] == nil })
	if len(unknown) == 0 {
		return unmet, nil
	}
	provided, err := n.m.Provided(ctx, namesOf(unknown))
	return filter(unmet, func(spec pkg.Spec) bool { return !slices.Contains(provided, spec.Name) }), err
}

// leave is for packages that are all as they should be, but perhaps for their holds.
func (n *installation) leave(ctx context.Context) (*module.StateResult, error) {
	result := module.Unchanged("All specified packages are already installed")
	if slices.ContainsFunc(n.desired, hasVersion) {
		result.Comment += " and are at the desired version"
	}
	if !n.call.Given("hold") {
		return result, nil
	}
	changed, unchanged, err := n.m.setHolds(ctx, namesOf(n.desired), n.Hold)
	result.Changes = value.NewDict(0)
	reports := slices.Concat(changed, unchanged)
	if n.call.Check && len(changed) > 0 {
		_, pending, _ := holdComments(n.m.family, n.Hold)
		for i, report := range changed {
			changed[i] = selectionReturn{Comment: fmt.Sprintf(pending, report.Name)}
		}
		result.Verdict, reports = module.Pending, slices.Concat(unchanged, changed)
	}
	for _, report := range reports {
		result.Comment += ".\n" + report.Comment
		if report.Changes.Len() > 0 {
			result.Changes.Set(report.Name, report.Changes)
		}
	}
	return result, err
}

func (n *installation) predict() *module.StateResult {
	changes := value.NewDict(len(n.targets))
	for _, name := range append(namesOf(n.targets), pkg.Arguments(n.again, "=")...) {
		changes.Set(name, oldAndNew("", "installed"))
	}
	var comment lines
	comment.list("The following packages would be installed/updated: ", strings.Join(namesOf(n.targets), ", "))
	comment.list("The following packages would be reinstalled: ", spell(n.again...))
	return &module.StateResult{Verdict: module.Pending, Changes: changes, Comment: strings.Join(comment, "\n")}
}

// lines are the parts of a comment.
type lines []string

// list adds a heading and its items, if there are any.
func (l *lines) list(heading, items string) {
	if items != "" {
		*l = append(*l, heading+items)
	}
}

func (n *installation) apply(ctx context.Context) (*module.StateResult, error) {
	if err := n.m.refreshIfDue(ctx); err != nil {
		return nil, fmt.Errorf("An error was encountered while installing package(s): %w", err)
	}
	err := n.m.withoutHolds(ctx, namesOf(slices.Concat(n.targets, n.again)), n.UpdateHolds, func() error { return n.transact(ctx) })
	result := &module.StateResult{}
	var readErr error
	n.have, result.Changes, readErr = n.m.since(ctx, n.have)
	if err := errors.Join(err, readErr); err != nil {
		return result, fmt.Errorf("Problem encountered installing package(s): %w", err)
	}
	return result, n.report(ctx, result)
}

func (n *installation) transact(ctx context.Context) error {
	if n.addresses != nil {
		return n.installSources(ctx)
	}
	specs := slices.Concat(n.targets, n.again)
	for i, spec := range specs {
		if slices.Contains(n.newest, spec.Name) { // apk would keep an exact version for good
			specs[i].Version = ""
		}
	}
	pinned, err := n.pin(ctx, n.m, specs)
	if err != nil {
		return err
	}
	if len(n.targets) > 0 {
		_, err = n.m.Ensure(ctx, pkg.Goal{State: pkg.Latest, Packages: pinned[:len(n.targets)]})
	}
	if err == nil && len(n.again) > 0 {
		err = n.m.Reinstall(ctx, pinned[len(n.targets):])
	}
	return err
}
