package redact

import (
	"regexp"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
)

// maxAliases ends the search where variables stand for one another in a circle.
const maxAliases = 8

var (
	passwordVariables = []string{
		"ansible_password", "ansible_ssh_pass", "ansible_ssh_password", "ansible_become_pass", "ansible_become_password",
		"ansible_sudo_pass", "ansible_su_pass",
	}
	alias = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{\{\s*(\w+)\s*(\|.*)?\}\}$`) })
)

// IsPassword reports whether a variable holds the password of a connection or of become.
func IsPassword(variable string) bool {
	return strings.HasPrefix(variable, "ansible_") && (strings.HasSuffix(variable, "_pass") || strings.HasSuffix(variable, "_password"))
}

// AddVariable tracks v if it is the value of a password.
func (s *Secrets) AddVariable(name string, v any) {
	if !IsPassword(name) {
		return
	}
	if _, isText := v.(string); isText || isNumeric(v) {
		s.Add(value.Str(v))
	}
}

// AddPasswords tracks the passwords among a host's variables before anything
// has used them. It evaluates no template, since a lookup may have effects, but
// follows one that only names another variable.
func (s *Secrets) AddPasswords(variables value.Mapping) {
	for _, name := range passwordVariables {
		v, _, _ := variables.Lookup(name)
		for range maxAliases {
			template, ok := v.(*value.Template)
			if !ok {
				break
			}
			match := alias().FindStringSubmatch(template.Text)
			if match == nil {
				break
			}
			v, _, _ = variables.Lookup(match[1])
		}
		s.AddVariable(name, v)
	}
}
