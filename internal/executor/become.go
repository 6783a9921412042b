package executor

import (
	"context"
	"os"
	"sync"
	"time"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/passwd"
)

// idleLimit is how long the helper of a user other than root stays after its last call. It is short
// because a running process makes usermod and userdel refuse the user, and keeps the home mounted.
const idleLimit = 10 * time.Second

// otherUsers keeps one helper for each user that calls have become.
type otherUsers struct {
	self      func() (*helper.Binary, error)
	helperDir string

	mu      sync.Mutex
	helpers map[wire.Become]*otherUser
}

type otherUser struct {
	*helper.Keeper
	idle *time.Timer // nil for root
}

// ChangesUser reports whether a call would run in a helper that is started for its user.
func ChangesUser(call *wire.Call) bool {
	return call.Become != nil && (call.Become.EvenIfSame || !isCurrentUser(call.Become.User))
}

func isCurrentUser(name string) bool {
	if name == "root" {
		return os.Geteuid() == 0
	}
	user := passwd.UserByName(name)
	return user != nil && user.UID == os.Geteuid()
}

func (o *otherUsers) call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	user := o.user(*call.Become)
	if user.idle != nil {
		defer user.idle.Reset(idleLimit)
	}
	relayed := *call
	relayed.Become = nil
	result, err := user.Call(ctx, &relayed, streams)
	if err != nil && wire.CodeOf(err) == "" {
		return module.Outcome(nil, err), nil
	}
	return result, err
}

func (o *otherUsers) user(spec wire.Become) *otherUser {
	o.mu.Lock()
	defer o.mu.Unlock()
	if user := o.helpers[spec]; user != nil {
		return user
	}
	user := &otherUser{Keeper: helper.Keep(o.starter(spec))}
	if spec.User != "root" {
		user.idle = time.AfterFunc(idleLimit, user.Retire)
	}
	if o.helpers == nil {
		o.helpers = map[wire.Become]*otherUser{}
	}
	o.helpers[spec] = user
	return user
}

func (o *otherUsers) starter(spec wire.Become) func(context.Context) (*wire.Client, error) {
	var refused error // a wrong password is not tried twice: that locks accounts
	return func(ctx context.Context) (*wire.Client, error) {
		if refused != nil {
			return nil, refused
		}
		shell, err := shellAs(ctx, spec)
		if wire.CodeOf(err) == wire.BecomeWrongPassword {
			refused = err
		}
		if err != nil {
			return nil, err
		}
		return helper.Start(ctx, shell, helper.Options{
			Binary: func(string) (*helper.Binary, error) { return o.self() }, Dir: o.helperDir, Timeout: spec.Timeout,
			Beside: spec.Exe == "", // another program may lead into a container
		})
	}
}

// matching returns the helpers that keep accepts.
func (o *otherUsers) matching(keep func(wire.Become) bool) (users []*otherUser) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for spec, user := range o.helpers {
		if keep(spec) {
			users = append(users, user)
		}
	}
	return users
}

// makeWayFor ends other users' helpers before a call that their processes could block.
func (o *otherUsers) makeWayFor(call *wire.Call) {
	inTheWay := func(spec wire.Become) bool {
		return spec.User != "root" && (call.Become == nil || spec != *call.Become) && mindsProcesses(call)
	}
	for _, user := range o.matching(inTheWay) {
		user.Retire()
	}
}

// mindsProcesses reports whether a call may change an account or unmount a folder.
// Restarting a helper before any other would slow a run that alternates between users.
func mindsProcesses(call *wire.Call) bool {
	if call.Shell != nil || call.Python != nil || call.Program != nil {
		return true
	}
	m := builtin.Shared().Find(call.Function)
	return m != nil && m.MindsProcesses.Holds(call.Args)
}

func (o *otherUsers) close() {
	for _, user := range o.matching(func(wire.Become) bool { return true }) {
		if user.idle != nil {
			user.idle.Stop()
		}
		user.Close()
	}
}
