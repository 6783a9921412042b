package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/yaml"
)

// explanation is an error that we worded, and so know to quote no value.
type explanation struct{ error }

func (e *explanation) Unwrap() error { return e.error }

func explained(format string, args ...any) error { return &explanation{fmt.Errorf(format, args...)} }

func byGrains(what string) error {
	return explained("%s, which a host can forge to read another's secrets; "+
		"choose by id or nodegroup, or allow it with `pillar_by_grains: true` in the server's configuration, or without a server, --pillar-by-grains", what)
}

var (
	quoted = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	// stringLiteral also takes in the bracket before a subscript, which is a name.
	stringLiteral = regexp.MustCompile(`(?:\w\[|\]\[)?(?:` + quoted.String() + `)`)
	word          = regexp.MustCompile(`\w+`)
	// yamlName matches a tag, alias or anchor: what a password without quotes may be taken for.
	yamlName = regexp.MustCompile(`[!*&]\S+|` + quoted.String())

	harmlessWords = strings.Fields(`str int float bool list dict tuple NoneType
		if elif else endif for in endfor endset endmacro endfilter endcall endwith endblock endraw`)
)

// templateError names the file and line, and hides all that Jinja's reason
// quotes, but for names that the tag itself uses.
func (r *rendering) templateError(err error) error {
	at, tag, reason := jinja.Locate(err)
	at.File = cmp.Or(at.File, r.file.path)
	if cause := context.Cause(r.host.ctx); cause != nil {
		return at.Errorf("%w", cause)
	}
	if ours, ok := errors.AsType[*explanation](reason); ok {
		return at.Errorf("%w", ours)
	}
	code := stringLiteral.ReplaceAllStringFunc(tag, func(literal string) string {
		if quoted.FindStringIndex(literal)[0] > 0 {
			return literal
		}
		return " "
	})
	return at.Errorf("%s", hideQuoted(quoted, reason.Error(), word.FindAllString(code, -1)))
}

func hideQuoted(pattern *regexp.Regexp, message string, names []string) string {
	return pattern.ReplaceAllStringFunc(message, func(piece string) string {
		const longestOperator = len("'}}'")
		words := word.FindAllString(piece, -1)
		if len(words) == 0 && len(piece) > longestOperator || slices.ContainsFunc(words, func(w string) bool {
			return !slices.Contains(names, w) && !slices.Contains(harmlessWords, w)
		}) {
			return "(hidden)"
		}
		return piece
	})
}

func yamlError(err error) error {
	if mistake, ok := errors.AsType[*yaml.Error](err); ok {
		if strings.HasPrefix(mistake.Reason, "!vault cannot") { // it quotes nothing
			return mistake
		}
		return &yaml.Error{At: mistake.At, Reason: hideQuoted(yamlName, mistake.Reason, nil), Hint: mistake.Hint}
	}
	return err
}
