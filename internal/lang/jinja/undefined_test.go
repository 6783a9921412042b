package jinja

import (
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
)

func TestAMissingElementIsNotCalledAnAttribute(t *testing.T) {
	scope := NewEnvironment(Options{}).NewScope(t.Context(), nil)
	_, err := scope.Evaluate(ExpressionKind, "[][0] + 1", value.Position{})
	if err == nil || !strings.Contains(err.Error(), "list object has no element 0") {
		t.Errorf("got %v", err)
	}
}
