package system

import (
	"context"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/system"
)

type localeArgs struct {
	Names []string `arg:"name,required" doc:"The locales, such as en_GB.UTF-8."`
	State string   `arg:"state" choices:"absent,present" default:"present" doc:"Whether they should be there."`
}

type localeResult struct {
	module.Result
	Names      []string `json:"name"`
	Mechanism  string   `json:"mechanism"`
	UbuntuMode bool     `json:"ubuntu_mode"`
}

func runLocaleGen(ctx context.Context, h resource.Host, args *localeArgs) (*localeResult, error) {
	changes, err := system.EnsureLocales(ctx, h, args.Names, args.State == "present")
	if err != nil && len(changes) == 0 {
		return nil, err
	}
	return &localeResult{Result: module.Result{Changed: len(changes) > 0}, Names: args.Names, Mechanism: "glibc"}, err
}
