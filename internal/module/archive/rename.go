package archive

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// rename is one of sed's s commands.
type rename struct {
	pattern     *regexp.Regexp
	replacement string
	everywhere  bool
	// scope has r if it applies to names, s for the targets of symbolic links, and h for those of hard links.
	scope string
}

func (s *selection) readRenames(script string) error {
	scope := "rsh"
	for script != "" {
		if rest, found := strings.CutPrefix(script, "flags="); found {
			scope, script, _ = strings.Cut(rest, ";")
			scope = applyScopeFlags("", scope)
			continue
		}
		var parts []string
		if len(script) > 1 && script[0] == 's' {
			delimiter := script[1:2]
			parts = strings.SplitN(strings.ReplaceAll(script[2:], `\`+delimiter, "\x00"), delimiter, 3)
			for i := range min(len(parts), 2) {
				parts[i] = strings.ReplaceAll(parts[i], "\x00", delimiter)
			}
			if len(parts) == 3 {
				parts[2] = strings.ReplaceAll(parts[2], "\x00", `\`+delimiter)
			}
		}
		if len(parts) != 3 {
			return fmt.Errorf("%q is not of the form s/OLD/NEW/", script)
		}
		var flags string
		flags, script, _ = strings.Cut(parts[2], ";")
		if strings.Trim(flags, "gixrRsShH") != "" {
			return fmt.Errorf("of the flags %q, only g, i, x, r, s and h are supported", flags)
		}
		if !strings.Contains(flags, "x") { // in basic expressions, a backslash makes these special rather than plain
			parts[0] = regexp.MustCompile(`\\.|[(){}+?|]`).ReplaceAllStringFunc(parts[0], func(token string) string {
				if len(token) == 1 {
					return `\` + token
				} else if strings.ContainsAny(token[1:], "(){}+?|") {
					return token[1:]
				}
				return token
			})
		}
		if strings.Contains(flags, "i") {
			parts[0] = "(?i)" + parts[0]
		}
		pattern, err := regexp.Compile(parts[0])
		if err != nil {
			return err
		}
		replacement := strings.NewReplacer("$", "$$", `\&`, "&", "&", "${0}").Replace(parts[1])
		replacement = regexp.MustCompile(`\\(\d)`).ReplaceAllString(replacement, "$${$1}")
		s.renames = append(s.renames, rename{pattern, replacement, strings.Contains(flags, "g"), applyScopeFlags(scope, flags)})
	}
	return nil
}

func (r rename) apply(name string) string {
	if r.everywhere {
		return r.pattern.ReplaceAllString(name, r.replacement)
	}
	at := r.pattern.FindStringSubmatchIndex(name)
	if at == nil {
		return name
	}
	return name[:at[0]] + string(r.pattern.ExpandString(nil, r.replacement, name, at)) + name[at[1]:]
}

// applyScopeFlags applies flags to a scope: a small letter adds itself, and a capital takes that away.
func applyScopeFlags(scope, flags string) string {
	for _, flag := range flags {
		if unicode.IsUpper(flag) {
			scope = strings.ReplaceAll(scope, string(unicode.ToLower(flag)), "")
		} else {
			scope += string(flag)
		}
	}
	return scope
}

// The kinds of name that a rename can apply to.
const (
	entryName      = "r"
	symlinkTarget  = "s"
	hardLinkTarget = "h"
)

func (s *selection) renamed(name, kind string) string {
	for _, r := range s.renames {
		if strings.Contains(r.scope, kind) {
			name = r.apply(name)
		}
	}
	return name
}
