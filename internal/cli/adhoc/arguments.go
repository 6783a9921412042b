package adhoc

import (
	"fmt"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	saltargs "example.com/drover/internal/salt/args"
)

// callArguments reads the words that follow a function's name. m is nil for a
// module of the user's own, whose parameters we cannot know. Ansible's modules
// take templates; Salt's functions do not.
func callArguments(m *module.Module, typed []string) (*value.Dict, error) {
	if m.IsFunction() {
		return m.Bind(saltargs.Parse(m, typed))
	}
	var verbatim []string
	for _, word := range typed {
		if key, text, _ := strings.Cut(word, "="); m == nil || value.HasDeferred(value.Authored(text, session.CommandLine)) {
			verbatim = append(verbatim, key)
		}
	}
	bare, args := saltargs.Parse(m, typed, verbatim...)
	switch {
	case len(bare) == 0:
	case m == nil:
		return nil, fmt.Errorf("%q is not KEY=VALUE", value.Str(bare[0]))
	case !m.FreeForm && len(m.Positional) == 0:
		return nil, fmt.Errorf("%q is not KEY=VALUE; `drover doc %s` lists the keys", bare[0], m.Name)
	default:
		var err error
		if args, err = m.Bind(bare, args); err != nil {
			return nil, err
		}
	}
	authored := args.Clone()
	for name, v := range args.Fields() {
		if text, ok := v.(string); ok {
			authored.Set(name, value.Authored(text, session.CommandLine))
		}
	}
	return authored, nil
}

// checkNames refuses a misspelt option before any host is reached.
func checkNames(m *module.Module, task *playbook.Task) error {
	args, err := task.Args(m.Name)
	if err != nil || args.Has(module.RawParams) && value.HasDeferred(args.Get(module.RawParams)) {
		return err
	}
	return m.CheckNames(args)
}
