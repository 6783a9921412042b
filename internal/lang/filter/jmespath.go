package filter

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// maxQuery bounds the text of a query, and so its depth.
const maxQuery = 64 << 10

func queryFilters() filters {
	filter := jinja.NewFilter("expr", jsonQuery)
	return filters{"json_query": filter, "community.general.json_query": filter}
}

// query evaluates JMESPath. The library parses it; its own evaluator is not used,
// since it loses the order of keys and turns every number into a float.
type query struct {
	// literals holds the values that the parser sees only as their index here.
	literals []any
}

var quotedInQuery = regexp.MustCompile(`(?s)"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`")

func jsonQuery(c *jinja.Call, input any) (any, error) {
	text, err := AsText(c.Args[0], "the query")
	if err != nil {
		return nil, err
	}
	if len(text) > maxQuery {
		return nil, fmt.Errorf("the query is longer than the limit of %d bytes", maxQuery)
	}
	q := &query{}
	tree, err := parseQuery(quotedInQuery.ReplaceAllStringFunc(text, q.extractLiteral))
	if err != nil {
		return nil, fmt.Errorf("%.200s is not valid JMESPath: %w", value.Repr(text), err)
	}
	if input, err = jinja.Plain(input); err != nil {
		return nil, err
	}
	return q.evaluate(tree, input)
}

func parseQuery(text string) (tree parsing.ASTNode, err error) {
	defer func() { // the parser reads past the end of some unfinished queries
		if recover() != nil {
			err = errors.New("it ends too soon")
		}
	}()
	return parsing.NewParser().Parse(text)
}

func (q *query) extractLiteral(quoted string) string {
	mark := quoted[:1]
	if mark == `"` {
		return quoted
	}
	text := strings.ReplaceAll(quoted[1:len(quoted)-1], `\`+mark, mark)
	var literal any = text
	if mark == "`" {
		var err error
		if literal, err = value.ParseJSON(text); err != nil { // the old form of a string, which Python still takes
			if literal, err = value.ParseJSON(`"` + strings.TrimLeft(text, " \t\n") + `"`); err != nil {
				return quoted
			}
		}
	}
	q.literals = append(q.literals, literal)
	return "`" + strconv.Itoa(len(q.literals)-1) + "`"
}

func isNumber(v any) bool {
	switch v.(type) {
	case int64, float64, *big.Int:
		return true
	}
	return false
}

// holdsInQuery is JMESPath's truth, in which 0 is true.
func holdsInQuery(v any) bool { return isNumber(v) || value.Truthy(v) }

func (q *query) evaluate(node parsing.ASTNode, v any) (any, error) {
	switch node.NodeType {
	case parsing.ASTIdentity, parsing.ASTCurrentNode:
		return v, nil
	case parsing.ASTLiteral:
		if index, ok := node.Value.(float64); ok && index >= 0 && int(index) < len(q.literals) {
			return q.literals[int(index)], nil
		}
	case parsing.ASTField:
		d, _ := v.(*value.Dict)
		return d.Get(node.Value.(string)), nil
	case parsing.ASTIndex:
		items, _ := value.Items(v)
		if i := node.Value.(int); i >= -len(items) && i < len(items) {
			return items[(i+len(items))%len(items)], nil
		}
		return nil, nil
	case parsing.ASTSlice:
		return sliceInQuery(v, node.Value.([]*int))
	case parsing.ASTMultiSelectList, parsing.ASTMultiSelectHash, parsing.ASTFunctionExpression:
		return withinSizeLimit(q.combine(node, v))
	case parsing.ASTKeyValPair, parsing.ASTNotExpression, parsing.ASTFlatten, parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe,
		parsing.ASTOrExpression, parsing.ASTAndExpression, parsing.ASTComparator,
		parsing.ASTProjection, parsing.ASTFilterProjection, parsing.ASTValueProjection:
		left, err := q.evaluate(node.Children[0], v)
		if err != nil {
			return nil, err
		}
		return q.proceed(node, left, v)
	}
	return nil, errors.New("the query is not valid JMESPath: it has arithmetic, a variable, a stray & or an unfinished part")
}

// proceed evaluates the rest of a node, given the value of its first child.
func (q *query) proceed(node parsing.ASTNode, left, v any) (any, error) {
	items, isList := value.Items(left)
	switch node.NodeType {
	case parsing.ASTKeyValPair:
		return left, nil
	case parsing.ASTNotExpression:
		return !holdsInQuery(left), nil
	case parsing.ASTOrExpression, parsing.ASTAndExpression:
		if holdsInQuery(left) == (node.NodeType == parsing.ASTOrExpression) {
			return left, nil
		}
		return q.evaluate(node.Children[1], v)
	case parsing.ASTComparator:
		right, err := q.evaluate(node.Children[1], v)
		if err != nil {
			return nil, err
		}
		return compareInQuery(node.Value.(parsing.TokType), left, right)
	case parsing.ASTSubexpression, parsing.ASTIndexExpression, parsing.ASTPipe:
		return q.evaluate(node.Children[1], left)
	case parsing.ASTValueProjection:
		d, isDict := left.(*value.Dict)
		items, isList = d.Values(), isDict
	}
	if !isList {
		return nil, nil
	}
	if node.NodeType == parsing.ASTFlatten {
		return flattenInQuery(items)
	}
	return withinSizeLimit(q.project(node, items))
}

// withinSizeLimit applies the size limit to what a query builds, since each [@, @] doubles it.
func withinSizeLimit(v any, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return jinja.Plain(v)
}

func flattenInQuery(items []any) (any, error) {
	flat := value.NewList()
	for _, item := range items {
		if inner, isList := value.Items(item); isList {
			flat.Append(inner...)
		} else {
			flat.Append(item)
		}
		if len(flat.Items) > jinja.MaxItems {
			return nil, errTooManyItems
		}
	}
	return flat, nil
}

func (q *query) project(node parsing.ASTNode, items []any) (any, error) {
	projected := value.NewList()
	for _, item := range items {
		if node.NodeType == parsing.ASTFilterProjection {
			if verdict, err := q.evaluate(node.Children[2], item); err != nil {
				return nil, err
			} else if !holdsInQuery(verdict) {
				continue
			}
		}
		if found, err := q.evaluate(node.Children[1], item); err != nil {
			return nil, err
		} else if found != nil {
			projected.Append(found)
		}
	}
	return projected, nil
}

func (q *query) combine(node parsing.ASTNode, v any) (_ any, err error) {
	if v == nil && node.NodeType != parsing.ASTFunctionExpression {
		return nil, nil
	}
	parts := make([]any, len(node.Children))
	for i, child := range node.Children {
		if child.NodeType == parsing.ASTExpRef && node.NodeType == parsing.ASTFunctionExpression {
			parts[i] = expression(func(item any) (any, error) { return q.evaluate(child.Children[0], item) })
		} else if parts[i], err = q.evaluate(child, v); err != nil {
			return nil, err
		}
	}
	switch node.NodeType {
	case parsing.ASTFunctionExpression:
		return callInQuery(node.Value.(string), parts)
	case parsing.ASTMultiSelectList:
		return value.NewList(parts...), nil
	}
	d := value.NewDict(len(parts))
	for i, child := range node.Children {
		d.Set(child.Value, parts[i])
	}
	return d, nil
}

func compareInQuery(operator parsing.TokType, a, b any) (any, error) {
	if operator == parsing.TOKEQ || operator == parsing.TOKNE {
		return (isNumber(a) == isNumber(b) && value.Equal(a, b)) == (operator == parsing.TOKEQ), nil
	}
	if ordered := []string{"number", "string"}; !slices.Contains(ordered, typeInQuery(a)) || !slices.Contains(ordered, typeInQuery(b)) {
		return nil, nil
	}
	order, err := jinja.Compare(a, b)
	switch operator {
	case parsing.TOKLT:
		return order < 0, err
	case parsing.TOKLTE:
		return order <= 0, err
	case parsing.TOKGT:
		return order > 0, err
	}
	return order >= 0, err
}

func sliceInQuery(v any, bounds []*int) (any, error) {
	items, isList := value.Items(v)
	step := 1
	if bounds[2] != nil {
		step = max(-len(items)-1, min(*bounds[2], len(items)+1))
	}
	if !isList {
		return nil, nil
	} else if step == 0 {
		return nil, errors.New("slice step cannot be zero")
	}
	low, high := 0, len(items)
	ends := [2]int{low, high}
	if step < 0 {
		low, high = -1, high-1
		ends = [2]int{high, low}
	}
	for i, bound := range bounds[:2] {
		if bound != nil && *bound < 0 {
			ends[i] = max(*bound+len(items), low)
		} else if bound != nil {
			ends[i] = min(*bound, high)
		}
	}
	sliced := value.NewList()
	for i := ends[0]; (ends[1]-i)*step > 0; i += step {
		sliced.Append(items[i])
	}
	return sliced, nil
}
