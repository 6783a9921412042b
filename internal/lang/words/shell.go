// Package words splits and joins command lines: a POSIX shell's words, and
// Ansible's key=value task arguments.
package words

import (
	"errors"
	"strings"
)

// Split is Python's shlex.split: it honours quotes and backslashes, and
// expands nothing.
func Split(text string) ([]string, error) {
	var (
		argv   []string
		word   []byte
		inWord bool
		quote  byte
	)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote != '\'':
			i++
			if i == len(text) {
				return nil, errors.New("No escaped character: the text ends in a backslash")
			}
			if quote != 0 && text[i] != quote && text[i] != '\\' {
				word = append(word, '\\')
			}
			word = append(word, text[i])
			inWord = true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '\'' || c == '"':
			quote, inWord = c, true
		case c != ' ' && c != '\t' && c != '\r' && c != '\n':
			word = append(word, c)
			inWord = true
		case inWord:
			argv = append(argv, string(word))
			word = word[:0]
			inWord = false
		}
	}
	if quote != 0 {
		return nil, errors.New("No closing quotation: a " + string(quote) + " is left open")
	}
	if inWord {
		argv = append(argv, string(word))
	}
	return argv, nil
}

// Quote is Python's shlex.quote: it returns text as one word of a shell command.
func Quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, needsQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}

func needsQuotes(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("_@%+=:,./-", r)
	return !plain
}

// Join returns a command line that Split, or a shell, turns back into argv.
func Join(argv []string) string {
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		quoted[i] = Quote(arg)
	}
	return strings.Join(quoted, " ")
}
