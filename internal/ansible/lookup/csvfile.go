package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

const csvOptions = "file col keycol delimiter default encoding"

var errNoSearchKey = errors.New("Search key is required but was not found")

func csvFile(c *call) ([]any, error) {
	if len(c.Terms) == 0 {
		return nil, errNoSearchKey
	}
	return c.eachText(func(term string) ([]any, error) {
		key, o, err := c.withInline(term, csvOptions)
		if err != nil || key == "" {
			return nil, cmp.Or(err, errNoSearchKey)
		}
		name := o.text("file", "ansible.csv")
		column := o.int("col", 1)
		keyColumn := o.int("keycol", 0)
		text, err := c.readText(name, o.text("encoding", "utf-8"))
		if err := cmp.Or(o.err, err); err != nil {
			return nil, err
		}
		row, err := findRow(text, o.text("delimiter", "TAB"), keyColumn, key)
		switch field, ok := fieldAt(row, column); {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case ok:
			return []any{field}, nil
		case row != nil:
			return nil, fmt.Errorf("%s: the row for '%s' has no column %d (the first is 0)", name, key, column)
		case o.given("default"):
			return value.AsList(o.any("default", nil)), nil
		}
		return nil, nil
	})
}

func fieldAt(row []string, column int64) (string, bool) {
	if column < 0 {
		column += int64(len(row))
	}
	if column < 0 || column >= int64(len(row)) {
		return "", false
	}
	return row[column], true
}

func findRow(text, delimiter string, keyColumn int64, key string) ([]string, error) {
	if delimiter == "TAB" || delimiter == `\t` {
		delimiter = "\t"
	}
	if utf8.RuneCountInString(delimiter) != 1 {
		return nil, errors.New("the delimiter must be one character, or TAB")
	}
	for text != "" {
		var row []string
		row, text = cutRow(text, delimiter)
		if field, ok := fieldAt(row, keyColumn); ok && field == key {
			return row, nil
		}
	}
	return nil, nil
}

// cutRow reads one row as Python does, which allows text after a closing quote. encoding/csv either
// refuses such a row, or swallows the rows after it.
func cutRow(text, delimiter string) (row []string, rest string) {
	for {
		quoted, unquoted := cutQuoted(text)
		end := strings.IndexAny(unquoted, delimiter+"\n")
		if end < 0 {
			return append(row, quoted+unquoted), ""
		}
		row = append(row, quoted+unquoted[:end])
		if unquoted[end] == '\n' {
			return row, unquoted[end+1:]
		}
		text = unquoted[end+len(delimiter):]
	}
}

// cutQuoted returns what stands between the quotes with which text begins, if it does.
func cutQuoted(text string) (quoted, rest string) {
	var parts []string
	for strings.HasPrefix(text, `"`) {
		var part string
		part, text, _ = strings.Cut(text[1:], `"`)
		parts = append(parts, part)
	}
	return strings.Join(parts, `"`), text
}
