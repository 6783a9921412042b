// Package wait holds the module that waits for a port or a file.
package wait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/resolver"
)

const (
	// firstPause doubles up to a second, so that what is nearly ready costs little.
	firstPause = 50 * time.Millisecond
	// maxSearchedFile and maxSearchedAnswer bound the text that search_regex sees.
	maxSearchedFile   = 256 << 20
	maxSearchedAnswer = 1 << 20
)

// Modules returns the package's modules.
func Modules() []*module.Module {
	return []*module.Module{module.Define(module.Spec{
		Name: "wait_for", NoCheckMode: true, Summary: "Wait for a port, a file or some time.",
		Effect: module.Ensures,
	}, runWait)}
}

type waitArgs struct {
	Host           string   `arg:"host" default:"127.0.0.1" doc:"The host that has the port."`
	Port           *int     `arg:"port" doc:"The TCP port to wait for."`
	Path           *string  `arg:"path,path" doc:"The file to wait for."`
	State          string   `arg:"state" choices:"absent,drained,present,started,stopped" default:"started" doc:"Wait for it to be there, to be gone, or to have no connections."`
	SearchRegex    *string  `arg:"search_regex" doc:"What the file, or the port's greeting, must contain."`
	Timeout        int      `arg:"timeout" default:"300" doc:"The most seconds to wait. Without a port or path, it waits that long."`
	ConnectTimeout int      `arg:"connect_timeout" default:"5" doc:"The seconds that one attempt to connect may take."`
	Delay          int      `arg:"delay" doc:"The seconds to wait before the first attempt."`
	Sleep          *int     `arg:"sleep" doc:"The seconds between attempts. Without it, they grow from 0.05 to 1."`
	ActiveStates   []string `arg:"active_connection_states" default:"ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT" doc:"The TCP states that drained counts."`
	ExcludeHosts   []string `arg:"exclude_hosts" doc:"The peers that drained overlooks."`
	Msg            string   `arg:"msg" doc:"The message if time runs out."`
}

// waiter is one run of wait_for.
type waiter struct {
	*waitArgs
	pattern *pyre.Regexp
	match   *pyre.Match
}

func (a *waitArgs) gone() bool { return a.State == "absent" || a.State == "stopped" }

func (a *waitArgs) check() error {
	switch {
	case a.Port != nil && a.Path != nil:
		return errors.New("port and path parameter can not both be passed to wait_for")
	case a.Path != nil && (a.State == "stopped" || a.State == "drained"):
		return fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", a.State)
	case a.Port == nil && a.State == "drained":
		return errors.New("state=drained needs a port")
	case a.ExcludeHosts != nil && a.State != "drained":
		return errors.New("exclude_hosts should only be with state=drained")
	}
	return nil
}

func runWait(ctx context.Context, _ *module.Call, args *waitArgs) (*value.Dict, error) {
	w := &waiter{waitArgs: args}
	err := args.check()
	if err == nil && args.SearchRegex != nil {
		w.pattern, err = pyre.Compile(*args.SearchRegex, pyre.Multiline)
		if err != nil {
			err = fmt.Errorf("Invalid regular expression: %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	start := time.Now()
	err = delay.Sleep(ctx, Seconds(args.Delay))
	if err == nil {
		if args.Port == nil && args.Path == nil {
			err = delay.Sleep(ctx, Seconds(args.Timeout))
		} else {
			err = w.poll(ctx, start.Add(Seconds(args.Timeout)))
		}
	}
	result := value.DictOf("changed", false, "elapsed", int64(time.Since(start).Seconds()))
	if err == nil {
		w.report(result)
	}
	return result, err
}

// Seconds converts an argument to a duration.
func Seconds(n int) time.Duration { return time.Duration(min(n, 1<<31-1)) * time.Second }

func (w *waiter) poll(ctx context.Context, deadline time.Time) error {
	first, longest := firstPause, time.Second
	if w.Sleep != nil {
		first = max(Seconds(*w.Sleep), firstPause)
		longest = first
	}
	for range delay.RetryUntil(ctx, first, longest, deadline) {
		if done, err := w.isDone(ctx, deadline); done || err != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
	}
	timedOut := errors.New(cmp.Or(w.Msg, "Timeout when waiting for "+w.awaited()))
	return cmp.Or(context.Cause(ctx), timedOut)
}

func (w *waiter) awaited() string {
	var subject string
	ending := " to be absent."
	if w.Path != nil {
		subject = *w.Path
	} else {
		subject, ending = fmt.Sprintf("%s:%d", w.Host, *w.Port), " to stop."
	}
	switch {
	case w.State == "drained":
		return subject + " to drain"
	case w.gone():
		return subject + ending
	case w.pattern != nil:
		return "search string " + *w.SearchRegex + " in " + subject
	case w.Path != nil:
		return "file " + subject
	}
	return subject
}

func (w *waiter) isDone(ctx context.Context, deadline time.Time) (done bool, err error) {
	if w.State == "drained" {
		return w.drained(ctx)
	}
	var there bool
	if w.Path != nil {
		there, err = w.checkFile()
	} else {
		there, err = w.checkPort(ctx, deadline)
	}
	return there != w.gone(), err
}

func (w *waiter) checkFile() (there bool, err error) {
	if _, err := managed.Stat(*w.Path, true); err != nil || w.pattern == nil {
		if managed.IsMissing(err) {
			return false, nil
		}
		return err == nil, err
	}
	text, err := managed.ReadAll(*w.Path, maxSearchedFile)
	if err == nil {
		w.match, err = w.pattern.Search(text)
	} else if managed.IsMissing(err) {
		err = nil
	}
	return w.match != nil, err
}

func (w *waiter) checkPort(ctx context.Context, deadline time.Time) (there bool, err error) {
	// Even the last attempt gets a second, or a port that is open could seem closed.
	dialer := net.Dialer{Timeout: max(min(Seconds(w.ConnectTimeout), time.Until(deadline)), time.Second)}
	conn, refusal := resolver.Dial(ctx, &dialer, "tcp", net.JoinHostPort(w.Host, strconv.Itoa(*w.Port)))
	if refusal != nil {
		return false, nil
	}
	defer conn.Close()
	if w.pattern == nil || w.gone() {
		return true, nil
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	err = conn.SetReadDeadline(deadline)
	received := ""
	buffer := make([]byte, 64<<10)
	for err == nil && w.match == nil && len(received) < maxSearchedAnswer {
		n, _ := conn.Read(buffer)
		if n == 0 {
			break
		}
		received += string(buffer[:n])
		w.match, err = w.pattern.Search(received)
	}
	return w.match != nil, err
}

func (w *waiter) report(result *value.Dict) {
	groups := value.NewList()
	named := value.NewDict(0)
	for i := 1; w.match != nil && i <= w.pattern.Groups(); i++ {
		var group any
		if text, matched := w.match.Group(i); matched {
			group = text
		}
		groups.Append(group)
		if w.pattern.GroupNames()[i] != "" {
			named.Set(w.pattern.GroupNames()[i], group)
		}
	}
	result.Update(value.DictOf("state", w.State, "port", value.From(w.Port), "path", value.From(w.Path),
		"search_regex", value.From(w.SearchRegex), "match_groups", groups, "match_groupdict", named))
	if w.Path == nil {
		return
	}
	if info := fileargs.Describe(*w.Path); info != nil {
		result.Update(value.From(info).(*value.Dict))
	}
}
