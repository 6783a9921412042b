package status

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"math/big"
	mathrand "math/rand/v2"
	"runtime"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/grains"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/release"
)

const (
	// maxFibonacci keeps the answer within the digits that a result's integer may have.
	maxFibonacci = 20000
	// maxSleep, in seconds, keeps a wait within a time.Duration.
	maxSleep = 1_000_000_000
)

func testFunctions() []*module.Module {
	return []*module.Module{
		constant("test.ping", "Return true.", func() any { return true }),
		constant("test.true", "Return true.", func() any { return true }),
		constant("test.false", "Return false.", func() any { return false }),
		constant("test.version", "Return the release of Salt whose behaviour the host has.", func() any { return grains.SaltVersion }),
		constant("test.versions_information", "Return the versions of the host's program.", func() any { return versions() }),
		constant("test.versions_report", "Return the versions of the host's program, as text.", versionsReport),
		constant("test.versions", "The same as test.versions_report.", versionsReport),
		function("test.echo text", "Return the given value.", func(_ context.Context, args *echoArgs) (any, error) { return args.Text, nil }),
		function("test.outputter data", "Return the given value, to try an outputter on.",
			func(_ context.Context, args *dataArgs) (any, error) { return args.Data, nil }),
		function("test.arg _args", "Return the arguments as they arrived.", arg),
		function("test.arg_clean _args", "The same as test.arg.", arg),
		function("test.arg_repr _args", "Return the arguments as Python spells them.", argRepr),
		function("test.arg_type _args", "Return the types of the arguments.", argType),
		function("test.kwarg", "Return the named arguments.", func(_ context.Context, args *kwargArgs) (any, error) { return args.Kwargs, nil }),
		function("test.sleep length", "Wait, then return true.", sleep),
		function("test.rand_sleep max", "Wait a random time, then return true.", randomSleep),
		function("test.fib num", "Return a Fibonacci number and the seconds it took.", fib),
		function("test.collatz start", "Return a Collatz sequence and the seconds it took.", collatz),
		function("test.random_hash size hash_type", "Return the digest of something random.", randomHash),
		function("test.rand_str size hash_type", "The same as test.random_hash.", randomHash),
		function("test.retcode code", "Return true, with the given return code.", retcode),
		function("test.assertion assertion", "Fail unless the value is true.", assertion),
		function("test.exception message", "Fail with a message.", exception),
		function("test.raise_exception name _args", "Fail as if with the named exception.", raiseException),
	}
}

// function is module.Function for those that need nothing of their call.
func function[A any](signature, summary string, run func(context.Context, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, _ *module.Call, args *A) (any, error) { return run(ctx, args) })
}

func constant(name, summary string, answer func() any) *module.Module {
	return function(name, summary, func(context.Context, *struct{}) (any, error) { return answer(), nil })
}

func versions() *value.Dict {
	return value.DictOf(
		"Salt Version", value.DictOf("Salt", grains.SaltVersion),
		"Drover Version", value.DictOf("Drover", release.Version(), "Go", runtime.Version()),
		"System Versions", value.DictOf("system", runtime.GOOS, "machine", runtime.GOARCH),
	)
}

func versionsReport() any {
	var report strings.Builder
	all := versions()
	for section := range all.Fields() {
		fmt.Fprintf(&report, "%s:\n", section)
		for name, version := range all.Dict(section).Fields() {
			fmt.Fprintf(&report, "%14s: %s\n", name, version)
		}
		report.WriteString("\n")
	}
	return strings.TrimSpace(report.String())
}

type echoArgs struct {
	Text any `arg:"text,required" doc:"The value to return."`
}

type dataArgs struct {
	Data any `arg:"data,required" doc:"The value to return."`
}

type kwargArgs struct {
	Kwargs *value.Dict `arg:"*" doc:"Any named values."`
}

type argArgs struct {
	Args   []any       `arg:"_args" json:"args" doc:"Any values."`
	Kwargs *value.Dict `arg:"*" json:"kwargs" doc:"Any named values."`
}

func arg(_ context.Context, args *argArgs) (any, error) { return args, nil }

func argRepr(_ context.Context, args *argArgs) (any, error) {
	return value.DictOf("args", value.Repr(value.Tuple(args.Args)), "kwargs", value.Repr(args.Kwargs)), nil
}

func argType(_ context.Context, args *argArgs) (any, error) {
	class := func(v any) string { return "<class '" + value.TypeName(v) + "'>" }
	types := &argArgs{Kwargs: value.NewDict(args.Kwargs.Len())}
	for _, v := range args.Args {
		types.Args = append(types.Args, class(v))
	}
	for name, v := range args.Kwargs.Fields() {
		types.Kwargs.Set(name, class(v))
	}
	return types, nil
}

type sleepArgs struct {
	Length float64 `arg:"length,required" doc:"Seconds to wait."`
}

func sleep(ctx context.Context, args *sleepArgs) (any, error) {
	if !(args.Length >= 0 && args.Length <= maxSleep) { // NaN fails both
		return nil, fmt.Errorf("length must be from 0 to %d seconds, and is %v", maxSleep, args.Length)
	}
	if err := delay.Sleep(ctx, time.Duration(args.Length*float64(time.Second))); err != nil {
		return nil, err
	}
	return true, nil
}

type fibArgs struct {
	Num int `arg:"num,required" doc:"Which number of the sequence."`
}

func fib(_ context.Context, args *fibArgs) (any, error) {
	if args.Num < 0 || args.Num > maxFibonacci {
		return nil, fmt.Errorf("num must be from 0 to %d, and is %d", maxFibonacci, args.Num)
	}
	start := time.Now()
	current, next := big.NewInt(0), big.NewInt(1)
	for range args.Num {
		current, next = next, current.Add(current, next)
	}
	return []any{current, time.Since(start).Seconds()}, nil
}

type randomSleepArgs struct {
	Max float64 `arg:"max" default:"60" doc:"The most seconds to wait."`
}

func randomSleep(ctx context.Context, args *randomSleepArgs) (any, error) {
	return sleep(ctx, &sleepArgs{args.Max * mathrand.Float64()})
}

type collatzArgs struct {
	Start int64 `arg:"start,required" doc:"The first number."`
}

func collatz(_ context.Context, args *collatzArgs) (any, error) {
	if args.Start < 1 {
		return nil, fmt.Errorf("start must be at least 1, and is %d", args.Start)
	}
	began := time.Now()
	one := big.NewInt(1)
	three := big.NewInt(3)
	var steps []any
	for n := big.NewInt(args.Start); n.Cmp(one) != 0; {
		steps = append(steps, value.Int(new(big.Int).Set(n)))
		if n.Bit(0) == 0 {
			n.Rsh(n, 1)
		} else {
			n.Add(n.Mul(n, three), one)
		}
	}
	return []any{steps, time.Since(began).Seconds()}, nil
}

type randomHashArgs struct {
	Size     int64  `arg:"size" doc:"Has no effect: what is hashed always has 128 random bits."`
	HashType string `arg:"hash_type" doc:"The digest; sha256 by default."`
}

func randomHash(_ context.Context, args *randomHashArgs) (any, error) {
	digest, err := managed.NewDigest(cmp.Or(args.HashType, "sha256"))
	if err != nil {
		return nil, err
	}
	digest.Write([]byte(rand.Text()))
	return hex.EncodeToString(digest.Sum(nil)), nil
}

type retcodeArgs struct {
	Code int `arg:"code" default:"42" doc:"The return code; any but 0 is a failure."`
}

func retcode(_ context.Context, args *retcodeArgs) (any, error) {
	if args.Code == 0 {
		return true, nil
	}
	return &module.Return{Value: true, Retcode: args.Code}, fmt.Errorf("return code %d", args.Code)
}

type assertionArgs struct {
	Assertion any `arg:"assertion,required" doc:"The value to test."`
}

func assertion(_ context.Context, args *assertionArgs) (any, error) {
	if !value.Truthy(args.Assertion) {
		return nil, raised("AssertionError", value.Repr(args.Assertion))
	}
	return nil, nil
}

type exceptionArgs struct {
	Message string `arg:"message" default:"Test Exception" doc:"The message."`
}

func exception(_ context.Context, args *exceptionArgs) (any, error) {
	return nil, raised("Exception", args.Message)
}

type raiseArgs struct {
	Name    string   `arg:"name,required" doc:"The exception's name."`
	Message []string `arg:"_args" doc:"The message."`
}

func raiseException(_ context.Context, args *raiseArgs) (any, error) {
	return nil, raised(args.Name, strings.Join(args.Message, ", "))
}

func raised(name, message string) error {
	return fmt.Errorf("The minion function caused an exception: %s: %s", name, message)
}
