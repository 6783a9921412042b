package system

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/system"
)

func tableFunctions() []*module.Module {
	hosts := func(signature, summary string, answer func(*system.Hosts, *pairArgs) any) *module.Module {
		return module.Function(signature, summary, func(ctx context.Context, call *module.Call, a *pairArgs) (any, error) {
			table, err := readHosts(ctx, call)
			if err != nil {
				return nil, err
			}
			return answer(table, a), nil
		})
	}
	return []*module.Module{
		hosts("hosts.list_hosts", "Return the hosts file, by address.", listHosts),
		hosts("hosts.get_ip alias", "Return a name's first address in the hosts file.", func(table *system.Hosts, a *pairArgs) any {
			if addresses := table.Addresses(a.Name); len(addresses) > 0 {
				return addresses[0]
			}
			return ""
		}),
		hosts("hosts.get_alias ip", "List an address's names in the hosts file.", func(table *system.Hosts, a *pairArgs) any {
			return value.Strings(table.Names(a.Address))
		}),
		hosts("hosts.has_pair ip alias", "Return whether the hosts file gives an address a name.", func(table *system.Hosts, a *pairArgs) any {
			return slices.Contains(table.Names(a.Address), a.Name)
		}),
		module.Function("aliases.list_aliases", "Return the mail aliases.", func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			return listAliases(ctx, call)
		}),
		module.Function("aliases.get_target alias", "Return where an alias's mail goes.",
			func(ctx context.Context, call *module.Call, a *pairArgs) (any, error) {
				all, err := listAliases(ctx, call)
				return all.Text(a.Name), err
			}),
	}
}

type pairArgs struct {
	Address string `arg:"ip" doc:"The address."`
	Name    string `arg:"alias" alias:"host" doc:"The name."`
}

// configuredPath returns hosts.file or aliases.file.
func configuredPath(ctx context.Context, call *module.Call, option string) (string, error) {
	path, err := call.Value(ctx, "config.option", []any{option}, nil)
	return value.Str(path), err
}

func readHosts(ctx context.Context, call *module.Call) (*system.Hosts, error) {
	path, err := configuredPath(ctx, call, "hosts.file")
	if err != nil {
		return nil, err
	}
	return system.ReadHosts(path)
}

func listHosts(table *system.Hosts, _ *pairArgs) any {
	all, blocks := value.NewDict(len(table.Lines)), 0
	var comments *value.List
	for _, line := range table.Lines {
		switch {
		case line.Address != "":
			comments = nil
			entry := all.Dict(line.Address).Plus(value.DictOf("aliases", value.Strings(table.Names(line.Address))))
			if line.Comment != "" {
				entry.Set("comment", line.Comment)
			}
			all.Set(line.Address, entry)
		case strings.TrimSpace(line.Text) == "":
		case comments == nil:
			comments = value.NewList(strings.TrimSpace(line.Text))
			all.Set("comment-"+strconv.Itoa(blocks), comments)
			blocks++
		default:
			comments.Append(strings.TrimSpace(line.Text))
		}
	}
	return all
}

func listAliases(ctx context.Context, call *module.Call) (*value.Dict, error) {
	path, err := configuredPath(ctx, call, "aliases.file")
	if err != nil {
		return nil, err
	}
	aliases, err := system.ReadAliases(path)
	all := value.NewDict(len(aliases))
	for _, alias := range aliases {
		if alias.Name != "" {
			all.Set(alias.Name, alias.Target)
		}
	}
	return all, err
}
