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

func setting(c *call) ([]any, error) {
	o := c.options()
	for _, name := range []string{"plugin_type", "plugin_name", "show_origin"} {
		if value.Truthy(o.any(name, nil)) {
			return nil, fmt.Errorf("the option %s is not supported", name)
		}
	}
	onMissing := o.text("on_missing", "error")
	if !knows("error warn skip", onMissing) {
		return nil, fmt.Errorf("on_missing must be error, warn or skip, not %s", onMissing)
	}
	return c.eachText(func(name string) ([]any, error) {
		if c.Setting != nil {
			if v, found := c.Setting(name); found {
				return []any{value.From(v)}, nil
			}
		}
		switch onMissing {
		case "error":
			return nil, fmt.Errorf("Unable to find setting %s", name)
		case "warn":
			c.Warn("Skipping, did not find setting " + name)
		}
		return nil, nil
	})
}
