package pip

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/pkg/pip"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/passwd"
)

// launchArgs say how Python's programs are run.
type launchArgs struct {
	User    string      `arg:"user" doc:"The user to run as."`
	Runas   string      `arg:"runas" doc:"The same as user."`
	Cwd     string      `arg:"cwd" doc:"The folder to run in."`
	Umask   any         `arg:"umask" doc:"The umask to run with, in octal."`
	EnvVars *value.Dict `arg:"env_vars" doc:"Variables to add to the environment."`
}

// environment is a Python, with its pip and the user that runs them.
type environment struct {
	launchArgs
	call *module.Call
	// pip is the command. python is empty if it is not known.
	pip    []string
	python string
	// folder is that of a virtual environment.
	folder string
}

var errNoPython = errors.New("Could not find a pip binary")

// awaitsPip reports whether err says only that the host has no Python or no pip yet, in a dry run. Salt brings its own pip, so its
// dry runs pass there, and an earlier state usually installs the host's.
func awaitsPip(call *module.Call, binEnv string, err error) bool {
	if err == nil || !call.Check || binEnv != "" {
		return false
	}
	return errors.Is(err, errNoPython) || strings.HasSuffix(err.Error(), "No module named pip")
}

// open finds pip by the folder of a virtual environment, a Python, or pip itself.
func (a launchArgs) open(call *module.Call, binEnv string) (*environment, error) {
	e := &environment{launchArgs: a, call: call, python: cmp.Or(binEnv, "python3")}
	if managed.Peek(binEnv, true).IsFolder() {
		e.folder, e.python = binEnv, filepath.Join(binEnv, "bin/python")
		if managed.Peek(e.python, true) == nil {
			e.python = filepath.Join(binEnv, "python")
		}
	}
	path, err := call.FindTool(e.python)
	if err != nil || !managed.Peek(path, true).IsRegular() {
		return nil, fmt.Errorf("%w: there is no %s", errNoPython, e.python)
	}
	e.python, e.pip = path, []string{path, "-m", "pip"}
	if !strings.Contains(filepath.Base(path), "python") {
		e.python, e.pip = interpreterOf(path), []string{path}
	}
	return e, nil
}

// interpreterOf returns the Python that a script's first line names, or "".
func interpreterOf(script string) string {
	const maxScript = 64 << 10
	text, _ := managed.ReadAll(script, maxScript) // without it, pip itself is asked
	line, _, _ := strings.Cut(text, "\n")
	path := strings.TrimSpace(strings.TrimPrefix(line, "#!"))
	if !filepath.IsAbs(path) || strings.Contains(path, " ") || !strings.Contains(filepath.Base(path), "python") {
		return ""
	}
	return path
}

// run runs a program as Salt's cmd functions do, and returns what it printed.
func (e *environment) run(ctx context.Context, argv ...string) (string, error) {
	variables := value.DictOf("PIP_DISABLE_PIP_VERSION_CHECK", "1", "LC_ALL", "C.UTF-8")
	if e.folder != "" {
		variables.Set("VIRTUAL_ENV", e.folder)
	}
	variables.Update(e.EnvVars)
	named := value.DictOf("env", variables, "python_shell", false, "runas", cmp.Or(e.User, e.Runas), "umask", e.Umask)
	if cwd := cmp.Or(e.Cwd, e.folder); cwd != "" {
		named.Set("cwd", cwd)
	}
	// A dry run comes here only with commands that read.
	call := e.call.Fork()
	call.Check, call.Streams.Stdout, call.Streams.Stderr = false, nil, nil
	returned, err := call.Value(ctx, "cmd.run_all", []any{value.Strings(argv)}, named)
	output, _ := returned.(*value.Dict)
	if err == nil && value.Truthy(output.Get("retcode")) {
		err = errors.New(strings.TrimSpace(output.Text("stdout") + " " + output.Text("stderr")))
	}
	return output.Text("stdout"), err
}

func (e *environment) runPip(ctx context.Context, arguments ...string) (string, error) {
	return e.run(ctx, slices.Concat(e.pip, arguments)...)
}

func (e *environment) list(ctx context.Context) (pip.Installed, error) {
	listed, err := e.runPip(ctx, "list", "--format=freeze")
	return pip.ParseList(listed), err
}

type searchPathKey struct{ python, user, variables string }

// scan is a quick list that may be incomplete. Python is started once in a run, to say where it looks.
func (e *environment) scan(ctx context.Context) pip.Installed {
	if e.python == "" {
		return nil
	}
	key := searchPathKey{e.python, cmp.Or(e.User, e.Runas), value.Repr(e.EnvVars)}
	known, isKnown := e.call.State.Memory.Load(key)
	if !isKnown {
		// The user's own folder is on the path only once it exists.
		const probe = "import site, sys; print('\\n'.join([site.getusersitepackages()] * bool(site.ENABLE_USER_SITE) + sys.path))"
		text, err := e.run(ctx, e.python, "-c", probe)
		if err != nil {
			return nil
		}
		known = slices.DeleteFunc(managed.Lines(text), func(folder string) bool { return !filepath.IsAbs(folder) })
		e.call.State.Memory.Store(key, known)
	}
	return pip.Scan(known.([]string))
}

// outdated returns the newest version of each project that has a newer one.
func (e *environment) outdated(ctx context.Context, index ...string) (map[string]string, error) {
	text, err := e.runPip(ctx, append([]string{"list", "--outdated", "--format=json"}, index...)...)
	if err != nil {
		return nil, err
	}
	var projects []struct {
		Name   string `json:"name"`
		Latest string `json:"latest_version"`
	}
	err = json.Unmarshal([]byte(text), &projects)
	latest := map[string]string{}
	for _, p := range projects {
		latest[pip.Canonical(p.Name)] = p.Latest
	}
	return latest, err
}

// install runs pip install, with any files of requirements, and lists what is then installed.
func (e *environment) install(ctx context.Context, arguments, files []string) (pip.Installed, error) {
	folder, err := draft.Folder(e.call.Env.TempDir(), "pip")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	for i, address := range module.SplitNames(files...) {
		path, err := e.localRequirements(ctx, address, filepath.Join(folder, fmt.Sprintf("%d.txt", i)))
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, "--requirement", path)
	}
	if user := passwd.UserByName(cmp.Or(e.User, e.Runas)); user != nil {
		if err := os.Chown(folder, user.UID, user.GID); err != nil {
			return nil, err
		}
	}
	if _, err := e.runPip(ctx, append([]string{"install"}, arguments...)...); err != nil {
		return nil, err
	}
	return e.list(ctx)
}

// localRequirements returns what pip can read: the address itself, or for salt://, a copy at path.
func (e *environment) localRequirements(ctx context.Context, address, path string) (string, error) {
	if !strings.HasPrefix(address, "salt://") {
		return address, nil
	}
	file, err := source.Find(ctx, e.call, source.Request{Source: address})
	if err != nil {
		return "", err
	}
	text, err := file.Text(ctx)
	if err != nil {
		return "", err
	}
	// Its folder keeps others out.
	return path, errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chmod(path, 0o644))
}
