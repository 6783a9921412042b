package yaml

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

const (
	strTag       = "!!str"
	nullTag      = "!!null"
	boolTag      = "!!bool"
	intTag       = "!!int"
	floatTag     = "!!float"
	timestampTag = "!!timestamp"
	binaryTag    = "!!binary"
	mergeTag     = "!!merge"
	valueTag     = "!!value"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) })
}

var (
	intPattern   = lazyPattern(`[-+]?(?:0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(?::[0-5]?\d)*)`)
	floatPattern = lazyPattern(`(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?` +
		`|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)`)
	timestampPattern = lazyPattern(`(\d{4})-(\d\d?)-(\d\d?)` +
		`(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+](\d\d?)(?::(\d\d))?))?)?`)
)

// implicitTag returns the type that YAML 1.1 gives text without quotes.
func implicitTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nullTag
	case "yes", "Yes", "YES", "no", "No", "NO", "true", "True", "TRUE", "false", "False", "FALSE",
		"on", "On", "ON", "off", "Off", "OFF":
		return boolTag
	case "<<":
		return mergeTag
	case "=":
		return valueTag
	}
	switch {
	case strings.IndexByte("0123456789+-.", text[0]) < 0:
	case strings.Count(text, ".") > 1: // an address or a version, of which inventories are full
	case intPattern().MatchString(text):
		return intTag
	case floatPattern().MatchString(text):
		return floatTag
	case len(text) >= len(time.DateOnly) && text[4] == '-' && timestampPattern().MatchString(text):
		return timestampTag
	}
	return strTag
}

func convertScalar(tag, text string) (any, error) {
	switch tag {
	case nullTag:
		return nil, nil
	case boolTag:
		return parseBool(text)
	case intTag:
		return parseInt(strings.ReplaceAll(text, "_", ""))
	case floatTag:
		return parseFloat(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	case timestampTag:
		return parseTimestamp(text)
	case binaryTag:
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return value.Bytes(data), err
	}
	return nil, fmt.Errorf("a value begins with the unknown tag %s", tag)
}

func parseBool(text string) (any, error) {
	switch strings.ToLower(text) {
	case "yes", "true", "on":
		return true, nil
	case "no", "false", "off":
		return false, nil
	}
	return nil, errors.New("the value is not a boolean")
}

func parseInt(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return n, nil
	}
	if len(text) > value.MaxIntDigits {
		return nil, fmt.Errorf("an integer has more than %d digits", value.MaxIntDigits)
	}
	total, base := new(big.Int), 0
	for part := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, errors.New("the value is not an integer")
		}
		total.Mul(total, big.NewInt(60)).Add(total, n)
		base = 10
	}
	if text[0] == '-' {
		total.Neg(total)
	}
	return value.Int(total), nil
}

func parseFloat(text string) (any, error) {
	sign := 1.0
	if strings.HasPrefix(text, "-") {
		sign = -1
	}
	switch text = strings.TrimLeft(text, "+-"); text {
	case ".inf":
		return math.Inf(int(sign)), nil
	case ".nan":
		return math.NaN(), nil
	}
	total := 0.0
	for part := range strings.SplitSeq(text, ":") {
		f, err := strconv.ParseFloat(part, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return nil, errors.New("the value is not a number")
		}
		total = total*60 + f
	}
	return sign * total, nil
}

func parseTimestamp(text string) (any, error) {
	fields := timestampPattern().FindStringSubmatch(text)
	if fields == nil {
		return nil, errors.New("the value is not a date")
	}
	fields[7] = (fields[7] + "000000")[:6]
	var n [11]int
	for i, field := range fields {
		n[i], _ = strconv.Atoi(field) // a field that is absent counts as 0
	}
	zone := time.UTC
	if offset := n[9]*3600 + n[10]*60; offset != 0 {
		if strings.HasPrefix(fields[8], "-") {
			offset = -offset
		}
		zone = time.FixedZone("", offset)
	}
	t, err := pytime.Civil(n[1], n[2], n[3], n[4], n[5], n[6], n[7], zone)
	if fields[4] == "" {
		return pytime.Date{Time: t}, err
	}
	return pytime.DateTime{Time: t, Aware: fields[8] != ""}, err
}
