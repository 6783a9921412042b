package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

func jobsCommand(a *app.App) *cobra.Command {
	cmd := listJobsCommand(a, "jobs")
	cmd.Short = "List, follow, end and repeat the server's jobs"
	cmd.AddCommand(listJobsCommand(a, "list"), showJobCommand(a), watchJobCommand(a), retryJobCommand(a),
		killJobCommand(a), stopJobCommand(a))
	return cmd
}

func listJobsCommand(a *app.App, use string) *cobra.Command {
	var query api.JobQuery
	var output cmdline.Output
	const short = "List jobs, newest first: who ran what and when"
	cmd := a.RemoteCommand(use, short, cmdline.Exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		jobs, err := client.Jobs(ctx, query)
		if err != nil {
			return err
		} else if output.Format != cmdline.Text {
			return a.Encode(report.DocumentFormat(output.Format), jobs)
		}
		rows := make([][]string, len(jobs))
		for i, j := range jobs {
			rows[i] = []string{j.ID, app.FormatTime(j.Time), j.User,
				app.Clip(describeTarget(j.Target), 30), app.Clip(describeWork(&j.Work), 50), describeOutcomes(&j)}
		}
		a.Table([]string{"JOB", "STARTED", "USER", "TARGET", "WORK", "HOSTS"}, rows)
		return nil
	})
	flags := cmd.Flags()
	flags.IntVar(&query.Limit, "limit", 50, "list at most this `number`")
	flags.StringVar(&query.Before, "before", "", "go on after the job with this `id`")
	flags.StringVar(&query.Function, "function", "", "only jobs with a function that matches this `glob`")
	flags.StringVar(&query.User, "user", "", "only jobs of a user who matches this `glob`")
	flags.BoolVar(&query.Running, "running", false, "only jobs that are not done")
	cmdline.FormatFlag(cmd, &output.Format)
	return cmd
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
func jobCommand(a *app.App, use, short string, run func(context.Context, *api.Client, *session.Session, string) error) *cobra.Command {
	r := &session.Session{App: a}
	cmd := a.RemoteCommand(use, short, cmdline.Exactly("ID"), func(ctx context.Context, client *api.Client, args []string) error {
		a.Config.Verbosity += r.Verbosity
		err := run(ctx, client, r, args[0])
		return cmp.Or(r.Reports.Close(), err, r.ExitStatus())
	})
	cmdline.FormatFlag(cmd, &r.Output.Format, cmdline.JSONLines)
	cmd.Flags().CountVarP(&r.Verbosity, "verbose", "v", "show every field of each result")
	return cmd
}

func showJobCommand(a *app.App) *cobra.Command {
	return jobCommand(a, "show ID", "Show a job, and its results so far",
		func(ctx context.Context, client *api.Client, r *session.Session, id string) error {
			status, err := client.Status(ctx, id, "")
			if err != nil {
				return err
			} else if r.Output.Format != cmdline.Text {
				return a.Encode(report.DocumentFormat(r.Output.Format), status)
			}
			a.Console.Print(fmt.Sprintf("job %s, started %s by %s\n", status.ID, app.FormatTime(status.Time), status.User))
			a.Console.Print(describeTarget(status.Target) + ": " + describeWork(&status.Work) + "\n")
			if status.Halt.Cause == job.Reported {
				status.Halted = ""
			}
			lines := [][2]string{{"halted", status.Halted}, {"running", job.Fold(status.Running)}, {"waiting", job.Fold(status.Waiting)}}
			for _, line := range lines {
				if line[1] != "" {
					a.Console.Print(line[0] + ": " + line[1] + "\n")
				}
			}
			if len(status.Returns) == 0 {
				return nil
			}
			a.Console.Print("\n")
			var hosts []string
			for _, returned := range status.Returns {
				hosts = append(hosts, returned.Host)
			}
			tell, err := r.BeginJob(&status.Job, hosts)
			for i := 0; i < len(hosts) && err == nil; i++ {
				tell(&status.Returns[i])
			}
			r.Outcomes.Failed, r.Outcomes.Lost = false, false // showing it has worked, whatever became of the job
			return err
		})
}

func watchJobCommand(a *app.App) *cobra.Command {
	return jobCommand(a, "watch ID", "Wait for a job, and show its results",
		func(ctx context.Context, client *api.Client, r *session.Session, id string) error {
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
					return app.ExitError{Code: app.ExitFailed, Cause: fmt.Errorf("job %s: %s", id, halted)}
				}
				if update.Done && len(j.Hosts) == 0 {
					return app.ExitError{Code: app.ExitNoHosts, Cause: fmt.Errorf("job %s ran on no host: %s", id, halted)}
				}
				if tell == nil && (!j.Play || len(update.Returns) > 0) {
					if tell, err = r.BeginJob(j, j.Hosts); err != nil {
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

func retryJobCommand(a *app.App) *cobra.Command {
	var retry api.Retry
	var async bool
	const short = "Run a job again where it failed or did not start"
	cmd := jobCommand(a, "retry ID", short, func(ctx context.Context, client *api.Client, r *session.Session, id string) error {
		started, err := client.Retry(context.WithoutCancel(ctx), id, retry)
		if err != nil || async {
			return cmp.Or(err, r.ShowID(started))
		}
		tell, err := r.BeginJob(&started.Job, started.Hosts)
		if err != nil {
			return err
		}
		return a.FollowJob(ctx, client, started, nil, tell)
	})
	cmd.Flags().BoolVar(&retry.Unknown, "unknown", false, "also where it may have run")
	cmd.Flags().BoolVar(&async, "async", false, "print the new job's id, and do not wait")
	return cmd
}
