package wire

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"
)

// protectedPrefix begins no real path, command or environment value.
const protectedPrefix = "\x00"

// protect hides text that is not UTF-8, such as an old file's name, from
// encoding/json, which would silently replace its bytes.
func protect(text string) string {
	if utf8.ValidString(text) && !strings.HasPrefix(text, protectedPrefix) {
		return text
	}
	return protectedPrefix + base64.StdEncoding.EncodeToString([]byte(text))
}

func restore(text string) string {
	if encoded, ok := strings.CutPrefix(text, protectedPrefix); ok {
		if decoded, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return string(decoded)
		}
	}
	return text
}

// withText returns a copy of c with convert applied to the text that users can
// fill with any bytes. Args has an encoding of its own that keeps them.
func (c *Call) withText(convert func(string) string) Call {
	converted := *c
	if c.Env != nil {
		converted.Env = make(map[string]string, len(c.Env))
		for name, text := range c.Env {
			converted.Env[name] = convert(text)
		}
	}
	if c.Shell != nil {
		converted.Shell = &Shell{Command: convert(c.Shell.Command)}
	}
	converted.Files = slices.Clone(c.Files)
	for i, file := range c.Files {
		converted.Files[i].Name = convert(file.Name)
		converted.Files[i].Target = convert(file.Target)
		converted.Files[i].Content = convert(file.Content)
	}
	return converted
}
