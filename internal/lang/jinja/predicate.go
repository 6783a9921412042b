package jinja

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

func builtinTests() map[string]Test {
	tests := map[string]Test{
		"defined":     shapeTest(AnyUndefined, func(v any) bool { return !isMissing(v) }),
		"undefined":   shapeTest(AnyUndefined, isMissing),
		"none":        typeTest("NoneType"),
		"boolean":     typeTest("bool"),
		"integer":     typeTest("int"),
		"float":       typeTest("float"),
		"number":      typeTest("int", "float", "bool"),
		"string":      typeTest("str"),
		"mapping":     typeTest("dict"),
		"sequence":    typeTest("str", "bytes", "list", "tuple", "dict", "GroupTuple"),
		"iterable":    typeTest("str", "bytes", "list", "tuple", "dict", "GroupTuple", "LoopContext", "generator"),
		"callable":    typeTest("method", "Macro", "LoopContext"),
		"escaped":     typeTest("Markup"),
		"true":        shapeTest(NestedUndefined, func(v any) bool { return v == true }),
		"false":       shapeTest(NestedUndefined, func(v any) bool { return v == false }),
		"lower":       NewTest("", func(_ *Call, v any) (bool, error) { return isLower(value.Str(v)), nil }),
		"upper":       NewTest("", func(_ *Call, v any) (bool, error) { return isUpper(value.Str(v)), nil }),
		"even":        NewTest("", func(_ *Call, v any) (bool, error) { return leaves(v, int64(2), 0) }),
		"odd":         NewTest("", func(_ *Call, v any) (bool, error) { return leaves(v, int64(2), 1) }),
		"divisibleby": NewTest("num", func(c *Call, v any) (bool, error) { return leaves(v, c.Args[0], 0) }),
		"sameas":      NewTest("other", sameAs).Accepting(NestedUndefined),
		"filter": NewTest("", func(c *Call, v any) (bool, error) {
			_, err := c.render.scope.env.filter(value.Str(v))
			return err == nil, nil
		}),
		"test": NewTest("", func(c *Call, v any) (bool, error) {
			_, err := c.render.scope.env.test(value.Str(v))
			return err == nil, nil
		}),
	}
	for _, names := range [][]string{
		{"==", "eq", "equalto"}, {"!=", "ne"}, {"<", "lt", "lessthan"}, {"<=", "le"}, {">", "gt", "greaterthan"}, {">=", "ge"}, {"in"},
	} {
		test := NewTest("seq", func(c *Call, v any) (bool, error) { return holds(names[0], v, c.Args[0]) }).Accepting(NestedUndefined)
		for _, name := range names {
			tests[name] = test
		}
	}
	return tests
}

func shapeTest(tolerance Tolerance, passes func(any) bool) Test {
	return Test{NewFilter("", func(_ *Call, v any) (any, error) { return passes(v), nil }).looksAtShape(tolerance)}
}

func typeTest(typeNames ...string) Test {
	return shapeTest(NestedUndefined, func(v any) bool { return slices.Contains(typeNames, value.TypeName(v)) })
}

func leaves(v, divisor any, wanted int64) (bool, error) {
	remainder, err := Operate("%", v, divisor)
	return value.Equal(remainder, wanted), err
}

// sameAs is Python's `is`, with equal scalars of one type counted as identical.
func sameAs(c *Call, v any) (bool, error) {
	switch v.(type) {
	case *value.List, *value.Dict:
		return v == c.Args[0], nil
	}
	same, err := Equal(v, c.Args[0])
	return same && value.TypeName(v) == value.TypeName(c.Args[0]), err
}
