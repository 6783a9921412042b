package ansiblecmd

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

	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
)

// After a play on a terminal, the slowest tasks are listed, unless all were quick.
const (
	slowestCount     = 5
	slowestThreshold = time.Second
)

// playTool is one run of `drover play` or ansible-playbook.
type playTool struct {
	session.Session
	play           play.Options
	listing        play.Listing
	syntaxCheck    bool
	tags, skipTags []string
}

// PlayCommand returns `drover play`, which is also ansible-playbook.
func PlayCommand(a *app.App) *cobra.Command {
	t := &playTool{Session: session.Session{App: a}}
	cmd := a.Command("play PLAYBOOK...", "Run Ansible playbooks", cmdline.Needs("PLAYBOOK"), t.run)
	cmd.Long = cmd.Short + `.

Exit codes are those of ansible-playbook: 0 all well, 1 an error, 2 a host failed
or a flag is wrong, 4 a host is unreachable or a playbook is malformed.`
	cmd.Example = "  drover play -i inventory.ini site.yml --check --diff\n  drover play -i inventory.ini site.yml --resume"
	cmd.ValidArgsFunction = session.CompletePlaybook
	t.InventoryFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&t.tags, "tags", "t", nil, "run only the tasks that have one of these `tags`")
	flags.StringArrayVar(&t.skipTags, "skip-tags", nil, "leave out the tasks that have one of these `tags`")
	flags.StringVar(&t.play.StartAtTask, "start-at-task", "", "begin at the task of this `name`")
	flags.BoolVar(&t.play.Resume, "resume", false, "continue a failed or interrupted run, each host where it stopped")
	t.play.InDoubt = resume.Stop
	cmdline.ChoiceFlag(cmd, (*string)(&t.play.InDoubt), "in-doubt", "what --resume does at a command that may have run, or whose result no longer holds",
		string(resume.Stop), string(resume.Repeat), string(resume.Skip))
	flags.BoolVar(&t.play.Step, "step", false, "ask before each task")
	flags.BoolVar(&a.Config.ForceHandlers, "force-handlers", a.Config.ForceHandlers, "run notified handlers even on hosts that failed")
	flags.BoolVar(&t.syntaxCheck, "syntax-check", false, "read the playbooks, and run nothing")
	flags.BoolVar(&t.listing.Hosts, "list-hosts", false, "list the hosts of each play, and run nothing")
	flags.BoolVar(&t.listing.Tasks, "list-tasks", false, "list the tasks, and run nothing")
	flags.BoolVar(&t.listing.Tags, "list-tags", false, "list the tags, and run nothing")
	t.RefuseEmpty(cmd, "tags", "skip-tags", "start-at-task")
	t.WorkFlags(cmd)
	t.ConnectionFlags(cmd)
	t.ReportFlags(cmd)
	return cmd
}

func (t *playTool) run(ctx context.Context, paths []string) error {
	if t.play.InDoubt != resume.Stop && !t.play.Resume {
		return errors.New("--in-doubt needs --resume: without it, every task runs again")
	}
	cfg := t.Config
	cfg.TagsRun = withTags(cfg.TagsRun, t.tags)
	cfg.TagsSkip = withTags(cfg.TagsSkip, t.skipTags)
	t.Connects = !t.syntaxCheck && t.listing == play.Listing{}
	t.NoServer = t.syntaxCheck
	t.Options.Server.About = session.DescribeRun("play", cmp.Or(t.Options.Limit, "all"), t.Options.Check, paths...)
	t.Options.Playbooks = paths
	return t.With(ctx, func(w *workspace.Workspace) error {
		if err := t.checkLimit(w); err != nil {
			return err
		}
		if !t.Connects {
			w.Loader.Admit = nil // no plugin changes a listing
		}
		player := w.Player()
		books, err := player.Load(paths...)
		if err != nil {
			if t.Connects {
				w.NotLoaded(ctx)
			}
			return playError(err)
		}
		if t.Connects {
			return t.perform(ctx, w, player, books)
		}
		if err := player.Verify(ctx, books); err != nil {
			return playError(err)
		}
		if t.syntaxCheck {
			t.Console.Print("\nplaybook: " + strings.Join(paths, "\n\nplaybook: ") + "\n")
			return nil
		}
		text, err := player.List(ctx, books, t.listing)
		t.Console.Print(text)
		return playError(err)
	})
}

// withTags adds the values of a flag, each a list with commas, to those configured.
func withTags(tags, typed []string) []string {
	for _, list := range typed {
		for tag := range strings.SplitSeq(list, ",") {
			tag = strings.TrimSpace(tag)
			if !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
	}
	return tags
}

// checkLimit refuses a limit that leaves nobody, which is most likely a typing error.
func (t *playTool) checkLimit(w *workspace.Workspace) error {
	t.WarnIfEmpty(w, "all")
	if w.Limit == "" || len(w.Inventory.Hosts()) == 0 {
		return nil
	}
	hosts, err := w.Hosts("all")
	if err == nil && len(hosts) == 0 {
		return session.ErrNothingToTarget
	}
	return err
}

func (t *playTool) perform(ctx context.Context, w *workspace.Workspace, player *play.Player, books []play.Book) error {
	if err := cmp.Or(t.RefuseStdoutCallback(), w.Catalogue.Library.CheckStdoutCallback()); err != nil {
		return err
	}
	if err := t.StartReports(report.PlayDocument, t.forPeople()...); err != nil {
		return err
	}
	t.play.JournalDir = filepath.Join(app.StateDir(), "resume")
	if !filepath.IsAbs(t.play.JournalDir) {
		t.play.JournalDir = "" // there is no home
	}
	if t.Config.Verbosity > 1 && t.Output.Format == cmdline.Text {
		for _, book := range books {
			t.Console.Print(fmt.Sprintf("%d plays in %s\n", len(book.Plays), book.Name))
		}
	}
	summary, err := w.Play(ctx, player, books, t.play)
	if summary.Journal != "" && !t.AsAnsible {
		t.Console.Note("To continue each host where it stopped, run the same command with --resume.")
	}
	switch {
	case err != nil:
		return playError(err)
	case summary.Lost:
		return app.ExitError{Code: app.ExitLost}
	case summary.Failed:
		return app.ExitError{Code: app.ExitFailed}
	}
	return nil
}

func (t *playTool) forPeople() []report.Report {
	options := t.ReportOptions()
	if style := t.CallbackStyle(); style != nil {
		return []report.Report{style(t.Console, options)}
	}
	if t.AsAnsible || !t.Console.IsTerminal() {
		return []report.Report{report.Playbook(t.Console, options)}
	}
	return []report.Report{report.Slowest(t.Console, slowestCount, slowestThreshold), report.Playbook(t.Console, options)}
}

func playError(err error) error {
	if _, malformed := errors.AsType[*play.MalformedError](err); malformed {
		return app.ExitError{Code: app.AnsibleMalformed, Cause: err}
	}
	return err
}
