package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

func (a *app) jobsCommand() *cobra.Command {
	cmd := a.listJobsCommand("jobs")
	cmd.Short = "List, follow, end and repeat the server's jobs"
	cmd.AddCommand(a.listJobsCommand("list"), a.showJobCommand(), a.watchJobCommand(), a.retryJobCommand(),
		a.killJobCommand(), a.stopJobCommand())
	return cmd
}

func (a *app) listJobsCommand(use string) *cobra.Command {
	var query api.JobQuery
	var output outputFlags
	const short = "List jobs, newest first: who ran what and when"
	cmd := a.remoteCommand(use, short, exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		jobs, err := client.Jobs(ctx, query)
		if err != nil {
			return err
		} else if output.format != textOutput {
			return a.encode(output.document(), jobs)
		}
		rows := make([][]string, len(jobs))
		for i, j := range jobs {
			rows[i] = []string{j.ID, formatTime(j.Time), j.User, clip(describeTarget(j.Target), 30), clip(describeWork(&j.Work), 50), describeOutcomes(&j)}
		}
		a.table([]string{"JOB", "STARTED", "USER", "TARGET", "WORK", "HOSTS"}, rows)
		return nil
	})
	flags := cmd.Flags()
	flags.IntVar(&query.Limit, "limit", 50, "list at most this `number`")
	flags.StringVar(&query.Before, "before", "", "go on after the job with this `id`")
	flags.StringVar(&query.Function, "function", "", "only jobs with a function that matches this `glob`")
	flags.StringVar(&query.User, "user", "", "only jobs of a user who matches this `glob`")
	flags.BoolVar(&query.Running, "running", false, "only jobs that are not done")
	formatFlag(cmd, &output.format)
	return cmd
}

func clip(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}

// describeTarget names the kind, without which a nodegroup or a regular expression would read as a pattern.
func describeTarget(t job.Target) string {
	if t.Match == "" || t.Match == "glob" {
		return t.Expression
	}
	return t.Match + " " + t.Expression
}

// describeWork writes a job's calls as they would be typed.
func describeWork(work *job.Work) string {
	var calls []string
	for _, call := range work.Calls {
		typed := []string{call.Function}
		for _, arg := range call.Positional() {
			typed = append(typed, asTyped(arg))
		}
		for name, v := range call.Kwargs.Fields() {
			typed = append(typed, name+"="+asTyped(v))
		}
		calls = append(calls, strings.Join(typed, " "))
	}
	if work.Check { // first, since a list clips the rest
		return "dry run of " + strings.Join(calls, ", ")
	}
	return strings.Join(calls, ", ")
}

func asTyped(v any) string {
	if text, isText := v.(string); isText {
		return words.Quote(text)
	}
	encoded, _ := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": "}.Append(nil, v) // it was read from JSON
	return words.Quote(string(encoded))
}

func describeOutcomes(j *job.Summary) string {
	var counts []string
	if j.FailedElsewhere {
		counts = append(counts, "failed elsewhere")
	}
	awaited := j.Expected
	for _, outcome := range []event.Outcome{event.OK, event.Changed, event.Skipped, event.Failed, event.Unreachable, event.Unknown} {
		if count := j.Outcomes[outcome]; count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", outcome))
			awaited -= count
		}
	}
	if !j.Done {
		counts = append(counts, fmt.Sprint(awaited, " awaited"))
	}
	return cmp.Or(strings.Join(counts, ", "), "no host was reached")
}

// jobCommand returns a command that tells of a job's hosts as `drover run` does.
func (a *app) jobCommand(use, short string, run func(context.Context, *api.Client, *adHoc, string) error) *cobra.Command {
	r := &adHoc{session: session{app: a}}
	cmd := a.remoteCommand(use, short, exactly("ID"), func(ctx context.Context, client *api.Client, args []string) error {
		a.config.Verbosity += r.verbosity
		err := run(ctx, client, r, args[0])
		return cmp.Or(r.reports.Close(), err, r.exitStatus())
	})
	formatFlag(cmd, &r.output.format, linesOutput)
	cmd.Flags().CountVarP(&r.verbosity, "verbose", "v", "show every field of each result")
	return cmd
}

// beginJob starts the reports, and returns the function that is given each return.
func (r *adHoc) beginJob(j *job.Job, hosts []string) (func(*job.Return), error) {
	if err := r.startAdHocReports(report.RunDocument, report.Merged); err != nil {
		return nil, err
	}
	name := strings.Join(j.Functions(), ",")
	info := &event.Task{Name: name, Module: name}
	r.reports.Event(event.TaskStarted{Task: info, Hosts: hosts})
	return func(returned *job.Return) {
		r.reports.Event(event.HostDone{Task: info, Result: taskexec.Returned(&j.Work, returned)})
	}, nil
}

func (a *app) showJobCommand() *cobra.Command {
	return a.jobCommand("show ID", "Show a job, and its results so far", func(ctx context.Context, client *api.Client, r *adHoc, id string) error {
		status, err := client.Status(ctx, id, "")
		if err != nil {
			return err
		} else if r.output.format != textOutput {
			return a.encode(r.output.document(), status)
		}
		a.console.Print(fmt.Sprintf("job %s, started %s by %s\n", status.ID, formatTime(status.Time), status.User))
		a.console.Print(describeTarget(status.Target) + ": " + describeWork(&status.Work) + "\n")
		if status.Halt.Cause == job.Reported {
			status.Halted = ""
		}
		lines := [][2]string{{"halted", status.Halted}, {"running", job.Fold(status.Running)}, {"waiting", job.Fold(status.Waiting)}}
		for _, line := range lines {
			if line[1] != "" {
				a.console.Print(line[0] + ": " + line[1] + "\n")
			}
		}
		if len(status.Returns) == 0 {
			return nil
		}
		a.console.Print("\n")
		var hosts []string
		for _, returned := range status.Returns {
			hosts = append(hosts, returned.Host)
		}
		tell, err := r.beginJob(&status.Job, hosts)
		for i := 0; i < len(hosts) && err == nil; i++ {
			tell(&status.Returns[i])
		}
		r.outcomes.failed, r.outcomes.lost = false, false // showing it has worked, whatever became of the job
		return err
	})
}

func (a *app) watchJobCommand() *cobra.Command {
	return a.jobCommand("watch ID", "Wait for a job, and show its results", func(ctx context.Context, client *api.Client, r *adHoc, id string) error {
		var j *job.Job
		var tell func(*job.Return)
		var halted job.Halt
		for update, err := range client.Settled(ctx, api.Watched{ID: id}) {
			if err != nil {
				return err
			}
			j = cmp.Or(j, update.Job)
			if j.Play && tell == nil {
				// A play's hosts become known as they are released, which is before its first return.
				j.Hosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.Hosts, update.Released))))
			}
			halted = cmp.Or(update.Halt, halted)
			if update.Done && halted.Cause == job.FailedElsewhere {
				return exitError{exitFailed, fmt.Errorf("job %s: %s", id, halted)}
			}
			if update.Done && len(j.Hosts) == 0 {
				return exitError{exitNoHosts, fmt.Errorf("job %s ran on no host: %s", id, halted)}
			}
			if tell == nil && (!j.Play || len(update.Returns) > 0) {
				if tell, err = r.beginJob(j, j.Hosts); err != nil {
					return err
				}
			}
			for i := range update.Returns {
				tell(&update.Returns[i])
			}
		}
		return nil
	})
}

func (a *app) retryJobCommand() *cobra.Command {
	var retry api.Retry
	var async bool
	const short = "Run a job again where it failed or did not start"
	cmd := a.jobCommand("retry ID", short, func(ctx context.Context, client *api.Client, r *adHoc, id string) error {
		started, err := client.Retry(context.WithoutCancel(ctx), id, retry)
		if err != nil || async {
			return cmp.Or(err, r.showID(started))
		}
		tell, err := r.beginJob(&started.Job, started.Hosts)
		if err != nil {
			return err
		}
		return a.followJob(ctx, client, started, nil, tell)
	})
	cmd.Flags().BoolVar(&retry.Unknown, "unknown", false, "also where it may have run")
	cmd.Flags().BoolVar(&async, "async", false, "print the new job's id, and do not wait")
	return cmd
}
