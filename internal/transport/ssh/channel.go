package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

// stderrGrace is how long to wait for stderr once stdout has ended.
const stderrGrace = 100 * time.Millisecond

// rejectedRetries lets a server free the sessions that have just ended: until
// it has, they count towards its MaxSessions.
const rejectedRetries = 7

// start uses a bare channel, because ssh.Session waits a round trip for each request.
func (c *builtinClient) start(ctx context.Context, command string, terminal bool, stderr io.Writer) (*session, error) {
	channel, requests, err := c.openChannel(ctx)
	for try := 0; errors.As(err, new(*ssh.OpenChannelError)); try++ {
		if try == rejectedRetries {
			return nil, fmt.Errorf("the server allows no further SSH session (%w): raise MaxSessions in its sshd_config, or use --ssh system", err)
		}
		_ = delay.Sleep(ctx, 5*time.Millisecond<<try) // if ctx ends, openChannel says so
		channel, requests, err = c.openChannel(ctx)
	}
	if err == nil {
		err = c.request(channel, command, terminal)
	}
	if err != nil {
		if ctx.Err() == nil {
			c.close()
		}
		return nil, fmt.Errorf("cannot open an SSH session: %w", err)
	}
	exit := make(chan int, 1)
	go awaitExit(requests, exit)
	return newChannelSession(channel, exit, stderr), nil
}

// openChannel opens a session channel. If ctx ends, the connection stays open for the
// host's other calls. If the server does not answer in time, the connection is closed.
func (c *builtinClient) openChannel(ctx context.Context) (ssh.Channel, <-chan *ssh.Request, error) {
	var channel ssh.Channel
	var requests <-chan *ssh.Request
	opened := make(chan error)
	go func() {
		watchdog := time.AfterFunc(loginTimeoutFactor*c.hop.timeout, c.close)
		var err error
		channel, requests, err = c.client.OpenChannel("session", nil)
		if !watchdog.Stop() {
			err = errors.New("timed out")
		}
		select {
		case opened <- err:
		case <-ctx.Done():
			if err == nil {
				channel.Close()
				ssh.DiscardRequests(requests)
			}
		}
	}()
	select {
	case err := <-opened:
		return channel, requests, err
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
}

// newChannelSession puts pipes in front of the channel. Its own readers and
// writers return only once the server has closed it too, and OpenSSH does that
// only when the command has ended.
func newChannelSession(channel ssh.Channel, exit <-chan int, stderr io.Writer) *session {
	input, stdin := io.Pipe()
	stdout, output := io.Pipe()
	complaint := new(process.Tail)
	drained, closed := make(chan struct{}), make(chan struct{})
	go func() {
		_, err := io.Copy(channel, input)
		input.CloseWithError(err)
		_ = channel.CloseWrite() // wait reports a broken connection
	}()
	go func() {
		_, err := io.Copy(output, channel)
		output.CloseWithError(err)
	}()
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.MultiWriter(complaint, stderr), channel.Stderr()) // it ends with the channel
	}()
	return &session{
		Shell: helper.Shell{
			Stdin: stdin, Stdout: stdout,
			Close: sync.OnceFunc(func() {
				close(closed)
				stdin.Close()
				stdout.Close()
				go channel.Close() // it waits if the link is stalled
			}),
			Complaint: func() string {
				select {
				case <-drained:
				case <-time.After(stderrGrace):
				}
				return complaint.String()
			},
		},
		closeStdin: func() { stdin.Close() },
		terminate: func() {
			_, _ = channel.SendRequest("signal", false, ssh.Marshal(struct{ Name string }{"TERM"})) // wait tells whether it worked
		},
		wait: func() (int, error) {
			select {
			case <-drained:
			case <-closed:
			}
			select {
			case code, ok := <-exit:
				if ok {
					return code, nil
				}
			case <-closed:
			}
			return 0, wire.Errorf(wire.Unknown, "the connection was lost during the call, which may have run")
		},
	}
}

func (c *builtinClient) request(channel ssh.Channel, command string, terminal bool) error {
	var errs []error
	send := func(name string, payload any) {
		_, err := channel.SendRequest(name, false, ssh.Marshal(payload))
		errs = append(errs, err)
	}
	for _, entry := range c.hop.environment() {
		name, text, _ := strings.Cut(entry, "=")
		send("env", struct{ Name, Value string }{name, text})
	}
	if c.forwardAgent {
		_, err := channel.SendRequest("auth-agent-req@openssh.com", false, nil)
		errs = append(errs, err)
	}
	if terminal {
		send("pty-req", struct {
			Term                         string
			Columns, Rows, Width, Height uint32
			Modes                        string
		}{Term: cmp.Or(os.Getenv("TERM"), "dumb"), Modes: "\x00"})
	}
	send("exec", struct{ Command string }{command})
	return cmp.Or(errs...)
}

// environment returns what SendEnv and SetEnv pass to the host.
func (h *hop) environment() []string {
	var sent []string
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); listMatch(h.options["sendenv"], name) {
			sent = append(sent, entry)
		}
	}
	return append(sent, h.options["setenv"]...)
}

// awaitExit closes exit without a value if the server never says how the command ended.
func awaitExit(requests <-chan *ssh.Request, exit chan<- int) {
	defer close(exit)
	defer func() { go ssh.DiscardRequests(requests) }()
	for request := range requests {
		var status struct{ Code uint32 }
		var signal struct {
			Name string
			Rest []byte `ssh:"rest"`
		}
		switch {
		case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &status) == nil:
			exit <- int(status.Code)
			return
		case request.Type == "exit-signal" && ssh.Unmarshal(request.Payload, &signal) == nil:
			exit <- 128 + int(unix.SignalNum("SIG"+signal.Name))
			return
		}
		_ = request.Reply(false, nil) // a keep-alive of the server's
	}
}
