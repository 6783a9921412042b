package system

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/system"
)

type hostArgs struct {
	Name      string   `arg:"name,required" doc:"The host's name."`
	Addresses []string `arg:"ip,required" doc:"Its addresses."`
}

type hostPresentArgs struct {
	hostArgs
	Comment string `arg:"comment" doc:"A comment for the end of each line."`
	Clean   bool   `arg:"clean" doc:"Take the name from all other addresses."`
}

func hostPresent(ctx context.Context, call *module.Call, a *hostPresentArgs) (*module.StateResult, error) {
	table, err := readHosts(ctx, call)
	if err != nil {
		return nil, err
	}
	changes := value.NewDict(0)
	var done, pending []string
	note := func(kind, address, item, did, would string) {
		changes.Set(kind, changes.Dict(kind).Plus(value.DictOf(address, value.NewList(item))))
		done, pending = append(done, did), append(pending, would)
	}
	for _, address := range a.Addresses {
		pair := a.Name + " (" + address + ")"
		if slices.Contains(table.Names(address), a.Name) {
			done, pending = append(done, "Host "+pair+" already present"), append(pending, "Host "+pair+" already present")
		} else {
			table.Add(address, a.Name)
			note("added", address, a.Name, "Added host "+pair, "Host "+pair+" would be added")
		}
		if remark := address + " (" + a.Comment + ")"; a.Comment != "" && table.Annotate(address, a.Comment) {
			note("comment_added", address, a.Comment, "Set comment for host "+remark, "Comment for "+remark+" would be added")
		}
	}
	for _, address := range table.Addresses(a.Name) {
		switch pair := a.Name + " (" + address + ")"; {
		case slices.Contains(a.Addresses, address):
		case a.Clean:
			table.Remove(address, a.Name)
			note("removed", address, a.Name, "Removed host "+pair, "Host "+pair+" would be removed")
		default:
			call.Warn("Host %s present for IP address %s: set 'clean' to True to remove it, or add that address to 'ip'", a.Name, address)
		}
	}
	if changes.Len() == 0 {
		return module.Unchanged("%s", strings.Join(done, "\n")), nil
	}
	if err := table.Save(ctx, call.Host()); err != nil {
		return nil, err
	}
	return call.Changes(changes, strings.Join(done, "\n"), strings.Join(pending, "\n")), nil
}

func hostAbsent(ctx context.Context, call *module.Call, a *hostArgs) (*module.StateResult, error) {
	table, err := readHosts(ctx, call)
	if err != nil {
		return nil, err
	}
	result := &module.StateResult{}
	var comments []string
	for _, address := range a.Addresses {
		switch pair := a.Name + " (" + address + ")"; {
		case !slices.Contains(table.Names(address), a.Name):
			comments = append(comments, "Host "+pair+" already absent")
		case call.Check:
			result.Verdict = module.Pending
			comments = append(comments, "Host "+pair+" needs to be removed")
		default:
			table.Remove(address, a.Name)
			result.Changes = value.DictOf("host", a.Name)
			comments = append(comments, "Removed host "+pair)
		}
	}
	result.Comment = strings.Join(comments, "\n")
	if result.Changes == nil {
		return result, nil
	}
	if err := table.Save(ctx, call.Host()); err != nil {
		return nil, err
	}
	return result, nil
}

type hostOnlyArgs struct {
	Address string   `arg:"name,required" doc:"The address."`
	Names   []string `arg:"hostnames,required" doc:"Its names, in order."`
}

func hostOnly(ctx context.Context, call *module.Call, a *hostOnlyArgs) (*module.StateResult, error) {
	table, err := readHosts(ctx, call)
	if err != nil {
		return nil, err
	}
	old, wanted := strings.Join(table.Names(a.Address), " "), strings.Join(strings.Fields(strings.Join(a.Names, " ")), " ")
	change := fmt.Sprintf(`%s from "%s" to "%s"`, a.Address, old, wanted)
	switch {
	case old == wanted:
		return module.Unchanged(`IP address %s already set to "%s"`, a.Address, wanted), nil
	case call.Check:
		return module.WouldChange("Would change %s", change), nil
	}
	for name := range strings.FieldsSeq(old) {
		table.Remove(a.Address, name)
	}
	for name := range strings.FieldsSeq(wanted) {
		table.Add(a.Address, name)
	}
	if err := table.Save(ctx, call.Host()); err != nil {
		return nil, err
	}
	return &module.StateResult{Changes: value.DictOf(a.Address, value.DictOf("old", old, "new", wanted)), Comment: "successfully changed " + change}, nil
}

type aliasArgs struct {
	Name    string   `arg:"name,required" doc:"The local address."`
	Targets []string `arg:"target,required" doc:"Where its mail goes."`
}

func aliasPresent(ctx context.Context, call *module.Call, a *aliasArgs) (*module.StateResult, error) {
	target := strings.Join(a.Targets, ", ")
	if strings.TrimSpace(target) == "" {
		return nil, fmt.Errorf("the target of the alias %s is empty: use alias.absent to remove it", a.Name)
	}
	pair := a.Name + " -> " + value.Str(call.State.Args.Get("target"))
	return ensureAlias(ctx, call, a.Name, target, "present", "Set email alias "+pair, "Alias "+pair+" is set to be added")
}

func aliasAbsent(ctx context.Context, call *module.Call, a *nameArgs) (*module.StateResult, error) {
	return ensureAlias(ctx, call, a.Name, "", "absent", "Removed alias "+a.Name, "Alias "+a.Name+" is set to be removed")
}

func ensureAlias(ctx context.Context, call *module.Call, name, target, already, done, pending string) (*module.StateResult, error) {
	path, err := configuredPath(ctx, call, "aliases.file")
	if err != nil {
		return nil, err
	}
	changes, err := system.EnsureAlias(ctx, call.Host(), path, name, target)
	switch {
	case len(changes) == 0:
		return module.Unchanged("Alias %s already %s", name, already), err
	case call.Check:
		return module.WouldChange("%s", pending), err
	}
	return &module.StateResult{Changes: value.DictOf("alias", name), Comment: done}, err
}
