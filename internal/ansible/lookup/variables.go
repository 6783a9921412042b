package lookup

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

func env(c *call) ([]any, error) {
	return c.eachText(func(term string) ([]any, error) {
		name, _, _ := strings.Cut(strings.TrimSpace(term), " ")
		if text, set := os.LookupEnv(name); set {
			return []any{text}, nil
		}
		fallback := c.options().any("default", "")
		if jinja.Defined(fallback) != nil {
			fallback = jinja.NewUndefined("The environment variable '" + name + "' is not set.")
		}
		return []any{fallback}, nil
	})
}

func variables(c *call) ([]any, error) {
	for _, term := range c.Terms {
		if _, isText := term.(string); !isText && jinja.Defined(term) == nil {
			return nil, fmt.Errorf("a variable's name must be a string, not %s", value.TypeName(term))
		}
	}
	return c.eachText(func(name string) ([]any, error) {
		v, found, err := c.Scope.Variable(name)
		if !found && err == nil {
			v = c.options().any("default", jinja.NewUndefined("No variable named '"+name+"' was found: '"+name+"' is undefined"))
		}
		return []any{v}, err
	})
}

func variableNames(c *call) ([]any, error) {
	for _, term := range c.Terms {
		if _, isText := term.(string); !isText {
			return nil, fmt.Errorf("Invalid setting identifier: a pattern must be a string, not %s", value.TypeName(term))
		}
	}
	return c.eachText(func(pattern string) (names []any, _ error) {
		re, err := pyre.Compile(pattern, 0)
		if err != nil {
			return nil, fmt.Errorf("Unable to use %q as a pattern: %w", pattern, err)
		}
		for _, name := range c.Scope.Raw().Names() {
			if match, err := re.Search(name); err != nil {
				return nil, err
			} else if match != nil {
				names = append(names, name)
			}
		}
		return names, nil
	})
}

func hostNames(c *call) ([]any, error) {
	if c.Hosts == nil {
		return nil, errors.New("there is no inventory here")
	}
	names, err := c.Hosts(strings.Join(texts(value.NewList(c.Terms...), ""), ","))
	return value.Strings(names).Items, err
}
