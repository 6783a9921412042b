package pillar

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/salt/sls"
)

func (r *rendering) runJinja(text string, syntax jinja.Syntax) (jinja.Rendered, error) {
	scope := saltJinja().NewScope(context.WithValue(r.host.ctx, renderingKey{}, r), (*variables)(r))
	scope.PrintWith(&r.printer)
	rendered, err := scope.RenderText(jinja.File{Path: r.file.path, Name: r.file.name, Text: text}, syntax, r.loadTemplate)
	if err == nil && len(rendered.Text) > maxSize {
		err = errTooLarge
	}
	if err != nil {
		return rendered, r.templateError(err)
	}
	return rendered, nil
}

// loadTemplate finds what Jinja imports or includes.
func (r *rendering) loadTemplate(name string) (jinja.File, error) {
	if r.tainted && !r.host.TargetByGrains && !r.isOperatorsChoice(name) {
		return jinja.File{}, byGrains("the name of a template may come from grains")
	}
	file, err := r.host.read(r.env, path.Clean(name))
	r.sources = append(r.sources, file)
	return jinja.File{Path: file.path, Name: file.name, Text: file.text, Globals: r.ownTexts(sls.TemplateVariables(file.name))}, err
}

// isOperatorsChoice reports whether a template's name stands between quotes in the source,
// perhaps after tpldir or from the source's own folder, or is that of the host's own file.
func (r *rendering) isOperatorsChoice(name string) bool {
	clean := path.Clean(name)
	if slices.Contains(strings.Split(strings.TrimSuffix(clean, path.Ext(clean)), "/"), r.host.id) {
		return true
	}
	return slices.ContainsFunc(r.sources, func(from source) bool {
		spellings := []string{name, strings.TrimPrefix(name, path.Dir(r.file.name)), strings.TrimPrefix(name, path.Dir(from.name))}
		if relative, err := filepath.Rel(path.Dir(from.name), clean); err == nil && strings.HasPrefix(relative, "../") {
			spellings = append(spellings, relative)
		} else if err == nil {
			spellings = append(spellings, "./"+relative)
		}
		return slices.ContainsFunc(spellings, func(spelt string) bool {
			return strings.Contains(from.text, `'`+spelt+`'`) || strings.Contains(from.text, `"`+spelt+`"`)
		})
	})
}
