package filter

import (
	"fmt"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

// maxCommentRepeat bounds prefix_count and postfix_count.
const maxCommentRepeat = 10000

func textFilters() filters {
	return filters{
		"quote": jinja.NewFilter("", quote),
		"split": OnText("sep=None, maxsplit=-1", func(c *jinja.Call, text string) (any, error) {
			return c.Method(text, "split", c.Args, nil)
		}),
		"comment": OnText("style='plain', *, decoration=None, beginning=None, end=None, newline=None, "+
			"prefix=None, postfix=None, prefix_count=1, postfix_count=1", comment),
	}
}

func quote(_ *jinja.Call, input any) (any, error) {
	if input == nil {
		input = ""
	}
	return words.Quote(anyText(input)), nil
}

type commentStyle struct{ beginning, decoration, end string }

var commentStyles = map[string]commentStyle{
	"plain":  {decoration: "# "},
	"erlang": {decoration: "% "},
	"c":      {decoration: "// "},
	"cblock": {"/*", " * ", " */"},
	"xml":    {"<!--", " - ", "-->"},
}

func comment(c *jinja.Call, text string) (any, error) {
	style, known := commentStyles[c.Text(0)]
	if !known {
		return nil, fmt.Errorf("Invalid style '%s': use plain, c, cblock, erlang or xml", c.Text(0))
	}
	before, err := commentCount(c.Args[7])
	if err != nil {
		return nil, err
	}
	after, err := commentCount(c.Args[8])
	if err != nil {
		return nil, err
	}
	decoration, newline := OptionalText(c, 1, style.decoration), OptionalText(c, 4, "\n")
	bare := strings.TrimRight(decoration, " \t\r\n")

	decorated := strings.Count(text, newline)*len(decoration) +
		before*len(OptionalText(c, 5, bare)+newline) + after*len(OptionalText(c, 6, bare)+newline)
	if decorated > jinja.MaxOutput {
		return nil, jinja.ErrTooLong
	}

	var out strings.Builder
	if beginning := OptionalText(c, 2, style.beginning); beginning != "" {
		out.WriteString(beginning + newline)
	}
	if prefix := OptionalText(c, 5, bare); prefix == newline {
		out.WriteString(strings.Repeat(newline, before))
	} else if prefix != "" {
		out.WriteString(strings.Repeat(prefix+newline, before))
	}
	body := decoration + strings.ReplaceAll(text, newline, newline+decoration)
	out.WriteString(strings.ReplaceAll(body, decoration+newline, bare+newline))
	out.WriteString(strings.Repeat(newline+OptionalText(c, 6, bare), after))
	if end := OptionalText(c, 3, style.end); end != "" {
		out.WriteString(newline + end)
	}
	return out.String(), nil
}

func commentCount(v any) (int, error) {
	n, err := value.ToInt(v)
	if err != nil || n > maxCommentRepeat {
		return 0, fmt.Errorf("prefix_count and postfix_count must be integers up to %d", maxCommentRepeat)
	}
	return int(max(n, 0)), nil
}
