package pkg

import (
	"context"
	"fmt"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg"
	"example.com/drover/internal/resource/pkg/apt"
)

type selectionsArgs struct {
	Name      string `arg:"name,required" doc:"The package."`
	Selection string `arg:"selection,required" choices:"install,hold,deinstall,purge" doc:"What dpkg should do with it."`
}

type selectionsResult struct {
	module.Result
	Before string `json:"before"`
	After  string `json:"after"`
}

func runSelections(ctx context.Context, h resource.Host, args *selectionsArgs) (*selectionsResult, error) {
	changes, err := apt.New(h, apt.Defaults(pkg.Options{})).Select(ctx, args.Name, args.Selection)
	if err != nil {
		return nil, err
	}
	r := &selectionsResult{Before: args.Selection, After: args.Selection}
	if len(changes) > 0 {
		r.Changed = true
		r.Before = fmt.Sprint(changes[0].Old)
	}
	return r, nil
}
