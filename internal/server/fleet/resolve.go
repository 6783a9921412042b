package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/match"
)

// Resolved is what a target means. Each list is sorted.
type Resolved struct {
	Hosts []string
	// Missing and Undecided are as in a job.
	Missing, Undecided []string
}

// View limits what a user's target can match: it returns what is shown of an agent, and whether the agent
// is visible at all. A nil View shows everything.
type View func(match.Host) (shown match.Host, counts bool)

// Resolve matches a target against the accepted agents.
func (f *Fleet) Resolve(ctx context.Context, target job.Target, view View) (*Resolved, error) {
	return f.resolve(ctx, target, nil, view)
}

// resolve also matches others, which have no agent.
func (f *Fleet) resolve(ctx context.Context, target job.Target, others []string, view View) (*Resolved, error) {
	options := f.Match
	options.Delimiter = target.Delimiter
	matcher, err := match.Compile(ctx, target.Match, target.Expression, options)
	if err != nil {
		return nil, api.Errorf(api.BadRequest, "%v", err)
	}
	subjects := f.subjects(ctx, view, link.Accepted)
	if len(others) > 0 {
		for _, name := range others {
			subjects = append(subjects, match.Host{ID: name})
		}
		slices.SortStableFunc(subjects, func(a, b match.Host) int { return cmp.Compare(a.ID, b.ID) })
		subjects = slices.CompactFunc(subjects, func(a, b match.Host) bool { return a.ID == b.ID })
	}
	resolved, ids := new(Resolved), make([]string, len(subjects))
	for i, subject := range subjects {
		ids[i] = subject.ID
		switch matcher.Match(subject) {
		case match.Yes:
			resolved.Hosts = append(resolved.Hosts, subject.ID)
		case match.Unknown:
			resolved.Undecided = append(resolved.Undecided, subject.ID)
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(matcher.Named()))) {
		if _, found := slices.BinarySearch(ids, id); !found {
			resolved.Missing = append(resolved.Missing, id)
		}
	}
	return resolved, ctx.Err()
}

// subjects returns, by id, the agents in some states that a view counts.
func (f *Fleet) subjects(ctx context.Context, view View, states ...link.KeyState) []match.Host {
	ids := f.hostIDs(states...)
	all := make([]match.Host, 0, len(ids))
	for _, id := range ids {
		subject, counts := f.Subject(ctx, id), true
		if view != nil {
			subject, counts = view(subject)
		}
		if counts {
			all = append(all, subject)
		}
	}
	return all
}

// Subject returns what targets know of a host, which may be only its id.
func (f *Fleet) Subject(ctx context.Context, id string) match.Host {
	subject, p := match.Host{ID: id}, f.profileOf(id)
	if p != nil {
		subject.Grains = p.Grains
		subject.Pillar = func() *value.Dict { return f.pillarToMatch(ctx, p) }
	}
	return subject
}

func (f *Fleet) pillarToMatch(ctx context.Context, p *profile) *value.Dict {
	f.mu.RLock()
	var known *value.Dict
	if h := f.hosts[p.ID]; h != nil {
		known = h.pillar
	}
	f.mu.RUnlock()
	if known == nil {
		known, _ = f.RenderPillar(ctx, p.ID, p.PillarEnv, true) // it has logged why not
	}
	return known
}

// RenderPillar returns a host's own pillar. With keep, targets are matched against it from now on.
func (f *Fleet) RenderPillar(ctx context.Context, id, env string, keep bool) (*value.Dict, error) {
	p := f.profileOf(id)
	if p == nil {
		return nil, fmt.Errorf("the grains of %s are not known yet: start its agent", id)
	}
	rendered, err := f.Pillar.Compile(ctx, id, p.Grains, env)
	if err != nil {
		// The reason may quote a file that holds the secrets of other hosts.
		f.Log.Error("cannot render a pillar", "id", id, "reason", err)
		return nil, fmt.Errorf("the pillar of %s cannot be rendered: the server's log says why", id)
	}
	if keep {
		f.mu.Lock()
		if h := f.hosts[id]; h != nil && h.profile == p {
			h.pillar = rendered
		}
		f.mu.Unlock()
	}
	return rendered, nil
}

// Hosts answers a query as if the agents that view leaves out were not there.
func (f *Fleet) Hosts(ctx context.Context, query *api.HostQuery, view View) (answer *api.Hosts, err error) {
	resolved := new(Resolved)
	if query.Expression == "" && query.Match == "" {
		for _, subject := range f.subjects(ctx, view, link.Accepted, link.Pending) {
			resolved.Hosts = append(resolved.Hosts, subject.ID)
		}
	} else if resolved, err = f.resolve(ctx, query.Target, query.Others, view); err != nil {
		return nil, err
	}
	var groups map[string]*match.Matcher
	if query.Groups {
		groups = f.nodegroups(ctx)
	}
	answer = &api.Hosts{Hosts: []api.Host{}, Missing: resolved.Missing, Undecided: resolved.Undecided, Total: len(resolved.Hosts)}
	var page []string
	page, answer.Next = api.PageOf(resolved.Hosts, query.Page, func(id string) string { return id })
	for _, id := range page {
		if len(query.Others) > 0 && !f.counts(ctx, id, view) {
			answer.Others = append(answer.Others, id)
			continue
		}
		described := f.describe(id, query)
		for name, matcher := range groups {
			if described.State != api.Pending && matcher.Match(f.Subject(ctx, id)) == match.Yes {
				described.Groups = append(described.Groups, name)
			}
		}
		slices.Sort(described.Groups)
		answer.Hosts = append(answer.Hosts, described)
	}
	return answer, nil
}

func (f *Fleet) counts(ctx context.Context, id string, view View) bool {
	counts := f.Accepted(id)
	if counts && view != nil {
		_, counts = view(f.Subject(ctx, id))
	}
	return counts
}

// nodegroups are those that may stand as an inventory's groups, which have
// secrets: so not those that a host could join by forging a grain. Targeting one
// that is malformed says why.
func (f *Fleet) nodegroups(ctx context.Context) map[string]*match.Matcher {
	groups := map[string]*match.Matcher{}
	for name := range f.Match.Nodegroups.Fields() {
		if matcher, err := match.Compile(ctx, "nodegroup", name, f.Match); err == nil && (!matcher.UsesGrains() || f.Pillar.TargetByGrains) {
			groups[name] = matcher
		}
	}
	return groups
}
