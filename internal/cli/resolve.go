package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
)

// targetFlags choose Salt's grammar over Ansible's. We never guess between the
// two: `not db1` is db1 to one, and everyone else to the other.
type targetFlags struct{ match, delimiter string }

func (t *targetFlags) register(cmd *cobra.Command) {
	choiceFlag(cmd, &t.match, "match", "read TARGET as one of Salt's targets", match.Kinds()...)
	cmd.Flags().StringVar(&t.delimiter, "delimiter", "", "the `text` between the keys of a grain or pillar target (default \":\")")
}

// pointToMatch suggests --match when one of salt's target flags, such as -G, is given. -C and -P have other meanings here.
func pointToMatch(_ *cobra.Command, err error) error {
	kinds := map[string]string{"E": "pcre", "G": "grain", "I": "pillar", "J": "pillar_pcre", "L": "list", "N": "nodegroup", "R": "range", "S": "ipcidr"}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && kinds[unknown.GetSpecifiedName()] != "" {
		return fmt.Errorf("%w; salt's -%s is --match %s here", err, unknown.GetSpecifiedName(), kinds[unknown.GetSpecifiedName()])
	}
	return err
}

func (t targetFlags) of(expression string) job.Target {
	return job.Target{Expression: expression, Match: t.match, Delimiter: t.delimiter}
}

// chooseServer says whether a run spans a server's agents. A script that calls
// one of Ansible's programs with an inventory means those hosts alone.
func (s *session) chooseServer(options *workspace.Options) {
	if s.noServer {
		return
	}
	address := api.FromEnvironment()
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	hasInventory := len(options.Sources) > 0 || slices.ContainsFunc(s.config.Inventory, exists)
	options.Server.Address = address
	options.Server.Agents = !hasInventory || !s.alias
	if address.Dir+address.Server == "" {
		options.Server.Agents = !hasInventory && exists(filepath.Join(api.DefaultDir, api.SocketName))
	}
	if options.Server.Agents && !hasInventory {
		s.config.UnparsedWarning = false
	}
	s.spansAgents = options.Server.Agents
}

func describeRun(function, pattern string, check bool, args ...string) job.Request {
	call := job.Call{Function: function}
	if len(args) > 0 {
		call.Args = value.Strings(args)
	}
	return job.Request{Target: job.Target{Expression: pattern}, Work: job.Work{Calls: []job.Call{call}, Check: check}}
}

// resolve returns the hosts of a target, and the names in a list that no host has.
func (s *session) resolve(
	ctx context.Context, w *workspace.Workspace, flags targetFlags, expression string,
) (hosts []*inventory.Host, missing []string, err error) {
	if flags.match == "" {
		if flags.delimiter != "" {
			return nil, nil, usagef("--delimiter needs --match")
		}
		hosts, err = s.match(w, expression)
		return hosts, nil, err
	}
	all, err := w.Hosts("all")
	if err != nil {
		return nil, nil, err
	}
	found, err := s.matchNames(ctx, w, flags.of(expression), taskexec.Names(w.Inventory.Hosts()))
	if err != nil {
		return nil, nil, err
	}
	if len(found.Undecided) > 0 {
		w.Warn("left out, since their grains or pillar are not known: " + job.Fold(found.Undecided))
	}
	matched := map[string]bool{}
	for _, name := range found.Others {
		matched[name] = true
	}
	for _, agent := range found.Hosts {
		matched[agent.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(h *inventory.Host) bool { return !matched[h.Name] }), found.Missing, nil
}

// matchNames matches a Salt target. The server does it if there is one, since it has the grains and the nodegroups.
func (s *session) matchNames(ctx context.Context, w *workspace.Workspace, target job.Target, names []string) (*api.Hosts, error) {
	if s.spansAgents {
		return w.Client.Hosts(ctx, api.HostQuery{Target: target, Others: slices.DeleteFunc(names, w.IsAgent)})
	}
	matcher, err := match.Compile(ctx, target.Match, target.Expression, match.Options{Delimiter: target.Delimiter})
	if err != nil {
		return nil, err
	}
	found := &api.Hosts{Missing: slices.DeleteFunc(matcher.Named(), func(name string) bool { return w.Inventory.Host(name) != nil })}
	for _, name := range names {
		switch matcher.Match(match.Host{ID: name}) {
		case match.Yes:
			found.Others = append(found.Others, name)
		case match.Unknown:
			found.Undecided = append(found.Undecided, name)
		}
	}
	return found, nil
}
