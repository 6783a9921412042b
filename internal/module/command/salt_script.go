package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/sys/draft"
)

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
	Source      string `arg:"source,required" doc:"The script: a salt:// or http(s):// address, or an absolute path on the host."`
	PythonShell bool   `arg:"python_shell" doc:"Let the shell expand the arguments."`
	scriptOptions
}

type scriptOptions struct {
	Args       string      `arg:"args" doc:"The arguments, as one would write them for a shell."`
	Context    *value.Dict `arg:"context" doc:"Variables for the template."`
	Background bool        `arg:"bg" doc:"Start the script and do not wait for it."`
	templateOptions
	supervision
}

func script(pick func(finished) any) func(context.Context, *module.Call, *scriptArgs) (*module.Return, error) {
	return func(ctx context.Context, call *module.Call, args *scriptArgs) (*module.Return, error) {
		return args.runScript(ctx, call, pick)
	}
}

func (a *scriptArgs) content(ctx context.Context, call *module.Call) (string, error) {
	script, err := source.Find(ctx, call, source.Request{Source: a.Source, Env: a.Saltenv, SkipVerify: true, Refresh: true, Discard: true})
	if err != nil {
		return "", err
	}
	defer script.Close()
	if a.Template != "" {
		text, err := script.Render(ctx, a.Template, a.Context)
		return textfile.TrimBOM(text), err // a mark would hide the #! line
	}
	return script.Text(ctx)
}

func (a *scriptArgs) runScript(ctx context.Context, call *module.Call, pick func(finished) any) (*module.Return, error) {
	arguments := a.Args
	if !a.PythonShell {
		split, err := words.Split(arguments)
		if err != nil {
			return nil, fmt.Errorf("args: %w", err)
		}
		arguments = words.Join(split)
	}
	content, err := a.content(ctx, call)
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(a.Source, "?")
	folder, path, err := a.writeScript("script"+filepath.Ext(name), content)
	if err != nil {
		return nil, err
	}
	// The shell runs a script that has no #! line itself.
	argv := []string{a.shell(call), "-c", words.Quote(path) + " " + arguments}
	if a.Background { // the script is needed after this call has ended
		argv = append([]string{"/bin/sh", "-c", `"$@"; rm -rf "$0"`, folder}, argv...)
	}
	returned, err := a.start(ctx, call, a.Background, a.Source, argv, pick)
	if !a.Background || err != nil {
		_ = os.RemoveAll(folder) // the script's result matters more
	}
	return returned, err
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
		folder, path, err := args.writeScript("code", args.Code)
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)
		return args.run(ctx, call, args.Lang, append([]string{args.Lang, path}, arguments...), pick)
	}
}

// writeScript puts content in a file that only the command's user can read, in a new folder that the caller removes.
func (l *launch) writeScript(name, content string) (folder, path string, err error) {
	user, err := l.user()
	if err != nil {
		return "", "", err
	}
	folder, err = draft.Folder("", "script")
	if err != nil {
		return "", "", err
	}
	path = filepath.Join(folder, name)
	syscall.ForkLock.RLock() // a child that held the file open would make it "text file busy"
	err = os.WriteFile(path, []byte(content), 0o700)
	syscall.ForkLock.RUnlock()
	if err == nil && user != nil && os.Geteuid() == 0 {
		err = errors.Join(os.Chown(path, user.UID, user.GID), os.Chmod(folder, 0o711))
	}
	if err != nil {
		return "", "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, path, nil
}
