package cron

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// States returns Salt's cron states.
func States() []*module.Module {
	return []*module.Module{
		module.State("cron.present", "Have a job in a user's crontab.", jobPresent),
		module.State("cron.absent", "Remove a job from a user's crontab.", jobAbsent),
		module.State("cron.env_present", "Have a variable in a user's crontab.", envPresent),
		module.State("cron.env_absent", "Remove a variable from a user's crontab.", envAbsent),
		module.State("cron.file", "Replace a user's whole crontab with a file.", wholeTable).Lacking("backup"),
	}
}

type jobArgs struct {
	userArgs
	Name       string `arg:"name,required" doc:"The command."`
	Identifier any    `arg:"identifier" doc:"What the job is found by; by default, the command."`
}

func (a *jobArgs) job(call *module.Call) entry {
	job := entry{times: []string{"*"}, text: strings.TrimSpace(a.Name)}
	switch {
	case a.Identifier == false || !call.Given("identifier"):
		job.identifier = job.text
	case a.Identifier != nil:
		job.identifier = strings.TrimSpace(value.Str(a.Identifier))
	}
	return job
}

type jobPresentArgs struct {
	jobArgs
	timing
}

func jobPresent(ctx context.Context, call *module.Call, a *jobPresentArgs) (*module.StateResult, error) {
	job := a.job(call)
	return editState(ctx, call, a.User, "Cron", job.text, func(t *table) (outcome, error) { return a.put(t, job) })
}

func jobAbsent(ctx context.Context, call *module.Call, a *jobArgs) (*module.StateResult, error) {
	job := a.job(call)
	return editState(ctx, call, a.User, "Cron", job.text, func(t *table) (outcome, error) { return t.remove(job), nil })
}

func envPresent(ctx context.Context, call *module.Call, a *envArgs) (*module.StateResult, error) {
	return editState(ctx, call, a.User, "Cron env", a.Name, a.put)
}

func envAbsent(ctx context.Context, call *module.Call, a *envArgs) (*module.StateResult, error) {
	return editState(ctx, call, a.User, "Cron env", a.Name, a.remove)
}

func editState(ctx context.Context, call *module.Call, user, kind, name string, edit func(*table) (outcome, error)) (*module.StateResult, error) {
	subject := kind + " " + name
	result, err := editTable(ctx, call, user, edit)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s for user %s failed to commit with error \n%w", subject, user, err)
	case result == absent && call.Check:
		return module.Unchanged("%s is absent", subject), nil
	case !result.isChange():
		return module.Unchanged("%s already %s", subject, result), nil
	case call.Check:
		return module.WouldChange("%s is set to be %s", subject, map[outcome]string{added: "added", updated: "updated", removed: "removed"}[result]), nil
	}
	done := map[outcome]string{added: "added to " + user + "'s crontab", updated: "updated", removed: "removed from " + user + "'s crontab"}
	return &module.StateResult{Changes: value.DictOf(user, name), Comment: subject + " " + done[result]}, nil
}
