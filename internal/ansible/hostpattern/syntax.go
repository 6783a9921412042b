package hostpattern

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/inventory"
)

var (
	termSyntax      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[^\s:\[\]]|\[[^\]]*\])+`) })
	subscriptSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+)\[(?:(-?\d{1,9})|(\d{1,9})([:-])(\d{0,9}))\]$`) })
	rangeSyntax     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[[:alnum:]]*:[[:alnum:]]+(:\d+)?\]`) })
)

// split cuts a pattern into terms: at commas if it has any, and otherwise at
// spaces and at colons that are not part of an address or in brackets.
func split(pattern string) []string {
	pattern = strings.TrimSpace(pattern)
	switch {
	case strings.Contains(pattern, ","):
		return trimmed(strings.Split(pattern, ","))
	case inventory.IsAddress(pattern):
		return []string{pattern}
	}
	return trimmed(termSyntax().FindAllString(pattern, -1))
}

func trimmed(texts []string) (terms []string) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" {
			terms = append(terms, text)
		}
	}
	return terms
}

// subscript is [first] or [first:last], where last is included.
type subscript struct {
	first, last     int
	isSlice, dashed bool
}

const toTheEnd = 1 << 30

func cutSubscript(expression string) (base string, s *subscript) {
	if expression[0] == '~' || !strings.HasSuffix(expression, "]") {
		return expression, nil
	}
	parts := subscriptSyntax().FindStringSubmatch(expression)
	if parts == nil {
		return expression, nil
	}
	// The syntax admits only numbers that fit, or none.
	first, _ := strconv.Atoi(parts[2] + parts[3])
	last, err := strconv.Atoi(parts[5])
	if err != nil {
		last = toTheEnd
	}
	return parts[1], &subscript{first: first, last: last, isSlice: parts[4] != "", dashed: parts[4] == "-"}
}

func (s *subscript) apply(hosts []*inventory.Host) (picked []*inventory.Host, inRange bool) {
	if s.isSlice {
		end := min(s.last+1, len(hosts))
		return hosts[min(s.first, end):end], true
	}
	i := s.first
	if i < 0 {
		i += len(hosts)
	}
	if i < 0 || i >= len(hosts) {
		return nil, false
	}
	return hosts[i : i+1], true
}

func hasRange(pattern string) bool {
	return pattern[0] != '~' && strings.Contains(pattern, "[") && rangeSyntax().MatchString(pattern)
}

// looksLikeSalt spots the words of Salt's compound targets. Ansible would skip
// the "not" of "not db1" and run on db1 alone.
func looksLikeSalt(term string) bool {
	for word := range strings.FieldsSeq(term) {
		word = strings.TrimLeft(word, "(")
		if word == "and" || word == "or" || word == "not" || len(word) > 1 && word[1] == '@' && strings.ContainsAny(word[:1], "GPEILJSNR") {
			return true
		}
	}
	return false
}
