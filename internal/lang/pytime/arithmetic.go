package pytime

import (
	"cmp"
	"errors"
	"math/big"
	"time"
)

var errOutOfRange = errors.New("date value out of range")

// Compare orders two dates.
func (d Date) Compare(other any) (int, bool) {
	o, ok := other.(Date)
	return d.Time.Compare(o.Time), ok
}

// Compare orders two datetimes, if both have a time zone or neither has.
func (d DateTime) Compare(other any) (int, bool) {
	o, ok := other.(DateTime)
	return d.Time.Compare(o.Time), ok && d.Aware == o.Aware
}

// Compare orders two durations.
func (d Delta) Compare(other any) (int, bool) {
	o, ok := other.(Delta)
	return cmp.Compare(d, o), ok
}

// Operate adds or subtracts whole days, or subtracts another date.
func (d Date) Operate(operator string, other any, reflected bool) (any, bool, error) {
	switch o := other.(type) {
	case Date:
		return DateTime{Time: d.Time}.Operate(operator, DateTime{Time: o.Time}, reflected)
	case Delta:
		days, _, _ := o.parts()
		t, ok, err := shift(d.Time, operator, Delta(days)*day, reflected)
		return Date{t}, ok, err
	}
	return nil, false, nil
}

// Operate adds or subtracts a duration, or subtracts another datetime.
func (d DateTime) Operate(operator string, other any, reflected bool) (any, bool, error) {
	switch o := other.(type) {
	case DateTime:
		if operator == "-" && d.Aware != o.Aware {
			return nil, true, errors.New("can't subtract offset-naive and offset-aware datetimes")
		}
		return Delta(d.Time.UnixMicro() - o.Time.UnixMicro()), operator == "-" && !reflected, nil
	case Delta:
		t, ok, err := shift(d.Time, operator, o, reflected)
		return DateTime{t, d.Aware}, ok, err
	}
	return nil, false, nil
}

func shift(t time.Time, operator string, by Delta, reflected bool) (time.Time, bool, error) {
	if operator == "-" && !reflected {
		by = -by
	} else if operator != "+" {
		return t, false, nil
	}
	t = time.UnixMicro(t.UnixMicro() + int64(by)).In(t.Location())
	if t.Year() < 1 || t.Year() > 9999 {
		return t, true, errOutOfRange
	}
	return t, true, nil
}

// Operate combines a duration with another or with a number, exactly.
func (d Delta) Operate(operator string, other any, reflected bool) (any, bool, error) {
	x, y := big.NewRat(int64(d), 1), new(big.Rat)
	switch o := other.(type) {
	case Delta:
		return combineDeltas(operator, x, y.SetInt64(int64(o)))
	case int64:
		y.SetInt64(o)
	case float64:
		y = y.SetFloat64(o)
	default:
		return nil, false, nil
	}
	switch {
	case y == nil:
		return nil, true, errOutOfRange
	case operator == "*":
		return toDelta(x.Mul(x, y))
	case reflected || operator != "/" && operator != "//":
		return nil, false, nil
	case y.Sign() == 0:
		return nil, true, errDivision
	case operator == "//":
		return toDelta(floor(x.Quo(x, y)))
	}
	return toDelta(x.Quo(x, y))
}

var errDivision = errors.New("division by zero")

func combineDeltas(operator string, x, y *big.Rat) (any, bool, error) {
	switch {
	case operator == "+":
		return toDelta(x.Add(x, y))
	case operator == "-":
		return toDelta(x.Sub(x, y))
	case operator == "*" || operator == "**":
		return nil, false, nil
	case y.Sign() == 0:
		return nil, true, errDivision
	}
	ratio := new(big.Rat).Quo(x, y)
	switch operator {
	case "//":
		return floor(ratio).Num().Int64(), true, nil
	case "%":
		return toDelta(x.Sub(x, y.Mul(y, floor(ratio))))
	}
	f, _ := ratio.Float64()
	return f, true, nil
}

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

// toDelta rounds microseconds to the nearest, and a half to the even one.
func toDelta(microseconds *big.Rat) (any, bool, error) {
	raised := new(big.Rat).Add(microseconds, big.NewRat(1, 2))
	n := floor(raised).Num()
	if raised.IsInt() && n.Bit(0) == 1 {
		n.Sub(n, big.NewInt(1))
	}
	if n.BitLen() > 62 {
		return nil, true, errOutOfRange
	}
	return Delta(n.Int64()), true, nil
}
