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
)

const defaultPriority = 50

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

type alternative struct {
	priority  int
	family    string
	followers []follower
}

// linkGroup is what update-alternatives knows of a name.
type linkGroup struct {
	manual        bool
	link, current string
	choices       map[string]*alternative
}

// parseLinkGroup reads --display, as both Debian's and Red Hat's programs print it.
func parseLinkGroup(text string) *linkGroup {
	g, links, last := &linkGroup{choices: map[string]*alternative{}}, map[string]string{}, &alternative{}
	for i, line := range managed.Lines(text) {
		line = strings.TrimSpace(line)
		verb, rest, _ := strings.Cut(line, " ")
		isFollower := verb == "slave" || verb == "follower"
		if i == 0 {
			g.manual = strings.Contains(rest, "manual")
		} else if path, ok := strings.CutPrefix(line, "link currently points to "); ok {
			g.current = path
		} else if name, path, ok := strings.Cut(rest, ": "); ok && isFollower {
			if path != "(null)" {
				last.followers = append(last.followers, follower{name, links[name], path})
			}
		} else if name, link, ok := strings.Cut(rest, " is "); ok && isFollower {
			links[name] = link
		} else if ok && verb == "link" && name != "best version" {
			g.link = link
		} else if path, details, ok := strings.Cut(line, " - "); ok {
			family, priority, _ := strings.Cut(details, "priority ")
			last = &alternative{family: strings.TrimSpace(strings.TrimPrefix(family, "family"))}
			last.priority, _ = strconv.Atoi(priority)
			g.choices[path] = last
		}
	}
	return g
}

type alternativesResult struct {
	module.Result
	Msg  string       `json:"msg"`
	Diff *module.Diff `json:"diff,omitempty"`
}

func (a *alternativesArgs) followers(call *module.Call) (followers []follower, err error) {
	for _, listed := range a.Subcommands {
		var f follower
		fields, _ := listed.(*value.Dict)
		if err := module.Describe[follower](module.Spec{Name: "subcommands"}).Decode(fields, &f, call.ExpandPath); err != nil {
			return nil, err
		}
		followers = append(followers, f)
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
	output, err := h.Run(ctx, "update-alternatives", "--display", args.Name) // it fails for a new name
	if err != nil {
		return nil, err
	}
	g, result := parseLinkGroup(output.Stdout), &alternativesResult{}
	commands, err := args.plan(g, choice, followers)
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		if !h.Check {
			if _, err := h.Output(ctx, append([]string{"update-alternatives"}, command...)...); err != nil {
				return result, err
			}
		}
		result.Changed, result.Msg = true, strings.TrimSpace(result.Msg+" "+fmt.Sprintf(map[string]string{
			"--install": "Install alternative '%s' for '%s'.", "--set": "Set alternative '%s' for '%s'.",
			"--auto": "Set alternative to auto for '%[2]s'.", "--remove": "Remove alternative '%s' from '%s'.",
		}[command[0]], choice, args.Name))
	}
	if call.Diff && result.Changed {
		result.Diff = &module.Diff{Before: g.describe(), After: value.DictOf("state", args.State, "path", choice)}
	}
	return result, nil
}

func (g *linkGroup) describe() *value.Dict {
	if g.current == "" {
		return value.NewDict(0)
	}
	state := "auto"
	if g.manual {
		state = "selected"
	}
	return value.DictOf("state", state, "path", g.current)
}

// plan returns the arguments of each command that is needed.
func (a *alternativesArgs) plan(g *linkGroup, choice string, followers []follower) (commands [][]string, err error) {
	old := g.choices[a.Path]
	if a.State == "absent" {
		if old != nil {
			commands = append(commands, []string{"--remove", a.Name, a.Path})
		}
		return commands, nil
	}
	if a.Path != "" && (old == nil || a.Priority != nil && *a.Priority != old.priority || followers != nil && !sameFollowers(followers, old.followers)) {
		install, err := a.install(g, cmp.Or(old, &alternative{priority: defaultPriority}), followers)
		if err != nil {
			return nil, err
		}
		commands = append(commands, install)
	}
	current := g.choices[g.current]
	chosen := g.current == choice || a.Path == "" && current != nil && current.family == choice
	if a.State == "selected" && !chosen {
		commands = append(commands, []string{"--set", a.Name, choice})
	} else if a.State == "auto" && g.manual {
		commands = append(commands, []string{"--auto", a.Name})
	}
	return commands, nil
}

// sameFollowers overlooks links that are not known: Red Hat's program does not show them.
func sameFollowers(wanted, have []follower) bool {
	return len(wanted) == len(have) && !slices.ContainsFunc(wanted, func(f follower) bool {
		return !slices.Contains(have, f) && !slices.Contains(have, follower{f.Name, "", f.Path})
	})
}

func (a *alternativesArgs) install(g *linkGroup, old *alternative, followers []follower) ([]string, error) {
	link := cmp.Or(a.Link, g.link)
	if managed.Peek(a.Path, true) == nil {
		return nil, fmt.Errorf("Specified path %s does not exist", a.Path)
	}
	if link == "" {
		return nil, errors.New("Needed to install the alternative, but unable to do so as we are missing the link")
	}
	argv := resource.Argv{"--install", link, a.Name, a.Path, strconv.Itoa(*cmp.Or(a.Priority, &old.priority))}
	if a.Family != nil {
		argv = append(argv, "--family", *a.Family)
	}
	if followers == nil { // a new priority must not drop them
		followers = old.followers
	}
	for _, f := range followers {
		argv.Flag(f.Link != "", "--slave", f.Link, f.Name, f.Path)
	}
	return argv, nil
}
