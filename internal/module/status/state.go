package status

import (
	"cmp"
	"context"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// States returns Salt's test states, which change nothing and report what they are told to.
func States() []*module.Module {
	pretend := func(name, summary string, succeeds, changes bool) *module.Module {
		return module.State("test."+name, summary, func(_ context.Context, call *module.Call, args *commentArgs) (*module.StateResult, error) {
			return pretended(call, succeeds, changes, args.Comment), nil
		})
	}
	return []*module.Module{
		pretend("nop", "Do nothing.", true, false),
		pretend("succeed_without_changes", "Succeed.", true, false),
		pretend("succeed_with_changes", "Succeed, and report a change.", true, true),
		pretend("fail_without_changes", "Fail.", false, false),
		pretend("fail_with_changes", "Fail, and report a change.", false, true),
		module.State("test.configurable_test_state", "Report the given result, changes and comment.", configurable),
		module.State("test.show_notification", "Succeed, with some text as the comment.", showNotification),
		module.State("test.mod_watch", "Report which watched states have changed.", reportTriggers),
	}
}

type commentArgs struct {
	Comment *string `arg:"comment" doc:"The comment to report."`
}

func pretended(call *module.Call, succeeds, changes bool, comment *string) *module.StateResult {
	result := &module.StateResult{Comment: "Success!"}
	if !succeeds {
		result.Verdict, result.Comment = module.Failed, "Failure!"
	}
	if changes {
		result.Changes = value.DictOf("testing", value.DictOf("old", "Unchanged", "new", "Something pretended to change"))
	}
	if comment != nil {
		result.Comment = *comment
	}
	switch {
	case !call.Check:
	case changes && succeeds:
		result.Verdict, result.Comment = module.Pending, "If we weren't testing, this would be successful with changes"
	case changes:
		result.Verdict, result.Comment = module.Pending, "If we weren't testing, this would be failed with changes"
	case !succeeds:
		result.Comment = "If we weren't testing, this would be a failure!"
	}
	return result
}

type configurableArgs struct {
	Changes  bool     `arg:"changes" default:"true" doc:"Report a change."`
	Result   bool     `arg:"result" default:"true" doc:"Succeed."`
	Comment  string   `arg:"comment" doc:"The comment to report."`
	Warnings []string `arg:"warnings" doc:"The warnings to report."`
}

func configurable(_ context.Context, call *module.Call, args *configurableArgs) (*module.StateResult, error) {
	result := pretended(call, args.Result || call.Check, args.Changes, &args.Comment) // as in Salt, a dry run does not fail
	result.Warnings = args.Warnings
	if call.Check {
		result.Comment = cmp.Or(args.Comment, "This is a test")
	}
	return result, nil
}

type notificationArgs struct {
	Text string `arg:"text,required" doc:"The text."`
}

func showNotification(_ context.Context, _ *module.Call, args *notificationArgs) (*module.StateResult, error) {
	return module.Unchanged("%s", args.Text), nil
}

func reportTriggers(_ context.Context, call *module.Call, _ *struct{}) (*module.StateResult, error) {
	changed := value.NewList()
	for _, trigger := range call.State.Triggers {
		changed.Append(trigger.Module + ": " + trigger.ID)
	}
	return &module.StateResult{Changes: value.DictOf("Requisites with changes", changed), Comment: "Watch statement fired."}, nil
}
