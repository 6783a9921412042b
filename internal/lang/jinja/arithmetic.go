package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

var errDivisionByZero = errors.New("division by zero")

// Operate applies one of Python's + - * / // % and **.
func Operate(operator string, a, b any) (any, error) {
	if x, y := number(a), number(b); x != nil && y != nil {
		return operateNumbers(operator, x, y)
	}
	if err := Defined(a, b); err != nil {
		return nil, err
	}
	for i, pair := range [][2]any{{a, b}, {b, a}} {
		if object, ok := pair[0].(Operand); ok {
			if result, ok, err := object.Operate(operator, pair[1], i == 1); ok || err != nil {
				return result, err
			}
		}
	}
	if result, err := operateSequences(operator, a, b); result != nil || err != nil {
		return result, err
	}
	left, right := value.TypeName(a), value.TypeName(b)
	if operator == "+" && (left == "str" || left == "list" || left == "tuple") {
		return nil, fmt.Errorf(`can only concatenate %s (not "%s") to %[1]s`, left, right)
	}
	return nil, fmt.Errorf("unsupported operand type(s) for %s: '%s' and '%s'", operator, left, right)
}

// operateSequences returns nil if there is no such operation.
func operateSequences(operator string, a, b any) (any, error) {
	switch operator {
	case "+":
		if value.TypeName(a) == value.TypeName(b) {
			return concatenate(a, b)
		}
	case "*":
		if times, ok := index(b); ok {
			return repeat(a, max(times, 0))
		}
		if times, ok := index(a); ok {
			return repeat(b, max(times, 0))
		}
	case "%":
		if format, ok := a.(string); ok {
			return Percent(format, b)
		}
	}
	return nil, nil
}

func concatenate(a, b any) (any, error) {
	switch x := a.(type) {
	case string:
		return joinTexts([]string{x, value.Str(b)}, "")
	case value.Bytes:
		y, _ := b.(value.Bytes)
		text, err := joinTexts([]string{string(x), string(y)}, "")
		return value.Bytes(text), err
	}
	x, ok := value.Items(a)
	y, _ := value.Items(b)
	switch {
	case !ok:
		return nil, nil
	case len(x)+len(y) > MaxItems:
		return nil, errTooMany
	}
	if list, isList := a.(*value.List); isList {
		return list.Plus(y), nil
	}
	return sequenceLike(a, slices.Concat(x, y)), nil
}

func joinTexts(parts []string, separator string) (string, error) {
	size := 0
	for _, part := range parts {
		size += len(part) + len(separator)
		if size > MaxOutput {
			return "", ErrTooLong
		}
	}
	return strings.Join(parts, separator), nil
}

func sequenceLike(model any, items []any) any {
	if _, ok := model.(value.Tuple); ok {
		return value.Tuple(items)
	}
	return value.NewList(items...)
}

func repeat(v any, times int) (any, error) {
	if text, ok := v.(string); ok {
		return repeatText(text, times)
	}
	items, ok := value.Items(v)
	switch {
	case !ok:
		return nil, nil
	case len(items) == 0:
		return sequenceLike(v, nil), nil
	case times > MaxItems/len(items):
		return nil, errTooMany
	}
	return sequenceLike(v, slices.Repeat(items, times)), nil
}

func repeatText(text string, times int) (string, error) {
	if text != "" && times > MaxOutput/len(text) {
		return "", ErrTooLong
	}
	return strings.Repeat(text, max(times, 0)), nil
}

// number returns v as an int64, *big.Int or float64, or nil if it is no number.
func number(v any) any {
	switch x := v.(type) {
	case int64, float64, *big.Int:
		return v
	case bool:
		if x {
			return int64(1)
		}
		return int64(0)
	}
	return nil
}

func toBig(n any) *big.Int {
	if small, ok := n.(int64); ok {
		return big.NewInt(small)
	}
	large, _ := n.(*big.Int)
	return large
}

func toFloat(n any) float64 {
	switch n := n.(type) {
	case int64:
		return float64(n)
	case *big.Int:
		f, _ := n.Float64()
		return f
	}
	f, _ := n.(float64)
	return f
}

func isFloat(v any) bool {
	_, ok := v.(float64)
	return ok
}

func operateNumbers(operator string, a, b any) (any, error) {
	divides := operator[0] == '/' || operator == "%"
	if divides && toFloat(b) == 0 {
		return nil, errDivisionByZero
	}
	if isFloat(a) || isFloat(b) || operator == "**" && toFloat(b) < 0 {
		return operateFloats(operator, toFloat(a), toFloat(b))
	}
	x, smallX := a.(int64)
	y, smallY := b.(int64)
	if smallX && smallY && x == int64(int32(x)) && y == int64(int32(y)) && operator != "**" {
		return operateSmall(operator, x, y), nil
	}
	return operateBig(operator, toBig(a), toBig(b))
}

// operateSmall is for operands of 32 bits, which cannot overflow.
func operateSmall(operator string, x, y int64) any {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return float64(x) / float64(y)
	}
	quotient, remainder := x/y, x%y
	if remainder != 0 && remainder < 0 != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if operator == "%" {
		return remainder
	}
	return quotient
}

func operateBig(operator string, x, y *big.Int) (any, error) {
	z := new(big.Int)
	switch operator {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		if x.BitLen()+y.BitLen() > maxIntBits {
			return nil, errTooLarge
		}
		z.Mul(x, y)
	case "**":
		if x.BitLen() > 1 && float64(x.BitLen()-1)*toFloat(y) > maxIntBits {
			return nil, errTooLarge
		}
		z.Exp(x, y, nil)
	case "/":
		quotient, _ := new(big.Rat).SetFrac(x, y).Float64()
		return quotient, nil
	default:
		_, remainder := z.QuoRem(x, y, new(big.Int))
		if remainder.Sign()*y.Sign() < 0 {
			z.Sub(z, big.NewInt(1))
			remainder.Add(remainder, y)
		}
		if operator == "%" {
			z = remainder
		}
	}
	return value.Int(z), nil
}

func operateFloats(operator string, x, y float64) (any, error) {
	switch operator {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "/":
		return x / y, nil
	case "**":
		power := math.Pow(x, y)
		if math.IsInf(power, 0) && !math.IsInf(x, 0) && !math.IsInf(y, 0) || x < 0 && y != math.Trunc(y) {
			return nil, fmt.Errorf("%s ** %s is out of range", value.FormatFloat(x), value.FormatFloat(y))
		}
		return power, nil
	}
	remainder := math.Mod(x, y)
	quotient := math.Round((x - remainder) / y)
	if remainder != 0 && remainder < 0 != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if operator == "%" {
		return math.Copysign(remainder, y), nil
	}
	return quotient, nil
}
