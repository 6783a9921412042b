package filter

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	semverNumber      = `(0|[1-9]\d*)`
	semverIdentifiers = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
)

var (
	loosePart     = lazyPattern(`\d+|[a-z]+|[^\da-z.]+`)
	strictPattern = lazyPattern(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$`)
	semverPattern = lazyPattern(`^` + semverNumber + `\.` + semverNumber + `\.` + semverNumber +
		`(?:-(` + semverIdentifiers + `))?(?:\+` + semverIdentifiers + `)?$`)
	pep440Pattern = lazyPattern(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
		`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
		`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$`)
)

// numberOrText returns a run of digits as an integer, and other text as it is.
func numberOrText(text string) any {
	if len(text) > value.MaxIntDigits || strings.Trim(text, "0123456789") != "" {
		return text
	}
	n, _ := new(big.Int).SetString("0"+text, 10)
	return value.Int(n)
}

// identifiers returns a key for parts in which numbers sort after text, or before it.
func identifiers(parts []string, numbersLast bool) value.Tuple {
	key := value.Tuple{}
	for _, part := range parts {
		v := numberOrText(part)
		_, isText := v.(string)
		key = append(key, isText != numbersLast, v)
	}
	return key
}

func looseVersion(text string) (value.Tuple, error) {
	key := value.Tuple{}
	for _, part := range loosePart().FindAllString(text, -1) {
		key = append(key, numberOrText(part))
	}
	return key, nil
}

func strictVersion(text string) (value.Tuple, error) {
	m := strictPattern().FindStringSubmatch(text)
	if m == nil {
		return nil, fmt.Errorf("invalid version number '%s'", text)
	}
	return value.Tuple{numberOrText(m[1]), numberOrText(m[2]), numberOrText(m[3]), m[4] == "", m[4], numberOrText(m[5])}, nil
}

func semanticVersion(text string) (value.Tuple, error) {
	m := semverPattern().FindStringSubmatch(text)
	if m == nil {
		return nil, fmt.Errorf("invalid semantic version '%s'", text)
	}
	prerelease := identifiers(strings.Split(m[4], "."), false)
	return value.Tuple{numberOrText(m[1]), numberOrText(m[2]), numberOrText(m[3]), m[4] == "", prerelease}, nil
}

func pep440Version(text string) (value.Tuple, error) {
	m := pep440Pattern().FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if m == nil {
		return nil, fmt.Errorf("Invalid version: '%s'", text)
	}
	epoch := m[1]
	pre := m[3]
	preNumber := m[4]
	post := m[5]
	dev := m[6]
	local := m[7]
	release, _ := looseVersion(m[2])
	for len(release) > 0 && release[len(release)-1] == int64(0) {
		release = release[:len(release)-1]
	}
	var phase string // sorts as dev, alpha, beta, candidate, final
	switch {
	case pre == "" && post == "" && dev != "":
	case pre == "":
		phase = "final"
	case pre[0] == 'a' || pre[0] == 'b':
		phase = pre[:1]
	default:
		phase = "c"
	}
	localParts := strings.FieldsFunc(local, func(r rune) bool { return !isAlphanumeric(r) })
	return value.Tuple{
		numberOrText(epoch), release, phase, numberOrText(preNumber),
		suffixNumber(post, math.Inf(-1)), suffixNumber(dev, math.Inf(1)), identifiers(localParts, true),
	}, nil
}

// suffixNumber returns the number that ends a suffix such as ".post1".
func suffixNumber(suffix string, ifAbsent float64) any {
	if suffix == "" {
		return ifAbsent
	}
	return numberOrText(strings.TrimLeftFunc(suffix, func(r rune) bool { return r < '0' || r > '9' }))
}
