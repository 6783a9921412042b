package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/draft"
)

// maxScript bounds a script, which is held in memory.
const maxScript = 64 << 20

type programWords struct {
	Args any `arg:"args" doc:"The arguments: a list, or text that is split as a shell would."`
}

func (p programWords) split() ([]string, error) {
	items, isList := value.Items(p.Args)
	if !isList && p.Args != nil {
		return words.Split(value.Str(p.Args))
	}
	split := make([]string, len(items))
	for i, item := range items {
		split[i] = value.Str(item)
	}
	return split, nil
}

type scriptArgs struct {
	Source  string `arg:"source,required" doc:"The script: salt://PATH, or an absolute path on the host."`
	Args    string `arg:"args" doc:"The arguments, which are split as a shell would."`
	Saltenv string `arg:"saltenv" doc:"The environment of file_roots."`
	supervision
}

func script(pick func(finished) any) func(context.Context, *module.Call, *scriptArgs) (*module.Return, error) {
	return func(ctx context.Context, call *module.Call, args *scriptArgs) (*module.Return, error) {
		arguments, err := words.Split(args.Args)
		if err != nil {
			return nil, fmt.Errorf("args: %w", err)
		}
		source, err := call.OpenSource(ctx, args.Source, args.Saltenv)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		content, err := io.ReadAll(io.LimitReader(source, maxScript+1))
		if err != nil {
			return nil, err
		}
		if len(content) > maxScript {
			return nil, fmt.Errorf("%s is larger than %d MiB: fetch it with cp.get_file, and run that", args.Source, maxScript>>20)
		}
		name, _, _ := strings.Cut(args.Source, "?")
		return args.withScript("script"+filepath.Ext(name), content, func(path string) (*module.Return, error) {
			// The shell runs a script that has no #! line itself.
			line := words.Join(append([]string{path}, arguments...))
			return args.run(ctx, call, args.Source, []string{args.shell(call), "-c", line}, pick)
		})
	}
}

type codeArgs struct {
	Lang string `arg:"lang,required" doc:"The interpreter, such as python3."`
	Code string `arg:"code,required" doc:"The program's text."`
	programWords
	supervision
}

func execCode(pick func(finished) any) func(context.Context, *module.Call, *codeArgs) (*module.Return, error) {
	return func(ctx context.Context, call *module.Call, args *codeArgs) (*module.Return, error) {
		arguments, err := args.split()
		if err != nil {
			return nil, fmt.Errorf("args: %w", err)
		}
		return args.withScript("code", []byte(args.Code), func(path string) (*module.Return, error) {
			return args.run(ctx, call, args.Lang, append([]string{args.Lang, path}, arguments...), pick)
		})
	}
}

// withScript keeps content, while use runs, in a file that only the command's user can read.
func (l *launch) withScript(name string, content []byte, use func(path string) (*module.Return, error)) (*module.Return, error) {
	user, err := l.user()
	if err != nil {
		return nil, err
	}
	folder, err := draft.Folder("", "script")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, name)
	syscall.ForkLock.RLock() // a child that held the file open would make it "text file busy"
	err = os.WriteFile(path, content, 0o700)
	syscall.ForkLock.RUnlock()
	if err == nil && user != nil && os.Geteuid() == 0 {
		err = errors.Join(os.Chown(path, user.UID, user.GID), os.Chmod(folder, 0o711))
	}
	if err != nil {
		return nil, err
	}
	return use(path)
}
