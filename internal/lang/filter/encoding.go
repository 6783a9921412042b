package filter

import (
	"encoding/base64"
	"errors"
	"strings"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/jinja"
)

func encodingFilters() filters {
	const parameters = "encoding='utf-8', urlsafe=False"
	return filters{"b64encode": jinja.NewFilter(parameters, b64encode), "b64decode": jinja.NewFilter(parameters, b64decode)}
}

func b64encode(c *jinja.Call, input any) (any, error) {
	data, err := encodeText(anyText(input), c.Text(0))
	if c.Bool(1) {
		return base64.URLEncoding.EncodeToString([]byte(data)), err
	}
	return base64.StdEncoding.EncodeToString([]byte(data)), err
}

// b64decode skips what is not base 64, as Python does, but wants the padding.
func b64decode(c *jinja.Call, input any) (any, error) {
	text := anyText(input)
	if c.Bool(1) {
		text = strings.NewReplacer("-", "+", "_", "/").Replace(text)
	}
	digits, padding := make([]byte, 0, len(text)), 0
	for _, b := range []byte(text) {
		switch {
		case b == '=':
			padding++
		case isAlphanumeric(rune(b)) || b == '+' || b == '/':
			digits = append(digits, b)
			padding = 0
		}
	}
	data, err := base64.RawStdEncoding.AppendDecode(nil, digits)
	if err != nil || padding < (4-len(digits)%4)%4 {
		return nil, errors.New("Incorrect padding: the input is not complete base 64")
	}
	codec, err := charset.Find(c.Text(0))
	if err != nil {
		return nil, err
	}
	return codec.NewDecoder().String(string(data))
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func encodeText(text, encodingName string) (string, error) {
	codec, err := charset.Find(encodingName)
	if err != nil {
		return "", err
	}
	return codec.NewEncoder().String(text)
}
