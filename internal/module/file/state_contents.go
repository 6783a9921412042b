package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type contentsArgs struct {
	Contents   any    `arg:"contents" doc:"The content, as text or a list of lines."`
	Pillar     any    `arg:"contents_pillar" doc:"The key of the pillar that has the content, or a list of keys."`
	Grains     any    `arg:"contents_grains" doc:"The same, for grains."`
	Delimiter  string `arg:"contents_delimiter" default:":" doc:"What separates the levels of such a key."`
	Newline    bool   `arg:"contents_newline" default:"true" doc:"End the content with a newline."`
	AllowEmpty bool   `arg:"allow_empty" default:"true" doc:"Accept content that is empty."`
	encodingArgs
}

// count is the number of ways in which content is given.
func (a *contentsArgs) count() (n int) {
	for _, given := range []any{a.Contents, a.Pillar, a.Grains} {
		if given != nil {
			n++
		}
	}
	return n
}

// gather returns the content as data. None leaves a file's content alone.
func (a *contentsArgs) gather(ctx context.Context, call *module.Call) (contents any, err error) {
	contents, origin := a.Contents, "'contents'"
	switch {
	case a.Pillar != nil:
		origin = "contents_pillar " + value.Str(a.Pillar)
		contents, err = fromPillar(ctx, call, a.Pillar, a.Delimiter)
	case a.Grains != nil:
		origin = "contents_grains " + value.Str(a.Grains)
		contents, err = lookUp("Grain", call.Agent.Grains(), a.Grains, a.Delimiter)
	case contents == nil:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !a.AllowEmpty && !value.Truthy(contents) {
		return nil, fmt.Errorf("%s value would result in empty contents. Set allow_empty to True to allow the managed file to be empty.", origin)
	}
	if lines, isList := value.Items(contents); isList && len(lines) == 0 {
		return nil, fmt.Errorf("%s is an empty list, so the SLS is likely malformed. To empty the file, give '' instead", origin)
	}
	return contents, nil
}

// join makes text of the content. Unless it is binary, its lines end in LF.
func (a *contentsArgs) join(contents any) (text string, isBinary bool) {
	if data, isBytes := contents.(value.Bytes); isBytes {
		contents = string(data)
	}
	if data, isString := contents.(string); isString && !isText(data) {
		return data, true
	}
	var lines strings.Builder
	for _, part := range value.AsList(contents) {
		for line := range value.Lines(value.Str(part)) {
			lines.WriteString(line + "\n")
		}
	}
	if !a.Newline {
		return strings.TrimRight(lines.String(), "\n"), false
	}
	return lines.String(), false
}

func fromPillar(ctx context.Context, call *module.Call, keys any, delimiter string) (any, error) {
	pillar, err := call.Agent.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	return lookUp("Pillar", pillar, keys, delimiter)
}

// lookUp returns the value of one key, or those of a list of keys as lines.
func lookUp(what string, data *value.Dict, keys any, delimiter string) (any, error) {
	var texts []string
	for _, key := range value.AsList(keys) {
		found, exists := nested.Get(data, value.Str(key), delimiter)
		if !exists {
			return nil, fmt.Errorf("%s %s does not exist", what, value.Str(key))
		}
		if _, isList := value.Items(keys); !isList {
			return found, nil
		}
		texts = append(texts, value.Str(found))
	}
	return strings.Join(texts, "\n"), nil
}

type encodingArgs struct {
	Encoding string `arg:"encoding" doc:"The encoding to write, by Python's name; UTF-8 by default."`
	Errors   string `arg:"encoding_errors" default:"strict" choices:"strict,ignore,replace,xmlcharrefreplace,backslashreplace" doc:"What to do with a character that it lacks."`
}

func (a *encodingArgs) encode(text string) (string, error) {
	if a.Encoding == "" {
		return text, nil
	}
	encoding, err := charset.Find(a.Encoding)
	if err != nil {
		return "", err
	}
	isASCII := strings.HasSuffix(strings.ToLower(a.Encoding), "ascii")
	var fitting strings.Builder
	for _, r := range text {
		if r < 0x80 {
			fitting.WriteRune(r)
			continue
		}
		spelled := string(r)
		if _, err := encoding.NewEncoder().String(spelled); err != nil || isASCII {
			spelled, err = a.substitute(r)
			if err != nil {
				return "", err
			}
		}
		fitting.WriteString(spelled)
	}
	return encoding.NewEncoder().String(fitting.String())
}

func (a *encodingArgs) substitute(r rune) (string, error) {
	switch {
	case a.Errors == "strict":
		return "", errors.New("the content has a character that " + a.Encoding + " lacks: choose another encoding, or set encoding_errors")
	case a.Errors == "ignore":
		return "", nil
	case a.Errors == "replace":
		return "?", nil
	case a.Errors == "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", r), nil
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r), nil
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r), nil
	}
	return fmt.Sprintf(`\U%08x`, r), nil
}
