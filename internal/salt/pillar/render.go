package pillar

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/salt/sls"
)

// source is a file: its name within the roots, its path on disk, and its text.
type source struct{ name, path, text string }

func (c *compilation) read(env, name string) (source, error) {
	if err := context.Cause(c.ctx); err != nil {
		return source{}, err
	}
	c.files++
	if c.files > maxFiles {
		return source{}, explained("more than the limit of %d files are read", maxFiles)
	}
	file, err := c.Roots.Open(env, name)
	if err != nil {
		return source{}, explained("%w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err == nil && len(data) > maxSize {
		err = errTooLarge
	}
	filePath := path.Clean(file.Name())
	if err != nil {
		return source{}, explained("%s: %w", filePath, err)
	}
	text := textfile.Decode(data)
	return source{name, filePath, text}, nil
}

// rendering turns one file into data for one host.
type rendering struct {
	printer
	host     *compilation
	env, sls string
	file     source
	defaults *value.Dict
	// sources holds the text of the file and of the templates that it loads.
	sources []string
}

type renderingKey struct{}

func renderingOf(c *jinja.Call) *rendering {
	r, _ := c.Context().Value(renderingKey{}).(*rendering)
	return r
}

// ordinaryID matches the ids that mean nothing to YAML wherever they stand.
var ordinaryID = regexp.MustCompile(`^\w[\w.-]*$`)

func (c *compilation) newRendering(env, sls string, file source) *rendering {
	r := &rendering{host: c, env: env, sls: sls, file: file, sources: []string{file.text}}
	r.shielded = !ordinaryID.MatchString(c.id) || c.id == "include"
	if c.printed == nil {
		c.printed = map[string]map[string]int{}
	}
	if c.printed[file.path] == nil {
		c.printed[file.path] = map[string]int{}
	}
	r.printed = c.printed[file.path]
	return r
}

// inherit is for a file that is given variables by parent.
func (r *rendering) inherit(parent *rendering) {
	if parent.tainted {
		r.taint()
	}
}

func (r *rendering) render() (*value.Dict, error) {
	at := value.Position{File: r.file.path}
	text := r.file.text
	templated, err := usesJinja(text)
	if err != nil {
		return nil, value.Position{File: at.File, Line: 1}.Errorf("%w", err)
	}
	if templated {
		if text, err = r.runJinja(); err != nil {
			return nil, err
		}
	}
	v, err := r.parse(text, at.File)
	if err != nil {
		if templated {
			err = explained("%w (lines are counted after Jinja has run)", err)
		}
		return nil, err
	}
	data, isDict := v.(*value.Dict)
	if !isDict && v != nil {
		return nil, at.Errorf("the file must hold keys and values, not a %s", value.TypeName(v))
	}
	return data, nil
}

// usesJinja reads the line that names a file's renderers, if there is one.
func usesJinja(text string) (bool, error) {
	first, _, _ := strings.Cut(text, "\n")
	renderers, named := strings.CutPrefix(first, "#!")
	switch pipeline := strings.Join(strings.Fields(renderers), ""); {
	case !named, strings.HasPrefix(pipeline, "/"), pipeline == "jinja|yaml":
		return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#"), nil
	case pipeline == "yaml":
		return false, nil
	default:
		return false, explained("the renderer #!%s is not supported; there are #!jinja|yaml and #!yaml", pipeline)
	}
}

func (r *rendering) runJinja() (string, error) {
	syntax := sls.Syntax(r.host.Settings, true)
	scope := saltJinja().NewScope(context.WithValue(r.host.ctx, renderingKey{}, r), (*variables)(r))
	scope.PrintWith(&r.printer)
	v, err := scope.Render(jinja.File{Path: r.file.path, Text: withoutSaltTags(r.file.text)}, syntax, r.loadTemplate)
	text, _ := v.(string)
	if err == nil && len(text) > maxSize {
		err = errTooLarge
	}
	if err != nil {
		return "", r.templateError(err)
	}
	return text, nil
}

// loadTemplate finds what Jinja imports or includes.
func (r *rendering) loadTemplate(written string) (jinja.File, error) {
	name := path.Clean(written)
	if strings.HasPrefix(written, "./") || strings.HasPrefix(written, "../") {
		name = path.Join(path.Dir(r.file.name), written)
	}
	if r.tainted && !r.host.TargetByGrains && !r.isOperatorsChoice(written, name) {
		return jinja.File{}, byGrains("the name of a template may come from grains")
	}
	file, err := r.host.read(r.env, name)
	r.sources = append(r.sources, file.text)
	return jinja.File{Path: file.path, Text: withoutSaltTags(file.text)}, err
}

// isOperatorsChoice reports whether a template's name stands between quotes in
// the source, perhaps after tpldir, or is that of the host's own file.
func (r *rendering) isOperatorsChoice(written, name string) bool {
	if slices.Contains(strings.Split(strings.TrimSuffix(name, path.Ext(name)), "/"), r.host.id) {
		return true
	}
	tail := strings.TrimPrefix(written, path.Dir(r.file.name))
	return slices.ContainsFunc(r.sources, func(text string) bool {
		return slices.ContainsFunc([]string{`'` + written + `'`, `"` + written + `"`, `'` + tail + `'`, `"` + tail + `"`},
			func(literal string) bool { return strings.Contains(text, literal) })
	})
}

// parse reads a form as Salt's YAML.
func (r *rendering) parse(form, file string) (any, error) {
	if strings.Contains(form, slotMark) {
		return r.settle(form, file)
	}
	key := source{path: file, text: form}
	if v, found := r.host.documents.get(key); found {
		return v, nil
	}
	v, err := r.parseWith(yaml.SaltScalar, form, file)
	if err == nil {
		r.host.documents.put(key, v, len(form))
	}
	return v, err
}

func (r *rendering) parseWith(scalar func(text string, plain bool) any, text, file string) (any, error) {
	var repeated error
	v, err := yaml.Dialect{
		Scalar: scalar,
		Warn:   func(warning string) { repeated = errors.New(strings.TrimSuffix(warning, "; using its last value")) },
	}.Parse(text, file)
	if err != nil {
		return nil, yamlError(err)
	}
	if repeated != nil {
		return nil, repeated
	}
	room := maxSize
	if err := measure(v, &room, 0); err != nil || r.spent > maxPrinted {
		return nil, value.Position{File: file}.Errorf("%w", cmp.Or(err, errTooLarge))
	}
	return v, nil
}
