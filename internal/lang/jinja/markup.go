package jinja

import "html"

// isMarkup reports whether e gives text that Jinja marks as safe, and so does not
// escape again. Strings carry no such mark here: it is followed along one chain
// of filters when the template is compiled.
func isMarkup(e expression) bool {
	switch e := e.(type) {
	case *defaultExpr:
		fallback, isConstant := constantText(e.fallback)
		return isMarkup(e.input) && (isMarkup(e.fallback) || isConstant && fallback == html.EscapeString(fallback))
	case *filterExpr:
		if e.kind != "filter" {
			return false
		}
		switch unqualified(e.name) {
		case "e", "escape", "forceescape", "safe", "tojson":
			return true
		case "string", "trim", "upper", "lower", "capitalize", "center", "indent":
			return isMarkup(e.input)
		}
	}
	return false
}

// isBare reports whether the list is empty.
func (a *arguments) isBare() bool {
	return a.positional == nil && a.keywords == nil && a.spread == nil && a.spreadKeywords == nil
}
