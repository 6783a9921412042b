package filters

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

func textFilters() table {
	return table{
		"md5": digest(md5.New), "sha1": digest(sha1.New), "sha256": digest(sha256.New), "sha512": digest(sha512.New),
		"base64_encode": onText("", func(_ *jinja.Call, text string) (any, error) {
			return base64.StdEncoding.EncodeToString([]byte(text)), nil
		}),
		"base64_decode": onText("", decodeBase64),
		"to_bytes":      onText("", func(_ *jinja.Call, text string) (any, error) { return value.Bytes(text), nil }),
		"to_snake_case": onText("", snakeCase),
		"to_camelcase":  onText("uppercamel=False", camelCase),
		"hmac_compute":  onText("shared_secret", func(c *jinja.Call, text string) (any, error) { return hex.EncodeToString(sign(text, c.Text(0))), nil }),
		"hmac": onText("shared_secret, challenge_hmac", func(c *jinja.Call, text string) (any, error) {
			return hmac.Equal([]byte(base64.StdEncoding.EncodeToString(sign(text, c.Text(0)))), []byte(c.Text(1))), nil
		}),
		"is_hex": onText("", func(_ *jinja.Call, text string) (any, error) {
			_, err := jinja.ToInt(text, 16)
			return err == nil, nil
		}),
		"mac_str_to_bytes": onText("", macBytes),
		"path_join":        onText("*parts", joinPath),
		"quote":            simple(quote),
		"contains_whitespace": onText("", func(_ *jinja.Call, text string) (any, error) {
			return strings.ContainsFunc(text, unicode.IsSpace), nil
		}),
	}
}

func asText(v any) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case value.Bytes:
		return string(v), nil
	}
	return "", fmt.Errorf("it takes text, not %s", value.TypeName(v))
}

func onText(parameters string, run func(c *jinja.Call, text string) (any, error)) jinja.Filter {
	return jinja.NewFilter(parameters, func(c *jinja.Call, input any) (any, error) {
		text, err := asText(input)
		if err != nil {
			return nil, err
		}
		return run(c, text)
	})
}

func digest(newHash func() hash.Hash) jinja.Filter {
	return onText("", func(_ *jinja.Call, text string) (any, error) {
		sum := newHash()
		sum.Write([]byte(text))
		return fmt.Sprintf("%x", sum.Sum(nil)), nil
	})
}

func sign(text, key string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// snakeCase begins a word at a capital that has a small letter on either side.
func snakeCase(_ *jinja.Call, text string) (any, error) {
	letters := []rune(text)
	var out strings.Builder
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(letter))
	}
	return out.String(), nil
}

func camelCase(c *jinja.Call, text string) (any, error) {
	parts := strings.Split(text, "_")
	for i, part := range parts {
		if first, size := utf8.DecodeRuneInString(part); size > 0 && (i > 0 || c.Bool(0)) {
			parts[i] = string(unicode.ToTitle(first)) + strings.ToLower(part[size:])
		}
	}
	return strings.Join(parts, ""), nil
}

func macBytes(_ *jinja.Call, text string) (any, error) {
	octets, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "").Replace(text))
	if err != nil || len(octets) != 6 {
		return nil, errors.New("it takes a MAC address, such as 00:11:22:33:44:55")
	}
	return value.Bytes(octets), nil
}

func decodeBase64(_ *jinja.Call, text string) (any, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil, errors.New("the text is not base64")
	}
	if !utf8.Valid(data) {
		return value.Bytes(data), nil
	}
	return string(data), nil
}

// joinPath goes on after a part that is absolute, where Ansible's starts again.
func joinPath(c *jinja.Call, first string) (any, error) {
	parts := []string{first}
	for _, part := range c.Rest {
		text, err := asText(part)
		if err != nil {
			return nil, err
		}
		parts = append(parts, strings.TrimLeft(text, "/"))
	}
	joined := path.Clean(path.Join(parts...))
	if strings.HasPrefix(first, "//") && !strings.HasPrefix(first, "///") {
		joined = "/" + joined // POSIX gives two slashes a meaning of their own
	}
	return joined, nil
}

func quote(input any) (string, error) {
	if !value.Truthy(input) {
		return "''", nil
	}
	text, err := asText(input)
	return words.Quote(text), err
}
