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

// Keyword parses one word as KEY=VALUE, for callers whose other arguments are already parsed. It
// returns an empty dict for any other word. isFirst is true if no command has been given yet.
func Keyword(m *module.Module, word string, isFirst bool) *value.Dict {
	words := []string{word}
	if !isFirst {
		words = []string{"", word}
	}
	_, named := Parse(m, words)
	return named
}

// accepts reports whether KEY=VALUE with this key is a named argument. For one of Ansible's modules
// that takes a command, an unknown key is part of that command, as in `A=1 make`. Elsewhere it counts
// as an argument, so that the error can name it.
func accepts(m *module.Module, key string) bool {
	return m == nil || m.IsFunction() || !m.FreeForm && len(m.Positional) == 0 || m.Param(key) != nil
}

// isCommandLine reports whether words[i] looks like KEY=VALUE but is really the command, as in `A=1
// make`. Salt would take it for a keyword, and then fail because the command is missing.
func isCommandLine(m *module.Module, words []string, i int) bool {
	if i > 0 || !m.IsFunction() || len(m.Positional) == 0 || m.Positional[0] != "cmd" {
		return false
	}
	key, text, _ := strings.Cut(words[0], "=")
	givesCommand := func(word string) bool { return !keywordPattern().MatchString(word) || strings.HasPrefix(word, "cmd=") }
	return m.Param(key) == nil && strings.ContainsAny(text, " \t;") && !slices.ContainsFunc(words[1:], givesCommand)
}

// isKeyword reports whether KEY=TEXT is a named argument. As in Salt, text of several lines is not,
// unless the function declares a parameter with that name.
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
			if param.Escaped {
				return value.Escape(parsed)
			}
			return parsed
		}
		return text
	case m != nil && !m.IsFunction(): // Ansible's modules convert text themselves
		return text
	case param == nil:
		return Value(text)
	case param.Type == "str" || param.Type == "path" || param.Verbatim:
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
