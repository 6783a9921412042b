package templating

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/lookup"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

// FileOptions are the template module's choices. The zero value gives Ansible's
// defaults.
type FileOptions struct {
	// Source is the task's src as it was written: the variable template_path.
	// It defaults to the file's path.
	Source string
	// Dest is the task's dest: the variable template_destpath.
	Dest string

	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	// NewlineSequence is "\n", "\r\n" or "\r", or one of them spelled with backslashes.
	NewlineSequence string
	// KeepBlockNewlines is trim_blocks=false.
	KeepBlockNewlines bool
	LstripBlocks      bool
}

func (o *FileOptions) syntax() jinja.Syntax {
	s := jinja.DefaultSyntax()
	s.BlockStart = cmp.Or(o.BlockStart, s.BlockStart)
	s.BlockEnd = cmp.Or(o.BlockEnd, s.BlockEnd)
	s.VariableStart = cmp.Or(o.VariableStart, s.VariableStart)
	s.VariableEnd = cmp.Or(o.VariableEnd, s.VariableEnd)
	s.CommentStart = cmp.Or(o.CommentStart, s.CommentStart)
	s.CommentEnd = cmp.Or(o.CommentEnd, s.CommentEnd)
	s.Newline = strings.ReplaceAll(strings.ReplaceAll(cmp.Or(o.NewlineSequence, s.Newline), `\r`, "\r"), `\n`, "\n")
	s.TrimBlocks, s.LstripBlocks = !o.KeepBlockNewlines, o.LstripBlocks
	return s
}

// RenderFile returns what the template module would write for the file at path.
// What it includes is looked for along ansible_search_path and beside it.
func (ev *Evaluator) RenderFile(path string, options FileOptions) (string, error) {
	template := lookup.Template{Path: path, Name: cmp.Or(options.Source, path), Syntax: options.syntax()}
	if options.Dest != "" {
		template.Vars = value.DictOf("template_destpath", options.Dest)
	}
	v, err := ev.engine.render(ev.scope, template)
	if err != nil {
		return "", err
	}
	text, err := jinja.Display(v)
	if err != nil {
		return "", value.Position{File: path}.Errorf("%w", err)
	}
	return text, nil
}

func (e *Engine) render(scope *jinja.Scope, template lookup.Template) (any, error) {
	data, err := e.readTemplate(template.Path)
	if err != nil {
		return nil, err
	}
	// Ansible gives Jinja only a file that has some, so any other keeps its CRLF.
	if text := string(data); strings.Contains(text, "\r") && template.Syntax.Newline == "\n" && !template.Syntax.FindsCodeIn(text) {
		return text, nil
	}
	vars := &fileVars{Template: template, outer: scope.Raw(), managed: e.options.AnsibleManaged}
	return scope.With(vars).Render(jinja.File{Path: template.Path, Text: string(data)}, template.Syntax, func(name string) (jinja.File, error) {
		return e.include(append(lookup.SearchPath(scope), filepath.Dir(template.Path)), name)
	})
}

// readTemplate reads a template file. If it is vaulted, its text is added to the secrets.
func (e *Engine) readTemplate(path string) ([]byte, error) {
	data, wasEncrypted, err := e.options.Files.Open(path)
	if wasEncrypted {
		e.options.Files.Secrets().AddTemplate(string(data))
	}
	return data, err
}

// include finds a template by name. As in Jinja, the name cannot lead out of the
// search path: it may have been put together from facts.
func (e *Engine) include(searchPath []string, name string) (jinja.File, error) {
	missing := &loader.NotFoundError{Name: name}
	if slices.Contains(strings.Split(name, "/"), "..") {
		return jinja.File{}, errors.Join(errors.New("the name of an included template cannot hold '..': "+name), fs.ErrNotExist)
	}
	for _, place := range searchPath {
		for _, path := range []string{filepath.Join(place, "templates", name), filepath.Join(place, name)} {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				data, err := e.readTemplate(path)
				return jinja.File{Path: path, Text: string(data)}, err
			}
			missing.Searched = append(missing.Searched, path)
		}
	}
	return jinja.File{}, missing
}

// fileVars adds the variables that describe a template file. Most templates
// read none, so each is worked out only when asked for.
type fileVars struct {
	lookup.Template
	outer   value.Mapping
	managed string
}

func (f *fileVars) Names() []string {
	names := slices.Clone(f.outer.Names())
	for _, name := range append(Vars(f.Vars).Names(), "ansible_managed", "template_host", "template_path",
		"template_fullpath", "template_destpath", "template_uid", "template_mtime", "template_run_date") {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (f *fileVars) Lookup(name string) (v any, found bool, err error) {
	if v, found := f.Vars.Field(name); found {
		return v, true, nil
	}
	switch name {
	case "template_path":
		return f.Name, true, nil
	case "template_destpath":
		return nil, true, nil
	case "template_run_date":
		return pytime.Naive(time.Now()), true, nil
	case "template_fullpath":
		v, err = filepath.Abs(f.Path)
	case "template_host":
		v, err = os.Hostname()
	case "template_uid":
		stat, err := f.stat()
		return lookup.OwnerName(stat.Uid), true, err
	case "template_mtime":
		v, err = f.modified()
	case "ansible_managed":
		return f.ansibleManaged()
	default:
		return f.outer.Lookup(name)
	}
	return v, true, err
}

func (f *fileVars) stat() (stat unix.Stat_t, err error) {
	err = unix.Stat(f.Path, &stat)
	return stat, err
}

func (f *fileVars) modified() (pytime.DateTime, error) {
	stat, err := f.stat()
	return pytime.Naive(time.Unix(stat.Mtim.Unix()).Round(time.Microsecond)), err
}

// ansibleManaged returns the operator's own variable, or else the configured
// text with its fields and the file's time filled in.
func (f *fileVars) ansibleManaged() (any, bool, error) {
	outer := f.outer
	for enclosing, ok := outer.(*fileVars); ok && !enclosing.Vars.Has("ansible_managed"); enclosing, ok = outer.(*fileVars) {
		outer = enclosing.outer
	}
	if v, found, err := outer.Lookup("ansible_managed"); found || err != nil {
		return v, found, err
	}
	if !strings.ContainsAny(f.managed, "{}%") {
		return cmp.Or(f.managed, "Ansible managed"), true, nil
	}
	// The fields become references, so that a file's name is never a template.
	text := strings.NewReplacer("{{", "{", "}}", "}",
		"{file}", "{{ template_path }}", "{host}", "{{ template_host }}", "{uid}", "{{ template_uid }}").Replace(f.managed)
	modified, err := f.modified()
	return value.Authored(modified.Strftime(text), value.Position{File: "ansible_managed"}), true, err
}
