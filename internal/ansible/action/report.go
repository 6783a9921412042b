package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/delay"
)

// reportActions returns the actions that print to the operator, or ask for input.
func reportActions() []*Action {
	return []*Action{
		define(module.Spec{Name: "debug", Summary: "Show a message or the value of an expression."},
			Action{Gives: Nothing, Refers: Expression, Local: true, Verbatim: []string{"var"}, Shown: func(*value.Dict) bool { return true }}, debug),
		define(module.Spec{Name: "assert", Summary: "Fail unless conditions hold."},
			Action{Refers: Conditions, Local: true, Verbatim: []string{"that"}, Shown: notQuiet}, assert),
		define(module.Spec{Name: "fail", Summary: "Fail with a message."}, Action{Local: true}, fail),
		define(module.Spec{Name: "pause", Summary: "Wait for some time, or for the operator."}, Action{Local: true, Once: true}, pause),
	}
}

type debugArgs struct {
	Msg       any `arg:"msg" default:"Hello world!" doc:"What to show."`
	Var       any `arg:"var" doc:"An expression, without braces, whose value to show."`
	Verbosity int `arg:"verbosity" doc:"Show it only with this many -v."`
}

func debug(_ context.Context, r *Request, args *debugArgs) (*value.Dict, error) {
	if args.Verbosity > r.Config.Verbosity {
		return value.DictOf("skipped", true, "skipped_reason", "Verbosity threshold not met."), nil
	}
	expression := ""
	shown := templating.Omit
	var err error
	if args.Var != nil {
		expression, shown, err = r.Eval.Shown(args.Var, r.At)
	}
	switch hasVar := shown != templating.Omit; {
	case hasVar && r.Args.Has("msg"):
		return nil, errors.New("parameters are mutually exclusive: msg|var")
	case r.Args.Has("msg"):
		return value.DictOf("msg", r.Args.Get("msg")), nil
	case !hasVar:
		return value.DictOf("msg", args.Msg), nil
	}
	if expression != "" && templating.IsUndefined(err) {
		return value.DictOf(expression, "<< error 1 - "+jinja.UndefinedReason(err)+" >>", "warnings", []string{err.Error()}), nil
	}
	return value.DictOf(expression, shown), err
}

type assertArgs struct {
	That       any  `arg:"that,required" doc:"A condition, or a list of them."`
	FailMsg    any  `arg:"fail_msg" alias:"msg" default:"Assertion failed" doc:"What to say if one does not hold."`
	SuccessMsg any  `arg:"success_msg" default:"All assertions passed" doc:"What to say if all hold."`
	Quiet      bool `arg:"quiet" doc:"Do not show the result."`
}

func notQuiet(args *value.Dict) bool {
	quiet, _ := value.ToBool(args.Get("quiet")) // anything else is not quiet
	return !quiet
}

func assert(_ context.Context, r *Request, args *assertArgs) (*value.Dict, error) {
	conditions, err := r.conditions(args.That)
	if err != nil {
		return nil, err
	}
	for _, condition := range conditions {
		holds, err := r.Eval.Condition(condition, r.At)
		if err != nil {
			return nil, err
		}
		if !holds {
			if deferred, ok := condition.(value.Deferred); ok {
				condition = deferred.Source()
			}
			return value.DictOf("failed", true, "evaluated_to", false, "assertion", condition, "msg", args.FailMsg), nil
		}
	}
	return value.DictOf("msg", args.SuccessMsg), nil
}

// conditions returns `that` as a list. It may be a variable that holds one.
func (r *Request) conditions(that any) ([]any, error) {
	if items, ok := value.Items(that); ok {
		return items, nil
	}
	if _, isTemplate := that.(*value.Template); !isTemplate {
		return []any{that}, nil
	}
	items, ok := value.Items(r.Eval.ResolveLenient(that))
	if !ok {
		return []any{that}, nil
	}
	for _, item := range items {
		if text, ok := item.(string); ok && !r.Files.Authored(text) {
			return nil, fmt.Errorf("the condition %s is not from your own files, and so is not evaluated", value.Repr(text))
		}
	}
	return items, nil
}

type failArgs struct {
	Msg any `arg:"msg" default:"Failed as requested from task" doc:"Why."`
}

func fail(_ context.Context, _ *Request, args *failArgs) (*value.Dict, error) {
	return value.DictOf("failed", true, "msg", args.Msg), nil
}

type pauseArgs struct {
	Minutes *float64 `arg:"minutes" doc:"How many minutes to wait."`
	Seconds *float64 `arg:"seconds" doc:"How many seconds to wait."`
	Prompt  string   `arg:"prompt" doc:"What to ask."`
	Echo    bool     `arg:"echo" default:"true" doc:"Show what is typed."`
}

type pauseResult struct {
	module.Result
	RC        int    `json:"rc"`
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	Start     string `json:"start"`
	Stop      string `json:"stop"`
	Delta     int    `json:"delta"`
	Echo      bool   `json:"echo"`
	UserInput string `json:"user_input"`
}

func pause(ctx context.Context, r *Request, args *pauseArgs) (*pauseResult, error) {
	const layout = "2006-01-02 15:04:05.000000"
	start := time.Now()
	unit := time.Minute
	unitName := "minutes"
	if args.Seconds != nil {
		unit, unitName = time.Second, "seconds"
	}
	result := &pauseResult{Start: start.Format(layout), Echo: args.Echo}
	var err error
	switch length := cmp.Or(args.Seconds, args.Minutes); {
	case args.Seconds != nil && args.Minutes != nil:
		return nil, errors.New("parameters are mutually exclusive: minutes|seconds")
	case length != nil:
		err = delay.Sleep(ctx, max(time.Duration(*length*float64(unit)), time.Second))
	case r.Prompter == nil:
		r.Warn("Not waiting for response to prompt as stdin is not interactive")
	default:
		result.UserInput, err = r.Prompter.Ask(ctx, cmp.Or(args.Prompt, "Press enter to continue, Ctrl+C to interrupt")+": ", !args.Echo)
	}
	took := time.Since(start)
	result.Stop = time.Now().Format(layout)
	result.Delta = int(took.Seconds())
	result.Stdout = fmt.Sprintf("Paused for %s %s", value.FormatFloat(float64(took*100/unit)/100), unitName)
	return result, err
}
