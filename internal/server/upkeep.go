package server

import (
	"context"
	"io"

	"example.com/drover/internal/protocol/api"
)

// upkeep is a term as httpapi.Upkeep.
type upkeep struct{ *term }

func (u upkeep) Backup(ctx context.Context, w io.Writer) error {
	return u.writeBackup(w, func(w io.Writer) error { return u.store.Export(ctx, w) })
}

func (u upkeep) Members() []api.Member { return u.members() }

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
