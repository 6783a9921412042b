package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/alternatives"
)

const defaultPriority = 50

// alternativesMessages describe each command. Their arguments are the choice and the group's name.
var alternativesMessages = map[string]string{
	"--install": "Install alternative '%s' for '%s'.",
	"--set":     "Set alternative '%s' for '%s'.",
	"--auto":    "Set alternative to auto for '%[2]s'.",
	"--remove":  "Remove alternative '%s' from '%s'.",
}

type alternativesArgs struct {
	Name        string  `arg:"name,required" doc:"The name of the group of alternatives."`
	Path        string  `arg:"path,path" doc:"The file that is one alternative."`
	Family      *string `arg:"family" doc:"Its family, on Red Hat's systems."`
	Link        string  `arg:"link,path" doc:"The link that leads to it. Required for a new group, and on Red Hat's systems."`
	Priority    *int    `arg:"priority" doc:"Its priority; 50 for a new one."`
	State       string  `arg:"state" choices:"present,selected,auto,absent" default:"selected" doc:"selected also chooses it; auto lets priority choose."`
	Subcommands []any   `arg:"subcommands" alias:"slaves" doc:"The links that follow this one, each with name, link and path."`
}

type follower struct {
	Name string `arg:"name,required" json:"name"`
	Link string `arg:"link,required,path" json:"link"`
	Path string `arg:"path,required,path" json:"path"`
}

type alternativesResult struct {
	module.Result
	Msg  string       `json:"msg"`
	Diff *module.Diff `json:"diff,omitempty"`
}

func (a *alternativesArgs) followers(call *module.Call) (followers []alternatives.Follower, err error) {
	for _, listed := range a.Subcommands {
		var f follower
		fields, _ := listed.(*value.Dict)
		if err := module.Describe[follower](module.Spec{Name: "subcommands"}).Decode(fields, &f, call.ExpandPath); err != nil {
			return nil, err
		}
		followers = append(followers, alternatives.Follower(f))
	}
	return followers, nil
}

func runAlternatives(ctx context.Context, call *module.Call, h resource.Host, args *alternativesArgs) (*alternativesResult, error) {
	if args.Path == "" && args.Family == nil {
		return nil, errors.New("one of the following is required: path, family")
	}
	choice := cmp.Or(args.Path, *cmp.Or(args.Family, new("")))
	followers, err := args.followers(call)
	if err = errors.Join(err, resource.CheckNames(args.Name, choice)); err != nil {
		return nil, err
	}
	g, err := alternatives.Read(ctx, h, args.Name)
	if err != nil {
		return nil, err
	}
	result := &alternativesResult{}
	commands, err := args.plan(g, choice, followers)
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		if _, err := alternatives.Update(ctx, h, command...); err != nil {
			return result, err
		}
		result.Changed = true
		done := fmt.Sprintf(alternativesMessages[command[0]], choice, args.Name)
		result.Msg = strings.TrimSpace(result.Msg + " " + done)
	}
	if call.Diff && result.Changed {
		result.Diff = &module.Diff{Before: describeGroup(g), After: value.DictOf("state", args.State, "path", choice)}
	}
	return result, nil
}

func describeGroup(g *alternatives.Group) *value.Dict {
	if g.Current == "" {
		return value.NewDict(0)
	}
	state := "auto"
	if g.Manual {
		state = "selected"
	}
	return value.DictOf("state", state, "path", g.Current)
}

// plan returns the arguments of each command that is needed.
func (a *alternativesArgs) plan(g *alternatives.Group, choice string, followers []alternatives.Follower) (commands [][]string, err error) {
	old := g.Choices[a.Path]
	if a.State == "absent" {
		if old != nil {
			commands = append(commands, []string{"--remove", a.Name, a.Path})
		}
		return commands, nil
	}
	if a.Path != "" && (old == nil || a.Priority != nil && *a.Priority != old.Priority || followers != nil && !sameFollowers(followers, old.Followers)) {
		install, err := a.install(g, cmp.Or(old, &alternatives.Choice{Priority: defaultPriority}), followers)
		if err != nil {
			return nil, err
		}
		commands = append(commands, install)
	}
	current := g.Choices[g.Current]
	chosen := g.Current == choice || a.Path == "" && current != nil && current.Family == choice
	if a.State == "selected" && !chosen {
		commands = append(commands, []string{"--set", a.Name, choice})
	} else if a.State == "auto" && g.Manual {
		commands = append(commands, []string{"--auto", a.Name})
	}
	return commands, nil
}

// sameFollowers compares two sets of followers. It ignores a follower's link where that is unknown,
// because Red Hat's alternatives does not print it.
func sameFollowers(wanted, have []alternatives.Follower) bool {
	return len(wanted) == len(have) && !slices.ContainsFunc(wanted, func(f alternatives.Follower) bool {
		return !slices.Contains(have, f) && !slices.Contains(have, alternatives.Follower{Name: f.Name, Path: f.Path})
	})
}

func (a *alternativesArgs) install(g *alternatives.Group, old *alternatives.Choice, followers []alternatives.Follower) ([]string, error) {
	link := cmp.Or(a.Link, g.Link)
	if managed.Peek(a.Path, true) == nil {
		return nil, fmt.Errorf("Specified path %s does not exist", a.Path)
	}
	if link == "" {
		return nil, errors.New("Needed to install the alternative, but unable to do so as we are missing the link")
	}
	argv := resource.Argv{"--install", link, a.Name, a.Path, strconv.Itoa(*cmp.Or(a.Priority, &old.Priority))}
	if a.Family != nil {
		argv = append(argv, "--family", *a.Family)
	}
	if followers == nil { // a new priority must not drop them
		followers = old.Followers
	}
	for _, f := range followers {
		argv.Flag(f.Link != "", "--slave", f.Link, f.Name, f.Path)
	}
	return argv, nil
}
