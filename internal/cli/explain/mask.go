package explain

import (
	"errors"
	"os"

	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
)

// masked returns a definition's value as plain data, and whether any of it had
// to be hidden. It goes by where a value is from, not by what it looks like, so
// it hides numbers and short texts that the redactor would let through.
func (q *inquiry) masked(name string, d vars.Definition) (shown any, secret bool) {
	if redact.IsPassword(name) || q.isVaulted(d.At.File) {
		return redact.Mask, true
	}
	var plain func(any) any
	plain = func(v any) any {
		switch v := v.(type) {
		case *value.Encrypted:
			secret = true
			return redact.Mask
		case *value.Template:
			return v.Text
		case *value.Dict:
			dict := value.NewDict(v.Len())
			for key, item := range v.All() {
				dict.Set(plain(key), plain(item))
			}
			return dict
		case *value.List:
			items, _ := value.Items(v)
			list := make([]any, len(items))
			for i, item := range items {
				list[i] = plain(item)
			}
			return value.NewList(list...)
		case value.Mapping:
			return "(a view of other variables)"
		}
		return v
	}
	shown = plain(d.Value)
	return shown, secret
}

func (q *inquiry) isVaulted(file string) bool {
	vaulted, known := q.vaulted[file]
	if !known {
		content, _ := os.ReadFile(file) // a source such as -e is no file
		vaulted = vault.IsEncrypted(content)
		q.vaulted[file] = vaulted
	}
	return vaulted
}

// evaluate replaces a variable's written value with what it comes to.
func (q *inquiry) evaluate(scope *vars.Scope, v *Variable) {
	guard := &guarded{Scope: scope, inquiry: q}
	if guard.isSecret(v.Name) {
		return
	}
	resolved, _, err := q.Vars.Engine.For(q.ctx, guard).Var(v.Name)
	switch {
	case guard.refused != "":
		v.Problem = "it uses " + guard.refused + ", which may hold a secret"
	case err != nil:
		v.Problem = q.Secrets.Text(err.Error())
	default:
		v.Value = q.Secrets.Value(resolved)
	}
}

// guarded is a scope that refuses its secrets, since a filter could turn one
// into something that the redactor does not know.
type guarded struct {
	*vars.Scope
	inquiry *inquiry
	refused string
}

func (g *guarded) Lookup(name string) (any, bool, error) {
	if g.isSecret(name) {
		g.refused = name
		return nil, false, errors.New("secret")
	}
	return g.Scope.Lookup(name)
}

func (g *guarded) isSecret(name string) bool {
	if name == "hostvars" {
		return len(g.inquiry.Keyring.Secrets()) > 0
	}
	for _, d := range g.Definitions(name) {
		if _, secret := g.inquiry.masked(name, d); secret {
			return true
		}
		if g.inquiry.Config.HashBehaviour != "merge" {
			break
		}
	}
	return false
}
