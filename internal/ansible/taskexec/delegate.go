package taskexec

import (
	"fmt"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
)

// delegateName returns the host that delegate_to names, or "" if the task is not delegated.
// A template that gives nothing is an error, since the work was meant for some other host.
func delegateName(eval *templating.Evaluator, setting *playbook.Setting) (string, error) {
	for ; setting != nil; setting = setting.Outer {
		name, err := eval.Resolve(setting.Value)
		switch {
		case err != nil:
			return "", fmt.Errorf("delegate_to: %w", err)
		case name == templating.Omit:
			continue
		case value.Truthy(name) && strings.TrimSpace(value.Str(name)) != "":
			return value.Str(name), nil
		case value.HasDeferred(setting.Value):
			return "", setting.At.Errorf("Empty hostname produced from delegate_to: %q. To run on the play's own host, give omit", value.Str(setting.Value))
		}
		break
	}
	return "", nil
}
