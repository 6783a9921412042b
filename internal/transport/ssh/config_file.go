package ssh

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/textfile"
)

// configFile is a parsed ssh_config. kevinburke/ssh_config would send a host to
// the wrong server: its "web?" matches "web", and it reads Match as Host.
type configFile struct {
	lines []directive
	// exposed is set if someone else can write to the file.
	exposed bool
	err     error
}

// directive is a line of ssh_config, or the argument of -o.
type directive struct {
	keyword   string // in lower case
	arguments []string
}

func parseDirective(line string) (directive, error) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	keyword, rest := strings.ToLower(line[:end]), strings.TrimPrefix(strings.TrimSpace(line[end:]), "=")
	arguments, closed := splitArguments(rest)
	if !closed || len(arguments) == 0 {
		return directive{}, needsSystem("the SSH option %s has the value %q", keyword, rest)
	}
	return directive{keyword, arguments}, nil
}

// splitArguments splits as OpenSSH does, up to a word that begins with #. Unlike in a shell, a
// backslash is itself unless a quote, a backslash or a space follows, so CORP\alice is one name.
func splitArguments(text string) (arguments []string, quotesClosed bool) {
	for {
		text = strings.TrimLeft(text, " \t")
		if text == "" || text[0] == '#' {
			return arguments, true
		}
		var argument string
		argument, text, quotesClosed = cutArgument(text)
		if !quotesClosed {
			return nil, false
		}
		arguments = append(arguments, argument)
	}
}

func cutArgument(text string) (argument, rest string, quotesClosed bool) {
	var word []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c, next := text[i], text[i+1:min(i+2, len(text))]; {
		case c == '\\' && (strings.ContainsAny(next, `'"\`) || next == " " && quote == 0):
			word = append(word, next...)
			i++
		case quote == 0 && (c == ' ' || c == '\t'):
			return string(word), text[i:], true
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		default:
			word = append(word, c)
		}
	}
	return string(word), "", quote == 0
}

func readConfigFile(path string) *configFile {
	data, err := os.ReadFile(path)
	if errors.Is(err, syscall.EISDIR) { // a wildcard in Include may match a folder
		return &configFile{}
	}
	if err != nil {
		return &configFile{err: err}
	}
	file := &configFile{exposed: othersCanWrite(path)}
	number := 0
	for text := range strings.Lines(textfile.Decode(data)) {
		number++
		if text = strings.TrimSpace(text); text == "" || text[0] == '#' {
			continue
		}
		line, err := parseDirective(text)
		if err != nil {
			return &configFile{err: fmt.Errorf("%s:%d: %w", path, number, err)}
		}
		file.lines = append(file.lines, line)
	}
	return file
}

func othersCanWrite(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return true
	}
	owner := int(info.Sys().(*syscall.Stat_t).Uid)
	return info.Mode().IsRegular() && info.Mode()&0o022 != 0 || owner != 0 && owner != os.Getuid()
}
