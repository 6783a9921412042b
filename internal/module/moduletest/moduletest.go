// Package moduletest runs modules in tests as the executor would.
package moduletest

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

// Run runs the named module for real, with alternating argument names and values.
func Run(t testing.TB, modules []*module.Module, name string, args ...any) *value.Dict {
	t.Helper()
	return RunCall(t, modules, name, &module.Call{}, args...)
}

// RunCall is Run with a call of the test's own, for check mode, diffs or files.
func RunCall(t testing.TB, modules []*module.Module, name string, call *module.Call, args ...any) *value.Dict {
	t.Helper()
	m := module.NewRegistry(modules...).Find(name)
	if m == nil {
		t.Fatalf("there is no module %s", name)
	}
	if call.Env == nil {
		call.Env = process.Inherit(nil)
	}
	result, _ := m.Run(t.Context(), call, value.DictOf(args...)) // the result holds the error
	return result
}

// Expect checks some of a result's fields, given as alternating names and values.
// Unless it names "failed", the result must not have failed.
func Expect(t testing.TB, result *value.Dict, fields ...any) {
	t.Helper()
	want := value.DictOf(fields...)
	if !want.Has("failed") && result.Has("failed") {
		t.Errorf("failed: %s", value.Repr(result))
		return
	}
	for name, v := range want.Fields() {
		if got, ok := result.Field(name); !ok || value.Repr(got) != value.Repr(v) {
			t.Errorf("%s is not %s in %s", name, value.Repr(v), value.Repr(result))
		}
	}
}
