package jinja

import (
	"cmp"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
)

// webFilters are Jinja's filters for HTML and URLs. Ansible never escapes
// automatically, so their results are ordinary strings: see isMarkup.
func webFilters() map[string]Filter {
	escape := converting(html.EscapeString)
	return map[string]Filter{
		"e": escape, "escape": escape, "forceescape": escape,
		"safe":      converting(func(s string) string { return s }),
		"striptags": converting(stripTags),
		"tojson":    NewFilter("indent=None", htmlSafeJSON),
		"urlencode": NewFilter("", urlencode),
		"xmlattr":   NewFilter("autospace=True", xmlAttributes).Accepting(NestedUndefined).Encoding(),
		"urlize":    overText("trim_url_limit=None, nofollow=False, target=None, rel=None, extra_schemes=None", urlize),
	}
}

func stripTags(s string) string {
	for _, marks := range [][2]string{{"<!--", "-->"}, {"<", ">"}} {
		var kept strings.Builder
		for {
			before, inside, _ := strings.Cut(s, marks[0])
			_, after, closed := strings.Cut(inside, marks[1])
			if !closed {
				break
			}
			kept.WriteString(before)
			s = after
		}
		s = kept.String() + s
	}
	return html.UnescapeString(strings.Join(strings.Fields(s), " "))
}

func htmlSafeJSON(c *Call, input any) (any, error) {
	style := value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", SortKeys: true, ASCII: true, MaxSize: MaxOutput}
	if c.Args[0] != nil {
		style.Multiline = true
		style.ItemSeparator = ","
		style.Indent = c.Text(0)
		if width, ok := index(c.Args[0]); ok {
			if width > maxNesting {
				return nil, fmt.Errorf("indent must be text or an integer up to %d", maxNesting)
			}
			style.Indent = strings.Repeat(" ", max(0, width))
		}
	}
	data, err := style.Append(nil, input)
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(string(data)), err
}

func urlencode(_ *Call, input any) (any, error) {
	pairs, ok := value.Items(input)
	if d, isDict := input.(*value.Dict); isDict {
		pairs = pairsOf(d)
	} else if !ok {
		return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(value.Str(input)), "+", "%20"), "%2F", "/"), nil
	}
	parts := make([]string, len(pairs))
	for i, element := range pairs {
		pair, err := Iterate(element)
		if err != nil || len(pair) != 2 {
			return nil, fmt.Errorf("item %d is not a pair of a name and a value", i)
		}
		parts[i] = url.QueryEscape(value.Str(pair[0])) + "=" + url.QueryEscape(value.Str(pair[1]))
	}
	return joinTexts(parts, "&")
}

func xmlAttributes(c *Call, input any) (any, error) {
	d, err := ToDict(input)
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	for name, v := range d.Fields() {
		if strings.ContainsAny(name, " \t\n\r\f\v/>=") {
			return nil, fmt.Errorf("Invalid character in attribute name: %s", value.Repr(name))
		}
		if v == nil || isMissing(v) {
			continue
		}
		text, err := str(v)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&out, ` %s="%s"`, html.EscapeString(name), html.EscapeString(text))
	}
	if c.Bool(0) {
		return out.String(), nil
	}
	return strings.TrimPrefix(out.String(), " "), nil
}

type linkPatterns struct{ word, parts, web, email *regexp.Regexp }

var links = sync.OnceValue(func() linkPatterns {
	return linkPatterns{
		word:  regexp.MustCompile(`\S+`),
		parts: regexp.MustCompile(`^((?:[(]|&lt;)*)(.*?)((?:[).,]|&gt;)*)$`),
		web: regexp.MustCompile(`(?i)^((https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})` +
			`|([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)` +
			`|https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]+\]))(:\d{1,5})?([/?#]\S*)?$`),
		email: regexp.MustCompile(`^(mailto:)?[^\s:]+@\w[\w.-]*\.\w+$`),
	}
})

func urlize(c *Call, s string) (any, error) {
	attributes := linkAttributes(c)
	schemes, _ := value.Items(c.Args[4])
	size := 0
	linked := links().word.ReplaceAllStringFunc(html.EscapeString(s), func(word string) string {
		if size > MaxOutput {
			return ""
		}
		parts := links().parts.FindStringSubmatch(word)
		head, text, tail := parts[1], parts[2], parts[3]
		if strings.Count(text, "(") > strings.Count(text, ")") && strings.HasPrefix(tail, ")") {
			text, tail = text+")", tail[1:]
		}
		switch address := strings.TrimPrefix(text, "mailto:"); {
		case links().web.MatchString(text):
			text = webLink(text, attributes, c.Args[0])
		case links().email.MatchString(text):
			text = `<a href="mailto:` + address + `">` + address + "</a>"
		default:
			for _, scheme := range schemes {
				if rest, ok := strings.CutPrefix(text, value.Str(scheme)); ok && rest != "" {
					text = `<a href="` + text + `"` + attributes + ">" + text + "</a>"
					break
				}
			}
		}
		size += len(text)
		return head + text + tail
	})
	if size > MaxOutput {
		return nil, ErrTooLong
	}
	return linked, nil
}

func linkAttributes(c *Call) string {
	relations := "noopener"
	if c.Bool(1) {
		relations = "nofollow noopener"
	}
	if c.Bool(3) {
		relations += " " + c.Text(3)
	}
	attributes := ` rel="` + html.EscapeString(strings.Join(slices.Compact(slices.Sorted(strings.FieldsSeq(relations))), " ")) + `"`
	if c.Bool(2) {
		attributes += ` target="` + html.EscapeString(c.Text(2)) + `"`
	}
	return attributes
}

func webLink(text, attributes string, limit any) string {
	target := text
	if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
		target = "https://" + text
	}
	if most, ok := index(limit); ok && firstRunes(text, most) != text {
		text = firstRunes(text, most) + "..."
	}
	return `<a href="` + target + `"` + attributes + ">" + text + "</a>"
}

func lipsum(c *Call) (any, error) {
	count, countErr := c.Int(0)
	least, most, err := c.ints(2, 3)
	if err := cmp.Or(countErr, err); err != nil {
		return nil, err
	}
	if count < 0 || least < 1 || most <= least || count > MaxItems/most {
		return nil, fmt.Errorf("min must be above 0 and below max, and there can be at most %d words", MaxItems)
	}
	vocabulary := strings.Fields("lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor ut labore et magna aliqua")
	paragraphs := make([]string, count)
	for i := range paragraphs {
		words := make([]string, least+rand.N(most-least))
		for j := range words {
			words[j] = vocabulary[rand.N(len(vocabulary))]
		}
		paragraphs[i] = capitalize(strings.Join(words, " ")) + "."
	}
	if c.Bool(1) && count > 0 {
		return "<p>" + strings.Join(paragraphs, "</p>\n<p>") + "</p>", nil
	}
	return strings.Join(paragraphs, "\n\n"), nil
}
