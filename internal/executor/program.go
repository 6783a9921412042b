package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/process"
)

// runShell serves raw and script on transports that have a helper anyway.
func runShell(ctx context.Context, call *module.Call, shell *wire.Shell) (any, error) {
	commandLine := shell.Command
	if len(call.Files) > 0 {
		path, remove, err := receiveExecutable(call)
		if err != nil {
			return nil, err
		}
		defer remove()
		commandLine = wire.ShellFileVariable + "=" + words.Quote(path) + "; " + commandLine
	}
	output, err := process.Run(ctx, process.Command{
		Argv: []string{"/bin/sh", "-c", commandLine}, Env: call.Env, Stdout: call.Streams.Stdout, Stderr: call.Streams.Stderr,
	})
	return wire.ShellResult(output.ExitCode, output.Stdout, output.Stderr), err
}

// runProgram runs a module of the user's own, which takes the path of a file of
// arguments and prints its result as JSON.
func runProgram(ctx context.Context, call *module.Call, request *wire.Call) (any, error) {
	path, remove, err := receiveExecutable(call)
	if err != nil {
		return nil, err
	}
	defer remove()
	args, err := encodeArgs(request.Args, request.Program.JSONArgs)
	if err == nil {
		err = os.WriteFile(path+".args", args, 0o600)
	}
	if err != nil {
		return nil, err
	}
	runnable := path
	if len(request.Program.Interpreter) == 0 && unix.Access(path, unix.X_OK) != nil {
		var release func()
		runnable, release, err = copyToMemory(path)
		if err != nil {
			return nil, fmt.Errorf("%s is noexec, and the module cannot run from memory: %w", filepath.Dir(path), err)
		}
		defer release()
	}
	output, err := process.Run(ctx, process.Command{Argv: slices.Concat(request.Program.Interpreter, []string{runnable, path + ".args"}), Env: call.Env})
	if errors.Is(err, os.ErrNotExist) && len(request.Program.Interpreter) > 0 {
		interpreter := request.Program.Interpreter[0]
		return value.DictOf("rc", 127), fmt.Errorf("the module's interpreter %s is not on this host: install it, or set ansible_%s_interpreter",
			interpreter, filepath.Base(interpreter))
	} else if err != nil {
		return nil, err
	}
	return printedResult(ctx, output)
}

// printedResult returns a result even beside an error.
func printedResult(ctx context.Context, output process.Output) (*value.Dict, error) {
	result, after := findJSON(output.Stdout)
	if result == nil {
		return value.DictOf("rc", output.ExitCode, "module_stdout", output.Stdout, "module_stderr", output.Stderr),
			errors.New("the module printed no JSON object: see module_stdout and module_stderr")
	}
	if junk := strings.TrimSpace(after); junk != "" {
		warnings, _ := value.Items(result.Get("warnings"))
		warning := fmt.Sprintf("the module printed junk after the JSON data: %.200s", junk)
		result.Set("warnings", value.NewList(append(warnings, warning)...))
	}
	// As in Ansible, only a background job keeps what a module that has a result wrote there.
	if ctx.Value(inJob{}) != nil && output.Stderr != "" && !value.Truthy(result.Get("stderr")) {
		result.Set("stderr", output.Stderr)
	}
	return result, nil
}

func encodeArgs(args *value.Dict, asJSON bool) ([]byte, error) {
	if asJSON {
		return value.JSONStyle{ItemSeparator: ", ", KeySeparator: ": ", ASCII: true}.Append(nil, args)
	}
	var text []byte
	for name, v := range args.Fields() {
		text = fmt.Appendf(text, "%s=%s ", words.Quote(name), words.Quote(value.Str(v)))
	}
	return text, nil
}

// findJSON returns the first JSON object that begins a line, and the text after it.
func findJSON(output string) (result *value.Dict, after string) {
	for output != "" {
		output = strings.TrimLeft(output, " \t\r\n")
		if strings.HasPrefix(output, "{") {
			v, rest, err := value.ParseJSONPrefix(output)
			if err == nil {
				return v.(*value.Dict), rest
			}
			output = rest // never back over what was read: that would be quadratic
			if strings.HasPrefix(output, "{") {
				continue
			}
		}
		_, output, _ = strings.Cut(output, "\n")
	}
	return nil, ""
}

// receiveExecutable saves the call's one file in a new, private folder.
func receiveExecutable(call *module.Call) (path string, remove func(), err error) {
	if len(call.Files) != 1 {
		return "", nil, errors.New("the call must offer exactly one file")
	}
	dir, err := draft.Folder(executableFolder(), "run")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) } // the work is done; a leftover must not fail it
	path = filepath.Join(dir, filepath.Base(call.Files[0].Name))
	err = call.Receive([]int{0}, func(_ int, content io.Reader) error { return writeExecutable(path, content) })
	if err != nil {
		remove()
		return "", nil, err
	}
	return path, remove, nil
}

// writeExecutable blocks forks while the file is open for writing. A child would inherit the
// descriptor, and running the file would fail with "text file busy". The content is received first, so
// that forks do not wait for the network.
func writeExecutable(path string, content io.Reader) error {
	received, err := draft.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer os.Remove(received.Name())
	defer received.Close()
	size, err := io.Copy(received, content)
	if err != nil {
		return err
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(received, 0, size))
	return errors.Join(err, file.Close())
}

// executableFolder prefers the helper's cache, which is noexec only if every folder is.
func executableFolder() string {
	if dir, ok := helper.CacheDir(); ok {
		return dir
	}
	return os.TempDir()
}
