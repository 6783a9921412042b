package pkg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apk"
	"example.com/drover/internal/resource/pkg/apt"
	"example.com/drover/internal/resource/pkg/rpm"
)

type factsArgs struct {
	Manager  []string `arg:"manager" choices:"auto,apt,rpm,dnf,dnf5,yum,zypper,apk" default:"auto" doc:"The package managers to ask."`
	Strategy string   `arg:"strategy" choices:"first,all" default:"first" doc:"Stop at the first that has packages, or ask them all."`
}

type aptFact struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Arch     string `json:"arch"`
	Category string `json:"category"`
	Origin   string `json:"origin"`
	Source   string `json:"source"`
}

type rpmFact struct {
	Name    string  `json:"name"`
	Version string  `json:"version"`
	Release string  `json:"release"`
	Epoch   *int    `json:"epoch"`
	Arch    *string `json:"arch"`
	Source  string  `json:"source"`
}

type apkFact struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Release string `json:"release"`
	Source  string `json:"source"`
}

func runFacts(ctx context.Context, h resource.Host, args *factsArgs) (*module.Result, error) {
	packages, asked := map[string][]any{}, map[string]bool{}
	for _, name := range args.databases() {
		if asked[name] || args.Strategy == "first" && len(packages) > 0 {
			continue
		}
		asked[name] = true
		if program := strings.Replace(name, "apt", "dpkg", 1); !h.Has(program) {
			if !slices.Contains(args.Manager, "auto") {
				h.Warn("Requested package manager %s was not usable by this module: %s is not installed", name, program)
			}
			continue
		}
		if err := describe(ctx, h, name, packages); err != nil {
			h.Warn("Failed to retrieve packages with %s: %v", name, err)
		}
	}
	if len(packages) == 0 {
		tried := value.Repr(value.Strings(args.databases()))
		return nil, fmt.Errorf("Could not detect a supported package manager from the following list: %s", tried)
	}
	return &module.Result{Facts: value.DictOf("packages", packages)}, nil
}

func (a *factsArgs) databases() (names []string) {
	for _, name := range a.Manager {
		switch name {
		case "auto":
			names = append(names, "apt", "rpm", "apk")
		case "apt", "apk":
			names = append(names, name)
		default:
			names = append(names, "rpm")
		}
	}
	return names
}

// describe adds the packages of one database to facts.
func describe(ctx context.Context, h resource.Host, database string, facts map[string][]any) error {
	switch database {
	case "apt":
		packages, err := apt.New(h, apt.Defaults(pkg.Options{})).Describe(ctx)
		for _, p := range packages {
			facts[p.Name] = append(facts[p.Name], aptFact{p.Name, p.Version, p.Arch, p.Section, p.Origin, "apt"})
		}
		return err
	case "rpm":
		packages, err := rpm.New(h, rpm.Defaults(pkg.Options{})).Describe(ctx)
		for _, p := range packages {
			facts[p.Name] = append(facts[p.Name], rpmFact{p.Name, p.Version, p.Release, p.Epoch, p.Arch, "rpm"})
		}
		return err
	}
	packages, err := apk.New(h, apk.Defaults(pkg.Options{})).Installed(ctx)
	for _, p := range packages {
		version, release, _ := strings.Cut(p.Version, "-")
		facts[p.Name] = append(facts[p.Name], apkFact{p.Name, version, release, "apk"})
	}
	return err
}
