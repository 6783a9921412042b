package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/conf"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/ssh"
)

type shellOptions struct {
	Type     string      `arg:"proxytype"`
	Host     string      `arg:"host,required"`
	Port     int         `arg:"port"`
	User     string      `arg:"username"`
	Password string      `arg:"password,secret"`
	KeyFile  string      `arg:"key_file"`
	SSHArgs  string      `arg:"ssh_args"`
	Terminal bool        `arg:"terminal"`
	Ping     string      `arg:"ping" default:"exit"`
	Grains   *value.Dict `arg:"grain_commands"`
}

// shell reaches a device by SSH, and gives each command to its login shell as it is.
type shell struct {
	shellOptions
	*transport.Pool
	device wire.Handler
	log    *slog.Logger

	mu     sync.Mutex
	grains *value.Dict
}

func newShell(id string, options *value.Dict, file string, log *slog.Logger) (*shell, error) {
	s := &shell{log: log, grains: value.DictOf("proxytype", "ssh")}
	if err := schema.Decode("proxy", options, &s.shellOptions); err != nil {
		return nil, err
	}
	if s.KeyFile != "" {
		s.KeyFile = conf.Beside(file, s.KeyFile)
	}
	s.Pool = transport.NewPool(map[string]transport.Dialer{transport.SSH: &ssh.Dialer{Helpers: helpers, Warn: func(text string) { log.Warn(text) }}})
	s.device = s.Handler(id, transport.Endpoint{
		Connection: transport.SSH, Address: s.Host, Port: s.Port, User: s.User, Password: s.Password, KeyFile: s.KeyFile,
		SSHArgs: s.SSHArgs, NoTerminal: !s.Terminal,
	})
	return s, nil
}

// helpers is shared so that only the first dialer searches for them. None is ever sent to a device.
var helpers = new(locate.Helpers)

func (s *shell) Functions() []string {
	return []string{"cmd.retcode", "cmd.run", "cmd.run_all", "test.ping"}
}

func (s *shell) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	switch {
	case call.Shell != nil: // raw and script
		return s.device.Call(ctx, call, streams)
	case !slices.Contains(s.Functions(), call.Function):
		return agent.NotOnDevice(call.Function), nil
	case call.Function == "test.ping":
		if _, err := s.run(ctx, s.Ping, nil); err != nil {
			return nil, err
		}
		return module.Outcome(&module.Return{Value: true}, nil), nil
	case call.Args.Len() != 1 || !call.Args.Has("cmd") || len(call.Env) > 0:
		return module.Outcome(nil, fmt.Errorf("on a device, %s takes only cmd, and no environment", call.Function)), nil
	case call.Check:
		return module.Outcome(module.Skipped("check mode runs no command"), nil), nil
	}
	ran, err := s.run(ctx, value.Str(call.Args.Get("cmd")), call.Become)
	if err != nil || !ran.Has("rc") {
		return ran, err
	}
	code, _ := value.ToInt(ran.Get("rc")) // wire.ShellResult has set it
	stdout, stderr := tidy(ran.Text("stdout")), tidy(ran.Text("stderr"))
	returned := module.Changed(true, code)
	returned.Retcode = int(code)
	if code != 0 {
		err = fmt.Errorf("the command exited with %d", code)
	}
	switch call.Function {
	case "cmd.run":
		returned.Value = strings.Trim(stdout+"\n"+stderr, "\n")
	case "cmd.run_all":
		returned.Value = value.DictOf("retcode", code, "stdout", stdout, "stderr", stderr)
	}
	return module.Outcome(returned, err), nil
}

func (s *shell) run(ctx context.Context, command string, become *wire.Become) (*value.Dict, error) {
	return s.device.Call(ctx, &wire.Call{Function: "raw", Shell: &wire.Shell{Command: command}, Become: become}, wire.Streams{})
}

func tidy(output string) string {
	return strings.TrimRight(strings.ReplaceAll(output, "\r\n", "\n"), " \t\r\n")
}

func (s *shell) Grains(ctx context.Context) *value.Dict {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, command := range s.shellOptions.Grains.Fields() {
		ran, err := s.run(ctx, value.Str(command), nil)
		if err != nil {
			s.log.Warn("cannot collect the grains", "reason", err)
			break
		}
		if !ran.Has("rc") || value.Truthy(ran.Get("rc")) {
			s.log.Warn("a grain's command has failed", "grain", name, "stderr", fmt.Sprintf("%.200s", ran.Text("stderr")))
			continue
		}
		s.grains.Set(name, tidy(ran.Text("stdout")))
	}
	return s.grains.Clone()
}
