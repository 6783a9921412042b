package filter

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// expression is an argument written as &query.
type expression func(item any) (any, error)

// querySignatures gives the types that each parameter takes. A last one that ends in + repeats.
var querySignatures = map[string]string{
	"abs": "number", "ceil": "number", "floor": "number", "avg": "numbers", "sum": "numbers",
	"max": "numbers|strings", "min": "numbers|strings", "sort": "numbers|strings",
	"max_by": "array expref", "min_by": "array expref", "sort_by": "array expref", "map": "expref array",
	"contains": "array|string any", "starts_with": "string string", "ends_with": "string string", "join": "string strings",
	"keys": "object", "values": "object", "merge": "object+", "length": "string|array|object", "reverse": "string|array",
	"not_null": "any+", "to_array": "any", "to_string": "any", "to_number": "any", "type": "any",
}

func typeInQuery(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int64, float64, *big.Int:
		return "number"
	case *value.List, value.Tuple:
		return "array"
	case *value.Dict:
		return "object"
	case expression:
		return "expref"
	case string:
		return "string"
	}
	return value.TypeName(v)
}

func hasQueryType(v any, kinds string) bool {
	return slices.ContainsFunc(strings.Split(kinds, "|"), func(kind string) bool {
		if each, plural := strings.CutSuffix(kind, "s"); plural {
			items, isList := value.Items(v)
			return isList && !slices.ContainsFunc(items, func(item any) bool { return typeInQuery(item) != each })
		}
		return kind == typeInQuery(v) || kind == "any" && typeInQuery(v) != "expref"
	})
}

func callInQuery(name string, args []any) (any, error) {
	signature, repeats := strings.CutSuffix(querySignatures[name], "+")
	kinds := strings.Fields(signature)
	if signature == "" {
		return nil, fmt.Errorf("Unknown function: %s()", name)
	}
	if len(args) < len(kinds) || len(args) > len(kinds) && !repeats {
		return nil, fmt.Errorf("Expected %d arguments for function %s(), received %d", len(kinds), name, len(args))
	}
	for i, arg := range args {
		if kind := kinds[min(i, len(kinds)-1)]; !hasQueryType(arg, kind) {
			return nil, fmt.Errorf("In function %s(), argument %d must be %s, not %s", name, i+1, strings.ReplaceAll(kind, "|", " or "), typeInQuery(arg))
		}
	}
	switch name {
	case "abs", "ceil", "floor", "sum", "avg", "to_number":
		return numberInQuery(name, args[0])
	case "max", "min", "sort":
		return orderInQuery(name, args[0], func(item any) (any, error) { return item, nil })
	case "max_by", "min_by", "sort_by":
		return orderInQuery(strings.TrimSuffix(name, "_by"), args[0], args[1].(expression))
	case "map":
		return mapInQuery(args[1], args[0].(expression))
	}
	return plainFunctionInQuery(name, args)
}

func plainFunctionInQuery(name string, args []any) (any, error) {
	text, isText := args[0].(string)
	items, isList := value.Items(args[0])
	switch name {
	case "contains":
		return jinja.Contains(args[0], args[1])
	case "starts_with":
		return strings.HasPrefix(text, args[1].(string)), nil
	case "ends_with":
		return strings.HasSuffix(text, args[1].(string)), nil
	case "join":
		items, _ = value.Items(args[1])
		texts, size := make([]string, len(items)), 0
		for i, item := range items {
			texts[i] = item.(string)
			size += len(texts[i]) + len(text)
			if size > jinja.MaxOutput {
				return nil, jinja.ErrTooLong
			}
		}
		return strings.Join(texts, text), nil
	case "keys":
		return value.NewList(slices.Clone(args[0].(*value.Dict).Keys())...), nil
	case "values":
		return value.NewList(args[0].(*value.Dict).Values()...), nil
	case "merge":
		merged := value.NewDict(0)
		for _, arg := range args {
			merged.Update(arg.(*value.Dict))
		}
		return merged, nil
	case "length":
		n, err := jinja.Length(args[0])
		return int64(n), err
	case "reverse":
		if runes := []rune(text); isText {
			slices.Reverse(runes)
			return string(runes), nil
		}
		items = slices.Clone(items)
		slices.Reverse(items)
		return value.NewList(items...), nil
	case "not_null":
		return args[max(0, slices.IndexFunc(args, func(arg any) bool { return arg != nil }))], nil
	case "to_array":
		if !isList {
			return value.NewList(args[0]), nil
		}
	case "to_string":
		if !isText {
			encoded, err := value.JSONStyle{ASCII: true}.Append(nil, args[0])
			return string(encoded), err
		}
	case "type":
		return typeInQuery(args[0]), nil
	}
	return args[0], nil
}

func numberInQuery(name string, v any) (result any, err error) {
	switch name {
	case "abs":
		if order, _ := jinja.Compare(v, int64(0)); order < 0 {
			return jinja.Operate("-", int64(0), v)
		}
	case "ceil":
		if f, isFloat := v.(float64); isFloat {
			return jinja.ToInt(math.Ceil(f), 10)
		}
	case "floor":
		if f, isFloat := v.(float64); isFloat {
			return jinja.ToInt(math.Floor(f), 10)
		}
	case "to_number":
		if text, isText := v.(string); isText {
			if whole, err := jinja.ToInt(text, 10); err == nil {
				return whole, nil
			} else if f, ok := value.ParseFloat(text); ok {
				return f, nil
			}
		}
		if !isNumber(v) {
			return nil, nil
		}
	default:
		items, _ := value.Items(v)
		result = int64(0)
		for i := 0; i < len(items) && err == nil; i++ {
			result, err = jinja.Operate("+", result, items[i])
		}
		if name == "sum" || err != nil {
			return result, err
		} else if len(items) == 0 {
			return nil, nil
		}
		return jinja.Operate("/", result, int64(len(items)))
	}
	return v, nil
}

func mapInQuery(list any, f expression) (_ *value.List, err error) {
	items, _ := value.Items(list)
	mapped := make([]any, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		mapped[i], err = f(items[i])
	}
	return value.NewList(mapped...), err
}

func orderInQuery(name string, list any, key expression) (any, error) {
	keys, err := mapInQuery(list, key)
	if err == nil && !hasQueryType(keys, "numbers|strings") {
		err = fmt.Errorf("In function %s_by(), the keys must be all numbers or all strings", name)
	}
	if err != nil {
		return nil, err
	}
	items, _ := value.Items(list)
	sorted, err := jinja.Sorted(slices.Clone(items), key, name == "max")
	if name == "sort" {
		return value.NewList(sorted...), err
	} else if len(sorted) == 0 {
		return nil, err
	}
	return sorted[0], err
}
