package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"

	"example.com/drover/internal/lang/value"
)

func numberFilters() map[string]Filter {
	return map[string]Filter{
		"abs":            NewFilter("", abs),
		"int":            NewFilter("default=0, base=10", intFilter),
		"float":          NewFilter("default=0.0", floatFilter),
		"round":          NewFilter("precision=0, method='common'", round),
		"filesizeformat": NewFilter("binary=False", fileSize),
	}
}

func abs(_ *Call, input any) (any, error) {
	switch n := number(input).(type) {
	case nil:
		return nil, fmt.Errorf("bad operand type for abs(): '%s'", value.TypeName(input))
	case float64:
		return math.Abs(n), nil
	default:
		return value.Int(new(big.Int).Abs(toBig(n))), nil
	}
}

func intFilter(c *Call, input any) (any, error) {
	base, _ := index(c.Args[1])
	if n, err := ToInt(input, base); err == nil {
		return n, nil
	}
	if f, err := ToFloat(input); err == nil {
		if n, err := ToInt(f, base); err == nil {
			return n, nil
		}
	}
	return c.Args[0], nil
}

func floatFilter(c *Call, input any) (any, error) {
	if f, err := ToFloat(input); err == nil {
		return f, nil
	}
	return c.Args[0], nil
}

// maxPrecision is beyond the digits of any float, either side of the point.
const maxPrecision = 400

func round(c *Call, input any) (any, error) {
	precision, err := c.Int(0)
	n := number(input)
	if err != nil || n == nil {
		return nil, cmp.Or(err, fmt.Errorf("type %s doesn't define __round__ method", value.TypeName(input)))
	}
	precision = max(-maxPrecision, min(precision, maxPrecision))
	scale := math.Pow10(precision)
	switch c.Text(1) {
	case "common":
		return roundHalfEven(n, precision), nil
	case "ceil":
		return math.Ceil(toFloat(n)*scale)/scale + 0, nil // adding 0 turns -0.0 into 0.0
	case "floor":
		return math.Floor(toFloat(n)*scale) / scale, nil
	}
	return nil, errors.New("method must be common, ceil or floor")
}

// roundHalfEven is Python's round(), which works on a float's exact value.
func roundHalfEven(n any, precision int) any {
	if isNaN(n) || exact(n).IsInf() || !isFloat(n) && precision >= 0 {
		return n
	}
	scale := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(precision, -precision))), nil))
	if precision < 0 {
		scale.Inv(scale)
	}
	scaled, _ := exact(n).Rat(nil)
	scaled.Mul(scaled, scale)
	whole, remainder := new(big.Int).DivMod(scaled.Num(), scaled.Denom(), new(big.Int))
	if half := remainder.Lsh(remainder, 1).Cmp(scaled.Denom()); half > 0 || half == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	scaled.Quo(new(big.Rat).SetInt(whole), scale)
	if !isFloat(n) {
		return value.Int(scaled.Num())
	}
	f, _ := scaled.Float64()
	return math.Copysign(f, toFloat(n))
}

func fileSize(c *Call, input any) (any, error) {
	size, err := ToFloat(input)
	base, prefixes, suffix := 1000.0, "kMGTPEZY", "B"
	if c.Bool(0) {
		base, prefixes, suffix = 1024, "KMGTPEZY", "iB"
	}
	switch {
	case size == 1:
		return "1 Byte", nil
	case size < base:
		return fmt.Sprintf("%d Bytes", int64(size)), err
	}
	i := 0
	for i < len(prefixes)-1 && size >= math.Pow(base, float64(i+2)) {
		i++
	}
	return fmt.Sprintf("%.1f %c%s", size/math.Pow(base, float64(i+1)), prefixes[i], suffix), nil
}
