package action

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/system"
	"example.com/drover/internal/protocol/wire"
)

// inlineArgsMarker is replaced by the arguments, in a module that has it.
const inlineArgsMarker = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"

// IsBridged reports whether content is a module that needs Ansible's Python library.
func IsBridged(content []byte) bool { return !module.IsBinary(content) && python.NeedsAnsible(content) }

// importsPython matches an import statement. A .py file without one may hold only documentation.
var importsPython = regexp.MustCompile(`(?m)^(import \w[\w., ]*|from [a-z][\w.]* import .*)\r?$`)

// CheckProgram returns an error if content, which is not bridged, cannot be run.
func CheckProgram(file string, content []byte) error {
	stem, isPython := strings.CutSuffix(file, ".py")
	if isPython && loader.Exists(stem+".ps1") && !importsPython.Match(content) {
		return fmt.Errorf("%s only documents a PowerShell module, and Drover does not manage Windows", file)
	}
	if !module.IsBinary(content) && !bytes.HasPrefix(content, []byte("#!")) {
		return fmt.Errorf("module (%s) is missing interpreter line: begin it with #!", file)
	}
	return nil
}

// needsRepair reports whether a byte order mark or a \r in the first line would keep a script from
// starting. Other scripts are left alone, since they may hold a \r on purpose.
func needsRepair(content []byte) bool {
	firstLine, _, _ := bytes.Cut(content, []byte("\n"))
	return !module.IsBinary(content) && (!bytes.HasPrefix(firstLine, []byte("#!")) || bytes.ContainsRune(firstLine, '\r'))
}

// RunProgram runs the module in file on the host.
func RunProgram(ctx context.Context, r *Request, file string) (*value.Dict, error) {
	content, err := r.Files.Read(file)
	if err != nil {
		return nil, err
	}
	if needsRepair(content) {
		text, _ := r.Files.Text(file)
		content = []byte(text)
	}
	if IsBridged(content) {
		return r.runPython(ctx, file, content)
	}
	if err := CheckProgram(file, content); err != nil {
		return nil, err
	}
	name := filepath.Base(file)
	call := r.Call
	call.Args = r.Args.Clone()
	call.Args.Update(value.DictOf(
		"_ansible_check_mode", call.Check, "_ansible_diff", call.Diff, "_ansible_verbosity", r.Config.Verbosity,
		"_ansible_version", r.Config.AnsibleVersion, "_ansible_module_name", strings.TrimSuffix(name, filepath.Ext(name)),
	))
	call.Program = &wire.Program{JSONArgs: module.IsBinary(content) || bytes.Contains(content, []byte("WANT_JSON"))}
	if !module.IsBinary(content) {
		call.Program.Interpreter, err = r.interpreter(content)
		if err != nil {
			return nil, err
		}
		inline, err := value.JSONStyle{ASCII: true}.Append(nil, call.Args)
		if err != nil {
			return nil, err
		}
		content = bytes.ReplaceAll(content, []byte(inlineArgsMarker), inline)
	}
	return r.send(ctx, &call, []Offer{OfferContent(name, content)})
}

// interpreter returns a script's #! line, with ansible_NAME_interpreter in place of NAME.
func (r *Request) interpreter(script []byte) ([]string, error) {
	line, _, _ := bytes.Cut(script[len("#!"):], []byte("\n"))
	argv := strings.Fields(string(line))
	if len(argv) == 0 {
		return []string{"/bin/sh"}, nil
	}
	name := path.Base(argv[0])
	chosen, err := r.chosenInterpreter(name)
	switch {
	case err != nil:
		return nil, err
	case chosen != "":
		return append(strings.Fields(chosen), argv[1:]...), nil
	case name == "python": // whichever the host has
		argv[0] = "python3"
	}
	return argv, nil
}

// chosenInterpreter returns ansible_NAME_interpreter, or "" if the choice is left to us.
func (r *Request) chosenInterpreter(name string) (string, error) {
	chosen, found, err := r.HostVar("ansible_" + name + "_interpreter")
	if !found && name == "python" {
		chosen = r.Config.InterpreterPython
	}
	if !value.Truthy(chosen) || strings.HasPrefix(value.Str(chosen), "auto") {
		return "", err
	}
	return value.Str(chosen), err
}

// runSetup tells the host which Python its facts are to describe.
func runSetup(ctx context.Context, r *Request) (*value.Dict, error) {
	python, err := r.chosenInterpreter("python")
	if err != nil {
		return nil, err
	}
	args := r.Args.Clone()
	args.Set(system.PythonArgument, python)
	return r.Send(ctx, "setup", args)
}
