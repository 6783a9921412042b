package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// variableActions return variables under "ansible_facts"; the runner stores them.
func variableActions() []*Action {
	return []*Action{
		define(module.Spec{Name: "set_fact", Summary: "Set variables for the host, for the rest of the run."},
			Action{Gives: Variables, Refers: HostVariables, Local: true}, setFact),
		define(module.Spec{Name: "include_vars", Summary: "Load variables for the host from a file or a folder."},
			Action{Gives: IncludedVariables, Refers: VarsFile, Local: true}, includeVars),
		define(module.Spec{Name: "set_stats", Summary: "Add figures of your own to the run's recap."},
			Action{Gives: Stats, Local: true}, setStats),
		define(module.Spec{Name: "validate_argument_spec", IgnoresUnknown: true, Summary: "Check variables against an argument spec."},
			Action{Local: true, Verbatim: []string{"argument_spec"}}, validateArguments),
	}
}

// CacheableKey marks the result of a set_fact whose variables are facts too.
const CacheableKey = "_ansible_facts_cacheable"

type setFactArgs struct {
	Cacheable bool        `arg:"cacheable" doc:"Make them facts too, and so part of the fact cache."`
	Variables *value.Dict `arg:"*" doc:"The variables."`
}

func setFact(_ context.Context, _ *Request, args *setFactArgs) (*value.Dict, error) {
	if args.Variables.Len() == 0 || args.Variables.Has(module.RawParams) {
		return nil, errors.New("set_fact needs at least one variable, written as name=value or name: value")
	}
	for name := range args.Variables.Fields() {
		if err := value.CheckVariableName(name); err != nil {
			return nil, err
		}
	}
	result := value.DictOf("ansible_facts", args.Variables)
	if args.Cacheable {
		result.Set(CacheableKey, true)
	}
	return result, nil
}

type setStatsArgs struct {
	Data      *value.Dict `arg:"data,required" doc:"The figures, by name."`
	PerHost   bool        `arg:"per_host" doc:"Keep them for each host, not for the run."`
	Aggregate bool        `arg:"aggregate" default:"true" doc:"Add them to what is there, in place of replacing it."`
}

func setStats(_ context.Context, _ *Request, args *setStatsArgs) (*value.Dict, error) {
	for name := range args.Data.Fields() {
		if err := value.CheckVariableName(name); err != nil {
			return nil, err
		}
	}
	return value.DictOf("ansible_stats", value.DictOf("data", args.Data, "per_host", args.PerHost, "aggregate", args.Aggregate)), nil
}

type includeVarsArgs struct {
	FreeForm      string   `arg:"_raw_params" doc:"The file."`
	File          string   `arg:"file" doc:"The file, as a named argument."`
	Dir           string   `arg:"dir" doc:"A folder whose files are all loaded, in order of name."`
	Name          string   `arg:"name" doc:"Put the variables in a dict of this name."`
	Depth         int      `arg:"depth" doc:"How many levels of the folder to load; 0 is all."`
	FilesMatching string   `arg:"files_matching" doc:"Load only files whose names match this regular expression."`
	IgnoreFiles   []string `arg:"ignore_files" doc:"Regular expressions for the ends of names to leave out."`
	Extensions    []string `arg:"extensions" default:"json,yaml,yml" doc:"The extensions that the folder's files may have."`
	IgnoreUnknown bool     `arg:"ignore_unknown_extensions" doc:"Pass over files with other extensions."`
	HashBehaviour string   `arg:"hash_behaviour" choices:"replace,merge" doc:"What a dict does to the one that the variable has."`
}

type includeVarsResult struct {
	module.Result
	Files   []string `json:"ansible_included_var_files"`
	Message string   `json:"message,omitempty"`
	NoLog   bool     `json:"_ansible_no_log,omitempty"`
}

func includeVars(_ context.Context, r *Request, args *includeVarsArgs) (result *includeVarsResult, err error) {
	result = &includeVarsResult{Result: module.Result{Facts: value.NewDict(0)}, Files: []string{}}
	defer func() {
		if err != nil {
			result.Message = err.Error()
		}
	}()
	paths, err := args.paths(r)
	if err != nil {
		return result, err
	}
	loaded := value.NewDict(0)
	for _, path := range paths {
		variables, err := r.Files.LoadVars(path)
		if err != nil {
			return result, err
		}
		loaded.Update(variables)
	}
	if args.Name != "" {
		loaded = value.DictOf(args.Name, loaded)
	}
	for name, v := range loaded.Fields() {
		if args.HashBehaviour == "merge" {
			current, _, _ := r.Eval.Var(name) // what cannot be evaluated is replaced
			v = value.Merged(current, v)
		}
		r.Files.Secrets().AddVariable(name, v)
		result.Facts.Set(name, v)
	}
	result.Files = append(result.Files, paths...)
	result.NoLog = slices.ContainsFunc(paths, r.Files.WasVaulted) // masking skips short values, so hide the whole result
	return result, nil
}

func (a *includeVarsArgs) paths(r *Request) ([]string, error) {
	file := strings.TrimSpace(cmp.Or(a.File, a.FreeForm))
	if (file == "") == (a.Dir == "") {
		return nil, errors.New("Could not find file or folder to load: include_vars needs either file or dir")
	}
	path, err := loader.Find(r.SearchPath, "vars", cmp.Or(file, a.Dir))
	if err != nil || file != "" {
		return []string{path}, err
	}
	return a.pathsBelow(path, 1)
}

// pathsBelow lists a folder's files before those of its folders.
func (a *includeVarsArgs) pathsBelow(dir string, depth int) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var own, below []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var more []string
		wanted := false
		// A link is followed. The system refuses a path with too many, which ends a cycle.
		if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
			wanted, err = a.wants(path, entry)
		} else if depth != a.Depth {
			more, err = a.pathsBelow(path, depth+1)
		}
		if err != nil {
			return nil, err
		}
		below = append(below, more...)
		if wanted {
			own = append(own, path)
		}
	}
	return append(own, below...), nil
}

func (a *includeVarsArgs) wants(path string, entry fs.DirEntry) (bool, error) {
	if matched, err := search(a.FilesMatching, entry.Name()); err != nil || !matched {
		return false, err
	}
	for _, pattern := range a.IgnoreFiles {
		if ignored, err := search(pattern+"$", entry.Name()); err != nil || ignored {
			return false, err
		}
	}
	known := slices.Contains(a.Extensions, strings.TrimPrefix(filepath.Ext(path), "."))
	if !known && !a.IgnoreUnknown {
		return false, fmt.Errorf("%s does not have a valid extension: %s", path, strings.Join(a.Extensions, ", "))
	}
	return known, nil
}

func search(pattern, text string) (bool, error) {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	match, err := compiled.Search(text)
	return match != nil, err
}
