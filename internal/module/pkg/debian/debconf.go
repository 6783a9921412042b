package debian

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/pkg/debconf"
)

type debconfArgs struct {
	Name     string `arg:"name,required" alias:"pkg" doc:"The package."`
	Question string `arg:"question" alias:"selection,setting" doc:"The question to answer. Without one, the answers are only read."`
	Type     string `arg:"vtype" choices:"boolean,error,multiselect,note,password,seen,select,string,text,title" doc:"The question's type."`
	Value    any    `arg:"value" alias:"answer" doc:"The answer; for a multiselect it may be a list."`
	Unseen   bool   `arg:"unseen" doc:"Do not mark the question as seen."`
}

type debconfResult struct {
	module.Result
	Msg      string       `json:"msg"`
	Current  *value.Dict  `json:"current"`
	Previous *value.Dict  `json:"previous,omitempty"`
	Diff     *module.Diff `json:"diff,omitempty"`
}

const omittedPassword = "(password omitted)"

func runDebconf(ctx context.Context, call *module.Call, h resource.Host, args *debconfArgs) (*debconfResult, error) {
	answer, err := args.answer()
	if err != nil {
		return nil, err
	}
	answers, err := debconf.Answers(ctx, h, args.Name)
	if err != nil {
		return nil, err
	}
	if args.Question == "" || answers.Has(args.Question) && args.isAnswered(h, answers.Text(args.Question), answer) {
		return &debconfResult{Current: answers}, nil
	}
	if err := debconf.Set(ctx, h, strings.Join([]string{args.Name, args.Question, args.Type, answer}, " ")+"\n", args.Unseen); err != nil {
		return nil, err
	}
	if args.Type == "password" {
		answer = omittedPassword
	}
	if !answers.Has(args.Question) {
		answers.Set(args.Question, "")
	}
	r := &debconfResult{Result: module.Result{Changed: true}, Current: value.DictOf(args.Question, answer), Previous: answers}
	if call.Diff {
		after := answers.Clone()
		after.Update(r.Current)
		r.Diff = &module.Diff{Before: answers, After: after}
	}
	return r, nil
}

// answer checks the arguments, and spells the value as debconf does.
func (a *debconfArgs) answer() (string, error) {
	if (a.Question == "") != (a.Type == "") || (a.Question == "") != (a.Value == nil) {
		return "", errors.New("parameters are required together: question, vtype, value")
	}
	answer := value.Str(a.Value)
	if items, ok := value.Items(a.Value); ok && a.Type == "multiselect" {
		var choices []string
		for _, item := range items {
			choice, isText := item.(string)
			if !isText {
				return "", fmt.Errorf("Invalid value provided for 'multiselect': %s is not text; put it in quotes", value.Repr(item))
			}
			choices = append(choices, choice)
		}
		answer = strings.Join(choices, ", ")
	}
	if a.Type == "boolean" {
		answer = strings.ToLower(answer)
	}
	// Each line that debconf reads is an answer of its own.
	answer = strings.TrimRight(answer, "\r\n")
	if strings.ContainsAny(a.Name+a.Question, " \t\r\n") || strings.Contains(answer, "\n") {
		return "", errors.New("name and question must be single words, and value a single line")
	}
	return answer, resource.CheckNames(a.Name)
}

func (a *debconfArgs) isAnswered(h resource.Host, current, wanted string) bool {
	switch a.Type {
	case "password":
		return debconf.HasPassword(h, a.Question, wanted)
	case "multiselect":
		if _, isList := value.Items(a.Value); !isList { // text is compared as it is
			break
		}
		sorted := func(text string) []string { return slices.Sorted(slices.Values(module.SplitNames(text))) }
		return slices.Equal(sorted(current), sorted(wanted))
	case "boolean":
		return strings.EqualFold(current, wanted)
	}
	return current == strings.TrimSpace(wanted)
}
