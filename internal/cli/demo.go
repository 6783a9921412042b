package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/roots"
	"example.com/drover/internal/server"
	"example.com/drover/internal/server/console"
	"example.com/drover/internal/server/tokens"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/statefile"
)

const maxDemoAgents = 200

// demo is a server and its agents on loopback, in a folder that goes with them.
type demo struct {
	*app.App
	agents int
	stay   bool
	dir    string
	self   string
	// link opens the console, signed in.
	link string
}

func demoCommand(a *app.App) *cobra.Command {
	d := &demo{App: a}
	cmd := &cobra.Command{
		Use: "demo", Short: "Start a server and agents in a temporary folder, and run a job", Args: cmdline.Exactly(),
		RunE: func(cmd *cobra.Command, _ []string) error { return d.run(cmd.Context()) },
	}
	cmd.Flags().IntVar(&d.agents, "agents", 5, "`number` of agents")
	cmd.Flags().BoolVar(&d.stay, "stay", app.IsTerminal(a.Stdio.Out) && app.IsTerminal(a.Stdio.In), "keep them running until Ctrl-C, as on a terminal")
	return cmd
}

func (d *demo) run(ctx context.Context) (err error) {
	if d.agents < 1 || d.agents > maxDemoAgents {
		return cmdline.Usagef("--agents must be from 1 to %d", maxDemoAgents)
	}
	d.self, err = os.Executable()
	if err != nil {
		return err
	}
	d.dir, err = os.MkdirTemp("", "drover-demo-")
	if err != nil {
		return err
	}
	d.AtExit(func() { _ = os.RemoveAll(d.dir) }) // it is temporary anyway
	client, err := d.startServer(ctx)
	if err != nil {
		return err
	}
	if err := d.startAgents(ctx, client); err != nil {
		return err
	}
	d.Console.Print(fmt.Sprintf("A server and %d agents are running on this machine, in %s\n", d.agents, d.dir))
	if err := d.writeState(); err != nil {
		return err
	}
	uname := job.Call{Function: "cmd.run", Args: value.NewList("uname -sm")}
	motd := job.Call{Function: "state.apply", Args: value.NewList("motd")}
	for _, request := range []job.Request{
		{Target: job.Target{Expression: "*"}, Work: job.Work{Calls: []job.Call{{Function: "test.ping"}}}},
		{Target: job.Target{Expression: "role:web", Match: "grain"}, Work: job.Work{Calls: []job.Call{uname}}},
		{Target: job.Target{Expression: "web1"}, Work: job.Work{Calls: []job.Call{motd}}},
	} {
		if err := d.show(ctx, client, &request); err != nil {
			return err
		}
	}
	if !d.stay {
		return nil
	}
	if err := d.prepareTour(ctx, client); err != nil {
		return err
	}
	d.Console.Print("\nThe console, signed in:\n\n  " + d.link + "\n\n" + tourAdvice)
	d.Console.Print(fmt.Sprintf("\nOr try it from another terminal. These agents are all this machine, and run as you.\n\n"+
		"  export DROVER_DIR=%s PATH=%s:$PATH\n  drover hosts\n  drover run 'web*' grains.item os role\n  drover jobs\n\nCtrl-C ends the demo.\n",
		words.Quote(filepath.Join(d.dir, "server")), words.Quote(filepath.Dir(d.self))))
	d.UntilSignal.Store(true)
	err = d.Console.Flush()
	<-ctx.Done()
	return err
}

func (d *demo) startServer(ctx context.Context) (*api.Client, error) {
	dir := filepath.Join(d.dir, "server")
	settings := value.DictOf(
		"rest_cherrypy", value.DictOf("host", "127.0.0.1", "port", int64(0), "disable_ssl", true),
		"file_roots", value.DictOf(roots.Base, value.NewList(d.fileRoot())),
	)
	log := slog.New(slog.NewTextHandler(d.Stdio.Err, &slog.HandlerOptions{Level: slog.LevelError}))
	config, err := server.NewConfig(dir, settings, filepath.Join(dir, "config.yml"), log)
	if err != nil {
		return nil, err
	}
	config.Listen = "127.0.0.1:0"
	running, err := server.Start(ctx, config)
	if err != nil {
		return nil, err
	}
	d.AtExit(running.Close)
	client, err := api.NewClient(api.Address{Dir: dir})
	if err != nil {
		return nil, err
	}
	token, err := client.NewToken(ctx, api.TokenRequest{Admin: "demo"})
	if err != nil {
		return nil, err
	}
	d.link = running.WebURL + console.Path + "#token=" + tokens.Secret(token.Text)
	return client, nil
}

// startAgents returns once all are connected.
func (d *demo) startAgents(ctx context.Context, client *api.Client) error {
	token, err := client.NewToken(ctx, api.TokenRequest{Uses: d.agents})
	tokenFile := filepath.Join(d.dir, "token")
	if err == nil {
		err = statefile.Write(tokenFile, []byte(token.Text), 0o600)
	}
	databases := d.agents * 2 / 5
	for i := 1; i <= d.agents && err == nil; i++ {
		if i <= databases {
			err = d.startAgent("db", i, "--join=@"+tokenFile)
		} else {
			err = d.startAgent("web", i-databases, "--join=@"+tokenFile)
		}
	}
	if err != nil {
		return err
	}
	return awaitAgents(ctx, client, d.agents, api.Connected)
}

func awaitAgents(ctx context.Context, client *api.Client, count int, state api.Presence) error {
	for range delay.PollFor(ctx, 10*time.Millisecond, time.Minute) {
		found, err := client.Hosts(ctx, api.HostQuery{})
		if err != nil {
			return err
		}
		if len(slices.DeleteFunc(found.Hosts, func(h api.Host) bool { return h.State != state })) == count {
			return nil
		}
	}
	return cmp.Or(context.Cause(ctx), errors.New("the agents did not connect within a minute"))
}

func (d *demo) startAgent(role string, number int, joinFlags ...string) error {
	dir := filepath.Join(d.dir, fmt.Sprint(role, number))
	quotedDir, _ := json.Marshal(dir) // text always encodes
	settings := fmt.Sprintf("id: %s%d\nlog_level: error\ngrains:\n  role: %s\n  demo_dir: %s\n", role, number, role, quotedDir)
	if err := cmp.Or(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "config.yml"), []byte(settings), 0o600)); err != nil {
		return err
	}
	child := exec.Command(d.self, append([]string{agent.Mode, "--dir", dir}, joinFlags...)...)
	child.Stderr = d.Stdio.Err
	if _, err := child.StdinPipe(); err != nil { // it closes however this process ends, and ends the agent
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	d.AtExit(func() {
		_ = child.Process.Signal(syscall.SIGTERM) // Ctrl-C has reached it already
		_ = child.Wait()                          // and it has said what went wrong
	})
	return nil
}

func (d *demo) show(ctx context.Context, client *api.Client, request *job.Request) error {
	typed := words.Quote(request.Expression) + " " + describeWork(&request.Work)
	if request.Match != "" {
		typed = "--match " + request.Match + " " + typed
	}
	d.Console.Print("\n$ drover run " + typed + "\n")
	r := &session.Session{App: d.App, Output: cmdline.Output{Format: cmdline.Text}}
	started, err := client.Start(ctx, request)
	if err != nil {
		return err
	}
	tell, err := r.BeginJob(&started.Job, started.Hosts)
	if err != nil {
		return err
	}
	err = d.FollowJob(ctx, client, started, nil, tell)
	return cmp.Or(r.Reports.Close(), err, r.ExitStatus())
}
