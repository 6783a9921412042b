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

func (u upkeep) Members(ctx context.Context) []api.Member { return u.leader.Members(ctx) }

func (u upkeep) RemoveMember(ctx context.Context, server string) error {
	return u.leader.RemoveMember(ctx, server)
}

func (u upkeep) Losses() []api.Loss { return u.store.Losses() }

func (u upkeep) AcknowledgeLosses(ctx context.Context) error { return u.store.Acknowledge(ctx) }
