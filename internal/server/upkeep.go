package server

import (
	"context"
	"io"
	"slices"

	"example.com/drover/internal/protocol/api"
)

// upkeep is a term as httpapi.Upkeep.
type upkeep struct{ *term }

func (u upkeep) Backup(ctx context.Context, w io.Writer) error {
	return u.writeBackup(w, func(w io.Writer) error { return u.store.Export(ctx, w) })
}

func (u upkeep) Members(ctx context.Context) []api.Member {
	members := u.members()
	isJoining := func(m api.Member) bool {
		_, counts := u.voters.Load(m.Name)
		return m.Heard && m.Name != u.roster.Name && !counts
	}
	if slices.ContainsFunc(members, isJoining) {
		u.noteVoters(ctx)
	}
	for i, member := range members {
		members[i].Joining = isJoining(member)
	}
	return members
}

// noteVoters reports whether every server counts for the quorum.
func (s *term) noteVoters(ctx context.Context) bool {
	names := namesOf(s.members())
	voters := s.broker.Voters(ctx, names, copiesFor(len(names)))
	for _, name := range voters {
		s.voters.Store(name, true)
	}
	return len(voters) == len(names)
}

func (u upkeep) RemoveMember(ctx context.Context, server string) error {
	for _, member := range u.members() {
		if member.Name == server || member.Route == server {
			return u.removeMember(ctx, member)
		}
	}
	return api.Errorf(api.NotFound, "no server of the cluster has the name or address %.80q: `drover server members` lists them", server)
}

func (u upkeep) Losses() []api.Loss { return u.store.Losses() }

func (u upkeep) AcknowledgeLosses(ctx context.Context) error { return u.store.Acknowledge(ctx) }
