package pkg

import (
	"context"
	"errors"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apk"
)

type apkArgs struct {
	Name        []string `arg:"name" doc:"The packages."`
	State       string   `arg:"state" choices:"present,absent,latest,installed,removed" default:"present" doc:"What should hold of them."`
	UpdateCache bool     `arg:"update_cache" doc:"Update the indexes first."`
	Upgrade     bool     `arg:"upgrade" doc:"Upgrade every package."`
	Available   bool     `arg:"available" doc:"In an upgrade, take what the repositories offer even if it is older."`
	NoCache     bool     `arg:"no_cache" doc:"Use no local cache."`
	Repository  []string `arg:"repository" doc:"Repositories to use in place of the system's."`
	World       string   `arg:"world" default:"/etc/apk/world" doc:"The file that lists the packages that were asked for by name."`
}

type apkResult struct {
	module.Result
	*module.Transcript
	Packages *[]string `json:"packages,omitempty"` // nil if apk did not run
}

// goal checks the arguments, and returns what they ask for.
func (a *apkArgs) goal() (pkg.Goal, error) {
	names := module.Names(a.Name)
	goal := pkg.Goal{Packages: pkg.Named(names...)}
	switch {
	case a.Name != nil && a.Upgrade:
		return goal, errors.New("parameters are mutually exclusive: name|upgrade")
	case a.Name == nil && !a.Upgrade && !a.UpdateCache:
		return goal, errors.New("one of the following is required: name, update_cache, upgrade")
	case a.Upgrade:
		goal.State = pkg.Upgraded
	case a.State == "absent" || a.State == "removed":
		goal.State = pkg.Absent
	case a.State == "latest":
		goal.State = pkg.Latest
	}
	return goal, resource.CheckNames(names...)
}

func runApk(ctx context.Context, h resource.Host, args *apkArgs) (*apkResult, error) {
	goal, err := args.goal()
	if err != nil {
		return nil, err
	}
	options := apk.Options{Repositories: args.Repository, NoCache: args.NoCache, Available: args.Available, World: args.World}
	if args.UpdateCache {
		m := apk.New(h, options)
		if err := m.Refresh(ctx); err != nil {
			return describeApk(m.Last), err
		}
		if args.Name == nil && !args.Upgrade {
			updated := module.Result{Changed: true, Msg: "updated repository indexes"}
			return &apkResult{Result: updated, Transcript: describeApk(m.Last).Transcript}, nil
		}
	}
	m := apk.New(h, options)
	changes, err := m.Ensure(ctx, goal)
	r := describeApk(m.Last)
	r.Changed = r.Changed || len(changes) > 0
	r.Msg = apkMessage(goal.State, r.Changed, m.Last)
	return r, err
}

// describeApk returns the result of a transaction, which is nil if apk did not run.
func describeApk(t *apk.Transaction) *apkResult {
	if t == nil {
		return &apkResult{}
	}
	names := []string{}
	for _, step := range t.Steps {
		names = append(names, step.Name)
	}
	return &apkResult{Result: module.Result{Changed: len(names) > 0}, Transcript: module.Transcribe(t.Output), Packages: &names}
}

func apkMessage(state pkg.State, changed bool, t *apk.Transaction) string {
	verb := "installed"
	if state == pkg.Absent {
		verb = "removed"
	}
	switch {
	case state == pkg.Upgraded && changed:
		return "upgraded packages"
	case state == pkg.Upgraded:
		return "packages already upgraded"
	case changed:
		return verb + " " + strings.Join(t.Names, " ") + " package(s)"
	}
	return "package(s) already " + verb
}
