package pillar

import (
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/sls"
)

// variables is what a pillar file's Jinja can see.
type variables rendering

func (v *variables) Names() []string {
	names := []string{"grains", "pillar", "salt", "opts", "saltenv"}
	for _, more := range []*value.Dict{sls.Variables(v.name, v.file.name), v.defaults} {
		for name := range more.Fields() {
			names = append(names, name)
		}
	}
	return names
}

func (v *variables) Lookup(name string) (any, bool, error) {
	r := (*rendering)(v)
	if v, found := r.host.event.Field(name); found {
		r.taint()
		return r.ownCopy(name, r.host.hear(name, v)), true, nil
	}
	switch name {
	case "grains":
		return (*grains)(r), true, nil
	case "pillar":
		return r.ownCopy(name, r.pillarSoFar()), true, nil
	case "salt":
		return functions{r.host.Functions}, true, nil
	case "opts":
		return r.ownCopy(name, value.DictOf("id", r.id(), "saltenv", r.env, "pillarenv", r.env)), true, nil
	case "saltenv":
		return r.own(r.env), true, nil
	}
	if place, found := sls.Variables(r.name, r.file.name).Field(name); found {
		return r.own(value.Str(place)), true, nil
	}
	found, ok := r.defaults.Field(name)
	return r.ownCopy(name, found), ok, nil
}

// ownCopy returns the file's one copy of a variable. A template changes lists and dicts in place, and other files and hosts share them.
func (r *rendering) ownCopy(name string, shared any) any {
	if _, isCopied := r.copies[name]; !isCopied {
		if r.copies == nil {
			r.copies = map[string]any{}
		}
		r.copies[name] = value.DeepCopy(shared)
	}
	return r.copies[name]
}

// ownTexts is own for the values of a dict, which it changes.
func (r *rendering) ownTexts(texts *value.Dict) *value.Dict {
	for name, text := range texts.All() {
		texts.Set(name, r.own(value.Str(text)))
	}
	return texts
}

// own marks a name as not being from grains. Only an ordinary one is printed as it is.
func (r *rendering) own(name string) string {
	if !ordinaryID.MatchString(strings.ReplaceAll(name, "/", ".")) || name == "include" {
		return name
	}
	return r.printedAs(name, name)
}

func (r *rendering) id() string { return r.own(r.host.id) }

func (r *rendering) pillarSoFar() *value.Dict {
	if r.host.tainted {
		r.taint()
	}
	return r.host.pillar
}

// grains notices when a template reads what the host says of itself.
type grains rendering

func (g *grains) Names() []string {
	g.taint()
	names := []string{"id"}
	for name := range g.host.grains.Fields() {
		if name != "id" {
			names = append(names, name)
		}
	}
	heard, _ := value.Items(g.host.hear("the names", value.Strings(names)))
	for i, name := range heard {
		names[i] = value.Str(name)
	}
	return names
}

func (g *grains) Lookup(name string) (any, bool, error) {
	if name == "id" {
		return (*rendering)(g).id(), true, nil
	}
	g.taint()
	v, found := g.host.grains.Field(name)
	return (*rendering)(g).ownCopy("grain "+name, g.host.hear("grain "+name, v)), found, nil
}
