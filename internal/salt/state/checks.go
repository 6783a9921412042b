package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/sls"
)

// commandOptions are the arguments of a state that also apply to its onlyif, unless and check_cmd.
var commandOptions = strings.Fields("cwd runas env prepend_path umask timeout success_retcodes shell")

// checks runs the commands and functions that a state's arguments name. They run in a dry run too.
type checks struct {
	call     *module.Call
	chunk    *chunk
	warnings []string
}

func newChecks(call *module.Call, c *chunk) *checks {
	return &checks{call: sls.Answering(call), chunk: c}
}

// skip returns the result of a state that onlyif, unless or creates keeps from running, or nil.
func (k *checks) skip(ctx context.Context) (*module.StateResult, error) {
	var comments []string
	skips := false
	for _, check := range []struct {
		name  string
		judge func(context.Context, []any) (skips bool, comment string, err error)
	}{{"onlyif", k.onlyIf}, {"unless", k.unless}, {"creates", creates}} {
		given := k.chunk.Args.Get(check.name)
		if given == nil {
			continue
		}
		skip, comment, err := check.judge(ctx, value.AsList(given))
		if err != nil {
			return nil, k.chunk.Args.PositionOf(check.name).Errorf("%s: %w", check.name, err)
		}
		skips = skips || skip
		comments = append(comments, comment)
	}
	if !skips {
		return nil, nil
	}
	return &module.StateResult{Comment: strings.Join(comments, "\n"), SkipWatch: true}, nil
}

func (k *checks) onlyIf(ctx context.Context, conditions []any) (bool, string, error) {
	hold, err := k.allHold(ctx, conditions)
	if errors.Is(err, errNoCondition) {
		hold, err = true, nil
	}
	return !hold, fmt.Sprintf("onlyif condition is %t", hold), err
}

func (k *checks) unless(ctx context.Context, conditions []any) (bool, string, error) {
	hold, err := k.allHold(ctx, conditions)
	if errors.Is(err, errNoCondition) {
		hold, err = false, nil
	}
	return hold, fmt.Sprintf("unless condition is %t", hold), err
}

// errNoCondition is for what is neither a command nor a function. As in Salt, the state then runs.
var errNoCondition = errors.New("not a condition")

// allHold stops at the first condition that does not.
func (k *checks) allHold(ctx context.Context, conditions []any) (holds bool, err error) {
	if len(conditions) == 0 {
		return false, errNoCondition
	}
	for _, condition := range conditions {
		switch condition := condition.(type) {
		case string:
			holds, err = k.succeeds(ctx, condition)
		case *value.Dict:
			holds, err = k.isTrue(ctx, condition)
		default:
			const warning = "%s is not a condition, so the state was run: write a command, such as 'true' or 'false' in quotes"
			k.warnings = append(k.warnings, fmt.Sprintf(warning, value.Repr(condition)))
			err = errNoCondition
		}
		if !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

// succeeds runs a command line. One that cannot be started, as in a folder that is not there yet, has failed.
func (k *checks) succeeds(ctx context.Context, command string) (bool, error) {
	options := value.DictOf("python_shell", true, "ignore_retcode", true)
	excluded := value.AsList(k.chunk.Args.Get("cmd_opts_exclude"))
	for _, name := range commandOptions {
		// A user's login shell is not for running its conditions.
		isLoginShell := name == "shell" && k.chunk.Module == "user"
		if v := k.chunk.Args.Get(name); v != nil && !isLoginShell && !slices.Contains(excluded, any(name)) {
			options.Set(name, v)
		}
	}
	if err := validateCommand(k.call.Modules.Find("cmd.retcode"), command, options); err != nil {
		return false, err
	}
	code, err := k.call.Value(ctx, "cmd.retcode", []any{command}, options)
	return err == nil && code == int64(0), context.Cause(ctx)
}

// validateCommand finds the mistakes in a state's own arguments, which must not pass for a condition that is false.
func validateCommand(m *module.Module, command string, options *value.Dict) error {
	if strings.TrimSpace(command) == "" {
		return errors.New("the command is empty: write one, or leave the argument out")
	}
	args, err := m.Bind([]any{command}, options)
	if err != nil {
		return err
	}
	_, envErr := module.Variables(options.Get("env"))
	_, _, umaskErr := umaskOf(options)
	return cmp.Or(m.Validate(args), envErr, umaskErr)
}

// isTrue calls the function of {fun: NAME, args: [...], get_return: KEY, ...}.
func (k *checks) isTrue(ctx context.Context, condition *value.Dict) (bool, error) {
	filled, err := k.fillSlots(ctx, condition)
	if err != nil {
		return false, err
	}
	named := filled.(*value.Dict).Clone()
	function, _ := named.Delete("fun")
	positional, _ := named.Delete("args")
	key, hasKey := named.Delete("get_return")
	if function == nil {
		return false, errors.New("no `fun` argument: name the function to call")
	}
	items, _ := value.Items(positional)
	returned, err := k.call.Invoke(ctx, value.Str(function), items, named)
	if err != nil && !errors.Is(err, module.ErrExitCode) {
		return false, err
	}
	answer := value.From(returned.Value)
	if hasKey {
		answer, _ = nested.Get(answer, value.Str(key), ":")
	}
	return returned.Retcode == 0 && value.Truthy(answer), nil
}

func creates(_ context.Context, paths []any) (bool, string, error) {
	for _, path := range paths {
		if _, err := os.Stat(value.Str(path)); err != nil {
			return false, "Creates files not found", nil
		}
	}
	if len(paths) == 1 {
		return true, value.Str(paths[0]) + " exists", nil
	}
	return len(paths) > 0, "All files in creates exist", nil
}

// verify lets check_cmd decide whether a state has succeeded.
func (k *checks) verify(ctx context.Context, result *module.StateResult) {
	for _, command := range value.AsList(k.chunk.Args.Get("check_cmd")) {
		if ok, err := k.succeeds(ctx, value.Str(command)); !ok {
			result.Verdict, result.Comment = module.Failed, "check_cmd determined the state failed"
			if err != nil {
				result.Comment = k.chunk.Args.PositionOf("check_cmd").Errorf("check_cmd: %w", err).Error()
			}
			return
		}
	}
	result.Verdict, result.Comment = module.Succeeded, "check_cmd determined the state succeeded"
}
