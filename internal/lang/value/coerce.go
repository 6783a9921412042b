package value

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ToBool reads v as Ansible reads a boolean option or keyword.
func ToBool(v any) (bool, error) {
	if Equal(v, true) || Equal(v, false) {
		return Truthy(v), nil
	}
	switch strings.ToLower(strings.TrimSpace(Str(v))) {
	case "y", "yes", "on", "1", "true", "t":
		return true, nil
	case "n", "no", "off", "0", "false", "f":
		return false, nil
	}
	return false, fmt.Errorf("%s is not a valid boolean: use true or false", Repr(v))
}

// ToInt reads v as Ansible reads an integer option or keyword.
func ToInt(v any) (int64, error) {
	text := strings.ReplaceAll(strings.TrimSpace(Str(v)), "_", "")
	if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
		if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
			return n, nil
		}
	}
	if f, err := ToFloat(v); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
		return int64(f), nil
	}
	return 0, fmt.Errorf("%s cannot be converted to an int", Repr(v))
}

// ToFloat reads v as Ansible reads a float option or keyword.
func ToFloat(v any) (float64, error) {
	if b, ok := v.(bool); ok {
		v, _ = HashKey(b)
	}
	f, ok := ParseFloat(strings.TrimSpace(Str(v)))
	if !ok {
		return 0, fmt.Errorf("%s cannot be converted to a float", Repr(v))
	}
	return f, nil
}

// ParseFloat is Python's float() of text without surrounding space. Unlike Go,
// Python reads no hexadecimal, and takes what is out of range for infinity.
func ParseFloat(text string) (float64, bool) {
	if strings.HasPrefix(text, "_") || strings.HasSuffix(text, "_") || strings.Contains(text, "__") {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(text, "xX")
}

// SplitLines is Python's str.splitlines(), which knows more line ends than \n.
func SplitLines(text string) []string { return slices.AppendSeq([]string{}, Lines(text)) }

// LineList is SplitLines as a list. It allocates no more than the list needs, since a command's output can be huge.
func LineList(text string) *List {
	items := make([]any, 0, strings.Count(text, "\n")+1)
	var last any
	for line := range Lines(text) {
		if last != line {
			last = line
		}
		items = append(items, last)
	}
	return NewList(slices.Clip(items)...)
}

// Lines yields what SplitLines returns.
func Lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end, width := len(text), 0
			for i, r := range text {
				if r >= '\n' && r <= '\r' || r >= 0x1c && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029 {
					end, width = i, len(string(r))
					break
				}
			}
			if strings.HasPrefix(text[end:], "\r\n") {
				width = 2
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end+width:]
		}
	}
}

// CheckVariableName returns an error unless a template could refer to name.
func CheckVariableName(name string) error {
	valid := name != "" && !slices.Contains([]string{"true", "false", "none", "True", "False", "None", "not"}, name)
	for i, c := range []byte(name) {
		valid = valid && (c == '_' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || i > 0 && c >= '0' && c <= '9')
	}
	if !valid {
		return fmt.Errorf("Invalid variable name %s: use letters, digits and underscores, and do not begin with a digit", Repr(name))
	}
	return nil
}
