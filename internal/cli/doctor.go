package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/doctor"
	"example.com/drover/internal/cli/report"
	shellwords "example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/event"
)

type doctorTool struct {
	adHoc
	acknowledge bool
}

func (a *app) doctorCommand() *cobra.Command {
	t := &doctorTool{adHoc: adHoc{session: session{app: a}}}
	cmd := a.command("doctor [TARGET]", "Say at which step each host cannot be reached, and how to mend it", between(nil, 1), t.run)
	cmd.Long = cmd.Short + `.

It connects as "drover run" would with the same flags, and changes nothing on a
host but the helper's cache. Become is tried if -b or the host's variables ask
for it. The exit codes are those of "drover run".

Without a target it examines the server: what its store has lost, and which
servers of its cluster are silent. It then exits 2 if it finds anything.`
	cmd.Example = "  drover doctor all -i inventory.ini\n  drover doctor web3 -u deploy -b -K\n  drover doctor"
	cmd.ValidArgsFunction = t.completeFirstTarget
	t.inventoryFlags(cmd)
	t.playbookDirFlag(cmd)
	t.target.register(cmd)
	t.becomeFlags(cmd)
	t.connectionFlags(cmd)
	cmd.Flags().BoolVar(&t.acknowledge, "acknowledge", false, "show the server's losses for the last time")
	formatFlag(cmd, &t.output.format)
	return cmd
}

func (t *doctorTool) run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return t.examineServer(ctx)
	} else if t.acknowledge {
		return errors.New("--acknowledge is for the server, and takes no target")
	}
	pattern := args[0]
	started := time.Now()
	t.options.Server.Pending = true
	t.options.Server.About = describeRun(taskexec.ProbeFunction, pattern, false)
	t.options.Server.About.Match = t.target.match
	return t.with(ctx, func(w *workspace.Workspace) error {
		if t.spansAgents {
			t.warnOfServer(ctx, w)
		}
		hosts, missing, err := t.resolve(ctx, w, t.target, pattern)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			w.Warn("no such host: " + strings.Join(missing, ", "))
		}
		if err := t.checkMatched(w, hosts, pattern); err != nil && t.spansAgents {
			return exitError{exitNoHosts, fmt.Errorf("%w; the server hides agents that you may not use: see `drover login --status`", err)}
		} else if err != nil {
			return err
		}
		findings := t.examine(ctx, w, hosts)
		if ctx.Err() != nil {
			return ctx.Err() // a step that was cut short has not failed
		}
		t.outcomes.lost = len(missing) > 0
		for _, f := range findings {
			t.outcomes.failed = t.outcomes.failed || f.Outcome == event.Failed
			t.outcomes.lost = t.outcomes.lost || f.Outcome.Lost()
		}
		if t.output.format == textOutput {
			report.Findings(t.console, t.reportOptions(), findings, time.Since(started))
		} else if err := t.encode(t.output.document(), map[string][]doctor.Finding{"hosts": findings}); err != nil {
			return err
		}
		return t.exitStatus()
	})
}

func (t *doctorTool) examine(ctx context.Context, w *workspace.Workspace, hosts []*inventory.Host) []doctor.Finding {
	if t.console.IsTerminal() && t.output.format == textOutput {
		t.reports = report.Several{report.Progress(t.console)}
	}
	info := &event.Task{At: commandLine, Name: "doctor", Module: taskexec.ProbeFunction}
	w.Emit(event.TaskStarted{Task: info, Hosts: taskexec.Names(hosts)})
	findings := make([]doctor.Finding, len(hosts))
	taskexec.Each(hosts, t.config.Forks, func(i int, host *inventory.Host) {
		probe := w.Probe(ctx, host)
		w.Emit(event.HostDone{Task: info, Result: probe.Result})
		f := doctor.Diagnose(probe, w.Agents)
		f.Message, f.Advice, f.Command = w.Secrets.Text(f.Message), w.Secrets.Text(f.Advice), w.Secrets.Text(f.Command)
		findings[i] = f
	})
	return findings
}

// pointToDoctor ends a run that could not reach some hosts. It names only a few: they tend to share a cause.
func (s *session) pointToDoctor() {
	const mostNamed = 3
	hosts := slices.Compact(slices.Sorted(slices.Values(s.outcomes.unreached)))
	if len(hosts) > 0 && !s.alias && !s.salt && s.output.format == textOutput {
		named := shellwords.Quote(strings.Join(hosts[:min(len(hosts), mostNamed)], ","))
		s.console.Note("To find out why, run `drover doctor " + named + "` with the same inventory and login flags.")
	}
}
