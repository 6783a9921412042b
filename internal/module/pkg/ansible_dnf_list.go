package pkg

import (
	"context"
	"fmt"
	"strconv"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg/rpm"
)

type dnfListResult struct {
	module.Result
	Msg     string `json:"msg"`
	Results []any  `json:"results"`
}

type listedPackage struct {
	Name    string `json:"name"`
	Arch    string `json:"arch"`
	Epoch   string `json:"epoch"`
	Version string `json:"version"`
	Release string `json:"release"`
	Repo    string `json:"repo"`
	ENVRA   string `json:"envra"`
	NEVRA   string `json:"nevra"`
	State   string `json:"yumstate"`
}

type listedRepository struct {
	ID    string `json:"repoid"`
	State string `json:"state"`
}

func runDnfList(ctx context.Context, m *rpm.Manager, what string) (*dnfListResult, error) {
	var packages []rpm.Listed
	var err error
	r := &dnfListResult{}
	switch what {
	case "repos", "repositories":
		ids, err := m.Repositories(ctx)
		for _, id := range ids {
			r.Results = append(r.Results, listedRepository{ID: id, State: "enabled"})
		}
		return r, err
	case "updates", "upgrades":
		packages, err = m.List(ctx, rpm.Updates)
	case "installed":
		packages, err = m.List(ctx, rpm.Installed)
	case "available":
		packages, err = m.List(ctx, rpm.Available)
	default:
		packages, err = m.List(ctx, rpm.All, what)
	}
	for _, p := range packages {
		r.Results = append(r.Results, describeListed(p))
	}
	return r, err
}

func describeListed(p rpm.Listed) listedPackage {
	full := fmt.Sprintf("%d:%s-%s-%s.%s", *p.Epoch, p.Name, p.Version, p.Release, *p.Arch)
	listed := listedPackage{
		Name: p.Name, Arch: *p.Arch, Epoch: strconv.Itoa(*p.Epoch), Version: p.Version, Release: p.Release,
		Repo: p.Repository, ENVRA: full, NEVRA: full, State: "available",
	}
	if p.Installed {
		listed.Repo = "@System"
		listed.State = "installed"
	}
	return listed
}
