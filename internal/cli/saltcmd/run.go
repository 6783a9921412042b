package saltcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/saltcall"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	saltargs "example.com/drover/internal/salt/args"
	"example.com/drover/internal/server/runners"
)

// saltRun is one run of salt-run.
type saltRun struct {
	saltProgram
	words   saltcall.Words
	timeout time.Duration
	doc     bool
}

// RunCommand returns salt-run.
func RunCommand(a *app.App) *cobra.Command {
	s := &saltRun{saltProgram: saltProgram{App: a}}
	cmd := s.newCommand("salt-run [options] <function> [arguments]", "Ask the server about its jobs and hosts", serverDirUsage, s.withServer(s.run))
	saltcall.DocFlag(cmd, &s.doc)
	s.words.Register(cmd)
	cmd.Flags().VarP(cmdline.Duration{Duration: &s.timeout}, "timeout", "t", "how long the server may take to answer")
	s.loginFlags(true)
	saltcall.RefuseFlags(cmd, "a runner answers at once, from what the server knows", "async", "skip-grains", "profiling-path=", "enable-profiling")
	return cmd
}

func (s *saltRun) run(ctx context.Context, client *api.Client, args []string) error {
	if len(args) == 0 {
		return s.describe("")
	}
	if s.doc {
		return s.describe(args[0])
	}
	if s.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, s.timeout, errors.New("the server did not answer within --timeout"))
		defer cancel()
	}
	m := runners.Runners.Registry().Find(args[0])
	if _, keywords := saltargs.Parse(nil, args[1:]); m != nil { // no runner takes a command, so KEY=VALUE is never just a word
		if err := m.CheckNames(keywords); err != nil {
			return err
		}
	}
	positional, named := saltargs.Parse(m, args[1:], s.words.Verbatim...)
	v, err := client.Runner(ctx, saltargs.NewCall(args[0], positional, named))
	if api.CodeOf(err) == api.NotFound {
		s.Out.Show(err.Error())
		return app.ExitError{Code: saltcall.ExitFailed}
	} else if err == nil {
		if args[0] == "jobs.lookup_jid" && saltcall.HoldsStates(v) {
			s.Out.Fallback = "highstate"
		}
		s.Out.Show(v)
	}
	return err
}

func (s *saltRun) describe(prefix string) error {
	docs := value.NewDict(0)
	for _, m := range runners.Runners.Registry().All() {
		if strings.HasPrefix(m.Name, prefix) {
			docs.Set(m.Name, m.Help())
		}
	}
	if docs.Len() == 0 {
		return fmt.Errorf("no runner's name begins with %q: `salt-run -d` lists them", prefix)
	}
	s.Out.ShowDocs(docs)
	return nil
}
