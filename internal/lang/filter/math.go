package filter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func mathFilters() filters {
	return filters{
		"log":  onNumbers("base=2.718281828459045", logarithm),
		"pow":  onNumbers("y", power),
		"root": onNumbers("base=2", root),
	}
}

// asNumber returns v, which must be a number and not text that spells one.
func asNumber(v any) (float64, error) {
	switch v.(type) {
	case bool, int64, *big.Int, float64:
		return value.ToFloat(v)
	}
	return 0, fmt.Errorf("it can only be used on numbers, not %s: convert it with the int or float filter", value.TypeName(v))
}

func onNumbers(parameter string, f func(x, y float64) (float64, error)) jinja.Filter {
	return jinja.NewFilter(parameter, func(c *jinja.Call, input any) (any, error) {
		x, err := asNumber(input)
		y, otherErr := asNumber(c.Args[0])
		if err = cmp.Or(err, otherErr); err != nil {
			return nil, err
		}
		return f(x, y)
	})
}

func logarithm(x, base float64) (float64, error) {
	if !isPositive(x) || !isPositive(base) || base == 1 {
		return 0, errors.New("expected a positive input, and a positive base other than 1")
	}
	if base == 10 { // Python has a routine of its own for this one, which gives 3 for 1000
		return rounded(precise(0).Quo(preciseLog(x), preciseLog(base))), nil
	}
	return rounded(preciseLog(x)) / rounded(preciseLog(base)), nil
}

func root(x, degree float64) (float64, error) {
	if degree == 0 {
		return 0, errors.New("there is no root of degree 0")
	}
	return power(x, 1/degree)
}

func power(x, y float64) (float64, error) {
	estimate := math.Pow(x, y)
	switch {
	case math.IsNaN(estimate):
		return 0, errors.New("the result is not a real number")
	case math.IsInf(estimate, 0):
		return 0, errors.New("the result is out of range")
	case estimate == 0 || !isPositive(math.Abs(x)) || !isPositive(math.Abs(y)):
		return estimate, nil
	}
	exponent := preciseLog(math.Abs(x))
	return math.Copysign(rounded(preciseExp(exponent.Mul(exponent, precise(y)))), estimate), nil
}

func isPositive(x float64) bool { return x > 0 && !math.IsInf(x, 0) }

// precision is the number of bits used for logarithms and powers. Go's Log and Pow can be off in the
// last digit, where C's are not. That digit is printed, and `| int` can turn it into an error of 1, so
// we compute with more bits and round once.
const precision = 160

func precise(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

func rounded(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

// preciseExp sums the series for a small part of x, and squares the result back.
func preciseExp(x *big.Float) *big.Float {
	const halvings, terms = 20, 14
	small := precise(0).SetMantExp(x, -halvings)
	sum, term := precise(1), precise(1)
	for i := 1; i <= terms; i++ {
		sum.Add(sum, term.Mul(term, small).Quo(term, precise(float64(i))))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}

// preciseLog improves an estimate by Newton's method.
func preciseLog(x float64) *big.Float {
	y := precise(math.Log(x))
	for range 2 {
		ratio := precise(0).Quo(precise(x), preciseExp(y))
		y.Add(y, ratio.Sub(ratio, precise(1)))
	}
	return y
}
