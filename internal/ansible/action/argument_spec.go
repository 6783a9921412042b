package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type validateArgs struct {
	Spec     any         `arg:"argument_spec,required" doc:"The options, as a role's meta/argument_specs.yml has them."`
	Provided *value.Dict `arg:"provided_arguments" doc:"Values to check in place of the variables of the same names."`
	Context  *value.Dict `arg:"validate_args_context" doc:"Returned as it is, to say what was checked."`
}

func validateArguments(_ context.Context, r *Request, args *validateArgs) (*value.Dict, error) {
	// Descriptions and defaults may hold templates that mean nothing yet.
	spec, ok := r.Eval.ResolveLenient(args.Spec).(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("argument_spec must be a dictionary, and is a %s", value.TypeName(args.Spec))
	}
	given := value.NewDict(spec.Len())
	for name := range spec.Fields() {
		v, found, err := r.Eval.Var(name)
		if err != nil && !args.Provided.Has(name) {
			return nil, err
		} else if found {
			given.Set(name, v)
		}
	}
	given.Update(args.Provided)
	result := value.DictOf("validate_args_context", args.Context.Clone())
	if problems := checkOptions(spec, given, ""); len(problems) > 0 {
		result.Update(value.DictOf("argument_spec_data", spec, "argument_errors", problems))
		return result, errors.New("Validation of arguments failed:\n" + strings.Join(problems, "\n"))
	}
	result.Set("msg", "The arg spec validation passed")
	return result, nil
}

// checkOptions returns what is wrong with given. For nested options, where names the enclosing one,
// and ends each message.
func checkOptions(spec, given *value.Dict, where string) []string {
	var problems, missing []string
	unknown := given.Clone()
	for name, v := range spec.Fields() {
		option, _ := v.(*value.Dict)
		aliases, _ := value.Items(option.Get("aliases"))
		var argument any
		found := false
		for _, spelling := range append([]any{name}, aliases...) {
			if v, ok := unknown.Delete(spelling); ok {
				argument, found = v, true
			}
		}
		if required, _ := value.ToBool(option.Get("required")); required && !found {
			missing = append(missing, name)
		} else if argument != nil {
			problems = append(problems, checkOption(name, option, argument, where)...)
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		problems = slices.Insert(problems, 0, "missing required arguments: "+strings.Join(missing, ", ")+where)
	}
	for name := range unknown.Fields() {
		problems = append(problems, fmt.Sprintf("%s is not a supported parameter%s", name, where))
	}
	return problems
}

func checkOption(name string, option *value.Dict, argument any, where string) []string {
	converted, err := module.Convert(name, option.Text("type"), argument)
	if err != nil {
		return []string{err.Error() + where}
	}
	elements, isList := converted.([]any)
	if !isList {
		elements = []any{converted}
	}
	choices, restricted := value.Items(option.Get("choices"))
	var problems []string
	for _, element := range elements {
		if isList && option.Has("elements") {
			if element, err = module.Convert(name, option.Text("elements"), element); err != nil {
				problems = append(problems, "Elements value for "+err.Error()+where)
				continue
			}
		}
		if restricted && !slices.ContainsFunc(choices, func(choice any) bool { return isChoice(element, choice) }) {
			problems = append(problems, fmt.Sprintf("value of %s must be one of: %s, got: %s%s", name, joined(choices), value.Str(element), where))
		}
		if inner, ok := element.(*value.Dict); ok && option.Dict("options") != nil {
			problems = append(problems, checkOptions(option.Dict("options"), inner, " found in "+name)...)
		}
	}
	return problems
}

// isChoice allows for YAML having turned a word such as yes into a boolean.
func isChoice(given, choice any) bool {
	if given == "True" || given == "False" {
		meaning, err := value.ToBool(choice)
		return err == nil && meaning == (given == "True")
	}
	return value.Equal(given, choice) || value.Str(given) == value.Str(choice)
}

func joined(items []any) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = value.Str(item)
	}
	return strings.Join(texts, ", ")
}
