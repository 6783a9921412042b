package jinja

import (
	"fmt"

	"example.com/drover/internal/lang/value"
)

// methodSet is an object with methods whose package does not import this one. The date types are such,
// since programs that read YAML should not have to link Jinja.
type methodSet interface {
	// Method returns a method and its parameters, written as for NewFilter. run
	// is nil if there is no such method.
	Method(name string) (parameters string, run func(args []any) (any, error))
}

func objectMember(object Attributes, name string) (any, bool) {
	if methods, ok := object.(methodSet); ok {
		if parameters, run := methods.Method(name); run != nil {
			return NewFunction(name, parameters, func(c *Call) (any, error) {
				result, err := run(c.Args)
				if named, ok := result.(*value.NamedTuple); ok {
					return (*namedTuple)(named), err
				}
				return result, err
			}), true
		}
	}
	return object.Attribute(name)
}

// Method calls one of the methods that Python gives a value. keywords may be nil.
func (c *Call) Method(receiver any, name string, args []any, keywords *value.Dict) (any, error) {
	method := methodOf(receiver, name)
	if method == nil || method.mutates && !c.render.standard() {
		return nil, fmt.Errorf("%s has no method %s", value.TypeName(receiver), name)
	}
	return method.apply(c.render, receiver, args, keywords)
}
