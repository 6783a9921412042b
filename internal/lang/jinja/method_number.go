package jinja

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"example.com/drover/internal/lang/value"
)

func integerMethods() methodTable {
	t := floatMethods()
	addMethod(t, "bit_length", "", func(_ *Call, n any) (any, error) { return int64(toBig(number(n)).BitLen()), nil })
	addMethod(t, "bit_count", "", func(_ *Call, n any) (any, error) {
		count := 0
		for _, word := range toBig(number(n)).Bits() {
			count += bits.OnesCount(uint(word))
		}
		return int64(count), nil
	})
	addMethod(t, "to_bytes", "length=1, byteorder='big'", func(c *Call, v any) (any, error) {
		n := toBig(number(v))
		length, err := c.Int(0)
		if err != nil || length > MaxOutput || n.Sign() < 0 || (n.BitLen()+7)/8 > length {
			return nil, fmt.Errorf("%s does not fit in %s bytes", n, c.Text(0))
		}
		data := n.FillBytes(make([]byte, length))
		if c.Text(1) == "little" {
			slices.Reverse(data)
		}
		return value.Bytes(data), nil
	})
	for name, operate := range map[string]func(z, x, y *big.Int) *big.Int{
		"__and__": (*big.Int).And, "__or__": (*big.Int).Or, "__xor__": (*big.Int).Xor,
	} {
		addMethod(t, name, "value", func(c *Call, n any) (any, error) {
			if _, err := c.Int(0); err != nil {
				return nil, err
			}
			return value.Int(operate(new(big.Int), toBig(number(n)), toBig(number(c.Args[0])))), nil
		})
	}
	return t
}

func floatMethods() methodTable {
	t := methodTable{}
	addMethod(t, "conjugate", "", func(_ *Call, n any) (any, error) { return number(n), nil })
	addMethod(t, "is_integer", "", func(_ *Call, n any) (any, error) {
		return !isFloat(n) || math.Mod(toFloat(n), 1) == 0, nil
	})
	addMethod(t, "as_integer_ratio", "", func(_ *Call, n any) (any, error) {
		if isNaN(n) || exact(number(n)).IsInf() {
			return nil, fmt.Errorf("cannot convert %s to integer ratio", value.Str(n))
		}
		ratio, _ := exact(number(n)).Rat(nil)
		return value.Tuple{value.Int(ratio.Num()), value.Int(ratio.Denom())}, nil
	})
	return t
}

func numberField(v any, name string) (any, bool) {
	switch n := number(v); {
	case n == nil:
	case name == "real", name == "numerator" && !isFloat(n):
		return n, true
	case name == "imag" && isFloat(n):
		return 0.0, true
	case name == "imag":
		return int64(0), true
	case name == "denominator" && !isFloat(n):
		return int64(1), true
	}
	return nil, false
}
