package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/passwd"
)

// assign converts the text of a setting and stores it.
func (l *loader) assign(s Setting, from source) error {
	if from.text == "" {
		return nil
	}
	var err error
	switch field := s.in(l.cfg).(type) {
	case *bool:
		*field, err = l.toBool(s, from)
	case *int:
		*field, err = toCount(from.text)
	case *float64:
		*field, err = strconv.ParseFloat(from.text, 64)
	case *time.Duration:
		var seconds int
		seconds, err = toCount(from.text)
		*field = time.Duration(seconds) * time.Second
	case *string:
		*field, err = l.toText(s, from)
	case *[]string:
		*field = l.toList(s, from)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", from.label, err)
	}
	return nil
}

// toBool reads an invalid boolean as false, as Ansible does, and warns. If false would switch a
// protection off, the invalid value is an error instead.
func (l *loader) toBool(s Setting, from source) (bool, error) {
	truth, err := value.ToBool(strings.TrimSpace(from.text))
	if err == nil {
		return truth, nil
	}
	word, _, _ := strings.Cut(from.text, "#")
	meant, err := value.ToBool(strings.TrimSpace(word))
	protects := s.Name == "HOST_KEY_CHECKING" || s.Name == "DEFAULT_NO_LOG"
	if protects && (meant || err != nil) {
		return false, fmt.Errorf("expected true or false, not %q%s", from.text, commentHint(from.text))
	}
	l.warnf("%s: %q is neither true nor false, and counts as false%s", from.label, from.text, commentHint(from.text))
	return false, nil
}

func toCount(text string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(text), ".0"), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("expected a whole number, not %q%s", text, commentHint(text))
	}
	return int(n), nil
}

func commentHint(text string) string {
	if strings.Contains(text, "#") {
		return ` (a comment after a value starts with ";")`
	}
	return ""
}

func (l *loader) toText(s Setting, from source) (string, error) {
	text := from.text
	switch {
	case s.kind == "path":
		return l.resolvePath(text, from.dir), nil
	case s.kind == "plugin":
		text = pluginName(text)
	case s.Name == "TRANSFORM_INVALID_GROUP_CHARS":
		text = groupNamePolicy(text)
	}
	if s.Support == Works && s.Choices != nil && !slices.Contains(s.Choices, text) {
		return "", fmt.Errorf("%q is not supported: use one of %s%s", from.text, strings.Join(s.Choices, ", "), commentHint(text))
	}
	return text, nil
}

// pluginName drops a plugin's collection. It maps Mitogen's and Paramiko's plugins to ours, since they
// give the same results.
func pluginName(name string) string {
	for _, prefix := range []string{"ansible.builtin.", "ansible.legacy.", "ansible.posix.", "community.general.", "mitogen_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	if name == "smart" || name == "paramiko" || name == "paramiko_ssh" {
		return "ssh"
	}
	return name
}

// groupNamePolicy accepts the booleans that older files use for this setting.
func groupNamePolicy(text string) string {
	switch replace, err := value.ToBool(text); {
	case err != nil:
		return text
	case replace:
		return "always"
	}
	return "never"
}

func (l *loader) toList(s Setting, from source) []string {
	items := splitList(from.text)
	if s.kind == "pathspec" {
		items = strings.Split(from.text, ":")
	}
	if s.kind == "pathspec" || s.kind == "pathlist" {
		for i, item := range items {
			items[i] = l.resolvePath(strings.TrimSpace(item), from.dir)
		}
	}
	return items
}

// resolvePath expands ~, variables and {{CWD}}, and makes path absolute.
func (l *loader) resolvePath(path, dir string) string {
	path = l.expandVariables(strings.ReplaceAll(path, "{{CWD}}", l.workDir))
	path = passwd.ExpandHomeIn(path, l.lookupEnv)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// expandVariables replaces $NAME and ${NAME}. Unlike os.Expand it leaves one
// that is not set as written, so that "$TYPO/roles" does not become "/roles".
func (l *loader) expandVariables(path string) string {
	parts := strings.Split(path, "$")
	for i := 1; i < len(parts); i++ {
		rest := strings.TrimLeftFunc(parts[i], isNameChar)
		name := strings.TrimSuffix(parts[i], rest)
		if inner, after, closed := strings.Cut(parts[i], "}"); closed && strings.HasPrefix(inner, "{") {
			name, rest = inner[1:], after
		}
		if text := l.getenv(name); text != "" {
			parts[i] = text + rest
		} else {
			parts[i] = "$" + parts[i]
		}
	}
	return strings.Join(parts, "")
}

func isNameChar(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// lookupEnv treats an empty variable as unset.
func (l *loader) lookupEnv(name string) (string, bool) {
	text := l.getenv(name)
	return text, text != ""
}
