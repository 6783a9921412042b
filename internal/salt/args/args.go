// Package args reads the words that follow a function's name on a command line.
package args

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// keywordMark is the key by which Salt tells named arguments from a dict.
const keywordMark = "__kwarg__"

var keywordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\pL_][\pL\pN_.-]*)=((?s:[^=].*)?)$`)
})

// Parse returns the arguments that words stand for, ready for m.Bind. None is a
// template. m is nil for a function whose parameters are not known. The values
// of the keys in verbatim stay as typed, as under Salt's --no-parse.
func Parse(m *module.Module, words []string, verbatim ...string) (positional []any, named *value.Dict) {
	named = value.NewDict(len(words))
	for i, word := range words {
		switch parts := keywordPattern().FindStringSubmatch(word); {
		case parts != nil && slices.Contains(verbatim, parts[1]) && accepts(m, parts[1]):
			named.Set(parts[1], parts[2])
		case parts != nil && isKeyword(m, parts[1], parts[2]) && !isCommandLine(m, words, i):
			named.Set(parts[1], argument(m, parts[1], parts[2]))
		default:
			v := positionalArgument(m, len(positional), word)
			if marked, ok := v.(*value.Dict); ok && marked.Get(keywordMark) == true {
				marked.Delete(keywordMark)
				named.Update(marked)
			} else {
				positional = append(positional, v)
			}
		}
	}
	return positional, named
}

// Keyword is Parse for one word among arguments that need no parsing. It is empty
// unless the word is KEY=VALUE. isFirst says that nothing has given a command yet.
func Keyword(m *module.Module, word string, isFirst bool) *value.Dict {
	words := []string{word}
	if !isFirst {
		words = []string{"", word}
	}
	_, named := Parse(m, words)
	return named
}

// accepts leaves `A=1` a word of the command of one of Ansible's modules. For any
// other function a key that it lacks is still a key, so that the error names it.
func accepts(m *module.Module, key string) bool {
	return m == nil || m.IsFunction() || !m.FreeForm && len(m.Positional) == 0 || m.Param(key) != nil
}

// isCommandLine reports whether words[i], which reads as a keyword, is a command
// such as `A=1 make`. Salt would fail for want of one.
func isCommandLine(m *module.Module, words []string, i int) bool {
	if i > 0 || !m.IsFunction() || len(m.Positional) == 0 || m.Positional[0] != "cmd" {
		return false
	}
	key, text, _ := strings.Cut(words[0], "=")
	givesCommand := func(word string) bool { return !keywordPattern().MatchString(word) || strings.HasPrefix(word, "cmd=") }
	return m.Param(key) == nil && strings.ContainsAny(text, " \t;") && !slices.ContainsFunc(words[1:], givesCommand)
}

// isKeyword follows Salt, to which text of several lines is never KEY=VALUE,
// unless the function has a parameter of that very name.
func isKeyword(m *module.Module, key, text string) bool {
	if strings.Contains(text, "\n") && (m == nil || m.IsFunction() && declared(m, key) == nil) {
		return false
	}
	return accepts(m, key)
}

func declared(m *module.Module, name string) *module.Param {
	if m == nil {
		return nil
	}
	if param := m.Param(name); param != nil && param.Name != module.OtherParams {
		return param
	}
	return nil
}

func positionalArgument(m *module.Module, index int, word string) any {
	if m == nil {
		return Value(word)
	}
	if len(m.Positional) == 0 {
		return word
	}
	name := m.Positional[min(index, len(m.Positional)-1)]
	if name != module.RestParam {
		return argument(m, name, word)
	}
	if rest := declared(m, name); rest != nil && rest.Type != "list" {
		return word
	}
	return Value(word)
}

// argument returns what text means for a parameter.
func argument(m *module.Module, name, text string) any {
	param := declared(m, name)
	switch {
	case param != nil && (strings.HasPrefix(param.Type, "list") || param.Type == "dict"):
		switch parsed := Value(text).(type) {
		case *value.List, *value.Dict:
			return parsed
		}
		return text
	case m != nil && !m.IsFunction(): // Ansible's modules convert text themselves
		return text
	case param == nil:
		return Value(text)
	case param.Type == "str" || param.Type == "path":
		return text
	}
	parsed := Value(text)
	switch parsed.(type) {
	case int64, float64:
		if param.Type == "raw" && value.Str(parsed) != text {
			return text // a time, a mode or a version, which the number would not spell
		}
	}
	return parsed
}
