package pip

import (
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/pkg/pip"
)

// parseRequirements splits at commas, but not those between specifiers or extras.
func parseRequirements(names []string) (all []pip.Requirement) {
	for _, part := range module.SplitNames(names...) {
		if n := len(all) - 1; n >= 0 && (strings.ContainsAny(part[:1], pip.Operators) || hasOpenBracket(all[n])) {
			all[n] += pip.Requirement("," + part)
		} else {
			all = append(all, pip.Requirement(part))
		}
	}
	return all
}

func hasOpenBracket(r pip.Requirement) bool {
	return strings.LastIndexByte(string(r), '[') > strings.LastIndexByte(string(r), ']')
}
