package ssh

import (
	"cmp"
	"context"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"example.com/drover/internal/transport"
)

// systemClient runs the system's ssh, once for each session. They share one connection, as under Ansible,
// so that a play can go on after a task has disabled the login that it uses.
type systemClient struct {
	endpoint transport.Endpoint
	program  string
	args     []string
	prompter transport.Prompter

	config     options // as ssh -G prints it
	gate       loginGate
	loginLimit time.Duration
	// master is nil if the operator has a shared connection of their own, or wants none.
	master *master

	// open lasts until close, which ends the sessions.
	open   context.Context
	cancel context.CancelFunc
}

func (d *Dialer) dialSystem(ctx context.Context, endpoint transport.Endpoint) (sessions, error) {
	c, err := newSystemClient(endpoint, d.Prompter)
	if err != nil {
		return nil, err
	}
	c.config = c.configuration(ctx)
	c.gate = d.gates.get(c.config.firstServer(), newLoginGate)
	seconds, _ := c.config.number("connecttimeout", 0) // it may be "none"
	attempts, _ := c.config.number("connectionattempts", 1)
	c.loginLimit = max(endpoint.Timeout, time.Duration(seconds)*time.Second) * time.Duration(loginTimeoutFactor+attempts)
	if c.config["hostname"] != nil && !c.hasOperatorsMaster() && !forbidsSharing(c.args) {
		c.master, err = retryDropped(ctx, systemRetries, func() (*master, error) { return c.startMaster(ctx) })
		if err != nil {
			return nil, err
		}
	}
	c.open, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

func newSystemClient(endpoint transport.Endpoint, prompter transport.Prompter) (*systemClient, error) {
	args, err := commandLine(endpoint)
	if err != nil {
		return nil, err
	}
	program, err := exec.LookPath(cmp.Or(endpoint.SSHExecutable, "ssh"))
	if err != nil {
		return nil, refused("this host needs the system's ssh: %w", err)
	}
	// These come after the operator's own, which therefore win.
	defaults := []string{
		"ConnectTimeout=" + strconv.Itoa(int(math.Ceil(endpoint.Timeout.Seconds()))),
		"ServerAliveInterval=" + strconv.Itoa(defaultAliveInterval), "ServerAliveCountMax=" + strconv.Itoa(defaultAliveCount),
		"EscapeChar=none",
	}
	if endpoint.Password == "" {
		defaults = append(defaults, "PasswordAuthentication=no", "KbdInteractiveAuthentication=no")
		if prompter == nil {
			defaults = append(defaults, "BatchMode=yes")
		}
	} else {
		defaults = append(defaults, "NumberOfPasswordPrompts=1") // it also bounds the tries at a passphrase
	}
	for _, option := range defaults {
		args = append(args, "-o", option)
	}
	return &systemClient{endpoint: endpoint, program: program, args: args, prompter: prompter}, nil
}

func (c *systemClient) hasOperatorsMaster() bool { return !c.config.is("controlpath", "", "none") }

// arguments ends with the host and the command, where wrappers of ssh expect them.
func (c *systemClient) arguments(command string, flags ...string) []string {
	return slices.Concat(c.args, flags, []string{"--", c.endpoint.Address, command})
}

func (c *systemClient) alive() bool {
	return c.open.Err() == nil && (c.master == nil || c.master.alive())
}

func (c *systemClient) close() {
	c.cancel()
	if c.master != nil {
		c.master.close()
	}
}

// reset has the operator's own master take no more sessions, so that the next is a new login.
func (c *systemClient) reset() {
	if !c.hasOperatorsMaster() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.loginLimit)
	defer cancel()
	_ = exec.CommandContext(ctx, c.program, c.arguments("true", "-O", "stop")...).Run() // it fails if none is running
}
