package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/wait"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/transport"
)

// reconnectActions returns the actions that wait for a host. They rely on Conn
// to dial again once its link is lost.
func reconnectActions() []*Action {
	return []*Action{
		define(module.Spec{
			Name: "wait_for_connection", Summary: "Wait until the host can be reached.",
			Effect: module.Reads,
		}, Action{}, waitForConnection),
		define(module.Spec{
			Name: "reboot", Summary: "Restart the host, and wait until it is back.",
			Effect: module.Acts,
		}, Action{}, reboot),
	}
}

// retryPolicy holds the timeout of all attempts, the timeout of one, and the pause between two.
type retryPolicy struct{ total, attempt, pause time.Duration }

// until retries until try succeeds or time runs out. It then returns the last error without its wire
// code, so that a timeout fails the task and does not mark the host unreachable.
func (p retryPolicy) until(ctx context.Context, try func(context.Context) error) error {
	deadline := time.Now().Add(p.total)
	for {
		attempt, cancel := context.WithTimeout(ctx, max(p.attempt, time.Second))
		err := try(attempt)
		cancel()
		if err == nil {
			return nil
		}
		// Trying a wrong password again and again would lock the account.
		if wire.CodeOf(err) == wire.BecomeWrongPassword {
			return err
		}
		if !time.Now().Add(p.pause).Before(deadline) {
			return errors.New(err.Error())
		}
		if err := delay.Sleep(ctx, p.pause); err != nil {
			return err
		}
	}
}

type waitedResult struct {
	module.Result
	Rebooted *bool `json:"rebooted,omitempty"`
	Elapsed  int   `json:"elapsed"`
}

type connectionArgs struct {
	Timeout        int `arg:"timeout" default:"600" doc:"The most seconds to wait."`
	ConnectTimeout int `arg:"connect_timeout" default:"5" doc:"The seconds that one attempt may take."`
	Delay          int `arg:"delay" doc:"The seconds to wait before the first attempt."`
	Sleep          int `arg:"sleep" default:"1" doc:"The seconds between attempts."`
}

// helperAllowance is added to an attempt to connect, which may have to upload the helper.
const helperAllowance = 25 * time.Second

func waitForConnection(ctx context.Context, r *Request, args *connectionArgs) (any, error) {
	if r.Call.Check {
		return module.Result{Skipped: true}, nil
	}
	start := time.Now()
	if err := delay.Sleep(ctx, wait.Seconds(args.Delay)); err != nil {
		return nil, err
	}
	total := wait.Seconds(args.Timeout)
	p := retryPolicy{
		total:   total,
		attempt: min(total, wait.Seconds(args.ConnectTimeout)+helperAllowance),
		pause:   max(wait.Seconds(args.Sleep), time.Second/10),
	}
	err := p.until(ctx, func(ctx context.Context) error {
		answer, err := r.Send(ctx, "ping", value.NewDict(0))
		return cmp.Or(err, failureOf(answer))
	})
	if err != nil {
		err = fmt.Errorf("timed out waiting for ping module test: %w", err)
	}
	return waitedResult{Elapsed: int(time.Since(start).Seconds())}, err
}

type rebootArgs struct {
	RebootTimeout   int      `arg:"reboot_timeout" alias:"reboot_timeout_sec" default:"600" doc:"The most seconds to wait for the new boot, and again for test_command."`
	ConnectTimeout  int      `arg:"connect_timeout" alias:"connect_timeout_sec" default:"10" doc:"The seconds that one attempt to connect may take."`
	PreRebootDelay  int      `arg:"pre_reboot_delay" alias:"pre_reboot_delay_sec" doc:"The seconds of warning, rounded down to minutes."`
	PostRebootDelay int      `arg:"post_reboot_delay" alias:"post_reboot_delay_sec" doc:"The seconds to wait before looking for the host."`
	Msg             string   `arg:"msg" default:"Reboot initiated by Ansible" doc:"The message for those who are logged in."`
	RebootCommand   string   `arg:"reboot_command" doc:"A command line in place of shutdown -r."`
	SearchPaths     []string `arg:"search_paths" default:"/sbin,/bin,/usr/sbin,/usr/bin,/usr/local/sbin" doc:"The only folders in which that command is looked for."`
	BootTimeCommand string   `arg:"boot_time_command" default:"cat /proc/sys/kernel/random/boot_id 2>/dev/null || /sbin/sysctl kern.boottime" doc:"A command whose output differs after each boot."`
	TestCommand     string   `arg:"test_command" default:"whoami" doc:"A command that succeeds once the host is ready."`
}

func reboot(ctx context.Context, r *Request, args *rebootArgs) (*waitedResult, error) {
	result := &waitedResult{Rebooted: new(false)}
	if r.Connection == transport.Local {
		return result, errors.New("Running reboot with local connection would reboot the control node.")
	}
	if r.Call.Check {
		result.Changed, *result.Rebooted = true, true
		return result, nil
	}
	boot, err := r.shellOutput(ctx, args.BootTimeCommand)
	if err != nil {
		return result, fmt.Errorf("reboot: failed to get host boot time info: %w", err)
	}
	start := time.Now()
	if err := args.shutDown(ctx, r); err != nil {
		return result, fmt.Errorf("Reboot command failed: %w", err)
	}
	result.Changed, *result.Rebooted = true, true
	err = delay.Sleep(ctx, wait.Seconds(args.PostRebootDelay))
	if err == nil {
		err = args.await(ctx, r, boot)
	}
	result.Elapsed = int(time.Since(start).Seconds())
	return result, err
}

// shellOutput returns what a command printed, if it succeeded.
func (r *Request) shellOutput(ctx context.Context, command string) (string, error) {
	answer, err := r.sendShell(ctx, words.ShellCommand("/bin/sh", command))
	err = cmp.Or(err, failureOf(answer))
	if err != nil && wire.CodeOf(err) == "" {
		err = fmt.Errorf("%w: %s", err, strings.TrimSpace(answer.Text("stderr")+answer.Text("stdout")))
	}
	return strings.TrimSpace(answer.Text("stdout")), err
}

// script returns a shell script that runs the first reboot program it finds. BusyBox has reboot but no shutdown.
func (a *rebootArgs) script() string {
	type command struct{ program, args string }
	program, args, _ := strings.Cut(strings.TrimSpace(a.RebootCommand), " ")
	if path.IsAbs(program) {
		return a.RebootCommand
	}
	commands := []command{{program, args}}
	if program == "" {
		minutes := strconv.Itoa(max(a.PreRebootDelay, 0) / 60)
		message := words.Quote(strings.TrimLeft(a.Msg, "-"))
		commands = []command{{"shutdown", "-r +" + minutes + " " + message}, {"reboot", ""}}
	}
	var script strings.Builder
	for _, command := range commands {
		for _, folder := range a.SearchPaths {
			fmt.Fprintf(&script, "if [ -x %[1]s ]; then %[1]s %[2]s\nexit; fi\n", words.Quote(path.Join(folder, command.program)), command.args)
		}
	}
	missing := fmt.Sprintf("Unable to find command %q in search paths: %s", commands[0].program, strings.Join(a.SearchPaths, ", "))
	return script.String() + "echo " + words.Quote(missing) + " >&2; exit 127"
}

// shutDown starts the reboot, and never retries. A lost connection or a command killed by a signal
// counts as success, since the reboot itself causes both.
func (a *rebootArgs) shutDown(ctx context.Context, r *Request) error {
	limited, cancel := context.WithTimeout(ctx, wait.Seconds(a.ConnectTimeout)+helperAllowance)
	defer cancel()
	answer, err := r.sendShell(limited, words.ShellCommand("/bin/sh", a.script()))
	rc, _ := answer.Get("rc").(int64)
	switch code := wire.CodeOf(err); {
	case ctx.Err() != nil || code != "" && code != wire.Unknown && code != wire.Stopped:
		return cmp.Or(err, context.Cause(ctx))
	case code == "" && rc > 0 && rc <= 128:
		return errors.New(strings.TrimSpace(cmp.Or(answer.Text("stderr")+answer.Text("stdout"), "exit code "+value.Str(rc))))
	}
	return nil
}

func (a *rebootArgs) await(ctx context.Context, r *Request, oldBoot string) error {
	total := wait.Seconds(a.RebootTimeout)
	p := retryPolicy{total: total, attempt: min(total, wait.Seconds(a.ConnectTimeout)+helperAllowance), pause: time.Second}
	err := p.until(ctx, func(ctx context.Context) error {
		boot, err := r.shellOutput(ctx, a.BootTimeCommand)
		if err == nil && (boot == oldBoot || boot == "") {
			err = errors.New("boot time has not changed")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("Timed out waiting for last boot time check (timeout=%d): %w", a.RebootTimeout, err)
	}
	p.attempt = total // the test may itself wait for the host to be ready
	err = p.until(ctx, func(ctx context.Context) error {
		_, err := r.shellOutput(ctx, a.TestCommand)
		return err
	})
	if err != nil {
		return fmt.Errorf("Timed out waiting for post-reboot test command (timeout=%d): %w", a.RebootTimeout, err)
	}
	return nil
}
