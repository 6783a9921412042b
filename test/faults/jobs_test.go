//go:build lab

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/servertest"
)

const (
	jobInterval = 200 * time.Millisecond
	maxOpenJobs = 12
)

// jobCall is a call that is a job, with the episodes in which it began and was seen to be done.
type jobCall struct {
	*call
	began, done int64
}

// jobStream returns work that starts jobs of the kinds that a seed chooses, and watches each.
func (l *agentLane) jobStream(seed uint64) func(context.Context) {
	return func(stopping context.Context) {
		random, places := rand.New(rand.NewPCG(seed, 0)), make(chan struct{}, maxOpenJobs)
		for number := 1; ; number++ {
			select {
			case places <- struct{}{}:
			case <-stopping.Done():
				return
			}
			j, request := l.newJob(fmt.Sprint("job", number), random.IntN(20) == 0)
			switch random.IntN(4) {
			case 0:
				request.Batch = "2"
			case 1:
				request.Queue = 600
			}
			l.working.Go(func() { l.runJob(j, request); <-places })
			time.Sleep(jobInterval)
			if stopping.Err() != nil {
				return
			}
		}
	}
}

// newJob makes a job for every agent. A large result is one that the server must pull.
func (l *agentLane) newJob(id string, isLarge bool) (*jobCall, *job.Request) {
	script := `cd "$HOST_DIR" || exit; ` + appendScript(byJob, id)
	if isLarge {
		script += fmt.Sprintf("; printf %%0%dd 0", link.MaxInlineReturn)
	}
	request := servertest.Request("*", "cmd.run", script)
	request.ID, request.Timeout = id, 1
	j := &jobCall{call: &call{id: id, hosts: agentHosts, runs: map[string]int{}}, began: l.episodes.Load()}
	l.jobs = append(l.jobs, j)
	l.record(j.call)
	return j, request
}

// runJob asks again, under the same id, if a request may or may not have arrived: that is documented as safe.
func (l *agentLane) runJob(j *jobCall, request *job.Request) {
	ctx, cancel := context.WithTimeout(l.Context(), 3*waitLimit)
	defer cancel()
	for ; !j.accepted; time.Sleep(50 * time.Millisecond) {
		switch _, err := l.client.Start(ctx, request); {
		case err == nil || api.CodeOf(err) == api.DuplicateJob:
			j.accepted = true
		case ctx.Err() != nil || !slices.Contains([]api.Code{api.NoServer, api.Interrupted, api.Unavailable}, api.CodeOf(err)):
			l.failUnlessOver("%s cannot be started: %s: %v", j.id, api.CodeOf(err), err)
			return
		}
	}
	var err error
	if j.told, err = l.results(ctx, j.id); err != nil {
		l.failUnlessOver("%s cannot be watched: %s: %v", j.id, api.CodeOf(err), err)
	}
	j.done = l.episodes.Load()
}

func (l *agentLane) failUnlessOver(format string, args ...any) {
	if l.Context().Err() == nil {
		l.Errorf(format, args...)
	}
}

// results returns each that the server gives of a job, until that is done.
func (l *agentLane) results(ctx context.Context, id string) (all []result, err error) {
	for update, err := range l.client.Updates(ctx, api.Watched{ID: id, Started: true}) {
		if err != nil {
			return all, err
		}
		for _, r := range update.Returns {
			answer, _ := r.Answer(0)
			printed, _, _ := strings.Cut(value.Str(answer), "\n")
			all = append(all, result{host: r.Host, outcome: r.Outcome, ended: r.Code == job.CodeEnded, printed: printed, message: r.Message})
		}
	}
	return all, nil
}

// checkHistory kills the server, so that what it then says is from its disk, and returns the promises that are broken.
func (l *agentLane) checkHistory() (found []violation) {
	l.server.kill()
	l.server.startAndSee(serverIsUp)
	l.settle()
	mayYetCome := func(v violation) bool { return v.broken == resultsKept } // as a late result
	for began := time.Now(); ; time.Sleep(time.Second) {
		l.readHistory()
		if found = l.check(); !slices.ContainsFunc(found, mayYetCome) || time.Since(began) > servertest.Timeout {
			break
		}
	}
	for _, listed := range servertest.Must(l.client.Jobs(l.Context(), api.JobQuery{Limit: 2 * len(l.calls)}))(l) {
		counted := 0
		for _, count := range listed.Outcomes {
			counted += count
		}
		if !listed.Done || counted != listed.Expected {
			found = append(found, violation{oneOutcome, fmt.Sprintf("the list of jobs has %+v", listed)})
		}
	}
	return found
}

func (l *agentLane) readHistory() {
	ctx, cancel := context.WithTimeout(l.Context(), waitLimit)
	defer cancel()
	for _, j := range l.jobs {
		var err error
		if j.kept, err = l.results(ctx, j.id); err != nil && api.CodeOf(err) != api.UnknownJob {
			l.Fatalf("%s cannot be read: %v", j.id, err)
		}
		// A result that is late may still be on its way in the next episode.
		meanwhile := func(episode int64) bool { return j.began <= episode && episode <= j.done+1 }
		j.forgetful = slices.DeleteFunc(slices.Clone(j.hosts), func(name string) bool { return !slices.ContainsFunc(l.kills[name], meanwhile) })
	}
}
