package redact

import (
	"math/big"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"example.com/drover/internal/lang/value"
)

var (
	jinjaTag   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}`) })
	secretName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)pass|pwd?\b|pin\b|secret|token|key\b`) })
)

// AddVaulted tracks the values from an encrypted file. Such a file also has ordinary words like root
// and present, so a short word is tracked only if its key suggests a secret.
func (s *Secrets) AddVaulted(data any) {
	if s == nil {
		return
	}
	eachScalar(data, "", 0, func(key string, scalar any) {
		switch scalar := scalar.(type) {
		case nil, bool, *value.Encrypted:
		case *value.Template:
			s.AddTemplate(scalar.Text)
		default:
			text := value.Str(scalar)
			if len(text) >= distinctLength {
				s.Add(text)
			} else if strings.ContainsFunc(text, isNoLetter) || secretName().MatchString(key) {
				s.addPiece(text)
			}
		}
	})
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

// AddTemplate tracks a template's source, and the literal text between its tags.
func (s *Secrets) AddTemplate(template string) {
	for _, literal := range append(jinjaTag().Split(template, -1), template) {
		for line := range strings.Lines(literal) {
			if len(strings.TrimSpace(line)) >= distinctLength {
				s.Add(line)
			}
		}
	}
}

func isNumeric(v any) bool {
	switch v.(type) {
	case int64, float64, *big.Int:
		return true
	}
	return false
}

// eachScalar visits all in v that is no container, with the nearest key above it.
func eachScalar(v any, key string, depth int, visit func(key string, scalar any)) {
	if depth > value.MaxDepth {
		return
	}
	if dict, ok := v.(*value.Dict); ok {
		for key, item := range dict.All() {
			eachScalar(item, value.Str(key), depth+1, visit)
		}
	} else if items, ok := value.Items(v); ok {
		for _, item := range items {
			eachScalar(item, key, depth+1, visit)
		}
	} else if _, isLazy := v.(value.Mapping); !isLazy {
		visit(key, v)
	}
}
