package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
)

// FollowJob calls returned once for each host of a job that was just started. It does not wait
// for queued hosts, or for any host once ctx ends or the server is lost: those get an unknown
// outcome. released may be nil.
func (a *App) FollowJob(ctx context.Context, client *api.Client, started *api.Started, released func([]string), returned func(*job.Return)) error {
	var err error
	awaited, queued := map[string]bool{}, map[string]bool{}
	for _, host := range started.Hosts {
		awaited[host] = true
	}
	for _, host := range started.Queued {
		queued[host] = true
	}
	for update, failure := range client.Settled(ctx, started.Watched()) {
		if err = failure; err != nil {
			break
		}
		for i, r := range update.Returns {
			delete(queued, r.Host)
			if awaited[r.Host] {
				delete(awaited, r.Host)
				returned(&update.Returns[i])
			}
		}
		for _, host := range update.Released {
			delete(queued, host)
		}
		if released != nil && len(update.Released) > 0 {
			released(update.Released)
		}
		if len(awaited) == len(queued) {
			break
		}
	}
	if err != nil {
		a.detach(ctx, client, started)
	}
	for _, host := range slices.DeleteFunc(slices.Clone(started.Hosts), func(host string) bool { return !awaited[host] }) {
		r := &job.Return{Host: host, Outcome: event.Unknown, Code: string(wire.Unknown), Message: "no result yet; job " + started.ID + " goes on"}
		if queued[host] {
			until := started.Time.Add(started.Queue.Duration()).Local().Format(time.DateTime)
			r.Code = job.CodeQueued
			r.Message = fmt.Sprintf("not connected; job %s is queued for it until %s", started.ID, until)
		}
		returned(r)
	}
	return err
}

// detach tells the user that a job goes on unwatched. After Ctrl-C it also stops
// a batched job, so that a rollout does not continue with nobody watching.
func (a *App) detach(ctx context.Context, client *api.Client, started *api.Started) {
	note := "Job " + started.ID + " goes on."
	if started.Batch != "" && ctx.Err() != nil {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), wire.CancelGrace)
		defer cancel()
		if client.Stop(stopping, started.ID, api.Stop{}) == nil {
			note = "Job " + started.ID + " goes on where it has begun, and starts on no further host."
		}
	}
	a.Console.Note(note + " To follow it: drover jobs watch " + started.ID + "; to end it: drover jobs kill " + started.ID)
}

// Await is followJob for Drover's own reports.
func (a *App) Await(ctx context.Context, client *api.Client, started *api.Started, info *event.Task, emit event.Sink) {
	err := a.FollowJob(ctx, client, started, nil, func(r *job.Return) {
		emit(event.HostDone{Task: info, Result: taskexec.Returned(&started.Work, r)})
	})
	if err != nil && ctx.Err() == nil {
		a.Console.Warn(err.Error()) // the hosts' outcomes give the exit code
	}
}

// ServerError gives a server's refusal its exit code.
func ServerError(err error) error {
	switch api.CodeOf(err) {
	case api.NoMatch:
		return ExitError{Code: ExitNoHosts, Cause: err}
	case api.Interrupted:
		return ExitError{Code: ExitLost, Cause: err}
	}
	return err
}
