package inventory

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
)

// parseLiteral reads a value in an INI file: a Python literal if it is one, and
// otherwise text. Tuples and sets become lists. Each string goes through text.
func parseLiteral(source string, text func(string) any) any {
	if strings.Count(source, ".") > 1 && !strings.ContainsAny(source, `,'"[({#`) {
		return text(source) // an address, as on most lines of a large inventory
	}
	p := literalParser{rest: source, text: text}
	items, hasComma, ok := p.items("")
	switch {
	case !ok || len(items) == 0:
		return text(source)
	case hasComma:
		return value.NewList(items...)
	}
	return items[0]
}

type literalParser struct {
	rest  string
	depth int
	text  func(string) any
}

func (p *literalParser) skipSpace() {
	p.rest = strings.TrimLeft(p.rest, " \t")
	if strings.HasPrefix(p.rest, "#") {
		p.rest = ""
	}
}

// accept takes token if it is next. The empty token is the end of the text.
func (p *literalParser) accept(token string) (found bool) {
	p.skipSpace()
	if token == "" {
		return p.rest == ""
	}
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *literalParser) items(closer string) (items []any, hasComma, ok bool) {
	for !p.accept(closer) {
		item, ok := p.value()
		if !ok {
			return nil, false, false
		}
		items = append(items, item)
		if !p.accept(",") {
			return items, hasComma, p.accept(closer)
		}
		hasComma = true
	}
	return items, hasComma, true
}

func (p *literalParser) value() (any, bool) {
	p.depth++
	if p.depth > value.MaxDepth {
		return nil, false
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept("["):
		items, _, ok := p.items("]")
		return value.NewList(items...), ok
	case p.accept("("):
		items, hasComma, ok := p.items(")")
		if len(items) == 1 && !hasComma {
			return items[0], ok
		}
		return value.NewList(items...), ok
	case p.accept("{"):
		return p.dictOrSet()
	case p.accept("True"):
		return true, true
	case p.accept("False"):
		return false, true
	case p.accept("None"):
		return nil, true
	case p.accept("set()"):
		return value.NewList(), true
	case p.accept("-"):
		return p.number("-")
	case p.accept("+") || p.quoteOffset() < 0:
		return p.number("")
	}
	return p.adjacentStrings()
}

func (p *literalParser) dictOrSet() (any, bool) {
	dict, isSet := value.NewDict(0), false
	for first := true; !p.accept("}"); first = false {
		key, ok := p.value()
		if template, isTemplate := key.(*value.Template); isTemplate {
			key = template.Text
		}
		if _, hashable := value.HashKey(key); !ok || !hashable {
			return nil, false
		}
		hasValue := p.accept(":")
		if first {
			isSet = !hasValue
		}
		var v any
		if hasValue {
			v, ok = p.value()
		}
		if !ok || hasValue == isSet || !p.accept(",") && !strings.HasPrefix(p.rest, "}") {
			return nil, false
		}
		dict.Set(key, v)
	}
	if isSet {
		return value.NewList(dict.Keys()...), true
	}
	return dict, true
}

var numberSyntax = sync.OnceValue(func() *regexp.Regexp {
	const digits = `\d(?:_?\d)*`
	return regexp.MustCompile(`(?i)^(?:0[xob][\da-f_]+|(?:` + digits + `(?:\.(?:` + digits + `)?)?|\.` + digits + `)(?:e[-+]?` + digits + `)?)`)
})

func (p *literalParser) number(sign string) (any, bool) {
	p.skipSpace()
	if p.rest == "" || p.rest[0] != '.' && (p.rest[0] < '0' || p.rest[0] > '9') {
		return nil, false
	}
	const tooLongForInt64 = 21
	if n, err := strconv.ParseInt(sign+p.rest[:min(len(p.rest), tooLongForInt64)], 10, 64); err == nil && p.rest[0] != '0' {
		p.rest = ""
		return n, true
	}
	token := numberSyntax().FindString(p.rest)
	p.rest = p.rest[len(token):]
	hasBase := strings.ContainsAny(token, "xXoObB")
	switch {
	case token == "" || len(token) > value.MaxIntDigits:
		return nil, false
	case !hasBase && strings.ContainsAny(token, ".eE"):
		f, err := strconv.ParseFloat(sign+strings.ReplaceAll(token, "_", ""), 64)
		return f, err == nil || errors.Is(err, strconv.ErrRange)
	case !hasBase && token[0] == '0':
		return int64(0), strings.Trim(token, "0_") == "" // 0644 is no number in Python 3
	}
	n, ok := new(big.Int).SetString(sign+token, 0)
	if !ok {
		return nil, false
	}
	return value.Int(n), true
}

// quoteOffset returns the length of the prefix of the string that is next, or
// -1 if none is.
func (p *literalParser) quoteOffset() int {
	i := strings.IndexAny(p.rest[:min(3, len(p.rest))], `"'`)
	if i < 0 {
		return -1
	}
	switch strings.ToLower(p.rest[:i]) {
	case "", "r", "u", "b", "br", "rb":
		return i
	}
	return -1
}

func (p *literalParser) adjacentStrings() (any, bool) {
	var out strings.Builder
	for i := p.quoteOffset(); i >= 0; i = p.quoteOffset() {
		raw := strings.ContainsAny(p.rest[:i], "rR")
		quote := p.rest[i : i+1]
		if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.rest[i:], triple) {
			quote = triple
		}
		for p.rest = p.rest[i+len(quote):]; !strings.HasPrefix(p.rest, quote); {
			if !p.character(&out, raw) {
				return nil, false
			}
		}
		p.rest = p.rest[len(quote):]
		p.skipSpace()
	}
	return p.text(out.String()), true
}

// character moves one byte or escape sequence of a string to out.
func (p *literalParser) character(out *strings.Builder, raw bool) bool {
	size := 1
	switch rest := p.rest; {
	case rest == "" || rest == `\`:
		return false
	case rest[0] != '\\':
		out.WriteByte(rest[0])
	case raw || !strings.ContainsAny(rest[1:2], `abfnrtvxuU\'"01234567`):
		size = 2
		out.WriteString(rest[:2])
	case '0' <= rest[1] && rest[1] <= '7':
		var code rune
		for ; size < min(4, len(rest)) && '0' <= rest[size] && rest[size] <= '7'; size++ {
			code = code*8 + rune(rest[size]-'0')
		}
		out.WriteRune(code)
	default:
		r, _, tail, err := strconv.UnquoteChar(rest, rest[1])
		if err != nil {
			return false
		}
		size = len(rest) - len(tail)
		out.WriteRune(r)
	}
	p.rest = p.rest[size:]
	return true
}
