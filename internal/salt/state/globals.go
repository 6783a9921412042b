package state

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// In Salt, runas applies to the programs that a state starts and to nothing else. These modules start none,
// but for module, which passes it on.
var indifferentToRunas = strings.Fields("alias environ file grains host ini module schedule ssh_auth test")

// runsAsUser reports whether a state's argument `user` is who its programs run as, so that runas can stand in for it.
func runsAsUser(m *module.Module) bool {
	family, _, _ := strings.Cut(m.Name, ".")
	return slices.Contains([]string{"git", "pip", "virtualenv"}, family) && m.Declares("user")
}

// checkGlobals refuses an argument that any state may have in Salt, and that this one cannot honour.
func checkGlobals(m *module.Module, c *chunk) error {
	if value.Truthy(c.Args.Get("provider")) && !m.Declares("provider") {
		return c.Args.PositionOf("provider").Errorf("provider is not supported: Drover always uses the host's own package and service manager")
	}
	name := c.Args.Get("runas")
	if !value.Truthy(name) || m.Declares("runas") || runsAsUser(m) || slices.Contains(indifferentToRunas, c.Module) {
		return nil
	}
	if user := passwd.UserByName(value.Str(name)); user != nil && user.UID == os.Geteuid() {
		return nil
	}
	return c.Args.PositionOf("runas").Errorf("Drover's %s cannot run as another user: remove runas, or use cmd.run", m.Name)
}

// umaskOf reads the digits as octal, since Salt's YAML makes 022 the number 22.
func umaskOf(args *value.Dict) (mask uint32, isGiven bool, err error) {
	given := args.Get("umask")
	if given == nil {
		return 0, false, nil
	}
	parsed, err := strconv.ParseUint(value.Str(given), 8, 9)
	if err != nil {
		return 0, false, args.PositionOf("umask").Errorf("Invalid umask: %s. It must be octal, such as 022", value.Str(given))
	}
	return uint32(parsed), true, nil
}

// runState applies the arguments runas and umask, unless the state does that itself.
func runState(ctx context.Context, m *module.Module, call *module.Call, args *value.Dict) (result *module.StateResult) {
	if runsAsUser(m) && args.Get("user") == nil && value.Truthy(args.Get("runas")) {
		args = args.Clone()
		args.Set("user", args.Get("runas"))
	}
	run := func() {
		defer recoverInto(&result, m.Name) // it may be on another goroutine
		result = m.RunState(ctx, call, args)
	}
	mask, isGiven, err := umaskOf(args)
	switch {
	case err != nil:
		return failure(err)
	case !isGiven || m.Declares("umask"):
		run()
	default:
		if err := managed.WithUmask(mask, run); err != nil {
			return failure(args.PositionOf("umask").Errorf("umask cannot be applied, so give the state a mode: %w", err))
		}
	}
	return result
}

// recoverInto turns a panic into one state's failure, so that the results of those that have run are not lost with it.
func recoverInto(result **module.StateResult, function string) {
	if fault := recover(); fault != nil {
		*result = failure(fmt.Errorf("internal error in %s, please report it: %v\n%s", function, fault, debug.Stack()))
	}
}
