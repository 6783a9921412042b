package runners

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/operations"
)

type presenceArgs struct {
	Subset string `arg:"subset" doc:"Only the hosts whose address is in this network, such as 192.0.2.0/24."`
	ShowIP bool   `arg:"show_ip" alias:"show_ipv4" doc:"Give each host's address."`
}

type statusArgs struct {
	Target string `arg:"tgt" default:"*" doc:"The hosts to look at."`
	Match  string `arg:"tgt_type" default:"glob" doc:"The kind of target."`
	// Salt pings to find out, and so has to wait.
	Timeout float64 `arg:"timeout" doc:"Has no effect: the answer comes from the connections."`
	Gather  float64 `arg:"gather_job_timeout" doc:"Has no effect either."`
}

type downArgs struct {
	statusArgs
	RemoveKeys bool `arg:"removekeys" doc:"Delete their keys too."`
}

func manage() []*module.Module {
	presence := func(name, summary string, states ...api.Presence) *module.Module {
		positional := []string{"subset", "show_ip"}
		return define("manage."+name, summary, positional, func(ctx context.Context, actor *operations.Actor, args *presenceArgs) (any, error) {
			return present(ctx, actor, args, states)
		})
	}
	status := func(name, summary string, pick func(up, down []string) any) *module.Module {
		return define("manage."+name, summary, []string{"tgt", "tgt_type"},
			func(ctx context.Context, actor *operations.Actor, args *statusArgs) (any, error) {
				up, down, err := upAndDown(ctx, actor, args)
				return pick(up, down), err
			})
	}
	const connected, lost = "List the hosts that are connected.", "List the accepted hosts that are not connected."
	return []*module.Module{
		presence("present", connected, api.Connected), presence("alived", connected, api.Connected),
		presence("allowed", connected, api.Connected), presence("list_state", connected, api.Connected),
		presence("joined", "List the hosts that are accepted.", api.Connected, api.Lost),
		presence("reaped", lost, api.Lost), presence("not_present", lost, api.Lost), presence("not_alived", lost, api.Lost),
		presence("not_allowed", lost, api.Lost), presence("list_not_state", lost, api.Lost),
		status("up", connected, func(up, _ []string) any { return up }),
		define("manage.down", lost, []string{"removekeys", "tgt", "tgt_type"}, down),
		status("status", "List the hosts that are up, and those that are down.", func(up, down []string) any {
			return value.DictOf("up", up, "down", down)
		}),
		define("manage.versions", "List the accepted hosts by their agent's version.", nil, versions),
	}
}

func upAndDown(ctx context.Context, actor *operations.Actor, args *statusArgs) (up, down []string, err error) {
	found, err := actor.Hosts(ctx, &api.HostQuery{Target: job.Target{Expression: args.Target, Match: args.Match}})
	if err != nil {
		return nil, nil, err
	}
	return idsIn(found.Hosts, api.Connected), idsIn(found.Hosts, api.Lost), nil
}

func down(ctx context.Context, actor *operations.Actor, args *downArgs) (any, error) {
	_, down, err := upAndDown(ctx, actor, &args.statusArgs)
	if err != nil || !args.RemoveKeys {
		return down, err
	}
	keys, err := actor.Keys()
	if err != nil {
		return nil, err
	}
	keys = slices.DeleteFunc(keys, func(key api.Key) bool {
		_, isDown := slices.BinarySearch(down, key.ID)
		return !isDown
	})
	return down, actor.ChangeKeys(ctx, &api.KeyChange{Action: api.Delete, Keys: keys})
}

func idsIn(hosts []api.Host, state api.Presence) (ids []string) {
	for _, host := range hosts {
		if host.State == state {
			ids = append(ids, host.ID)
		}
	}
	return ids
}

func present(ctx context.Context, actor *operations.Actor, args *presenceArgs, states []api.Presence) (any, error) {
	network, err := netip.ParsePrefix(args.Subset)
	if err != nil && args.Subset != "" {
		return nil, fmt.Errorf("subset must be a network such as 192.0.2.0/24, and is %q", args.Subset)
	}
	found, err := actor.Hosts(ctx, new(api.HostQuery))
	if err != nil {
		return nil, err
	}
	addresses := value.NewDict(len(found.Hosts))
	for _, host := range found.Hosts {
		address, _ := netip.ParseAddr(host.Address) // one that is not known is in no network
		if slices.Contains(states, host.State) && (args.Subset == "" || network.Contains(address)) {
			addresses.Set(host.ID, host.Address)
		}
	}
	if args.ShowIP {
		return addresses, nil
	}
	return addresses.Keys(), nil
}

func versions(ctx context.Context, actor *operations.Actor, _ *struct{}) (any, error) {
	found, err := actor.Hosts(ctx, new(api.HostQuery))
	if err != nil {
		return nil, err
	}
	byVersion := map[string][]string{}
	for _, host := range found.Hosts {
		if version := cmp.Or(host.Version, "unknown"); host.State != api.Pending {
			byVersion[version] = append(byVersion[version], host.ID)
		}
	}
	return byVersion, nil
}
