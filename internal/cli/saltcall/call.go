package saltcall

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/agent/caller"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/sys/process"
)

// saltCall is one run of salt-call.
type saltCall struct {
	Program
	words                            Words
	id, server, fileRoot, pillarRoot string
	timeout                          time.Duration

	local, grains, doc, passthrough, unrecorded bool
}

// Command returns salt-call.
func Command(terminal Terminal) *cobra.Command {
	s := &saltCall{timeout: 10 * time.Second}
	cmd := s.NewCommand(terminal, "salt-call [options] <function> [arguments]", "Run a function on this machine",
		"the agent's `folder`, or one laid out as /etc/salt (default: DROVER_AGENT_DIR, or "+agent.DefaultDir+", or without an agent /etc/salt)", s.run)
	flags := cmd.Flags()
	flags.BoolVar(&s.local, "local", false, "use this machine's file_roots and pillar_roots, and no server")
	flags.StringVar(&s.fileRoot, "file-root", "", "the `folder` that stands for file_roots; it implies --local")
	flags.StringVar(&s.pillarRoot, "pillar-root", "", "the `folder` that stands for pillar_roots; it implies --local")
	flags.StringVar(&s.id, "id", "", "go by this `id`")
	flags.StringVar(&s.server, "master", "", "reach the server at this `address`")
	flags.BoolVarP(&s.grains, "grains", "g", false, "show the grains")
	flags.BoolVar(&s.passthrough, "retcode-passthrough", false, "exit with the function's own return code, rather than 1")
	flags.BoolVar(&s.unrecorded, "no-return-event", false, "keep the result out of the server's job history")
	flags.VarP(cmdline.Duration{Duration: &s.timeout}, "timeout", "t", "how long the server may take to record the result")
	flags.Bool("refresh-grains-cache", false, "collect the grains afresh, as is always done")
	DocFlag(cmd, &s.doc)
	s.words.Register(cmd)
	RefuseFlags(cmd, "the server keeps every result, and `drover events` follows them", "return=", "metadata", "set-metadata=")
	RefuseFlags(cmd, "put executables in the folder _modules of file_roots", "module-dirs/m=")
	RefuseFlags(cmd, "states of your own, in Python, cannot be loaded", "states-dir=")
	RefuseFlags(cmd, "use `drover call`, with --become or --diff", "module-executors=", "executor-opts=", "output-diff")
	RefuseFlags(cmd, "the grains are always collected", "skip-grains")
	return cmd
}

func (s *saltCall) run(ctx context.Context, args []string) (err error) {
	switch {
	case s.grains && len(args) > 0:
		return cmdline.Usagef("-g/--grains does not accept any arguments")
	case s.grains:
		args = []string{"grains.items"}
	case s.doc:
		args = slices.Insert(args, 0, "sys.doc")
	case len(args) == 0:
		return cmdline.Usagef("name a function, or give --grains or --doc")
	}
	work := new(job.Work)
	work.Calls, err = s.words.Calls(args)
	if err != nil {
		return err
	}
	if job.AppliesStates(args[0]) { // it may last minutes, and needs little of what starting has touched
		process.ReleasePages()
	}
	host, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer host.Close()
	s.Out.Expect(work)
	s.Out.configure(host.Config())
	live := &liveStates{out: &s.Out}
	returned := host.Run(live.watch(ctx), work)
	v, _, _ := work.SaltReturn(returned)
	m := builtin.Shared().Find(args[0])
	if m == nil && len(work.Calls) == 1 && !slices.Contains(host.Modules(), args[0]) {
		return cmdline.ExitError{Code: ExitNoFunction, Cause: errors.New(value.Str(v))}
	}
	docs, isDict := v.(*value.Dict)
	switch {
	case live.finish():
		if returned.Message != "" { // it was cut short
			err = errors.New(returned.Message)
		}
	case s.doc && isDict:
		s.Out.ShowDocs(docs)
	case m.IsFunction() && len(returned.Results) == 1 && !returned.Results[0].Has("return"):
		err = errors.New(strings.TrimSpace(value.Str(v))) // it could not be called, so it has no value
	default:
		s.Out.Show(value.DictOf("local", v))
	}
	s.record(ctx, host, work, returned)
	if code := ExitCodeOf(returned); code != 0 && s.passthrough {
		return cmdline.ExitError{Code: code, Cause: err}
	} else if code != 0 {
		return cmdline.ExitError{Code: ExitFailed, Cause: err}
	}
	return nil
}

// place takes /etc/salt for this host's, so that its runs of states take turns with the daemon's. Any other folder is a host of its own.
func (s *saltCall) place() agent.Place {
	_, err := os.Stat(filepath.Join(s.Dir, "config.yml"))
	switch {
	case s.Dir == "":
		return agent.FindPlace()
	case !errors.Is(err, os.ErrNotExist):
		return agent.Place{Dir: s.Dir}
	case filepath.Clean(s.Dir) == agent.SaltDir:
		return agent.Place{Dir: agent.FindPlace().Dir, SaltDir: s.Dir}
	}
	return agent.Place{Dir: s.Dir, SaltDir: s.Dir}
}

func (s *saltCall) open(ctx context.Context) (*caller.Caller, error) {
	for _, dir := range []string{s.Dir, s.fileRoot, s.pillarRoot} {
		if _, err := os.Stat(dir); err != nil && dir != "" {
			return nil, err
		}
	}
	config, err := s.place().Load("", slog.New(errorLog{saltLog{&s.Program}}))
	if err != nil {
		return nil, err
	}
	s.override(config)
	return caller.Open(ctx, config, s.local || s.fileRoot+s.pillarRoot != "")
}

// override lays the flags, and Salt's defaults, over the configuration.
func (s *saltCall) override(config *agent.Config) {
	config.ID = cmp.Or(s.id, config.ID)
	config.TemplateLog = slog.New(saltLog{&s.Program})
	if s.server != "" {
		config.Servers = []string{s.server}
	}
	if !config.Raw.Has("file_roots") {
		config.LocalFiles = roots.Roots{"base": {"/srv/salt"}}
	}
	if !config.Raw.Has("pillar_roots") {
		config.LocalPillar = roots.Roots{"base": {"/srv/pillar"}}
	}
	if s.fileRoot != "" {
		config.LocalFiles = roots.Roots{"base": {s.fileRoot}}
	}
	if s.pillarRoot != "" {
		config.LocalPillar = roots.Roots{"base": {s.pillarRoot}}
	}
}

// record only warns, since the work is done.
func (s *saltCall) record(ctx context.Context, host *caller.Caller, work *job.Work, returned *job.Return) {
	if s.unrecorded || s.doc || s.grains || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if err := host.Record(ctx, work, returned); err != nil {
		s.Log("warning", "the result is not in the server's job history: "+err.Error())
	}
}
