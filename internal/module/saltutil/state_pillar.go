package saltutil

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type checkPillarArgs struct {
	Present    []string `arg:"present" doc:"Keys that must be there."`
	Boolean    []string `arg:"boolean" doc:"Keys that must be True or False."`
	Integer    []string `arg:"integer" doc:"Keys that must be integers."`
	String     []string `arg:"string" doc:"Keys that must be text."`
	Listing    []string `arg:"listing" doc:"Keys that must be lists."`
	Dictionary []string `arg:"dictionary" doc:"Keys that must be dicts."`
	Verbose    bool     `arg:"verbose" doc:"Name the keys that are as they should be too."`
}

func checkPillar(ctx context.Context, call *module.Call, args *checkPillarArgs) (*module.StateResult, error) {
	pillar, err := call.Agent.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	var faults, fine strings.Builder
	for _, check := range []struct {
		kind string
		keys []string
	}{
		{"present", args.Present}, {"bool", args.Boolean}, {"int", args.Integer}, {"str", args.String}, {"list", args.Listing}, {"dict", args.Dictionary},
	} {
		for _, key := range check.keys {
			switch v, found := nested.Get(pillar, key, ":"); {
			case !found:
				fmt.Fprintf(&faults, "Pillar key \"%s\" is missing.\n", key)
			case check.kind != "present" && value.TypeName(v) != check.kind:
				fmt.Fprintf(&faults, "Pillar key \"%s\" is not %s.\n", key, check.kind)
			case args.Verbose:
				fmt.Fprintf(&fine, "- %s (%s)\n", key, check.kind)
			}
		}
	}
	result := &module.StateResult{Comment: faults.String()}
	if faults.Len() > 0 {
		result.Verdict = module.Failed
	}
	if fine.Len() > 0 {
		result.Comment += "Those keys passed the check:\n" + fine.String()
	}
	return result, nil
}
