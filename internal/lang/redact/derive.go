package redact

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/value"
)

// Derive tracks a result that was computed from inputs, as by a filter. If a secret went in and did
// not come out unchanged, it may have been encoded, escaped or cut up. So any part of the result that
// was not visible in the inputs becomes a secret.
func (s *Secrets) Derive(result any, inputs ...any) {
	if !s.InUse() || !slices.ContainsFunc(inputs, s.isIn) {
		return
	}
	given, keys := textsOf(value.Tuple(inputs))
	given = append(given, keys...)
	hidden := s.hiddenBytes(given)
	made, _ := textsOf(result)
	if s.hiddenBytes(made) >= hidden {
		return
	}
	shown := s.shownIn(given)
	if len(made) == 1 && shown.contains(made[0]) {
		return
	}
	if isNumeric(result) && !slices.ContainsFunc(given, func(text string) bool { return strings.Contains(text, made[0]) }) {
		return // a length or a position
	}
	for _, text := range made {
		for _, part := range between(text, s.find(text)) {
			for line := range strings.Lines(part) {
				s.addPiece(shown.trim(line))
			}
		}
	}
}

// isIn reports whether v holds a secret. Nearly every call ends here, so it allocates little.
func (s *Secrets) isIn(v any) (found bool) {
	eachScalar(v, "", 0, func(key string, scalar any) {
		switch scalar := scalar.(type) {
		case nil, bool:
		case value.Bytes:
			found = found || s.find(string(scalar)) != nil
		default:
			found = found || s.find(value.Str(scalar)) != nil
		}
		found = found || s.find(key) != nil
	})
	return found
}

// textsOf spells the scalars in v that could be secrets, and the keys that they are under.
func textsOf(v any) (texts, keys []string) {
	eachScalar(v, "", 0, func(key string, scalar any) {
		keys = append(keys, key)
		switch scalar := scalar.(type) {
		case nil, bool:
		case value.Bytes:
			texts = append(texts, string(scalar))
		default:
			texts = append(texts, value.Str(scalar))
		}
	})
	return texts, keys
}

func (s *Secrets) hiddenBytes(texts []string) int {
	count := 0
	for _, text := range texts {
		for _, at := range s.find(text) {
			count += at.end - at.start
		}
	}
	return count
}

// shownText is what is left of some texts once their secrets are masked.
type shownText struct {
	parts []string
	// words are in lower case, and leave out those that a secret has too.
	words map[string]bool
}

func (s *Secrets) shownIn(texts []string) shownText {
	shown := shownText{words: map[string]bool{}}
	var secrets []string
	for _, text := range texts {
		spans := s.find(text)
		shown.parts = append(shown.parts, between(text, spans)...)
		for _, at := range spans {
			secrets = append(secrets, text[at.start:at.end])
		}
	}
	for _, part := range shown.parts {
		for _, word := range wordsOf(part) {
			shown.words[word] = true
		}
	}
	for _, secret := range secrets {
		for _, word := range wordsOf(secret) {
			delete(shown.words, word)
		}
	}
	return shown
}

func (t shownText) contains(text string) bool {
	return slices.ContainsFunc(t.parts, func(part string) bool { return strings.Contains(part, text) })
}

// trim returns line without the shown words at its ends, or nothing if it has no others.
func (t shownText) trim(line string) string {
	if len(t.words) == 0 {
		return line
	}
	keep := span{0, len(line)}
	foundNew := false
	for at, word := range wordsOf(line) {
		switch {
		case !t.words[word]:
			foundNew = true
			keep.end = len(line)
		case !foundNew:
			keep.start = at.end
		case keep.end == len(line):
			keep.end = at.start
		}
	}
	if !foundNew {
		return ""
	}
	return line[keep.start:keep.end]
}

// wordsOf yields each run of letters and digits, in lower case.
func wordsOf(text string) iter.Seq2[span, string] {
	return func(yield func(span, string) bool) {
		start := 0
		for i, r := range text + " " {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				if start < 0 {
					start = i
				}
				continue
			}
			if start >= 0 && start < i && !yield(span{start, i}, strings.ToLower(text[start:i])) {
				return
			}
			start = -1
		}
	}
}
