package filter

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func urlFilters() filters {
	return filters{"urlsplit": OnText("query=''", urlSplit), "urldecode": TextFunction(urlDecode)}
}

func urlTests() tests {
	return tests{
		"uri": urlTest("schemes=None", func(urlParts) bool { return true }),
		"url": urlTest("schemes=None", func(u urlParts) bool { return u.netloc != "" || u.scheme == "file" }),
		"urn": urlTest("", func(u urlParts) bool { return u.scheme == "urn" }),
	}
}

func urlTest(parameters string, holds func(urlParts) bool) jinja.Test {
	return jinja.NewTest(parameters, func(c *jinja.Call, input any) (bool, error) {
		text, isText := input.(string)
		u, err := splitURL(text)
		if err != nil || !isText && value.Truthy(input) || !holds(u) {
			return false, nil
		}
		if len(c.Args) == 0 || !c.Bool(0) {
			return true, nil
		}
		return jinja.Contains(c.Args[0], u.scheme)
	})
}

// urlParts is a URL as Python's urlsplit cuts it. net/url would decode the
// parts, and refuse much that Python accepts.
type urlParts struct{ scheme, netloc, path, query, fragment string }

func splitURL(text string) (urlParts, error) {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r <= ' ' })
	text = strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(text)
	var u urlParts
	if scheme, rest, found := strings.Cut(text, ":"); found && isScheme(scheme) {
		u.scheme = strings.ToLower(scheme)
		text = rest
	}
	text, u.fragment, _ = strings.Cut(text, "#")
	u.path, u.query, _ = strings.Cut(text, "?")
	if rest, found := strings.CutPrefix(u.path, "//"); found {
		u.netloc, _, _ = strings.Cut(rest, "/")
		u.path = rest[len(u.netloc):]
	}
	if strings.Contains(u.netloc, "[") != strings.Contains(u.netloc, "]") {
		return u, errors.New("Invalid IPv6 URL")
	}
	return u, nil
}

func isScheme(text string) bool {
	return text != "" && text[0] >= 'A' &&
		!strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("+-.", r) })
}

func (u urlParts) dict() (*value.Dict, error) {
	d := value.DictOf("fragment", u.fragment, "hostname", nil, "netloc", u.netloc, "password", nil,
		"path", u.path, "port", nil, "query", u.query, "scheme", u.scheme, "username", nil)
	address := u.netloc
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		username, password, hasPassword := strings.Cut(address[:at], ":")
		d.Set("username", username)
		if hasPassword {
			d.Set("password", password)
		}
		address = address[at+1:]
	}
	host, port, _ := strings.Cut(address, ":")
	if _, bracketed, found := strings.Cut(address, "["); found {
		host, port, _ = strings.Cut(bracketed, "]")
		_, port, _ = strings.Cut(port, ":")
	}
	if host != "" {
		d.Set("hostname", strings.ToLower(host))
	}
	if port != "" {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("the port '%s' is not a number from 0 to 65535", port)
		}
		d.Set("port", int64(n))
	}
	return d, nil
}

func urlSplit(c *jinja.Call, text string) (any, error) {
	u, err := splitURL(text)
	if err != nil {
		return nil, err
	}
	d, err := u.dict()
	if err != nil || !c.Bool(0) {
		return d, err
	}
	part, known := d.Field(c.Text(0))
	if !known {
		return nil, fmt.Errorf("unknown URL component: %s", c.Text(0))
	}
	return part, nil
}

// urlDecode leaves a % that starts no escape as it is.
func urlDecode(text string) string {
	pieces := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	for i, piece := range pieces[1:] {
		if decoded, _ := hex.DecodeString(piece[:min(2, len(piece))]); len(decoded) == 1 {
			pieces[i+1] = string(decoded) + piece[2:]
		} else {
			pieces[i+1] = "%" + piece
		}
	}
	return strings.ToValidUTF8(strings.Join(pieces, ""), "\ufffd")
}
