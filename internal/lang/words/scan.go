package words

import (
	"fmt"
	"strings"
)

// jinjaBlocks pairs each delimiter that opens a Jinja block with its closer.
var jinjaBlocks = [...][2]string{{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}}

// A word is one task argument and the white space after it, beyond the single
// space that parts it from the next.
type word struct {
	text    string
	padding []byte
}

// scanner cuts task arguments at spaces and newlines that are outside quotes
// and Jinja blocks.
type scanner struct {
	text string
	// script makes it read the text as a shell script, where comments and
	// here-documents may hold quotes that are never closed.
	script bool
	// unclosed holds the openers that were found to have no closer.
	unclosed map[string]bool
}

func (s *scanner) words() ([]word, error) {
	found := []word{{}} // the first holds only the leading white space
	lineStart, continued := true, false
	for start := 0; start <= len(s.text); {
		end, err := s.wordEnd(start)
		if err != nil {
			return nil, err
		}
		switch text := s.text[start:end]; {
		case text == `\`:
			continued = true
		case text != "":
			found = append(found, word{text: text})
		case !lineStart:
			found[len(found)-1].pad(' ')
		}
		lineStart = strings.HasPrefix(s.text[end:], "\n")
		if lineStart {
			if !continued {
				found[len(found)-1].pad('\n')
			}
			continued = false
		}
		start = end + 1
	}
	return found, nil
}

func (w *word) pad(c byte) { w.padding = append(w.padding, c) }

func (s *scanner) wordEnd(start int) (int, error) {
	if s.script && strings.HasPrefix(s.text[start:], "#") {
		comment, _, _ := strings.Cut(s.text[start:], "\n")
		return start + len(comment), nil
	}
	for {
		end, open := s.balancedEnd(start)
		switch {
		case open == "":
			return end, nil
		case !s.script:
			return 0, fmt.Errorf("failed at splitting arguments, either an unbalanced jinja2 block or quotes: "+
				"a %s is never closed; close it, or write the arguments as a YAML mapping", open)
		}
		s.unclosed[open] = true
	}
}

// balancedEnd returns where the word at start ends, or what it leaves open.
func (s *scanner) balancedEnd(start int) (end int, open string) {
	var depths [len(jinjaBlocks)]int
	quote := ""
	for i := start; i < len(s.text); i++ {
		switch c := s.text[i : i+1]; c {
		case " ", "\n":
			if quote == "" && depths == [len(jinjaBlocks)]int{} {
				return i, ""
			}
		case `"`, "'":
			switch {
			case i > start && s.text[i-1] == '\\':
			case quote == c:
				quote = ""
			case quote == "" && !s.unclosed[c]:
				quote = c
			}
		case "{", "}", "%", "#":
			if s.trackBlock(s.text[i:], &depths) {
				i++
			}
		}
	}
	for kind, depth := range depths {
		if depth > 0 {
			return 0, jinjaBlocks[kind][0]
		}
	}
	return len(s.text), quote
}

// trackBlock reports whether text begins by opening or closing a Jinja block.
func (s *scanner) trackBlock(text string, depths *[len(jinjaBlocks)]int) bool {
	for kind, block := range jinjaBlocks {
		switch {
		case strings.HasPrefix(text, block[0]) && !s.unclosed[block[0]]:
			depths[kind]++
			return true
		case strings.HasPrefix(text, block[1]) && depths[kind] > 0:
			depths[kind]--
			return true
		}
	}
	return false
}
