package taskexec

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// worker is the host that does a task's work: the task's own, or its delegate.
// Its variables win over the task's keywords, and those over the configuration.
type worker struct {
	runner   *Runner
	host     *inventory.Host
	scope    *vars.Scope
	settings *Settings // over scope
}

// variable returns the first of some spellings that is set, or nil.
func (w *worker) variable(spellings ...string) (name string, v any) {
	for _, name := range spellings {
		if !w.scope.Defines(name) {
			continue
		}
		v, _, err := w.settings.Eval.Var(name)
		w.settings.note(value.Position{}, name, err)
		if v != nil {
			return name, v
		}
	}
	return "", nil
}

func hostSetting[T any](w *worker, otherwise T, convert func(any) (T, error), spellings ...string) T {
	name, v := w.variable(spellings...)
	if v == nil {
		return otherwise
	}
	converted, err := convert(v)
	w.settings.note(value.Position{}, name, err)
	return converted
}

func (w *worker) text(otherwise string, spellings ...string) string {
	return hostSetting(w, otherwise, toText, spellings...)
}

func (w *worker) secret(otherwise string, spellings ...string) string {
	secret := w.text(otherwise, spellings...)
	w.runner.Secrets.Add(secret)
	return secret
}

// refuse fails the task if one of some variables is set, since passing over it would change where the work is done.
func (w *worker) refuse(instead string, variables ...string) {
	if name, v := w.variable(variables...); value.Truthy(v) {
		w.settings.note(value.Position{}, name, errors.New("it is not supported: "+instead))
	}
}

// endpoint says how to reach the worker. task evaluates the task's own keywords.
func (w *worker) endpoint(keywords *playbook.Keywords, task *Settings) transport.Endpoint {
	cfg := w.runner.Config
	plugin := w.text(task.Text(keywords.Connection, cfg.Transport), "ansible_connection")
	e := transport.Endpoint{
		Connection: ConnectionName(plugin),
		Timeout:    hostSetting(w, cfg.Timeout, toSeconds, "ansible_ssh_timeout", "ansible_timeout"),
		HelperDir:  cfg.HelperDir,
	}
	// Drover itself sets ansible_connection for an agent, so a task's `connection: local` overrides it.
	if e.Connection == transport.Agent && w.runner.IsAgent(w.host.Name) && ConnectionName(task.Text(keywords.Connection, "")) == transport.Local {
		e.Connection = transport.Local
	}
	if e.Connection == transport.Agent {
		return transport.Endpoint{Connection: e.Connection, Name: w.host.Name, Address: w.agentID()}
	}
	if e.HelperDir == "" && cfg.Origin("remote_tmp") != "" {
		e.HelperDir = cfg.RemoteTmp
	}
	e.HelperDir = w.text(e.HelperDir, "ansible_drover_helper_dir", "ansible_remote_tmp")
	if e.Connection == transport.Local {
		e.WorkDir = w.scope.BaseDir()
		return e
	}
	if strings.HasPrefix(module.ShortName(plugin), "paramiko") {
		w.refuse("leave out paramiko_ from its name", "ansible_paramiko_host", "ansible_paramiko_port", "ansible_paramiko_user")
		w.refuse("set ProxyCommand in ansible_ssh_common_args", "ansible_paramiko_proxy_command")
	}
	e.Address = w.text(w.host.Name, "ansible_ssh_host", "ansible_host")
	e.Port = hostSetting(w, task.Int(keywords.Port, cfg.RemotePort), toInt, "ansible_ssh_port", "ansible_port")
	e.User = w.text(task.Text(keywords.RemoteUser, cfg.RemoteUser), "ansible_ssh_user", "ansible_user")
	e.Password = w.secret(w.runner.Password, "ansible_ssh_password", "ansible_ssh_pass", "ansible_password")
	e.KeyFile = w.text(cfg.PrivateKeyFile, "ansible_ssh_private_key_file", "ansible_private_key_file")
	e.SSHArgs = strings.Join([]string{
		w.text(cfg.SSHArgs, "ansible_ssh_args"), w.text(cfg.SSHCommonArgs, "ansible_ssh_common_args"), w.text(cfg.SSHExtraArgs, "ansible_ssh_extra_args"),
	}, " ")
	e.SSHClient = w.text(cfg.SSH, "ansible_drover_ssh")
	e.SSHExecutable = w.text(cfg.SSHExecutable, "ansible_ssh_executable")
	e.Retries = hostSetting(w, cfg.SSHRetries, toInt, "ansible_ssh_retries")
	e.NoTerminal = !hostSetting(w, cfg.UseTTY, value.ToBool, "ansible_ssh_use_tty")
	e.Shell = w.text(cfg.Executable, "ansible_shell_executable", "ansible_executable")
	if !hostSetting(w, cfg.HostKeyChecking, value.ToBool, "ansible_ssh_host_key_checking", "ansible_host_key_checking") {
		e.HostKeys = transport.HostKeysUnchecked
	} else if w.runner.AcceptNewHostKeys {
		e.HostKeys = transport.HostKeysAcceptNew
	}
	return e
}

func (w *worker) agentID() string { return w.text(w.host.Name, "ansible_drover_id") }

// AgentOf returns the id of the agent that a host's own variables say to reach it by, or "".
func (r *Runner) AgentOf(ctx context.Context, host *inventory.Host) string {
	scope, err := r.Vars.Scope(ctx, nil, new(playbook.Frame), host)
	if err != nil { // its first task fails for the same reason
		if r.IsAgent(host.Name) {
			return host.Name
		}
		return ""
	}
	w := &worker{runner: r, host: host, scope: scope, settings: &Settings{Eval: scope.Evaluator()}}
	if ConnectionName(w.text(r.Config.Transport, "ansible_connection")) != transport.Agent {
		return ""
	}
	return w.agentID()
}

// ConnectionName returns the Endpoint.Connection that stands for a connection plugin.
func ConnectionName(plugin string) string {
	name := module.ShortName(plugin)
	if slices.Contains([]string{"smart", "paramiko", "paramiko_ssh"}, name) {
		return transport.SSH
	}
	return name
}

// become returns nil if the task runs as the login user.
func (w *worker) become(keywords *playbook.Keywords, task *Settings, endpoint transport.Endpoint) *wire.Become {
	cfg := w.runner.Config
	if !hostSetting(w, task.Bool(keywords.Become, cfg.Become), value.ToBool, "ansible_become", "ansible_sudo") {
		return nil
	}
	method := w.text(task.Text(keywords.BecomeMethod, cfg.BecomeMethod), "ansible_become_method")
	method = strings.TrimPrefix(module.ShortName(method), "community.general.")
	own := "ansible_" + method
	defaults := cfg.BecomeFor(method)
	w.refuse("use the chdir option of the task", own+"_chdir")
	become := &wire.Become{
		Method: method,
		User:   cmp.Or(w.text(task.Text(keywords.BecomeUser, defaults.User), own+"_user", "ansible_become_user"), "root"),
		Password: w.secret(cmp.Or(w.runner.BecomePassword, defaults.Password), own+"_password", own+"_pass",
			"ansible_become_pass", "ansible_become_password"),
		Exe:     w.text(task.Text(keywords.BecomeExe, defaults.Exe), own+"_exe", "ansible_become_exe"),
		Flags:   w.text(task.Text(keywords.BecomeFlags, defaults.Flags), own+"_flags", "ansible_become_flags"),
		Timeout: cfg.BecomeTimeout,
	}
	if become.User == endpoint.User && !cfg.BecomeSameUser {
		return nil
	}
	// Ansible does not know a login user that ssh_config chose, so it runs the program, and flags such as -i take effect.
	become.EvenIfSame = cfg.BecomeSameUser || endpoint.Connection == transport.SSH && become.Flags != ""
	return become
}
