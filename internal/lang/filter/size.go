package filter

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// sizeUnits has the letter of each power of 1024.
const sizeUnits = "BKMGTPEZY"

var sizePrefixes = [len(sizeUnits)]string{"", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta"}

func sizeFilters() filters {
	return filters{
		"human_readable": jinja.NewFilter("isbits=False, unit=None", humanReadable),
		"human_to_bytes": jinja.NewFilter("default_unit=None, isbits=False", humanToBytes),
	}
}

func humanReadable(c *jinja.Call, input any) (any, error) {
	size, err := asNumber(input)
	if err != nil {
		return nil, fmt.Errorf("it failed on bad input: %w", err)
	}
	exponent := 0
	for i := range len(sizeUnits) {
		if c.Args[1] == nil && size >= math.Ldexp(1, 10*i) || strings.EqualFold(c.Text(1), sizeUnits[i:i+1]) {
			exponent = i
		}
	}
	unit := "Bytes"
	if c.Bool(0) {
		unit = "bits"
	}
	if exponent > 0 {
		unit = sizeUnits[exponent:exponent+1] + unit[:1]
	}
	return fmt.Sprintf("%.2f %s", math.Ldexp(size, -10*exponent), unit), nil
}

func humanToBytes(c *jinja.Call, input any) (any, error) {
	text := value.Str(input)
	rest := strings.TrimLeft(text, "0123456789.")
	number, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
	unit := strings.TrimSpace(rest)
	if unit == "" {
		unit = OptionalText(c, 0, "B")
	}
	exponent := sizeExponent(unit, c.Bool(1))
	bytes := math.RoundToEven(math.Ldexp(number, 10*exponent))
	if err != nil || exponent < 0 || math.IsInf(bytes, 0) {
		return nil, fmt.Errorf("can't interpret %s as a size: write it like 10, 1.5K or 2 GB (Gb with isbits)", value.Repr(input))
	}
	whole, _ := big.NewFloat(bytes).Int(nil)
	return value.Int(whole), nil
}

// sizeExponent returns the power of 1024 that a unit stands for, or -1.
func sizeExponent(unit string, bits bool) int {
	symbol, word := "B", "byte"
	if bits {
		symbol, word = "b", "bit"
	}
	for i, prefix := range sizePrefixes {
		if letter := sizeUnits[i : i+1]; strings.EqualFold(unit, letter) || i > 0 && unit == letter+symbol || strings.EqualFold(unit, prefix+word) {
			return i
		}
	}
	return -1
}
