package jinja

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/charset"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

func bytesMethods() methodTable {
	t := methodTable{}
	addMethod(t, "hex", "", func(_ *Call, data value.Bytes) (any, error) { return hex.EncodeToString([]byte(data)), nil })
	addMethod(t, "decode", "encoding='utf-8', errors='strict'", func(c *Call, data value.Bytes) (any, error) {
		return Decode(string(data), c.Text(0), c.Text(1))
	})
	return t
}

func encodingName(encoding string) string {
	name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(encoding))
	switch name {
	case "iso88591", "latin":
		return "latin1"
	case "usascii":
		return "ascii"
	}
	return name
}

func unknownEncoding(encoding string) error {
	return fmt.Errorf("the encoding '%s' is not supported: use utf-8, utf-16, latin-1 or ascii", encoding)
}

func encode(c *Call, s string) (any, error) {
	var data []byte
	switch name := encodingName(c.Text(0)); name {
	case "utf8":
		return value.Bytes(s), nil
	case "utf16", "utf16le", "utf16be":
		codec, err := charset.Find(name)
		if err != nil {
			return nil, err
		}
		text, err := codec.NewEncoder().String(s)
		return value.Bytes(text), err
	case "ascii", "latin1":
		for _, r := range s {
			switch {
			case r < utf8.RuneSelf || r <= 0xff && name == "latin1":
				data = append(data, byte(r))
			case c.Text(1) == "replace":
				data = append(data, '?')
			case c.Text(1) != "ignore":
				return nil, fmt.Errorf("'%s' codec can't encode character %q", name, r)
			}
		}
	default:
		return nil, unknownEncoding(c.Text(0))
	}
	return value.Bytes(data), nil
}

// Decode is Python's bytes.decode(encoding, errors).
func Decode(data, encoding, errors string) (string, error) {
	switch name := encodingName(encoding); name {
	case "utf8", "utf8sig", "ascii":
		if name == "utf8sig" {
			data = textfile.TrimBOM(data)
		}
		return decodeUTF8(data, name, errors)
	case "latin1", "utf16", "utf16le", "utf16be":
		codec, err := charset.Find(name)
		if err != nil {
			return "", err
		}
		return codec.NewDecoder().String(data)
	case "unicodeescape":
		return unescape(data)
	}
	return "", unknownEncoding(encoding)
}

func decodeUTF8(data, name, errors string) (string, error) {
	var out strings.Builder
	for data != "" {
		r, size := utf8.DecodeRuneInString(data)
		switch {
		case r < utf8.RuneSelf, size > 1 && name != "ascii", errors == "surrogateescape":
			out.WriteString(data[:size])
		case errors == "replace":
			out.WriteString(strings.Repeat("\ufffd", size))
		case errors != "ignore":
			return "", fmt.Errorf("'%s' codec can't decode byte %#x", name, data[0])
		}
		data = data[size:]
	}
	return out.String(), nil
}
