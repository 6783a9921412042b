package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	shellwords "example.com/drover/internal/lang/words"
)

// adHoc is one run of `drover run`, `drover call` or ansible.
type adHoc struct {
	session
	module, args string
	background   time.Duration
	listHosts    bool
	oneLine      bool
	tree         string
	target       targetFlags
	job          jobFlags
}

// commandLine stands for the file in errors about what was typed.
var commandLine = value.Position{File: "command line"}

func (a *app) runCommand() *cobra.Command {
	r := &adHoc{session: session{app: a}}
	use, args := "run TARGET [FUNCTION [ARG | KEY=VALUE]...]", needs("TARGET")
	if a.alias {
		use, args = "run PATTERN", exactly("pattern")
	}
	cmd := a.command(use, "Run a command or a module on the hosts that match a target", args, r.run)
	cmd.Long = cmd.Short + `.

TARGET is one of Ansible's patterns, such as 'web:&prod:!db1', or with --match,
one of Salt's targets. It spans the inventory and, if DROVER_DIR or DROVER_SERVER
is set, that server's agents. Name the work after it, or with -m and -a;
"drover doc" lists what there is.

Exit codes: 0 all well, 1 bad input, 2 a host failed, 3 nothing matched,
4 a host is unreachable or unknown and none failed, 130 interrupted.`
	cmd.Example = `  drover run 'web*' cmd.run uptime
  drover run all -b -a 'systemctl restart nginx' --forks 1
  drover run db copy src=my.cnf dest=/etc/mysql/ --check --diff`
	cmd.ValidArgsFunction = r.completeRun
	r.taskFlags(cmd)
	r.inventoryFlags(cmd)
	cmd.Flags().BoolVar(&r.listHosts, "list-hosts", false, "list the hosts that match, and run nothing")
	if !a.alias {
		r.target.register(cmd)
		cmd.Flags().BoolVar(&r.listHosts, "preview", false, "the same as --list-hosts")
		r.job.register(cmd)
		r.refuseEmpty(cmd, "batch")
		cmd.SetFlagErrorFunc(pointToMatch)
	}
	r.workFlags(cmd)
	r.connectionFlags(cmd)
	r.reportFlags(cmd)
	cmd.Flags().BoolVarP(&r.oneLine, "one-line", "o", false, "write a line for each host")
	cmd.Flags().StringVarP(&r.tree, "tree", "t", "", "also write each host's result to a file in this `folder`")
	return cmd
}

func (r *adHoc) taskFlags(cmd *cobra.Command) {
	flags, cfg := cmd.Flags(), r.config
	flags.StringVarP(&r.module, "module-name", "m", "", "the `module` to run (default "+cfg.ModuleName+")")
	completeFlag(cmd, "module-name", completeModule)
	flags.StringVarP(&r.args, "args", "a", "", "its `arguments`: a command line, key=value pairs or JSON")
	flags.Var(seconds{&cfg.TaskTimeout}, "task-timeout", "end the work on a host after this long")
	flags.VarP(seconds{&r.background}, "background", "B", "run as a background job, ended after this long")
	flags.VarP(seconds{&cfg.PollInterval}, "poll", "P", "time between looks at that job; 0 leaves it running")
	r.playbookDirFlag(cmd)
}

func (r *adHoc) run(ctx context.Context, args []string) error {
	pattern, words := args[0], args[1:]
	switch {
	case len(words) > 0 && r.module+r.args != "":
		return usagef("%q cannot be used with -m or -a; if it belongs to -a, put quotes around all of that", words[0])
	case len(words) == 0 && r.module+r.args == "" && !r.listHosts && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(pattern)):
		if r.alias {
			return r.badOptions("No argument passed to command module (did you mean to run ansible-playbook?)")
		}
		return usagef("to run a playbook, use: drover play %s", pattern)
	case len(words) == 0 && r.module+r.args == "" && !r.listHosts && !r.alias:
		return usagef("say what to run: a function such as test.ping, or -a COMMAND")
	}
	r.options.Server.About = describeRun(r.function(words), pattern, r.options.Check)
	r.options.Server.About.Match = r.target.match
	return r.with(ctx, func(w *workspace.Workspace) error {
		hosts, missing, err := r.resolve(ctx, w, r.target, pattern)
		if err != nil {
			return err
		}
		if r.listHosts {
			r.console.Print(hostList(hosts))
			return r.checkMatched(w, hosts, pattern)
		}
		if r.config.AdHocCallbacks {
			if err := w.RefuseCallbacks(); err != nil {
				return err
			}
		}
		d := &dispatch{adHoc: r, w: w, pattern: pattern, direct: hosts, missing: missing}
		if err := d.plan(ctx, words); err != nil {
			return err
		}
		if d.task != nil && needsPlay(d.task) && len(hosts) > 0 {
			return r.runAsPlay(ctx, w, d.task, pattern)
		}
		if err := d.run(ctx); err != nil {
			return err
		}
		return cmp.Or(r.checkMatched(w, hosts, pattern), r.exitStatus())
	})
}

func (r *adHoc) function(words []string) string {
	if len(words) > 0 {
		return words[0]
	}
	return cmp.Or(r.module, r.config.ModuleName)
}

// match returns the hosts of a pattern, with what Ansible says if there are none.
func (s *session) match(w *workspace.Workspace, pattern string) ([]*inventory.Host, error) {
	s.warnIfEmpty(w, pattern)
	hosts, err := w.Hosts(pattern)
	if err == nil && len(hosts) == 0 && s.alias {
		if w.Limit != "" && len(w.Inventory.Hosts()) > 0 {
			return nil, errNothingToTarget
		}
		if len(w.Inventory.Hosts()) > 0 {
			w.Warn("No hosts matched, nothing to do")
		}
	}
	return hosts, err
}

var errNothingToTarget = errors.New("Specified inventory, host pattern and/or --limit leaves us with no hosts to target.")

func (s *session) warnIfEmpty(w *workspace.Workspace, pattern string) {
	isLocal := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, pattern)
	if len(w.Inventory.Hosts()) == 0 && s.config.LocalhostWarning && !isLocal && !s.spansAgents {
		w.Warn("provided hosts list is empty, only localhost is available. Note that the implicit localhost does not match 'all'")
	}
}

func (s *session) checkMatched(w *workspace.Workspace, hosts []*inventory.Host, pattern string) error {
	if len(hosts) > 0 || s.alias {
		return nil
	}
	reason := "no host matches " + value.Repr(pattern)
	if s.options.Limit != "" {
		reason += " within the limit " + value.Repr(s.options.Limit)
	}
	switch {
	case len(w.Inventory.Hosts())+len(w.Agents) > 0:
		reason += pendingNote(w.Agents)
	case s.spansAgents:
		reason += ": the server shows you no agent; `drover enroll` adds hosts, and so does `drover-agent --join`"
	default:
		reason += ": name an inventory that has hosts with -i, or a server with DROVER_DIR or `drover login`"
	}
	return exitError{exitNoHosts, errors.New(reason)}
}

func hostList(hosts []*inventory.Host) string {
	heading := fmt.Sprintf("  hosts (%d):", len(hosts))
	return strings.Join(append([]string{heading}, taskexec.Names(hosts)...), "\n    ") + "\n"
}

func (r *adHoc) task(w *workspace.Workspace, words []string) (*playbook.Task, error) {
	name := r.function(words)
	named := value.Authored(name, commandLine)
	var found taskexec.Found
	var err error
	if !value.HasDeferred(named) {
		// Ansible leaves it to each host to fail.
		if found, err = w.Catalogue.Find(name, new(playbook.Frame), w.Vars.BaseDir); err != nil && !r.alias {
			if len(words) > 0 {
				err = fmt.Errorf("%w\nTo run it as a command line, give it to -a: -a %s", err, shellwords.Quote(shellwords.Join(words)))
			}
			return nil, err
		}
	}
	var args any
	if len(words) > 0 {
		args, err = callArguments(found.Builtin, words[1:])
	} else {
		args, err = r.ansibleArguments(w, found)
	}
	if err != nil {
		return nil, err
	}
	task, err := playbook.NewTask(playbook.Frame{}, named, args, commandLine)
	if err != nil {
		return nil, err
	}
	if r.background > 0 {
		task.Async = &playbook.Setting{Name: "async", Value: int64(r.background.Seconds())}
	}
	if found.Builtin != nil && !r.alias {
		given, _ := task.Args(name) // checkNames reports the error
		if w.Catalogue.Serving(found, given, name, &task.Frame, w.Vars.BaseDir).Builtin != nil {
			return task, checkNames(found.Builtin, task)
		}
	}
	return task, nil
}

// ansibleArguments reads -a.
func (r *adHoc) ansibleArguments(w *workspace.Workspace, found taskexec.Found) (any, error) {
	if m := found.Builtin; m != nil && r.args == "" && m.FreeForm {
		return nil, r.badOptions("No argument passed to %s module", m.Name)
	}
	if strings.HasPrefix(r.args, "{") && strings.HasSuffix(r.args, "}") {
		if _, err := value.ParseJSON(r.args); err == nil {
			return w.Files.Parse(r.args, commandLine.File)
		}
	}
	return value.Authored(r.args, commandLine), nil
}

// startAdHocReports uses style unless Ansible's own is called for.
func (r *adHoc) startAdHocReports(
	document func(*report.Console, report.Format) report.Report, style func(*report.Console, report.Options) report.Report,
) error {
	options := r.reportOptions()
	switch {
	case r.oneLine:
		style = report.OneLine
	case r.alias && r.config.AdHocCallbacks:
		if err := r.refuseStdoutCallback(); err != nil {
			return err
		}
		style = r.callbackStyle()
		if style == nil {
			style = report.Playbook
		}
	case r.alias:
		style = report.Minimal
	}
	if r.tree != "" {
		tree, err := report.Tree(r.tree, options)
		if err != nil {
			return fmt.Errorf("--tree: %w", err)
		}
		r.reports = append(r.reports, tree)
	}
	return r.startReports(document, style(r.console, options))
}

// exitStatus returns the run's exit code as an error. If hosts were both lost and failed,
// Ansible's programs report the loss, and Drover's the failure.
func (r *adHoc) exitStatus() error {
	switch o := &r.outcomes; {
	case o.lost && (r.alias || !o.failed):
		return exitError{code: exitLost}
	case o.failed:
		return exitError{code: exitFailed}
	}
	return nil
}
