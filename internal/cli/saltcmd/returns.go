package saltcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/saltcall"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

const (
	saltRule = "-------------------------------------------"
	// progressSteps is how many lines --progress writes at most.
	progressSteps = 20
)

// saltReturns prints a job's returns as the salt command does.
type saltReturns struct {
	*saltJob
	started *api.Started
	// held are the values that are written at the end.
	held *value.Dict
	docs *value.Dict

	seen, answered          int
	failed, offline, silent []string
	// worst is the highest return code, which is the exit code of a batch.
	worst int
}

func (s *saltJob) follow(ctx context.Context, client *api.Client, started *api.Started) error {
	r := &saltReturns{saltJob: s, started: started, held: value.NewDict(0)}
	if slices.Equal(started.Functions(), []string{"sys.doc"}) && s.Out.Outputter == "" {
		r.docs = value.NewDict(0) // every host would repeat them
	}
	s.Out.Expect(&started.Work)
	if s.verbose {
		s.Out.Say("Executing job with jid %s\n%s\n", started.ID, saltRule)
	} else if s.showID {
		s.Out.Say("jid: %s", started.ID)
	}
	err := s.FollowJob(ctx, client, started, r.released, r.returned)
	if r.docs != nil {
		s.Out.ShowDocs(r.docs)
	}
	if s.static {
		s.Out.Show(r.held)
	}
	if (s.summary || s.progress) && s.Out.Outputter == "" {
		r.summarise()
	}
	switch {
	case err != nil || r.worst == 0:
		return err
	case started.Batch != "":
		return app.ExitError{Code: r.worst}
	}
	return app.ExitError{Code: saltcall.ExitFailed, Cause: errors.New("ERROR: Minions returned with non-zero exit code")}
}

// inBatches reports whether returns are printed batch by batch, as they arrive.
func (r *saltReturns) inBatches() bool { return r.started.Batch != "" && !r.static }

func (r *saltReturns) released(hosts []string) {
	if r.inBatches() {
		r.Out.Say("\nExecuting run on %s\n", value.Repr(value.Strings(hosts)))
	}
}

func (r *saltReturns) returned(ret *job.Return) {
	defer r.count()
	if ret.Outcome.Lost() {
		r.lost(ret)
		return
	}
	r.answered++
	v, retcodes, _ := r.started.SaltReturn(ret)
	code := saltcall.ExitCodeOf(ret)
	if docs, ok := v.(*value.Dict); ok && r.docs != nil {
		r.docs.Update(docs)
	} else {
		r.tell(ret.Host, v, retcodes)
	}
	if code == 0 {
		return
	}
	if r.started.FailHard && r.started.Batch != "" && len(r.failed) == 0 {
		r.Log("error", "Minion "+ret.Host+" returned with non-zero exit code. Batch run stopped due to failhard")
	}
	r.failed = append(r.failed, ret.Host)
	r.worst = max(r.worst, code)
}

func (r *saltReturns) lost(ret *job.Return) {
	isOffline := slices.Contains([]string{job.CodeNotConnected, job.CodeNoSuchHost, job.CodeQueued, job.CodeExpired}, ret.Code)
	if isOffline {
		r.offline = append(r.offline, ret.Host)
	} else {
		r.silent = append(r.silent, ret.Host)
	}
	if r.hideSilent {
		return
	}
	r.worst = max(r.worst, saltcall.ExitFailed)
	switch {
	case r.inBatches() && ret.Code == job.CodeNotConnected:
		r.Out.Say("Minion %s did not respond. No job will be sent.", ret.Host)
	case r.inBatches() && ret.Code == job.CodeHalted && r.started.FailHard && len(r.failed) > 0: // the log has said so
	default:
		r.tell(ret.Host, "Minion did not return. "+r.whyLost(ret), int64(saltcall.ExitFailed))
	}
}

func (r *saltReturns) whyLost(ret *job.Return) string {
	switch {
	case ret.Code == job.CodeNotConnected:
		return "[Not connected]"
	case ret.Code == job.CodeNoSuchHost:
		return "[No such host]"
	case ret.Code == job.CodeQueued:
		return "[Queued]\n" + ret.Message
	case ret.Outcome == event.Unreachable:
		return "[Not started]\n" + ret.Message
	}
	return "[No response]\n" + ret.Message + "\n\nsalt-run jobs.lookup_jid " + r.started.ID
}

func (r *saltReturns) tell(host string, v, retcode any) {
	switch {
	case r.static:
		r.held.Set(host, v)
	case r.inBatches() && cmp.Or(r.Out.Outputter, r.Out.Fallback) != "highstate":
		r.Out.Show(value.DictOf("retcode", retcode, "jid", r.started.ID, host, v))
	default:
		r.Out.Show(value.DictOf(host, v))
	}
}

// count notes a return, and writes the lines of --progress.
func (r *saltReturns) count() {
	r.seen++
	expected := len(r.started.Hosts)
	if r.progress && r.seen*progressSteps/expected > (r.seen-1)*progressSteps/expected {
		fmt.Fprintf(r.Stdio.Err, "%3d%% Returns: [%d/%d]\n", 100*r.seen/expected, r.answered, expected)
	}
}

func (r *saltReturns) summarise() {
	r.Out.Say("\n\n%s\nSummary\n%[1]s", saltRule)
	r.Out.Say("# of minions targeted: %d\n# of minions returned: %d\n# of minions that did not return: %d\n# of minions with errors: %d",
		r.seen, r.answered, r.seen-r.answered, len(r.failed))
	name := func(heading string, hosts []string) {
		if r.verbose && len(hosts) > 0 {
			r.Out.Say("Minions %s: %s", heading, strings.Join(slices.Sorted(slices.Values(hosts)), " "))
		}
	}
	name("not connected", r.offline)
	name("not responding", r.silent)
	name("with failures", r.failed)
	r.Out.Say(saltRule)
}
