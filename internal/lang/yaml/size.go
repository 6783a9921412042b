package yaml

import (
	"fmt"
	"strings"
)

// maxDataValues bounds untrusted text. The library takes some 250 bytes for each value.
const maxDataValues = 2_000_000

// checkDataSize counts what could begin a value, since the library cannot be told to stop.
func checkDataSize(text string) error {
	if len(text) <= maxDataValues {
		return nil
	}
	count := 0
	for i := range len(text) {
		isLast := i+1 == len(text) || strings.IndexByte(" \t\r\n", text[i+1]) >= 0
		switch c := text[i]; {
		case c == ',' || c == '[' || c == '{' || c == '-' && isLast:
			count++
		case (c == ':' || c == '?') && isLast:
			count += 2
		}
	}
	if count > maxDataValues {
		return fmt.Errorf("the YAML may have more than the limit of %d values: if it is JSON, use from_json", maxDataValues)
	}
	return nil
}

// streamable puts "---" before a large document in brackets, such as JSON. Otherwise the document
// could be a key, and the library would buffer all its tokens to find out.
func streamable(text string) string {
	const large = 64 << 10
	if len(text) > large && (text[0] == '[' || text[0] == '{') {
		return "--- " + text
	}
	return text
}
