package httpapi

import (
	"context"
	"io"
	"net/http"

	"example.com/drover/internal/protocol/api"
)

// Upkeep is the care of the server itself: its store and its cluster.
type Upkeep interface {
	// Backup writes all that the server keeps.
	Backup(context.Context, io.Writer) error
	// Members lists the cluster.
	Members(context.Context) []api.Member
	// RemoveMember takes a server's name or route, and returns once the cluster no longer counts it.
	RemoveMember(ctx context.Context, server string) error
	Losses() []api.Loss
	AcknowledgeLosses(context.Context) error
}

func about(r *Request) (any, error) {
	about := r.api.About
	about.User = r.Actor.User.Name
	about.Members = r.api.Upkeep.Members(r.Context())
	about.Losses = r.api.Upkeep.Losses()
	return about, nil
}

func backup(r *Request) (any, error) {
	r.Out.Header().Set("Content-Type", "application/gzip")
	if err := r.Actor.Record("backup", "", r.api.Upkeep.Backup(r.Context(), r.Out)); err != nil {
		r.api.Log.Error("a backup is incomplete", "user", r.userName(), "reason", err)
		panic(http.ErrAbortHandler) // so that it does not pass for a whole one
	}
	return Answered, nil
}

func acknowledgeLosses(r *Request) (any, error) {
	return nil, r.Actor.Record("server.acknowledge", "", r.api.Upkeep.AcknowledgeLosses(r.Context()))
}

func removeMember(r *Request) (any, error) {
	server := r.PathValue("server")
	return nil, r.Actor.Record("server.remove", server, r.api.Upkeep.RemoveMember(r.Context(), server))
}
