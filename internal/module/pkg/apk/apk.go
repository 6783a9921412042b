// Package apk holds the module for Alpine's packages.
package apk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource"
)

// Modules returns the package's modules, for the system under root.
func Modules(root string) []*module.Module {
	spec := module.Spec{Name: "apk", Aliases: []string{"community.general.apk"}, Summary: "Install, upgrade and remove Alpine packages."}
	return []*module.Module{tool.Define(root, spec, run)}
}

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

type result struct {
	module.Result
	*tool.Transcript
	Packages *[]string `json:"packages,omitempty"` // nil if apk did not run
}

// Package is an installed package.
type Package struct {
	Name, Version string
	provides      []string
}

// Installed reads apk's database.
func Installed(h tool.Host) (packages []Package, err error) {
	content, err := os.ReadFile(h.Root + "/lib/apk/db/installed")
	if err != nil {
		return nil, fmt.Errorf("cannot read apk's database; is this an Alpine system? %w", err)
	}
	for record := range strings.SplitSeq(string(content), "\n\n") {
		var p Package
		for line := range strings.Lines(record) {
			switch key, text, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
			case "P":
				p.Name = text
			case "V":
				p.Version = text
			case "p":
				p.provides = strings.Fields(text)
			}
		}
		if p.Name != "" {
			packages = append(packages, p)
		}
	}
	return packages, nil
}

// bare drops the version and repository from a constraint such as foo@edge>=1.
func bare(constraint string) string {
	if i := strings.IndexAny(constraint, "@<>=~"); i >= 0 {
		return constraint[:i]
	}
	return constraint
}

func isInstalled(packages []Package, name string) bool {
	return slices.ContainsFunc(packages, func(p Package) bool {
		return p.Name == name || slices.ContainsFunc(p.provides, func(provided string) bool { return bare(provided) == name })
	})
}

func run(ctx context.Context, h tool.Host, args *apkArgs) (*result, error) {
	names := tool.Names(args.Name)
	switch {
	case args.Name != nil && args.Upgrade:
		return nil, errors.New("parameters are mutually exclusive: name|upgrade")
	case args.Name == nil && !args.Upgrade && !args.UpdateCache:
		return nil, errors.New("one of the following is required: name, update_cache, upgrade")
	}
	if err := resource.CheckNames(names...); err != nil {
		return nil, err
	}
	var updated *tool.Transcript
	if args.UpdateCache && !h.Check {
		r, err := args.apk(ctx, h, "update")
		if err != nil {
			return r, err
		}
		updated = r.Transcript
	}
	switch {
	case args.Upgrade:
		action := resource.Argv{"upgrade"}
		action.Flag(args.Available, "--available")
		r, err := args.apk(ctx, h, action...)
		return r.saying("upgraded packages", "packages already upgraded"), err
	case args.Name == nil:
		return &result{Result: module.Result{Changed: true, Msg: "updated repository indexes"}, Transcript: updated}, nil
	}
	installed, err := Installed(h)
	if err != nil {
		return nil, err
	}
	if args.State == "absent" || args.State == "removed" {
		return args.remove(ctx, h, installed, names)
	}
	return args.add(ctx, h, installed, names)
}

func (a *apkArgs) add(ctx context.Context, h tool.Host, installed []Package, names []string) (r *result, err error) {
	content, err := os.ReadFile(h.Root + a.World)
	if err != nil {
		return nil, err
	}
	world := strings.Fields(string(content))
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return isInstalled(installed, bare(name)) && slices.ContainsFunc(world, func(entry string) bool { return entry == name || bare(entry) == name })
	})
	action := resource.Argv{"add"}
	if a.State == "latest" {
		action = append(action, "--upgrade")
	} else {
		names = missing
	}
	if r = new(result); len(names) > 0 {
		r, err = a.apk(ctx, h, slices.Concat(action, []string{"--"}, names)...)
		r.Changed = r.Changed || err == nil && len(missing) > 0
	}
	return r.saying("installed "+strings.Join(names, " ")+" package(s)", "package(s) already installed"), err
}

func (a *apkArgs) remove(ctx context.Context, h tool.Host, installed []Package, names []string) (r *result, err error) {
	names = slices.DeleteFunc(names, func(name string) bool { return !isInstalled(installed, bare(name)) })
	if r = new(result); len(names) > 0 {
		r, err = a.apk(ctx, h, append([]string{"del", "--purge", "--"}, names...)...)
		if err == nil && strings.Contains(r.Stdout, "not removed due to") { // apk exits with 0 all the same
			err = fmt.Errorf("failed to remove %s package(s): other packages need them", strings.Join(names, " "))
		}
	}
	return r.saying("removed "+strings.Join(names, " ")+" package(s)", "package(s) already removed"), err
}

func (r *result) saying(changed, unchanged string) *result {
	if r.Msg = unchanged; r.Changed {
		r.Msg = changed
	}
	return r
}

// apk runs one command, or simulates it. The result is never nil.
func (a *apkArgs) apk(ctx context.Context, h tool.Host, action ...string) (*result, error) {
	argv := resource.Argv{"apk"}
	argv.Flag(a.NoCache, "--no-cache")
	argv.Option("--repository=", a.Repository...)
	argv.Flag(len(a.Repository) > 0, "--repositories-file=/dev/null")
	argv.Flag(h.Check, "--simulate")
	argv = append(argv, action...)
	output, err := h.Run(ctx, argv...)
	r := &result{Transcript: tool.Transcribe(output), Packages: &[]string{}}
	for line := range strings.Lines(output.Stdout) { // (1/2) Installing foo (1.0-r0)
		_, step, _ := strings.Cut(line, ") ")
		if words := strings.Fields(step); strings.HasPrefix(line, "(") && len(words) > 1 {
			*r.Packages, r.Changed = append(*r.Packages, words[1]), true
		}
	}
	return r, cmp.Or(err, resource.Failure(argv, output))
}

// Upgrades returns the newer version of each package that has one.
func Upgrades(ctx context.Context, h tool.Host) (map[string]string, error) {
	text, err := h.Output(ctx, "apk", "--simulate", "upgrade")
	upgrades := map[string]string{}
	for line := range strings.Lines(text) { // (1/2) Upgrading foo (1.0-r0 -> 1.1-r0)
		_, step, _ := strings.Cut(line, ") Upgrading ")
		if words := strings.Fields(step); len(words) == 4 {
			upgrades[words[0]] = strings.TrimSuffix(words[3], ")")
		}
	}
	return upgrades, err
}

// Candidates returns the version that apk would install of each name that it knows.
func Candidates(ctx context.Context, h tool.Host, names []string) (map[string]string, error) {
	text, err := h.Output(ctx, append([]string{"apk", "search", "--exact", "--"}, names...)...)
	versions := map[string]string{}
	for _, line := range strings.Fields(text) { // NAME-VERSION-RELEASE
		if parts := strings.Split(line, "-"); len(parts) > 2 {
			versions[strings.Join(parts[:len(parts)-2], "-")] = strings.Join(parts[len(parts)-2:], "-")
		}
	}
	return versions, err
}
