package status

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

func modules() []*module.Module {
	registry := module.NewRegistry()
	registry.Add(Modules(registry)...)
	return registry.All()
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		name       string
		args, want []any
	}{
		{"ping", nil, []any{"ping", "pong", "changed", false}},
		{"ping", []any{"data", 1}, []any{"ping", "1"}},
		{"ping", []any{"data", "crash"}, []any{"failed", true, "msg", "boom"}},
		{"test.ping", nil, []any{"return", true, "retcode", 0}},
		{"test.echo", []any{"text", "{{ 1 }}"}, []any{"return", "{{ 1 }}"}},
		{"test.arg", nil, []any{"return", value.DictOf("args", []any{}, "kwargs", value.DictOf())}},
		{"test.arg", []any{"_args", []any{1, "a"}, "k", 0.5}, []any{"return", value.DictOf("args", []any{1, "a"}, "kwargs", value.DictOf("k", 0.5))}},
		{"test.fib", []any{"num", -1}, []any{"failed", true, "retcode", 1}},
		{"test.fib", []any{"num", maxFibonacci + 1}, []any{"failed", true}},
		{"test.sleep", []any{"length", 1e30}, []any{"failed", true}},
		{"test.sleep", []any{"length", "nan"}, []any{"failed", true}},
		{"sys.list_functions", []any{"_args", []string{"sys", "*.p?ng", "["}}, []any{"return", []string{"sys.argspec", "sys.doc", "sys.list_functions", "sys.list_modules", "test.ping"}}},
		{"sys.doc", []any{"_args", "test.ping"}, []any{"return", value.DictOf("test.ping", "test.ping: Return true.\n")}},
	} {
		moduletest.Expect(t, moduletest.Run(t, modules(), c.name, c.args...), c.want...)
	}
}

func TestFunctions(t *testing.T) {
	moduletest.Steps(t, modules(), module.Call{Agent: &moduletest.Agent{Own: []string{"mine.go"}}}, []moduletest.Step{
		{"test.echo|{a: [1, '007']}", `{'a': [1, '007']}`},
		{"test.echo|16:10", `'16:10'`},
		{"test.false", `False`},
		{"test.kwarg|a=1", `{'a': 1}`},
		{"test.arg_repr|1|k=v", `{'args': '(1,)', 'kwargs': "{'k': 'v'}"}`},
		{"test.arg_type|1|k=v", `{'args': ["<class 'int'>"], 'kwargs': {'k': "<class 'str'>"}}`},
		{"test.assertion|True", `None`},
		{"test.assertion|False", `failed: AssertionError`},
		{"test.exception|boom", `failed: Exception: boom`},
		{"test.raise_exception|TypeError|no", `failed: TypeError: no`},
		{"test.retcode|0", `True`},
		{"test.rand_sleep|0", `True`},
		{"test.collatz|0", `failed: at least 1`},
		{"test.random_hash|hash_type=crc", `failed: Invalid hash type`},
		{"sys.list_functions|mine", `['mine.go']`},
		{"sys.list_modules", `['dig', 'disk', 'dnsutil', 'mine', 'network', 'ping', 'status', 'sys', 'test']`},
		{"sys.doc|mine", `{'mine.go': 'mine.go: One of your own modules, synced from the server.\n'}`},
		{"sys.argspec|test.echo", `{'test.echo': {'args': ['text'], 'defaults': None, 'varargs': None, 'kwargs': None}}`},
		{"sys.argspec|test.retcode|test.arg", `{'test.arg': {'args': None, 'defaults': None, 'varargs': True, 'kwargs': True}, ` +
			`'test.retcode': {'args': ['code'], 'defaults': [42], 'varargs': None, 'kwargs': None}}`},
	})
	moduletest.Expect(t, moduletest.Run(t, modules(), "test.retcode"), "failed", true, "retcode", 42, "return", true)
	if answer, _ := value.Items(moduletest.Run(t, modules(), "test.collatz", "start", 3).Get("return")); value.Repr(answer[0]) != "[3, 10, 5, 16, 8, 4, 2]" {
		t.Errorf("the sequence from 3 is %s", value.Repr(answer[0]))
	}
	if first := moduletest.Run(t, modules(), "test.random_hash").Text("return"); len(first) != 64 || first == moduletest.Run(t, modules(), "test.rand_str").Text("return") {
		t.Errorf("%q is not a random SHA-256", first)
	}
}

func TestFibonacci(t *testing.T) {
	for num, want := range map[int]string{0: "0", 1: "1", 10: "55", 100: "354224848179261915075"} {
		if answer, _ := value.Items(moduletest.Run(t, modules(), "test.fib", "num", num).Get("return")); value.Repr(answer[0]) != want {
			t.Errorf("number %d is %s, want %s", num, value.Repr(answer[0]), want)
		}
	}
	largest, _ := moduletest.Run(t, modules(), "test.fib", "num", maxFibonacci).MarshalJSON()
	if _, err := value.ParseJSON(string(largest)); err != nil {
		t.Errorf("the largest answer cannot be read back: %v", err)
	}
}

func TestSleepWaitsUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		if _, err := sleep(ctx, &sleepArgs{1.5}); err != nil || time.Since(start) != 1500*time.Millisecond {
			t.Errorf("woke after %v: %v", time.Since(start), err)
		}
		if _, err := sleep(ctx, &sleepArgs{60}); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 2*time.Second {
			t.Errorf("woke after %v: %v", time.Since(start), err)
		}
	})
}
