// Package adhoc runs one call on some hosts: ansible, `drover run` and `drover call`.
package adhoc

import (
	"cmp"
	"context"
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
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
	shellwords "example.com/drover/internal/lang/words"
)

// adHoc is one run of `drover run`, `drover call` or ansible.
type adHoc struct {
	session.Session
	module, args string
	background   time.Duration
	listHosts    bool
	target       session.TargetFlags
	job          jobFlags
}

// RunCommand returns `drover run`, which is also ansible.
func RunCommand(a *app.App) *cobra.Command {
	r := &adHoc{Session: session.Session{App: a}}
	use := "run TARGET [FUNCTION [ARG | KEY=VALUE]...]"
	args := cmdline.Needs("TARGET")
	if a.AsAnsible {
		use, args = "run PATTERN", cmdline.Exactly("pattern")
	}
	cmd := a.Command(use, "Run a command or a module on the hosts that match a target", args, r.run)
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
	r.InventoryFlags(cmd)
	cmd.Flags().BoolVar(&r.listHosts, "list-hosts", false, "list the hosts that match, and run nothing")
	if !a.AsAnsible {
		r.target.Register(cmd)
		cmd.Flags().BoolVar(&r.listHosts, "preview", false, "the same as --list-hosts")
		r.job.register(cmd)
		r.RootsFlags(cmd)
		r.RefuseEmpty(cmd, "batch")
		cmd.SetFlagErrorFunc(session.PointToMatch)
	}
	r.WorkFlags(cmd)
	r.ConnectionFlags(cmd)
	r.ReportFlags(cmd)
	cmd.Flags().BoolVarP(&r.Output.OneLine, "one-line", "o", false, "write a line for each host")
	cmd.Flags().StringVarP(&r.Output.Tree, "tree", "t", "", "also write each host's result to a file in this `folder`")
	return cmd
}

func (r *adHoc) taskFlags(cmd *cobra.Command) {
	flags, cfg := cmd.Flags(), r.Config
	flags.StringVarP(&r.module, "module-name", "m", "", "the `module` to run (default "+cfg.ModuleName+")")
	cmdline.CompleteFlag(cmd, "module-name", session.CompleteModule)
	flags.StringVarP(&r.args, "args", "a", "", "its `arguments`: a command line, key=value pairs or JSON")
	flags.Var(cmdline.Seconds{Duration: &cfg.TaskTimeout}, "task-timeout", "end the work on a host after this long")
	flags.VarP(cmdline.Seconds{Duration: &r.background}, "background", "B", "run as a background job, ended after this long")
	flags.VarP(cmdline.Seconds{Duration: &cfg.PollInterval}, "poll", "P", "time between looks at that job; 0 leaves it running")
	r.PlaybookDirFlag(cmd)
}

func (r *adHoc) run(ctx context.Context, args []string) error {
	pattern, words := args[0], args[1:]
	switch {
	case len(words) > 0 && r.module+r.args != "":
		return cmdline.Usagef("%q cannot be used with -m or -a; if it belongs to -a, put quotes around all of that", words[0])
	case len(words) == 0 && r.module+r.args == "" && !r.listHosts && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(pattern)):
		if r.AsAnsible {
			return r.BadOptions("No argument passed to command module (did you mean to run ansible-playbook?)")
		}
		return cmdline.Usagef("to run a playbook, use: drover play %s", pattern)
	case len(words) == 0 && r.module+r.args == "" && !r.listHosts && !r.AsAnsible:
		return cmdline.Usagef("say what to run: a function such as test.ping, or -a COMMAND")
	}
	r.Options.Server.About = session.DescribeRun(r.function(words), pattern, r.Options.Check)
	r.Options.Server.About.Match = r.target.Match
	return r.With(ctx, func(w *workspace.Workspace) error {
		hosts, missing, err := r.Resolve(ctx, w, r.target, pattern)
		if err != nil {
			return err
		}
		if r.listHosts {
			r.Console.Print(hostList(hosts))
			return r.CheckMatched(w, hosts, pattern)
		}
		if r.Config.AdHocCallbacks {
			if err := cmp.Or(w.RefuseCallbacks(), w.Catalogue.Library.CheckStdoutCallback()); err != nil {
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
		return cmp.Or(r.CheckMatched(w, hosts, pattern), r.ExitStatus())
	})
}

func (r *adHoc) function(words []string) string {
	if len(words) > 0 {
		return words[0]
	}
	return cmp.Or(r.module, r.Config.ModuleName)
}

func hostList(hosts []*inventory.Host) string {
	heading := fmt.Sprintf("  hosts (%d):", len(hosts))
	return strings.Join(append([]string{heading}, taskexec.Names(hosts)...), "\n    ") + "\n"
}

func (r *adHoc) task(w *workspace.Workspace, words []string) (*playbook.Task, error) {
	name := r.function(words)
	named := value.Authored(name, session.CommandLine)
	var found taskexec.Found
	var err error
	if !value.HasDeferred(named) {
		// Ansible leaves it to each host to fail.
		found, err = w.Catalogue.Find(name, new(playbook.Frame), w.Vars.BaseDir)
		if err != nil && !r.AsAnsible {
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
	task, err := playbook.NewTask(playbook.Frame{}, named, args, session.CommandLine)
	if err != nil {
		return nil, err
	}
	if r.background > 0 {
		task.Async = &playbook.Setting{Name: "async", Value: int64(r.background.Seconds())}
	}
	if found.Builtin != nil && !r.AsAnsible {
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
		return nil, r.BadOptions("No argument passed to %s module", m.Name)
	}
	if strings.HasPrefix(r.args, "{") && strings.HasSuffix(r.args, "}") {
		if _, err := value.ParseJSON(r.args); err == nil {
			return w.Files.Parse(r.args, session.CommandLine.File)
		}
	}
	return value.Authored(r.args, session.CommandLine), nil
}

func (r *adHoc) completeRun(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 || r.AsAnsible || r.module+r.args != "" {
		return r.CompleteFirstTarget(cmd, args, typed)
	}
	return session.CompleteCall(cmd, args[1:], typed)
}
