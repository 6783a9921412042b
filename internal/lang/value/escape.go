package value

import (
	"encoding/base64"
	"strings"
)

// Text that begins with escapeMark stands for something else, which the next letter says.
const (
	escapeMark  = "\x00"
	escapedText = escapeMark + "s"
	escapedData = escapeMark + "b"
	escapedKey  = escapeMark + "k"
)

// Escape returns v in a form that JSON carries whole. By itself JSON turns bytes, and keys
// such as numbers, into text. Unescape undoes it.
func Escape(v any) any {
	switch v := v.(type) {
	case string:
		if strings.HasPrefix(v, escapeMark) {
			return escapedText + v
		}
	case Bytes:
		return escapedData + base64.StdEncoding.EncodeToString([]byte(v))
	case *Dict:
		return withPairs(v, escapeKey, Escape)
	}
	return WithEntries(v, Escape)
}

func escapeKey(key any) any {
	if _, isText := key.(string); isText {
		return Escape(key)
	}
	spelt, err := JSONStyle{}.Append(nil, Escape(key))
	if err != nil {
		return key
	}
	return escapedKey + string(spelt)
}

// Unescape returns what was given to Escape.
func Unescape(v any) any {
	switch v := v.(type) {
	case string:
		return unescapeText(v)
	case *Dict:
		return withPairs(v, Unescape, Unescape)
	}
	return WithEntries(v, Unescape)
}

func unescapeText(text string) any {
	if rest, found := strings.CutPrefix(text, escapedText); found {
		return rest
	}
	if rest, found := strings.CutPrefix(text, escapedData); found {
		if data, err := base64.StdEncoding.DecodeString(rest); err == nil {
			return Bytes(data)
		}
	}
	if rest, found := strings.CutPrefix(text, escapedKey); found {
		key, err := ParseJSON(rest)
		if _, isKey := HashKey(key); err == nil && isKey {
			return Unescape(key)
		}
	}
	return text
}

func withPairs(d *Dict, convertKey, convert func(any) any) *Dict {
	converted := NewDict(d.Len())
	for key, v := range d.All() {
		converted.Set(convertKey(key), convert(v))
	}
	return converted
}
