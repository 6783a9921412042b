package jinja

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

func textOrBytes(v any) (string, bool) {
	if data, ok := v.(value.Bytes); ok {
		return string(data), true
	}
	text, ok := v.(string)
	return text, ok
}

// ToInt is Python's int(v, base); the base applies to strings only.
func ToInt(v any, base int) (any, error) {
	if text, ok := textOrBytes(v); ok {
		if n, ok := parseInt(strings.TrimFunc(text, isSpace), base); ok {
			return n, nil
		}
		return nil, fmt.Errorf("invalid literal for int() with base %d: %s", base, shorten(value.Repr(v)))
	}
	switch n := number(v).(type) {
	case nil:
		return nil, fmt.Errorf("int() argument must be a string or a number, not '%s'", value.TypeName(v))
	case float64:
		if math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, fmt.Errorf("cannot convert float %s to integer", value.FormatFloat(n))
		}
		whole, _ := big.NewFloat(n).Int(nil)
		return value.Int(whole), nil
	default:
		return n, nil
	}
}

func parseInt(text string, base int) (any, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && base == 10 {
		return n, true
	}
	digits := strings.ToLower(trimSign(text))
	for i, prefix := range []string{"0b", "0o", "0x"} {
		if radix := [...]int{2, 8, 16}[i]; strings.HasPrefix(digits, prefix) && (base == 0 || base == radix) {
			digits, base = strings.TrimPrefix(digits[2:], "_"), radix
			break
		}
	}
	if base == 0 {
		if strings.HasPrefix(digits, "0") && strings.Trim(digits, "0_") != "" {
			return nil, false
		}
		base = 10
	}
	if base < 2 || base > 36 || len(digits) > value.MaxIntDigits || digits != trimSign(digits) || strings.Contains("_"+digits+"_", "__") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(strings.ReplaceAll(digits, "_", ""), base)
	if !ok {
		return nil, false
	}
	if text[0] == '-' {
		n.Neg(n)
	}
	return value.Int(n), true
}

// ToFloat is Python's float(v).
func ToFloat(v any) (float64, error) {
	if n := number(v); n != nil {
		return toFloat(n), nil
	}
	text, ok := textOrBytes(v)
	if !ok {
		return 0, fmt.Errorf("float() argument must be a string or a number, not '%s'", value.TypeName(v))
	}
	text = strings.TrimFunc(text, isSpace)
	f, ok := value.ParseFloat(text)
	if !ok {
		return 0, fmt.Errorf("could not convert string to float: %s", shorten(value.Repr(v)))
	}
	return f, nil
}
