package jinja

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

// wrapper is Python's textwrap.
type wrapper struct {
	width                 int
	breakWords, atHyphens bool
}

func wordwrap(c *Call, s string) (any, error) {
	width, err := c.Int(0)
	if err != nil || width < 1 {
		return nil, cmp.Or(err, errors.New("the width must be above 0"))
	}
	if utf8.RuneCountInString(s) > MaxItems { // each character may become a line
		return nil, errTooMany
	}
	w, newline := wrapper{width, c.Bool(1), c.Bool(3)}, "\n"
	if c.Args[2] != nil {
		newline = c.Text(2)
	}
	var lines []string
	for _, paragraph := range value.SplitLines(s) {
		wrapped := w.wrap(w.chunks([]rune(paragraph)))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return joinTexts(lines, newline)
}

func isBlank(r rune) bool { return r == ' ' || r == '\t' }

// chunks splits text wherever a line may end.
func (w wrapper) chunks(text []rune) (chunks [][]rune) {
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isBlank(text[i]) != isBlank(text[i-1]) || w.atHyphens && breaksAtHyphen(text, i) {
			chunks = append(chunks, text[start:i])
			start = i
		}
	}
	return chunks
}

// breaksAtHyphen reports whether a line may end before text[i]: after the
// hyphen of a compound word, or on either side of a dash between words.
func breaksAtHyphen(text []rune, i int) bool {
	at := func(i int) rune { return cmp.Or(text[max(0, min(i, len(text))):max(0, min(i+1, len(text)))]...) }
	letter := func(i int) bool { return unicode.IsLetter(at(i)) || at(i) == '_' }
	if (at(i-1) == '-') == (at(i) == '-') {
		return false
	}
	start, end := i, i
	for at(start-1) == '-' {
		start--
	}
	for at(end) == '-' {
		end++
	}
	if end-start > 1 {
		return (isWordRune(at(start-1)) || strings.ContainsRune(`!"'&.,?`, at(start-1))) && isWordRune(at(end))
	}
	return i == end && letter(i-2) && (letter(i-3) || at(i-3) == '-' && letter(i-4)) &&
		letter(i) && (letter(i+1) || at(i+1) == '-' && letter(i+2))
}

func (w wrapper) wrap(chunks [][]rune) (lines []string) {
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		length := 0
		for len(chunks) > 0 && length+len(chunks[0]) <= w.width {
			line = append(line, chunks[0])
			length += len(chunks[0])
			chunks = chunks[1:]
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakWords && length < w.width {
				end := w.cut(chunks[0], w.width-length)
				line = append(line, chunks[0][:end])
				chunks[0] = chunks[0][end:]
			} else if len(line) == 0 {
				line = append(line, chunks[0])
				chunks = chunks[1:]
			}
		}
		if n := len(line); n > 0 && isBlank(line[n-1][0]) {
			line = line[:n-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// cut returns how much of a word that is too long goes into the room left.
func (w wrapper) cut(word []rune, room int) int {
	for i := room - 1; i > 0 && w.atHyphens; i-- {
		if word[i] == '-' {
			if slices.ContainsFunc(word[:i], func(r rune) bool { return r != '-' }) {
				return i + 1
			}
			break
		}
	}
	return room
}
