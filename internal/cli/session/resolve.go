package session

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
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
)

// TargetFlags choose Salt's grammar over Ansible's. We never guess between the
// two: `not db1` is db1 to one, and everyone else to the other.
type TargetFlags struct{ Match, delimiter string }

// Register adds the flags to cmd.
func (t *TargetFlags) Register(cmd *cobra.Command) {
	cmdline.ChoiceFlag(cmd, &t.Match, "match", "read TARGET as one of Salt's targets", match.Kinds()...)
	cmd.Flags().StringVar(&t.delimiter, "delimiter", "", "the `text` between the keys of a grain or pillar target (default \":\")")
}

// PointToMatch suggests --match when one of salt's target flags, such as -G, is given. -C and -P have other meanings here.
func PointToMatch(_ *cobra.Command, err error) error {
	kinds := map[string]string{"E": "pcre", "G": "grain", "I": "pillar", "J": "pillar_pcre", "L": "list", "N": "nodegroup", "R": "range", "S": "ipcidr"}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && kinds[unknown.GetSpecifiedName()] != "" {
		return fmt.Errorf("%w; salt's -%s is --match %s here", err, unknown.GetSpecifiedName(), kinds[unknown.GetSpecifiedName()])
	}
	return err
}

// Of returns the target that expression names under these flags.
func (t TargetFlags) Of(expression string) job.Target {
	return job.Target{Expression: expression, Match: t.Match, Delimiter: t.delimiter}
}

// chooseServer says whether a run spans a server's agents. A script that calls
// one of Ansible's programs with an inventory means those hosts alone.
func (s *Session) chooseServer(options *workspace.Options) {
	if s.NoServer {
		return
	}
	address := api.FromEnvironment()
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	hasInventory := len(options.Sources) > 0 || slices.ContainsFunc(s.Config.Inventory, exists)
	options.Server.Address = address
	options.Server.Agents = !hasInventory || !s.AsAnsible
	if address.Dir+address.Server == "" {
		options.Server.Agents = !hasInventory && exists(filepath.Join(api.DefaultDir, api.SocketName))
	}
	if options.Server.Agents && !hasInventory {
		s.Config.UnparsedWarning = false
	}
	s.SpansAgents = options.Server.Agents
}

// DescribeRun returns what the server's job history shows for a run made from here.
func DescribeRun(function, pattern string, check bool, args ...string) job.Request {
	call := job.Call{Function: function}
	if len(args) > 0 {
		call.Args = value.Strings(args)
	}
	return job.Request{Target: job.Target{Expression: pattern}, Work: job.Work{Calls: []job.Call{call}, Check: check}}
}

// Resolve returns the hosts of a target, and the names in a list that no host has.
func (s *Session) Resolve(
	ctx context.Context, w *workspace.Workspace, flags TargetFlags, expression string,
) (hosts []*inventory.Host, missing []string, err error) {
	if flags.Match == "" {
		if flags.delimiter != "" {
			return nil, nil, cmdline.Usagef("--delimiter needs --match")
		}
		hosts, err = s.match(w, expression)
		return hosts, nil, err
	}
	all, err := w.Hosts("all")
	if err != nil {
		return nil, nil, err
	}
	found, err := s.matchNames(ctx, w, flags.Of(expression), taskexec.Names(w.Inventory.Hosts()))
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
func (s *Session) matchNames(ctx context.Context, w *workspace.Workspace, target job.Target, names []string) (*api.Hosts, error) {
	if s.SpansAgents {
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

// match returns the hosts of a pattern, with what Ansible says if there are none.
func (s *Session) match(w *workspace.Workspace, pattern string) ([]*inventory.Host, error) {
	s.WarnIfEmpty(w, pattern)
	hosts, err := w.Hosts(pattern)
	if err == nil && len(hosts) == 0 && s.AsAnsible {
		if w.Limit != "" && len(w.Inventory.Hosts()) > 0 {
			return nil, ErrNothingToTarget
		}
		if len(w.Inventory.Hosts()) > 0 {
			w.Warn("No hosts matched, nothing to do")
		}
	}
	return hosts, err
}

// ErrNothingToTarget is Ansible's error for a limit that leaves no host.
var ErrNothingToTarget = errors.New("Specified inventory, host pattern and/or --limit leaves us with no hosts to target.")

// WarnIfEmpty gives Ansible's warning about an inventory without hosts.
func (s *Session) WarnIfEmpty(w *workspace.Workspace, pattern string) {
	isLocal := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, pattern)
	if len(w.Inventory.Hosts()) == 0 && s.Config.LocalhostWarning && !isLocal && !s.SpansAgents {
		w.Warn("provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'")
	}
}

// CheckMatched returns an error if no host matched, except under an Ansible name, where that is no failure.
func (s *Session) CheckMatched(w *workspace.Workspace, hosts []*inventory.Host, pattern string) error {
	if len(hosts) > 0 || s.AsAnsible {
		return nil
	}
	reason := "no host matches " + value.Repr(pattern)
	if s.Options.Limit != "" {
		reason += " within the limit " + value.Repr(s.Options.Limit)
	}
	switch {
	case len(w.Inventory.Hosts())+len(w.Agents) > 0:
		reason += pendingNote(w.Agents)
	case s.SpansAgents:
		reason += ": the server shows you no agent; `drover enroll` adds hosts, and so does `drover-agent --join`"
	default:
		reason += ": name an inventory that has hosts with -i, or a server with DROVER_DIR or `drover login`"
	}
	return app.ExitError{Code: app.ExitNoHosts, Cause: errors.New(reason)}
}

// pendingNote gives the likeliest reason why a new agent matches nothing.
func pendingNote(agents []api.Host) string {
	var pending []string
	for _, agent := range agents {
		if agent.State == api.Pending {
			pending = append(pending, agent.ID)
		}
	}
	if len(pending) == 0 {
		return ""
	}
	return " (not accepted yet: " + app.Clip(job.Fold(pending), 80) + "; see `drover keys`)"
}
