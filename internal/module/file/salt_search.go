package file

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

func searchFunctions() []*module.Module {
	return []*module.Module{
		module.Function("file.search path pattern flags", "Return whether a regular expression matches in a file.", search),
		module.Function("file.contains path text", "Return whether a file holds some text.", contains),
		module.Function("file.contains_regex path regex", "Return whether a file is there and has a line that matches.", containsRegex),
		module.Function("file.grep path pattern _args", "Run grep, and return its pid, exit code, stdout and stderr.", grep),
		module.Function("file.find path", "Return the paths below a folder that meet all the criteria.", find),
	}
}

type patternArgs struct {
	pathArgs
	expressionArgs
}

type expressionArgs struct {
	Pattern       string   `arg:"pattern,required" doc:"A regular expression, as Python writes them."`
	Flags         []string `arg:"flags" default:"MULTILINE" doc:"Flags of Python's re module: names, or their sum."`
	IgnoreMissing bool     `arg:"ignore_if_missing" doc:"Return false if the file is missing."`
	BufferSize    any      `arg:"bufsize" doc:"Has no effect: the whole file is searched."`
}

func (a *patternArgs) ignores() bool { return a.IgnoreMissing && managed.Peek(a.Path, true) == nil }

func (a *expressionArgs) compile(flags pyre.Flags) (*pyre.Regexp, error) {
	named := map[string]pyre.Flags{
		"IGNORECASE": pyre.IgnoreCase, "MULTILINE": pyre.Multiline, "DOTALL": pyre.DotAll, "VERBOSE": pyre.Verbose, "ASCII": pyre.ASCII,
	}
	const all = pyre.IgnoreCase | pyre.Multiline | pyre.DotAll | pyre.Verbose | pyre.ASCII
	for _, name := range a.Flags {
		flag, isName := named[strings.ToUpper(name)]
		if !isName {
			sum, err := value.ToInt(name)
			flag = pyre.Flags(sum)
			if err != nil || flag&^all != 0 {
				return nil, fmt.Errorf("Invalid re flag given: %s. Use IGNORECASE, MULTILINE, DOTALL, VERBOSE or ASCII", name)
			}
		}
		flags |= flag
	}
	return compile("pattern", a.Pattern, flags)
}

func compile(parameter, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	compiled, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", parameter, err)
	}
	return compiled, nil
}

func matchesIn(path string, pattern *pyre.Regexp) (bool, error) {
	content, err := contentOf(path)
	if err != nil {
		return false, err
	}
	match, err := pattern.Search(content)
	return match != nil, err
}

type searchArgs struct {
	patternArgs
	Multiline bool `arg:"multiline" doc:"Add MULTILINE to the flags."`
}

func search(_ context.Context, _ *module.Call, args *searchArgs) (any, error) {
	var flags pyre.Flags
	if args.Multiline {
		flags = pyre.Multiline
	}
	pattern, err := args.compile(flags)
	if err != nil || args.ignores() {
		return false, err
	}
	return matchesIn(args.Path, pattern)
}

type containsArgs struct {
	pathArgs
	Text string `arg:"text,required" doc:"The text; space around it does not count."`
}

func contains(_ context.Context, _ *module.Call, args *containsArgs) (any, error) {
	if managed.Peek(args.Path, true) == nil {
		return false, nil
	}
	content, err := contentOf(args.Path)
	return strings.Contains(content, strings.TrimSpace(args.Text)), err
}

type regexArgs struct {
	pathArgs
	Regex string `arg:"regex,required" doc:"A regular expression, as Python writes them."`
}

func containsRegex(ctx context.Context, call *module.Call, args *regexArgs) (any, error) {
	return search(ctx, call, &searchArgs{patternArgs{args.pathArgs, expressionArgs{Pattern: args.Regex, IgnoreMissing: true}}, true})
}

type grepArgs struct {
	pathArgs
	Pattern string   `arg:"pattern,required" doc:"The pattern, as grep reads it."`
	Options []string `arg:"_args" doc:"Options of grep, one a word, such as -i or -A2."`
}

func grep(ctx context.Context, call *module.Call, args *grepArgs) (any, error) {
	var options []string
	for _, option := range args.Options {
		option = strings.TrimSpace(option)
		if !strings.HasPrefix(option, "-") || option == "--" {
			return nil, fmt.Errorf("%q is not an option of grep; join an option to its value, as in -A2", option)
		}
		options = append(options, option)
	}
	var pid int
	output, err := process.Run(ctx, process.Command{
		Argv: slices.Concat([]string{"grep", "-e", args.Pattern}, options, []string{"--", args.Path}),
		Env:  call.Env, Started: func(started int) { pid = started },
	})
	if err != nil {
		return nil, err
	}
	reply := strings.TrimRight(output.Stderr, "\n")
	if output.ExitCode != 0 && output.ExitCode != 1 { // 1 is for no match
		err = fmt.Errorf("grep failed: %s", reply)
	}
	all := value.DictOf("pid", pid, "retcode", output.ExitCode, "stdout", strings.TrimRight(output.Stdout, "\n"), "stderr", reply)
	return &module.Return{Value: all, Retcode: output.ExitCode}, err
}
