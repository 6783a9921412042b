package saltcmd

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/saltcall"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	saltargs "example.com/drover/internal/salt/args"
)

// saltJob is one run of salt.
type saltJob struct {
	saltProgram
	words                     saltcall.Words
	request                   job.Request
	timeout, batchWait, queue time.Duration

	preview, doc, async, static bool
	verbose, showID, summary    bool
	hideSilent, progress        bool
}

var saltTargetFlags = []struct{ name, letter, usage string }{
	{"pcre", "E", "a regular expression for ids"},
	{"list", "L", "a list of ids, with commas or spaces between"},
	{"grain", "G", "a grain and a glob, such as os:Deb*"},
	{"grain-pcre", "P", "a grain and a regular expression"},
	{"pillar", "I", "a pillar key and a glob"},
	{"pillar-pcre", "J", "a pillar key and a regular expression"},
	{"ipcidr", "S", "an address or a network"},
	{"nodegroup", "N", "a nodegroup"},
	{"compound", "C", "compound, such as 'G@os:Debian and web*'"},
	{"range", "R", "an expression for the range server"},
}

// Command returns salt.
func Command(a *app.App) *cobra.Command {
	s := &saltJob{saltProgram: saltProgram{App: a}}
	const use = "salt [options] '<target>' <function> [arguments]"
	cmd := s.newCommand(use, "Run a function on the agents that match a target", serverDirUsage, s.withServer(s.run))
	s.targetFlags(cmd)
	s.words.Register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.words.Separator, "args-separator", ",", "the `word` between the arguments of several functions")
	flags.VarP(cmdline.Duration{Duration: &s.timeout}, "timeout", "t", "how long a host may be silent before it is asked whether the job still runs")
	flags.BoolVar(&s.async, "async", false, "print the job's id, and do not wait")
	flags.Var(cmdline.Duration{Duration: &s.queue}, "queue", "keep the job this long for hosts that are offline, such as 2h")
	flags.StringVarP(&s.request.Batch, "batch-size", "b", "", "work on this `many` hosts at once: a count, or a percentage")
	a.RefuseEmpty(cmd, "batch-size")
	saltcall.AlsoNamed(cmd, "batch-size", "batch")
	flags.Var(cmdline.Duration{Duration: &s.batchWait}, "batch-wait", "pause between one host's end and the next one's start")
	flags.BoolVar(&s.request.FailHard, "failhard", false, "start no further host once one has failed")
	flags.Var(cmdline.HostCount{Count: &s.request.Subset}, "subset", "run on this `number` of the hosts, picked at random")
	flags.Func("metadata", "a `dict` to store with the job, such as '{ticket: 7}'", func(text string) error {
		s.request.Metadata, _ = saltargs.Value(text).(*value.Dict)
		if s.request.Metadata == nil {
			return errors.New("it must be a dict, such as '{ticket: 7}'")
		}
		return nil
	})
	s.reportFlags(cmd)
	s.loginFlags(true)
	flags.StringSliceVar(&s.request.Returners, "return", nil, "also give each result to the returners of these `names`, in order")
	saltcall.RefuseFlags(cmd, "configure a second returner, under a name of its own", "return_config=", "return_kwargs=")
	saltcall.RefuseFlags(cmd, "`drover events` shows each job as it starts", "start-event")
	saltcall.RefuseFlags(cmd, "give --batch-size", "batch-safe-limit=", "batch-safe-size=")
	executorFlags(cmd, &s.request.Work)
	saltcall.RefuseFlags(cmd, "use `drover run`, with --diff", "output-diff")
	saltcall.RefuseFlags(cmd, "use --preview-target", "hosts/H")
	return cmd
}

func (s *saltJob) targetFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	for _, f := range saltTargetFlags {
		flags.BoolFuncP(f.name, f.letter, "the target is "+f.usage, func(string) error {
			kind := strings.ReplaceAll(f.name, "-", "_")
			if s.request.Match != "" && s.request.Match != kind {
				return errors.New("only one kind of target can be given: -C combines them")
			}
			s.request.Match = kind
			return nil
		})
	}
	flags.StringVar(&s.request.Delimiter, "delimiter", "", "the `text` between the keys of a grain or pillar target (default \":\")")
	flags.BoolVar(&s.preview, "preview-target", false, "list the hosts that match, and run nothing")
}

func (s *saltJob) reportFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&s.static, "static", "s", false, "write all the results together, at the end")
	flags.BoolVarP(&s.verbose, "verbose", "v", false, "show the job's id, and name the hosts in the summary")
	flags.BoolVar(&s.showID, "show-jid", false, "show the job's id")
	flags.BoolVar(&s.summary, "summary", false, "count the hosts at the end")
	flags.BoolVarP(&s.progress, "progress", "p", false, "count the returns on standard error, and end with the summary")
	flags.BoolVar(&s.hideSilent, "hide-timeout", false, "leave out the hosts that do not return, from the exit code too")
	flags.BoolFunc("show-timeout", "show them, which is the default", func(string) error { s.hideSilent = false; return nil })
	saltcall.DocFlag(cmd, &s.doc)
}

func (s *saltJob) run(ctx context.Context, client *api.Client, args []string) (err error) {
	if s.doc && len(args) == 0 {
		args = []string{"*"}
	}
	if s.doc && !slices.Contains(args[1:], "sys.doc") {
		args = slices.Insert(args, 1, "sys.doc")
	}
	if len(args) == 0 || len(args) == 1 && !s.preview {
		s.Out.Say("Usage: %s\n\n%s", s.Cmd.Use, s.Cmd.Flags().FlagUsages())
		return app.ExitError{Code: saltcall.ExitIncomplete, Cause: errors.New("\nIncomplete options passed.\n\n")}
	}
	s.setTarget(args[0])
	if s.preview {
		return s.previewTarget(ctx, client)
	}
	s.request.Calls, err = s.words.Calls(args[1:])
	if err != nil {
		return err
	}
	if _, err := job.Window(s.request.Batch, 1); err != nil {
		s.Out.Say("Invalid batch data sent: %s\nData must be in the form of %%10, 10%% or 3", s.request.Batch)
		return app.ExitError{Code: saltcall.ExitFailed}
	}
	s.request.Timeout = job.Seconds(s.timeout.Seconds())
	s.request.BatchWait = job.Seconds(s.batchWait.Seconds())
	s.request.Queue = job.Seconds(s.queue.Seconds())
	started, err := client.Start(context.WithoutCancel(ctx), &s.request) // Ctrl-C must still learn its id
	if api.CodeOf(err) == api.NoMatch {
		s.Log("info", err.Error())
		s.Out.Say("No minions matched the target. No command was sent, no jid was assigned.")
		s.Out.Show(value.NewDict(0))
		return app.ExitError{Code: saltcall.ExitNoReturn, Cause: errors.New("ERROR: No return received")}
	} else if err != nil {
		return err
	}
	s.warnOfUndecided(started.Undecided)
	s.Log("debug", "job "+started.ID+" is for "+job.Fold(started.Hosts))
	if s.async {
		s.Out.Say("Executed command with job ID: %s", started.ID)
		return nil
	}
	return s.follow(ctx, client, started)
}

func (s *saltJob) setTarget(typed string) {
	s.request.Expression = typed
	switch s.request.Match {
	case "":
		s.request.Match = "glob" // without one, an empty target would preview every host
	case "list":
		s.request.Expression = strings.Join(strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), ",")
	}
}

func (s *saltJob) previewTarget(ctx context.Context, client *api.Client) error {
	found, err := client.Hosts(ctx, api.HostQuery{Target: s.request.Target})
	if err != nil {
		return err
	}
	s.warnOfUndecided(found.Undecided)
	ids := value.NewList()
	for _, host := range found.Hosts {
		ids.Append(host.ID)
	}
	s.Out.Show(ids)
	return nil
}

func (s *saltJob) warnOfUndecided(ids []string) {
	if len(ids) > 0 {
		s.Log("warning", "left out, since their grains or pillar are not known: "+job.Fold(ids))
	}
}
