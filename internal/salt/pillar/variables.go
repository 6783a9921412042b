package pillar

import (
	"path"
	"strings"

	"example.com/drover/internal/lang/value"
)

// variables is what a pillar file's Jinja can see.
type variables rendering

func (v *variables) Names() []string {
	names := []string{"grains", "pillar", "salt", "opts", "saltenv", "sls", "slspath", "tpldir", "tpldot", "tplfile"}
	for name := range v.defaults.Fields() {
		names = append(names, name)
	}
	return names
}

func (v *variables) Lookup(name string) (any, bool, error) {
	r := (*rendering)(v)
	dir := path.Dir(r.file.name)
	if v, found := r.host.event.Field(name); found {
		r.taint()
		return r.host.hear(name, v), true, nil
	}
	switch name {
	case "grains":
		return (*grains)(r), true, nil
	case "pillar":
		return r.pillarSoFar(), true, nil
	case "salt":
		return functions{}, true, nil
	case "opts":
		return value.DictOf("id", r.id(), "saltenv", r.env, "pillarenv", r.env), true, nil
	case "saltenv":
		return r.own(r.env), true, nil
	case "sls":
		return r.own(r.sls), true, nil
	case "tplfile":
		return r.own(r.file.name), true, nil
	case "tpldir":
		return r.own(dir), true, nil
	case "slspath":
		return r.own(strings.TrimPrefix(dir, ".")), true, nil
	case "tpldot":
		return r.own(strings.ReplaceAll(strings.TrimPrefix(dir, "."), "/", ".")), true, nil
	}
	found, ok := r.defaults.Field(name)
	return found, ok, nil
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
	return g.host.hear("grain "+name, v), found, nil
}
