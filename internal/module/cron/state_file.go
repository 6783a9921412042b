package cron

import (
	"context"
	"fmt"

	"example.com/drover/internal/lang/linediff"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	usertab "example.com/drover/internal/resource/crontab"
	"example.com/drover/internal/resource/file/managed"
)

type fileArgs struct {
	userArgs
	Name     string      `arg:"name,required" doc:"The file's address."`
	Hash     string      `arg:"source_hash" doc:"The digest that it must have, or the address of a list of digests."`
	HashName string      `arg:"source_hash_name" doc:"The entry to use in that list."`
	Template string      `arg:"template" doc:"Render it first, with this engine: jinja."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables for the template, which context overrides."`
	Context  *value.Dict `arg:"context" doc:"Variables for the template."`
	Replace  bool        `arg:"replace" default:"true" doc:"Replace a crontab that exists."`
}

func (a *fileArgs) text(ctx context.Context, call *module.Call) (string, error) {
	file, err := source.Find(ctx, call, source.Request{Source: a.Name, Hash: a.Hash, HashName: a.HashName})
	if err != nil {
		return "", err
	}
	defer file.Close()
	if a.Template == "" {
		return file.Text(ctx)
	}
	return file.Render(ctx, a.Template, a.Defaults.Plus(a.Context))
}

func wholeTable(ctx context.Context, call *module.Call, a *fileArgs) (*module.StateResult, error) {
	old, err := readTable(ctx, call, a.User)
	if err != nil {
		return nil, err
	}
	if old != "" && !a.Replace {
		return module.Unchanged("User %s already has a crontab. No changes made", a.User), nil
	}
	text, err := a.text(ctx, call)
	if err != nil {
		return nil, err
	}
	text = managed.JoinLines(managed.Lines(textfile.TrimBOM(text))) // cron would take a CR as part of a command
	if text == old {
		return module.Unchanged("Crontab for user %s is in the correct state", a.User), nil
	}
	diff := "--- \n+++ \n" + linediff.Unified(old, text, 3)
	if call.Check {
		return module.WouldChange("The following values are set to be changed:\ndiff: %s\n", diff), nil
	}
	if err := usertab.Write(ctx, call.Host(), a.User, text); err != nil {
		return nil, fmt.Errorf("Unable to update user %s crontab %s. Error: %w", a.User, a.Name, err)
	}
	return &module.StateResult{Changes: value.DictOf("diff", diff), Comment: "Crontab for user " + a.User + " was updated"}, nil
}
