// Package pip holds the module that manages Python's packages.
package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/pip"
	"example.com/drover/internal/sys/process"
)

// Modules returns the package's modules, for the system under root.
func Modules(root string) []*module.Module {
	return []*module.Module{module.DefineOn(root, module.Spec{
		Name: "pip", Summary: "Install and remove Python packages.",
		Batchable: true, VariableArg: module.VariableArg{Name: "_python", Variable: "ansible_python_interpreter"},
	}, run)}
}

type pipArgs struct {
	Name         []string `arg:"name" doc:"The packages, each with any version specifiers, or their URLs."`
	Version      *string  `arg:"version" doc:"The version of the one package in name."`
	Requirements *string  `arg:"requirements" doc:"A requirements file on the host."`
	State        string   `arg:"state" choices:"absent,forcereinstall,latest,present" default:"present" doc:"What should hold of them."`
	Editable     bool     `arg:"editable" doc:"Install them in editable mode."`
	ExtraArgs    string   `arg:"extra_args" doc:"Further options for pip."`
	Executable   string   `arg:"executable,path" doc:"The pip to run, if not that of the host's Python."`
	Chdir        string   `arg:"chdir,path" doc:"The folder to run pip in."`
	Umask        string   `arg:"umask" doc:"The umask to run it with, in octal."`
	BreakSystem  bool     `arg:"break_system_packages" doc:"Change a Python that the system's own packages manage."`

	Virtualenv   *string `arg:"virtualenv,path" doc:"The virtual environment to work in; it is created if it is missing."`
	Creator      string  `arg:"virtualenv_command,path" default:"virtualenv" doc:"The command that creates it, such as python3 -m venv."`
	EnvPython    string  `arg:"virtualenv_python" doc:"The Python to create it with."`
	SitePackages bool    `arg:"virtualenv_site_packages" doc:"Let a new environment see the system's packages."`

	Python string `arg:"_python" doc:"The host's ansible_python_interpreter."`
}

type result struct {
	module.Result
	*module.Transcript
	Cmd any `json:"cmd,omitempty"`
	*echo
}

// echo repeats the arguments.
type echo struct {
	Name         any     `json:"name"`
	Version      *string `json:"version"`
	State        string  `json:"state"`
	Requirements *string `json:"requirements"`
	Virtualenv   *string `json:"virtualenv"`
}

// task is one run of the module.
type task struct {
	resource.Host
	*pipArgs
	pip            []string // the command
	stdout, stderr string   // of the environment's creation
}

func run(ctx context.Context, h resource.Host, args *pipArgs) (*result, error) {
	wanted, err := args.check()
	if err != nil {
		return nil, err
	}
	h.Dir = cmp.Or(args.Chdir, h.Env.TempDir()) // a become user may have no access to the login folder
	t := &task{Host: h, pipArgs: args}
	created := false
	if args.Virtualenv != nil {
		if args.Chdir != "" {
			args.Virtualenv = new(t.environment())
		}
		created = managed.Peek(t.inEnvironment("activate"), true) == nil
		if created && h.Check {
			return &result{Result: module.Result{Changed: true}}, nil
		}
		if created {
			if err := t.createEnvironment(ctx); err != nil {
				return nil, err
			}
		}
	}
	t.pip, err = t.findPip(ctx)
	if err != nil {
		return nil, err
	}
	if len(wanted) == 0 && args.Requirements == nil {
		h.Warn("No valid name or requirements file found.")
		return &result{Result: module.Result{Changed: created}}, nil
	}
	if h.Check {
		return t.predict(ctx, wanted)
	}
	r, err := t.apply(ctx, wanted)
	if err == nil && created {
		r.Changed = true
	}
	return r, err
}

func (a *pipArgs) check() ([]pip.Requirement, error) {
	if a.Virtualenv != nil && *a.Virtualenv == "" {
		a.Virtualenv = nil
	}
	wanted := parseRequirements(a.Name)
	switch {
	case a.Name == nil && a.Requirements == nil:
		return nil, errors.New("one of the following is required: name, requirements")
	case a.Name != nil && a.Requirements != nil:
		return nil, errors.New("parameters are mutually exclusive: name|requirements")
	case a.Executable != "" && a.Virtualenv != nil:
		return nil, errors.New("parameters are mutually exclusive: executable|virtualenv")
	case a.Version == nil || *a.Version == "" || len(wanted) == 0:
	case a.State == "latest":
		return nil, errors.New("version is incompatible with state=latest")
	case len(wanted) > 1:
		return nil, errors.New("'version' argument is ambiguous when installing multiple package distributions. " +
			"Please specify version restrictions next to each package in 'name' argument.")
	case strings.ContainsAny(wanted[0].WithoutMarker(), "<>="):
		return nil, errors.New("The 'version' argument conflicts with any version specifier provided along with a package name. " +
			"Please keep the version specifier, but remove the 'version' argument.")
	case strings.ContainsAny((*a.Version)[:1], pip.Operators):
		wanted[0] = wanted[0].With(*a.Version)
	default:
		wanted[0] = wanted[0].With("==" + *a.Version)
	}
	if _, err := strconv.ParseUint(cmp.Or(a.Umask, "0"), 8, 9); err != nil {
		return nil, errors.New("umask must be an octal integer")
	}
	for _, r := range wanted {
		if err := resource.CheckNames(string(r)); err != nil {
			return nil, fmt.Errorf("%w; pip's options go in extra_args", err)
		}
	}
	return wanted, nil
}

func (t *task) environment() string {
	path := *t.Virtualenv
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(t.Chdir, path)) // without a working folder, pip will say what is wrong
	}
	return path
}

func (t *task) inEnvironment(name string) string { return filepath.Join(t.environment(), "bin", name) }

func (t *task) python() []string { return strings.Fields(cmp.Or(t.Python, "python3")) }

// safePath keeps Python from importing from the working folder. By default that is the temporary
// folder, where any user could leave a pip.py. Python's -P option does the same, but only since 3.11.
const safePath = "import sys; sys.path = [p for p in sys.path if p]; "

func (t *task) execute(ctx context.Context, argv []string) (process.Output, error) {
	if n := len(t.python()); len(argv) > n+1 && argv[n] == "-m" && (argv[n+1] == "pip" || argv[n+1] == "venv") {
		const runModule = safePath + "import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
		argv = slices.Concat(argv[:n], []string{"-c", runModule}, argv[n+1:])
	}
	command, err := t.Command(argv...)
	if err != nil {
		return process.Output{}, err
	}
	if t.Umask != "" { // set in a shell, because this process's umask is shared with other calls
		command.Argv = slices.Concat([]string{"sh", "-c", `umask "$0" && exec "$@"`, t.Umask, command.Path}, argv[1:])
		command.Path = "/bin/sh"
	}
	if t.BreakSystem { // unlike the option, the variable does no harm to an older pip
		command.Env = command.Env.With("PIP_BREAK_SYSTEM_PACKAGES=1")
	}
	if t.Virtualenv != nil {
		path, _ := t.Env.Lookup("PATH")
		command.Env = command.Env.With("PATH=" + t.inEnvironment("") + ":" + path)
	}
	return process.Run(ctx, command)
}

func (t *task) createEnvironment(ctx context.Context) error {
	creator, err := words.Split(t.Creator)
	if err != nil || len(creator) == 0 {
		return fmt.Errorf("virtualenv_command is not a command: %q", t.Creator)
	}
	argv := resource.Argv(creator)
	argv.Flag(t.SitePackages, "--system-site-packages")
	if !slices.Contains(creator, "venv") && filepath.Base(creator[0]) != "pyvenv" {
		argv.Option("-p", cmp.Or(t.EnvPython, t.python()[0]))
	} else if t.EnvPython != "" {
		return errors.New("virtualenv_python should not be used when using the venv module or pyvenv as virtualenv_command")
	}
	argv = append(argv, t.environment())
	output, err := t.execute(ctx, argv)
	t.stdout, t.stderr = output.Stdout, output.Stderr
	return cmp.Or(err, resource.Failure(argv, output))
}

func (t *task) findPip(ctx context.Context) ([]string, error) {
	candidates := []string{cmp.Or(t.Executable, "pip3")}
	if t.Virtualenv != nil {
		candidates = []string{t.inEnvironment("pip3"), t.inEnvironment("pip")}
	} else if t.Executable == "" {
		// Locating pip is much faster than importing it.
		const probe = safePath + "import importlib.util as u; sys.exit(not u.find_spec('pip'))"
		if _, err := t.Output(ctx, append(t.python(), "-c", probe)...); err == nil {
			return append(t.python(), "-m", "pip"), nil
		}
	}
	for _, name := range candidates {
		if path, err := t.FindTool(name); err == nil && managed.Peek(path, true) != nil {
			return []string{path}, nil
		}
	}
	return nil, fmt.Errorf("Unable to find any of %s to use.  pip needs to be installed.", strings.Join(candidates, ", "))
}

func (t *task) listCommand() []string {
	return slices.Concat(t.pip, []string{"list", "--format=freeze"})
}

func (t *task) list(ctx context.Context) (process.Output, error) {
	output, err := t.execute(ctx, t.listCommand())
	return output, cmp.Or(err, resource.Failure(t.listCommand(), output))
}

// predict reports whether a real run would change anything. Where only running pip could tell, it assumes so.
func (t *task) predict(ctx context.Context, wanted []pip.Requirement) (*result, error) {
	if t.ExtraArgs != "" || t.Requirements != nil || t.State == "latest" || t.State == "forcereinstall" {
		return &result{Result: module.Result{Changed: true}}, nil
	}
	output, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	changed := slices.ContainsFunc(wanted, func(r pip.Requirement) bool { return r.IsMet(output.Stdout) != (t.State == "present") })
	return &result{Result: module.Result{Changed: changed}, Transcript: module.Transcribe(output), Cmd: strings.Join(t.listCommand(), " ")}, nil
}

func (t *task) command(wanted []pip.Requirement) ([]string, error) {
	extra, err := words.Split(t.ExtraArgs)
	if err != nil {
		return nil, fmt.Errorf("extra_args: %w", err)
	}
	argv := resource.Argv(slices.Concat(t.pip, map[string][]string{
		"present": {"install"}, "latest": {"install", "-U"}, "absent": {"uninstall", "-y"},
		"forcereinstall": {"install", "-U", "--force-reinstall"},
	}[t.State], extra))
	for _, r := range wanted {
		argv.Flag(t.Editable && t.State != "absent" && argv[len(argv)-1] != "-e", "-e")
		argv = append(argv, string(r))
	}
	if t.Requirements != nil {
		argv = append(argv, "-r", *t.Requirements)
	}
	return argv, nil
}

func (t *task) apply(ctx context.Context, wanted []pip.Requirement) (*result, error) {
	argv, err := t.command(wanted)
	if err != nil {
		return nil, err
	}
	// pip reinstalls a package from version control on every run and reports that as a change, so
	// compare the lists.
	compares := t.Requirements != nil || slices.ContainsFunc(wanted, pip.Requirement.IsFromRepository)
	var before process.Output
	if compares {
		before, err = t.list(ctx)
		if err != nil {
			return nil, err
		}
	}
	output, err := t.execute(ctx, argv)
	if err != nil {
		return nil, err
	}
	r := &result{Cmd: argv}
	output.Stdout = t.stdout + output.Stdout
	output.Stderr = t.stderr + output.Stderr
	if output.ExitCode != 0 {
		var msg string
		if output.Stdout != "" {
			msg = "stdout: " + output.Stdout
		}
		return r, errors.New(msg + "\n:stderr: " + output.Stderr)
	}
	r.Transcript = module.Transcribe(output)
	r.echo = &echo{nil, t.Version, t.State, t.Requirements, t.Virtualenv}
	if t.Name != nil {
		r.Name = t.Name
	}
	r.Changed = strings.Contains(output.Stdout, "Successfully installed") || strings.Contains(output.Stdout, "Successfully uninstalled")
	if compares && t.State != "absent" {
		after, err := t.list(ctx)
		r.Changed = after.Stdout != before.Stdout
		return r, err
	}
	return r, nil
}
