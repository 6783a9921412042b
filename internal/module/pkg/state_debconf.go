package pkg

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/debconf"
)

func debconfStates() []*module.Module {
	return []*module.Module{
		module.State("debconf.set", "Answer a package's configuration questions.", debconfSet),
		module.State("debconf.set_file", "Load a file of answers into debconf.", debconfSetFile),
	}
}

type debconfArgs struct {
	Name string      `arg:"name,required" doc:"The package."`
	Data *value.Dict `arg:"data,required,secret" doc:"For each question, {type: TYPE, value: ANSWER}."`
}

// answer returns a question's type, and its answer as debconf spells it.
func (a *debconfArgs) answer(question string) (kind, answer string, err error) {
	given, _ := a.Data.Get(question).(*value.Dict)
	if !given.Has("type") || !given.Has("value") {
		return "", "", fmt.Errorf("the question %s needs a type and a value", question)
	}
	kind, answer = given.Text("type"), strings.TrimSpace(value.Str(given.Get("value")))
	if kind == "boolean" {
		isYes, err := value.ToBool(given.Get("value"))
		answer = strconv.FormatBool(isYes || err != nil && value.Truthy(given.Get("value")))
	}
	// Each line that debconf reads is an answer of its own.
	if strings.ContainsAny(a.Name+question+kind, " \t\r\n") || strings.Contains(answer, "\n") {
		return "", "", fmt.Errorf("the package, the question %q and its type must be single words, and its value a single line", question)
	}
	return kind, answer, nil
}

func debconfSet(ctx context.Context, call *module.Call, args *debconfArgs) (*module.StateResult, error) {
	if err := resource.CheckNames(args.Name); err != nil {
		return nil, err
	}
	current, err := debconf.Answers(ctx, call.Host(), args.Name)
	if err != nil {
		return nil, err
	}
	var selections, kept strings.Builder
	changes := value.NewDict(0)
	for question := range args.Data.Fields() {
		kind, answer, err := args.answer(question)
		if err != nil {
			return nil, err
		}
		isSame, shown := current.Text(question) == answer, answer
		if kind == "password" {
			isSame, shown = debconf.HasPassword(call.Host(), question, answer), "(password hidden)"
		}
		if isSame && current.Has(question) {
			kept.WriteString(question + " ")
			continue
		}
		if call.Check {
			shown = "New value: " + shown
		}
		changes.Set(question, shown)
		fmt.Fprintln(&selections, args.Name, question, kind, answer)
	}
	if changes.Len() == 0 {
		return module.Unchanged("All specified answers are already set"), nil
	}
	if err := debconf.Set(ctx, call.Host(), selections.String(), false); err != nil {
		return nil, err
	}
	var comment lines
	comment.list("Unchanged answers: ", kept.String())
	return call.Changes(changes, strings.Join(comment, ""), strings.Join(comment, "")), nil
}

type debconfFileArgs struct {
	Source   string      `arg:"source,required" doc:"The file, in the form that debconf-set-selections reads."`
	Template string      `arg:"template" doc:"The engine to render it with."`
	Defaults *value.Dict `arg:"defaults" doc:"Variables for the template."`
	Context  *value.Dict `arg:"context" doc:"Variables that override those."`
}

func debconfSetFile(ctx context.Context, call *module.Call, args *debconfFileArgs) (*module.StateResult, error) {
	if !call.Check {
		text, err := args.read(ctx, call)
		if err == nil {
			err = debconf.Set(ctx, call.Host(), textfile.Decode([]byte(text)), false)
		}
		if err != nil {
			return nil, fmt.Errorf("Unable to set debconf selections from file: %w", err)
		}
	}
	return call.Changes(nil, "Debconf selections were set.", "Debconf selections would have been set."), nil
}

func (a *debconfFileArgs) read(ctx context.Context, call *module.Call) (string, error) {
	file, err := source.Find(ctx, call, source.Request{Source: a.Source, SkipVerify: true, Refresh: true})
	if err != nil {
		return "", err
	}
	if a.Template == "" {
		return file.Text(ctx)
	}
	variables := value.NewDict(0)
	variables.Update(a.Defaults)
	variables.Update(a.Context)
	text, err := file.Render(ctx, a.Template, variables)
	return textfile.TrimBOM(text), err
}
