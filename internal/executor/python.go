package executor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/facts"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/process"
)

// runPython runs a module that is written with Ansible's Python library.
func runPython(ctx context.Context, call *module.Call, request *wire.Call) (any, error) {
	interpreter, discovered := slices.Clone(request.Python.Interpreter), ""
	if len(interpreter) == 0 {
		discovered = facts.DiscoverPython(ctx, call.Env)
		if discovered == "" {
			const hint = "install python3 there (raw and the built-in modules need no Python), or set ansible_python_interpreter"
			return value.DictOf("rc", 127), errors.New("this module is written in Python, and the host has none: " + hint)
		}
		interpreter = []string{discovered}
	}
	// Ansible hands the setting to a shell, which allows NAME=value before it, and ~.
	env := call.Env
	for len(interpreter) > 1 && strings.Contains(interpreter[0], "=") {
		env, interpreter = env.With(interpreter[0]), interpreter[1:]
	}
	interpreter[0] = call.ExpandPath(interpreter[0])

	tree, err := openPythonTree(call)
	if err != nil {
		return nil, err
	}
	defer tree.close()
	// The module makes its temporary folder in here, which is removed even if it is killed.
	scratch, err := draft.Folder(tree.cache, "module")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	args := request.Args.Clone()
	args.Set("_ansible_remote_tmp", scratch)
	input, err := encodeArgs(value.DictOf("ANSIBLE_MODULE_ARGS", args), true)
	if err != nil {
		return nil, err
	}
	output, err := process.Run(ctx, process.Command{Argv: append(interpreter, tree.dir, request.Python.Module), Env: env, Stdin: bytes.NewReader(input)})
	if errors.Is(err, os.ErrNotExist) {
		const format = "the module's interpreter %s is not on this host: install it, or set ansible_python_interpreter"
		return value.DictOf("rc", 127), fmt.Errorf(format, interpreter[0])
	} else if err != nil {
		return nil, err
	}
	result, err := printedResult(ctx, output)
	plainNotices(result)
	if discovered != "" && request.Python.ReportDiscovery {
		reported := result.Dict("ansible_facts").Clone()
		reported.Set("discovered_interpreter_python", discovered)
		result.Set("ansible_facts", reported)
	}
	return result, err
}

// plainNotices rewrites warnings, deprecations and exceptions, which ansible-core
// 2.19 and later print as typed records, into what a playbook sees.
func plainNotices(result *value.Dict) {
	warnings, _ := value.Items(result.Get("warnings"))
	for i, warning := range warnings {
		if record, ok := warning.(*value.Dict); ok && record.Has("event") {
			warnings[i] = record.Dict("event").Text("msg")
		}
	}
	deprecations, _ := value.Items(result.Get("deprecations"))
	for i, deprecation := range deprecations {
		if record, ok := deprecation.(*value.Dict); ok && record.Has("event") {
			deprecations[i] = plainDeprecation(record)
		}
	}
	if record := result.Dict("exception"); record.Has("event") || value.Truthy(result.Get("failed")) && !result.Has("exception") {
		result.Set("exception", cmp.Or(record.Dict("event").Text("formatted_traceback"), "(traceback unavailable)"))
	}
}

func plainDeprecation(record *value.Dict) *value.Dict {
	deprecator := record.Dict("deprecator").Clone()
	deprecator.Delete("__ansible_type")
	plain := value.DictOf("msg", record.Dict("event").Get("msg"), "collection_name", deprecator.Get("resolved_name"))
	if record.Has("date") {
		plain.Set("date", record.Get("date"))
	} else {
		plain.Set("version", record.Get("version"))
	}
	plain.Set("deprecator", deprecator)
	return plain
}
