package words

import (
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// RawParams is the key under which ParseArgs keeps words that are not key=value.
const RawParams = "_raw_params"

// ParseArgs reads Ansible's key=value task arguments. It runs before
// templating, so no variable can add an argument. With freeForm, text is a
// command line, and only the options of the command modules are keys.
func ParseArgs(text string, freeForm bool, at value.Position) (*value.Dict, error) {
	found, err := (&scanner{text: text}).words()
	if err != nil && freeForm {
		found, err = (&scanner{text: text, script: true, unclosed: map[string]bool{}}).words()
	}
	if err != nil {
		return nil, at.Errorf("%w", err)
	}
	args := value.NewDict(0)
	var raw []byte
	for _, w := range found {
		key, text, isPair := cutPair(w.text)
		switch {
		case isPair && (!freeForm || isCommandOption(key)):
			args.SetAt(value.Authored(strings.TrimSpace(key), at), value.Authored(Unquote(strings.TrimSpace(text)), at), at)
			continue
		case isPair:
			text = w.text
		}
		if len(raw) > 0 && raw[len(raw)-1] != '\n' {
			raw = append(raw, ' ')
		}
		raw = append(append(raw, text...), w.padding...)
	}
	// White space alone is no argument when it only leads up to key=value.
	if len(raw) > 0 && (args.Len() == 0 || strings.TrimSpace(string(raw)) != "") {
		args.SetAt(RawParams, value.Authored(string(raw), at), at)
	}
	return args, nil
}

// cutPair cuts a word at its first bare "=". If there is none, rest is the word.
func cutPair(text string) (key, rest string, isPair bool) {
	if !strings.Contains(text, "=") {
		return "", text, false
	}
	decoded := decodeEscapes(text)
	var (
		blocks     scanner
		depths     [len(jinjaBlocks)]int
		insideOnly bool
	)
	for i := 0; i < len(decoded); i++ {
		switch {
		case blocks.trackBlock(decoded[i:], &depths):
			i++
		case decoded[i] != '=' || i == 0 || decoded[i-1] == '\\':
		case depths == [len(jinjaBlocks)]int{}:
			return decoded[:i], decoded[i+1:], true
		default:
			insideOnly = true
		}
	}
	if insideOnly {
		return "", text, false
	}
	return "", strings.ReplaceAll(decoded, `\=`, "="), false
}

func isCommandOption(key string) bool {
	switch key {
	case "creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends":
		return true
	}
	return false
}

// Unquote drops one pair of quotes around text, as Ansible does. It reads no escapes.
func Unquote(text string) string {
	last := len(text) - 1
	if last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') && text[last-1] != '\\' {
		return text[1:last]
	}
	return text
}

// decodeEscapes applies Python's string escapes. Octal ones are left alone, as
// Ansible leaves them, so that \1 reaches a regular expression.
func decodeEscapes(text string) string {
	var out strings.Builder
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			return out.String() + text
		}
		out.WriteString(text[:i])
		next := text[i+1]
		r, _, tail, err := strconv.UnquoteChar(text[i:], next)
		if err != nil || '0' <= next && next <= '7' {
			r, tail = '\\', text[i+1:]
		}
		out.WriteRune(r)
		text = tail
	}
}
